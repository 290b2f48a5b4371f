"""The demo, through the real engine."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from runners.activity import STDOUT
from runners.agents.claude.events import read_events
from runners.demo import LABEL, demo_repository, stand_in
from runners.demo.scratch import build_shop, environment
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty
from tests.support.waiting import wait_for

LANES = ("cart", "tax", "shipping", "search")
HOLD_THE_DEMO = """
import time
from runners.demo import demo_repository
with demo_repository():
    while True:
        time.sleep(0.05)
"""


@pytest.fixture
def temp(project, monkeypatch):
    """Where the demo makes its folder. Every test that uses it checks that the demo leaves nothing."""
    folder = project.folder / "temp with spaces"
    folder.mkdir()
    project.env["TMPDIR"] = str(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert project.processes() == []
    assert list(folder.iterdir()) == []
    assert not (project.folder / "state").exists()


def visit(project, repo):
    """Aim the project's commands at the running demo."""
    project.root, project.env = repo.root, dict(os.environ)


def events_of(run):
    return [event for line in (Path(run["dir"]) / STDOUT).read_bytes().splitlines() for event in read_events(line)]


def test_the_label_is_short_and_honest():
    assert len(LABEL) <= 40
    assert all(word in LABEL for word in ("demo", "stand-in", "invented"))


def test_every_lane_plays_its_script_to_a_verified_end(project, temp):
    with demo_repository(pace=0) as repo:
        visit(project, repo)
        assert repo.root.name == "shop"
        assert "free shipping?" in project.wait_state("blocked", "shipping")["reason"]
        assert "## Best guess\nYes" in project.read(".ai/lanes/shipping/BLOCKED.md")
        project.cli("answer", "--lane", "shipping", "no idea; `you` $choose")
        for lane in LANES:
            project.wait_state("done", lane)

        runs, status = project.runs(), project.status()
        assert {lane: [run["verdict"] for run in runs if run["lane"] == lane] for lane in LANES} == {
            "cart": ["accepted"] * 3,
            "tax": ["failed_checks", "accepted", "accepted"],
            "shipping": ["unchanged", "accepted", "accepted"],
            "search": ["accepted"] * 6,
        }
        assert all(run["outcome"] == "success" and run["usd"] and run["tokens"]["output"] for run in runs)
        assert all(lane["items"]["done"] == lane["items"]["total"] > 0 for lane in status["lanes"])
        assert (status["problems"], status["knowledge"]["entries"]) == ([], 4)
        assert project.git("status", "--porcelain") == ""

        assert all("stand-in" in events_of(run)[0].text for run in runs)
        events = [event for run in runs for event in events_of(run)]
        assert all(event.at for event in events)
        assert {event.name for event in events if event.kind == "tool"} == {"Read", "Edit", "Write", "Bash", "Agent"}
        assert any(event.nested for event in events)
        assert [event.kind for event in events].count("retry") == 1
        assert "+1 −1" in [event.text for event in events]
        # Only tests fail: no edit misses its place.
        assert all(event.text.startswith("FAILED") for event in events if event.failed)


def test_a_cancelled_run_reports_its_cost_and_the_next_goes_on_from_its_edits(project, temp):
    with demo_repository() as repo:
        visit(project, repo)
        workdir = Path(wait_for(lambda: project.lane("search")["active"], "a run")[0]["workdir"])
        wait_for(lambda: project.git("--no-optional-locks", "status", "--porcelain", cwd=workdir), "an edit")
        project.cli("signal", "cancel", "--lane", "search", "--wait")
        cancelled = project.runs("search")[-1]
        assert cancelled["usd"] > 0
        assert not cancelled["usd_estimated"]

        project.cli("signal", "resume", "--lane", "search")
        wait_for(lambda: "test_case_is_ignored" in project.read("tests/test_search.py"), "the work to land")
        assert project.read("tests/test_search.py").count("test_case_is_ignored") == 1


@pytest.mark.parametrize("lane", LANES)
def test_a_scene_cut_short_after_any_edit_goes_on_just_after_it(lane, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", environment(tmp_path)["GIT_CONFIG_GLOBAL"])
    monkeypatch.chdir(build_shop(tmp_path, 0).root)
    monkeypatch.setenv("LOOP_TASK_FILE", f".ai/lanes/{lane}/task.md")
    for scene in json.loads((tmp_path / "scenes.json").read_text())[lane]:
        steps = scene["steps"]
        assert stand_in.steps_left(steps) == steps
        for place, step in enumerate(steps):
            if "text" in step:
                stand_in.Player(stand_in.Stream(), 0).play([step])
                assert stand_in.steps_left(steps)[1:] == steps[place + 1 :]


def test_the_users_git_settings_play_no_part(project, temp, monkeypatch):
    home = Path(project.env["HOME"])
    for hook in (home / "hooks/pre-commit", home / "template/hooks/pre-commit"):
        hook.parent.mkdir(parents=True)
        hook.write_text("#!/bin/sh\nexit 1\n")
        hook.chmod(0o755)
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text(".ai\n*.py\n")
    (home / ".gitconfig").write_text(
        f"[core]\nhooksPath = {home}/hooks\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n"
        f"[init]\ntemplateDir = {home}/template\n[user]\nuseConfigOnly = true\n"
    )
    monkeypatch.setenv("GIT_AUTHOR_NAME", "The user")
    with demo_repository(pace=0) as repo:
        visit(project, repo)
        project.wait_state("done", "cart")
        assert set(project.git("log", "--format=%an").split("\n")) == {"Stand-in"}


def test_an_exception_ends_the_demo_and_restores_the_process(temp):
    def state():
        variables = dict(os.environ)
        return variables, [signal.getsignal(number) for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)]

    before = state()
    with pytest.raises(ZeroDivisionError), demo_repository():
        raise ZeroDivisionError
    assert state() == before


def test_it_ends_though_a_supervisor_was_killed_and_the_settings_are_broken(project, temp):
    with demo_repository() as repo:
        visit(project, repo)
        lane = project.wait_state("running", "search")
        os.kill(lane["supervisor_pid"], signal.SIGKILL)
        project.write({".ai/loop.yaml": "checks: [", ".ai/lanes.json": "{"})


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
@pytest.mark.parametrize("moment", ["starting", "running"])
def test_a_signal_ends_the_demo(project, temp, number, moment):
    command = [sys.executable, "-c", HOLD_THE_DEMO]
    with subprocess.Popen(command, env=project.env, cwd=Path(__file__).parents[2]) as demo:
        try:
            sign = "*/shop" if moment == "starting" else f"*/shop/.git/loop-tui/runs/*/{STDOUT}"
            wait_for(lambda: list(temp.glob(sign)), sign)
        finally:
            demo.send_signal(number)
        assert demo.wait() == 128 + number


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_with_no_terminal_the_command_prints_the_activity(project, temp, number):
    log = project.scratch / "output"
    wanted = (LABEL, "landed 1 commit", "`python -m unittest` failed", "landed 2 commits", "free shipping?")
    with (
        log.open("w") as output,
        subprocess.Popen(
            [LOOP_TUI, "demo"], env=project.env, cwd=temp, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        ) as demo,
    ):
        try:
            wait_for(lambda: all(text in log.read_text() for text in wanted), log.read_text)
        finally:
            demo.send_signal(number)
    assert "Traceback" not in log.read_text()


@pytest.mark.parametrize("ending", ["q", "ctrl+c", "hang-up"])
def test_leaving_the_screen_ends_the_demo(project, temp, ending):
    with Pty([LOOP_TUI, "demo"], project.env, cwd=temp) as screen:
        screen.wait_for("shipping")
        if ending == "hang-up":
            screen.hang_up()
        else:
            screen.send("q" if ending == "q" else "\x03")
        wait_for(lambda: screen.process.poll() is not None, lambda: f"the demo to end: {screen.output()[-2000:]}")
        assert "Traceback" not in screen.output()
