import shlex
from contextlib import closing

import psutil
import pytest

from tests.support.programs import require
from tests.support.project import LOOP_TUI, OWNER, Project
from tests.support.screen import row
from tests.support.ssh_hosts import install_loop_tui, ssh_servers, use_ssh, write_script
from tests.support.sshd import Sshd
from tests.support.terminal import Terminal
from tests.support.waiting import wait_for

LANES = ("api", "docs", "web")


def select(terminal, lane):
    terminal.press("Escape")
    terminal.wait_for(lambda screen: all(row(screen, each) for each in LANES))
    terminal.press("/")
    terminal.wait_for("Filter;")
    terminal.type(lane)
    terminal.press("Enter")
    terminal.wait_for(lambda screen: f"/{lane}" in screen and row(screen, lane).startswith("▌"))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.long
def test_lanes_outlive_a_dropped_connection_and_obey_the_next_login(project):
    project.loop(*LANES).agent('commit "$LOOP_LANE.txt"; barrier "$LOOP_LANE"')
    with Sshd() as sshd:
        login = sshd.command([LOOP_TUI], project.env, project.root)
        with Terminal(login, {}, size=(100, 30)) as first:
            first.wait_for("LANE")
            for lane in LANES:
                select(first, lane)
                first.press("s")
                first.wait_for(f"Start {lane}?")
                first.press("Enter")
                project.reach(lane)
            psutil.Process(first.pid).kill()
            viewer = sshd.pids()[0]
            wait_for(lambda: has_ended(viewer), "the first viewer to exit")

        with Terminal(login, {}, size=(100, 30)) as second:
            second.wait_for(lambda screen: all("● running" in row(screen, lane) for lane in LANES))
            for lane, key, promise in (("api", "p", "will pause"), ("docs", "d", "will drain")):
                select(second, lane)
                second.press(key)
                second.wait_for(promise)
                project.open(lane)
            select(second, "web")
            second.press("x")
            second.wait_for("Cancel web?")
            second.press("y")
            second.wait_gone("Cancel web?")
            second.press("Escape")
            states = {"api": "‖ paused", "docs": "■ drained", "web": "× cancelled"}
            second.wait_for(lambda screen: all(state in row(screen, lane) for lane, state in states.items()))

    assert {run["lane"]: run["outcome"] for run in project.runs()} == {
        "api": "success",
        "docs": "success",
        "web": "cancelled",
    }
    assert sorted(path.name for path in project.root.glob("*.txt")) == ["api.txt", "docs.txt"]
    assert project.git("show", "loop/web/0:web.txt") == "1"
    assert [lane["name"] for lane in project.status()["lanes"] if lane["supervisor_pid"]] == ["api"]


@pytest.mark.long
def test_one_screen_shows_two_servers_and_outlasts_the_death_of_one(project):
    with closing(Project(project.folder / "other")) as other, Sshd() as one, Sshd() as two:
        for each, sshd in ((project, one), (other, two)):
            each.loop("api").agent('echo "at work in $PLACE"; barrier api; echo "$PLACE goes on"; barrier end')
            (sshd.home / "my shop").symlink_to(each.root)
            # Only a login has the agent's environment.
            env = each.env | {"PLACE": each.folder.name, "HOME": str(sshd.home)}
            exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
            for profile in (".profile", ".zprofile"):
                (sshd.home / profile).write_text(f"echo Welcome\n{exports}")
            install_loop_tui(sshd.home, SHELL="/bin/sh", **{OWNER: env[OWNER]})
        config = project.scratch / "ssh_config"
        config.write_text(one.host_entry("one") + two.host_entry("two") + "RequestTTY force\nRemoteCommand tmux\n")
        env = project.env | {
            "PATH": use_ssh(project, f'exec {require("ssh")} -F {shlex.quote(str(config))} "$@"'),
            "EDITOR": str(write_script(project.scratch / "editor", 'echo "Use small steps." >> "$1"')),
        }
        first, second = "one:my shop/api", "two:shop/api"
        with Terminal([LOOP_TUI, "one:~/my shop", f"two:{other.root}"], env, project.scratch, (100, 30)) as screen:
            screen.wait_for(lambda text: "idle" in row(text, first) and "idle" in row(text, second))
            screen.press("S")
            screen.wait_for(f"Start {first}, {second}?")
            screen.press("Enter")
            screen.wait_for(lambda text: all("● running" in row(text, lane) for lane in (first, second)))
            screen.press("G")
            screen.wait_for("at work in other")

            two.kill()
            screen.wait_for(lambda text: "cut off · seen" in row(text, second))
            wait_for(lambda: not ssh_servers(other), "the far end to exit")
            screen.press("p")
            screen.wait_for("Cannot pause: two is cut off")
            other.open("api")

            screen.press("k", "x")
            screen.wait_for(f"Cancel {first}?")
            screen.press("y")
            screen.wait_for(lambda text: "× cancelled" in row(text, first))

            screen.press("e")
            screen.wait_for("edit_task")
            screen.press("!")
            screen.wait_for("`exit` returns to loop-tui")
            screen.type('echo "$SSH_TTY $PWD" > "$SCRATCH/shell"; exit\n')
            screen.wait_for("2 repositories")
            tty, folder = (project.scratch / "shell").read_text().split()
            assert (tty[:5], folder) == ("/dev/", project.lane("api")["workdir"])

            two.restart()
            screen.wait_gone("cut off")
            screen.press("g")
            screen.wait_for("other goes on")
            screen.press("q")
            assert screen.exit_code() == 0
            assert f"1 lane goes on without this screen, on two: {second}." in screen.screen()

        wait_for(lambda: not (ssh_servers(project) or ssh_servers(other)), "the far ends to exit")
        assert [run["outcome"] for run in project.runs()] == ["cancelled"]
        assert "edit_task" in [signal["name"] for signal in project.lane("api")["signals"]]
        assert (other.lane("api")["state"], other.lane("api")["signals"]) == ("running", [])
