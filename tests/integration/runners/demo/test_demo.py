"""The demo, through the real engine."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from lanes.model.review import LineComment
from lanes.record.facts import Signal
from runners.agents.claude.events import parse_events
from runners.demo import DEMO_LABEL, demo_repository, scripted_agent
from runners.demo.scratch_repo import build_shop, demo_environment
from runners.demo.simulated_clock import MAX_JUMP
from runners.demo.simulated_history import HISTORY_SECONDS, NIGHT_RUNS
from runners.execution.prompts.text import fenced
from runners.process.run_files import STDOUT
from runners.signals.send import send_to_worker
from runners.snapshot.build import take_snapshot
from tests import ROOT
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty
from tests.support.waiting import wait_for
from tui.review.editing import comments_for_edit

HOLD_THE_DEMO = """
import time
from runners.demo import demo_repository, scratch_repo, simulated_history
if {is_short}:
    scratch_repo.WORKERS, simulated_history.HistorySimulation._run_first_items = 1, lambda *_: None
with demo_repository():
    while True:
        time.sleep(0.05)
"""
AFTER_A_SHORT_NIGHT = """
from runners.demo import scratch_repo, simulated_history
from tui.cli.main import main
scratch_repo.WORKERS, simulated_history.HistorySimulation._run_first_items = 1, lambda *_: None
main(["demo"])
"""


@pytest.fixture
def one_agent(monkeypatch):
    """Have the demo land one item at a time, after a night in which only the planner ran. SEARCH-1 comes first."""
    monkeypatch.setattr("runners.demo.simulated_history.HistorySimulation._run_first_items", lambda *_: None)
    monkeypatch.setattr("runners.demo.scratch_repo.LAND", "auto")
    monkeypatch.setattr("runners.demo.scratch_repo.WORKERS", 1)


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
    return [event for line in (Path(run["dir"]) / STDOUT).read_bytes().splitlines() for event in parse_events(line)]


def check_the_night(project, reader, began):
    snapshot = take_snapshot(reader, time.time(), since=began - HISTORY_SECONDS - 60)
    (lane,), night = (each for each in snapshot.workers if each.name == "main"), snapshot.timeline
    assert {item.id: item.state for item in lane.plan} == {
        "SEARCH-1": "landed",
        "CART-1": "review",
        **dict.fromkeys(("SEARCH-2", "TAX-1", "CART-2", "PRINT-1"), "ready"),
        **dict.fromkeys(("CART-3", "SHIP-2", "TAX-2", "SEARCH-3", "SEARCH-4"), "waiting"),
        "SHIP-1": "blocked",
    }
    runs = reader.record.runs()
    assert (len(runs), runs[0].role, {run.slot for run in runs[1:]}) == (NIGHT_RUNS, "plan", {0, 1, 2, 3})
    assert [run.verdict for run in runs if run.item == "TAX-1"] == ["failed_checks"]
    (asking,) = (each for each in snapshot.workers if each.question and each.name != "main")
    assert "free shipping?" in asking.question
    assert asking.since < began - 1800
    (caught,) = (gate for run in project.runs() for gate in run["gates"] if gate["detail"])
    assert (caught["gate"], caught["decision"]) == ("weakened_tests", "held")
    assert all(text in caught["detail"] for text in ("test_half_a_penny", "657 != 658", "250 + 12 + 395"))
    assert [run.proof.partition(" without")[0] for run in night.runs if run.verdict == "accepted"] == [
        "1 new test fails"
    ]
    assert any("K-0001" in run.lessons for run in night.runs)
    assert 0 < snapshot.balance.spent["usd"] < snapshot.balance.budget["usd"]

    times = [entry.at for entry in reader.record.facts_since(0)]
    assert times == sorted(times)
    assert times[-1] <= time.time()
    assert all(
        began - HISTORY_SECONDS - 700 < int(date) <= times[-1]
        for date in project.git("log", "--format=%at %ct").split()
    )
    for run, row in zip(project.runs(), night.runs, strict=True):
        assert all(row.started - MAX_JUMP <= event.at <= row.ended + 1 for event in events_of(run))
    assert any(one.started < other.started < one.ended for one in night.runs for other in night.runs)


def test_the_label_is_short_and_honest():
    assert len(DEMO_LABEL) <= 40
    assert all(word in DEMO_LABEL for word in ("demo", "stand-in", "invented"))


@pytest.mark.long
def test_it_opens_on_a_planned_night(project, temp, monkeypatch):
    heard, began = [], time.time()
    monkeypatch.setattr("runners.demo._start_lane", lambda repo: heard.append("live"))
    with demo_repository(pace=0, progress=lambda *figures: heard.append(figures)) as repo:
        visit(project, repo)
        assert (heard[0], *heard[-2:]) == ((0, NIGHT_RUNS), (NIGHT_RUNS, NIGHT_RUNS), "live")
        reader = project.reader()
        check_the_night(project, reader, began)
        reader.record.close()


@pytest.mark.long
def test_its_night_can_be_seen_to_its_end(project, temp):
    with demo_repository(pace=0, live=False) as repo:
        visit(project, repo)
        reader = project.reader()

        project.write({".ai/loop.local.yaml": "land: auto\n"})
        send_to_worker(reader, "main@CART-1", Signal("accept"), time.time(), restart=False)
        project.cli("answer", "--item", "SHIP-1", "no idea; `you` $choose")
        project.start()
        for count in range(2, 13):  # one wait for all of them would be too short on a busy machine
            project.wait_until(lambda lane, count=count: sum(item.done for item in lane.checklist) >= count)
        project.wait_stopped()
        reader.record.close()

        runs, status = project.runs(), project.status()
        assert [(lane["state"], lane["items"]["done"]) for lane in status["lanes"]] == [("done", 12)]
        assert (status["problems"], status["knowledge"]["entries"]) == ([], 5)
        assert "250 + 13 + 395" in project.read("tests/test_checkout.py")  # the weakened test was put back
        assert project.git("status", "--porcelain") == project.git("ls-files", ".ai", "DONE.md") == ""

        assert all("stand-in" in events_of(run)[0].text for run in runs)
        events = [event for run in runs for event in events_of(run)]
        assert all(event.at for event in events)
        assert {event.name for event in events if event.kind == "tool"} == {"Read", "Edit", "Write", "Bash", "Agent"}
        assert any(event.nested for event in events)
        assert [event.kind for event in events].count("retry") == 1
        assert "+1 −1" in [event.text for event in events]
        # Only tests fail: no edit misses its place.
        assert all(event.text.startswith("FAILED") for event in events if event.failed)


@pytest.mark.long
def test_a_cancelled_run_reports_its_cost_and_the_next_goes_on_from_its_edits(project, temp, one_agent):
    with demo_repository() as repo:
        visit(project, repo)
        workdir = Path(wait_for(lambda: project.lane()["active"], "a run")[0]["workdir"])
        wait_for(lambda: project.git("--no-optional-locks", "status", "--porcelain", cwd=workdir), "an edit")
        project.cli("signal", "cancel", "--wait")
        cancelled = project.runs()[-1]
        assert cancelled["usd"] > 0
        assert not cancelled["usd_estimated"]

        project.cli("signal", "resume")
        # Not the file itself, which is gone for a moment while git replaces it.
        wait_for(lambda: "test_case_is_ignored" in project.git("show", "main:tests/test_search.py"), "the work to land")
        assert project.git("show", "main:tests/test_search.py").count("test_case_is_ignored") == 1


def test_a_scene_cut_short_after_any_edit_goes_on_just_after_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", demo_environment(tmp_path)["GIT_CONFIG_GLOBAL"])
    monkeypatch.chdir(build_shop(tmp_path, 0, time.time()).root)
    script = json.loads((tmp_path / "scenes.json").read_text())
    for scene in (scene for item in script["plan"] for scene in script[item["id"]]):
        steps = scene["steps"]
        assert scripted_agent.remaining_steps(steps) == steps
        for place, step in enumerate(steps):
            if "text" in step:
                scripted_agent.ScenePlayer(scripted_agent.ClaudeStreamWriter(), 0).play([step])
                assert scripted_agent.remaining_steps(steps)[1:] == steps[place + 1 :]


@pytest.mark.long
def test_the_users_git_settings_play_no_part(project, temp, one_agent, monkeypatch):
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
    with demo_repository(pace=0.2) as repo:
        visit(project, repo)
        wait_for(lambda: "Lane: " in project.git("log"), "a landing")
        assert set(project.git("log", "--format=%an").split("\n")) == {"Stand-in"}


def test_an_exception_ends_the_demo_and_restores_the_process(temp, one_agent):
    def state():
        variables = dict(os.environ)
        return variables, [signal.getsignal(number) for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)]

    before = state()
    with pytest.raises(ZeroDivisionError), demo_repository():
        raise ZeroDivisionError
    assert state() == before


@pytest.mark.long
def test_it_ends_though_a_supervisor_was_killed_and_the_settings_are_broken(project, temp, one_agent):
    with demo_repository() as repo:
        visit(project, repo)
        lane = project.wait_state("running")
        os.kill(lane["supervisor_pid"], signal.SIGKILL)
        project.write({".ai/loop.yaml": "checks: [", ".ai/lanes.json": "{"})


@pytest.mark.long
@pytest.mark.parametrize(
    ("number", "moment"), [(signal.SIGHUP, "starting"), (signal.SIGINT, "night"), (signal.SIGTERM, "running")]
)
def test_a_signal_ends_the_demo(project, temp, number, moment):
    script = HOLD_THE_DEMO.format(is_short=moment == "running")
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, env=project.env, cwd=ROOT) as demo:
        try:
            sign = "*/shop" if moment == "starting" else f"*/shop/.git/loop-tui/runs/*/{STDOUT}"
            wanted = 1 if moment == "starting" else 2  # the night's first run is the planner's
            wait_for(lambda: len(list(temp.glob(sign))) >= wanted, sign)
        finally:
            demo.send_signal(number)
        assert demo.wait() == 128 + number


def test_with_no_terminal_the_command_prints_the_brief_and_ends(project, temp):
    demo = subprocess.run(
        [LOOP_TUI, "demo"], env=project.env, cwd=temp, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert (demo.returncode, demo.stderr) == (0, "")
    wanted = (DEMO_LABEL, "1 landed", "1 to review", "free shipping?", "weakens the tests")
    assert [text for text in wanted if text not in demo.stdout] == []


@pytest.mark.long
@pytest.mark.parametrize("ending", ["q", "ctrl+c", "hang-up"])
def test_leaving_the_screen_ends_the_demo(project, temp, ending):
    with Pty([sys.executable, "-c", AFTER_A_SHORT_NIGHT], project.env, cwd=ROOT) as screen:
        screen.wait_for("running")
        assert "Simulating last night: 0 of 5 runs" in screen.output()
        if ending == "hang-up":
            screen.hang_up()
        else:
            screen.send("q" if ending == "q" else "\x03")
        wait_for(lambda: screen.process.poll() is not None, lambda: f"the demo to end: {screen.output()[-2000:]}")
        assert "Traceback" not in screen.output()


def test_the_stand_in_answers_a_review(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", demo_environment(tmp_path)["GIT_CONFIG_GLOBAL"])
    monkeypatch.setenv("LOOP_TASK_FILE", ".ai/task.md")
    monkeypatch.chdir(root := build_shop(tmp_path, 0, time.time()).root)
    edit = next(comments_for_edit("shop/shipping.py", "FLAT_RATE = 395", "FLAT_RATE = 400"))
    comments = edit, LineComment("shop/shipping.py", 7, "Why?", code="    return FLAT_RATE")
    player = scripted_agent.ScenePlayer(scripted_agent.ClaudeStreamWriter(), 0)
    scripted_agent.answer_review(player, "\n".join(fenced(str(each)) for each in comments), "SHIP-1")
    committed = subprocess.check_output(["git", "show", "HEAD:shop/shipping.py"], cwd=root, text=True)
    assert all(text in committed for text in ("FLAT_RATE = 400\n", "    # From the review: Why?\n    return"))
