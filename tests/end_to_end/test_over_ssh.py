import psutil

from tests.support.project import LOOP_TUI
from tests.support.screen import row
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


def test_lanes_outlive_a_dropped_connection_and_obey_the_next_login(project):
    project.loop(*LANES).agent('commit "$LOOP_LANE.txt"; gate "$LOOP_LANE"')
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
