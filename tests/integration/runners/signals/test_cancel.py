"""Cancel ends every process, keeps the work and holds the lane."""

from pathlib import Path

import psutil
import pytest

from tests.support.project import LOOP_TUI, barrier
from tests.support.terminal import Pty
from tests.support.waiting import wait_for

FIVE_DESCENDANTS = """
    commit kept.txt
    echo draft > uncommitted.txt
    write='echo $$ >> "$SCRATCH/pids"; while :; do echo . >> "$SCRATCH/writes"; sleep 0.05; done'
    sh -c "$write" &
    setsid sh -c "$write" &
    (sh -c "$write" &)
    (env -i SCRATCH="$SCRATCH" LOOP_TUI_TEST_OWNER="$LOOP_TUI_TEST_OWNER" setsid sh -c "$write" &)
    sh -c "trap '' INT TERM HUP; $write" &
    until [ "$(cat "$SCRATCH/pids" | wc -l)" -eq 5 ]; do sleep 0.05; done
    barrier working
"""


def test_cancel_leaves_none_of_five_descendants_and_keeps_the_work(project):
    project.loop().agent(FIVE_DESCENDANTS, kill_grace=1).start()
    project.reach("working")
    descendants = [psutil.Process(int(pid)) for pid in (project.scratch / "pids").read_text().split()]

    receipt = project.signal("cancel", "--wait")

    assert [each for each in descendants if each.is_running()] == []
    written = (project.scratch / "writes").stat().st_size
    lane = project.lane()
    assert (len(descendants), receipt["state"], lane["state"]) == (5, "in_effect", "cancelled")
    assert lane["unlanded"] == "1 pending commit, 1 uncommitted file"
    assert Path(lane["workdir"], "uncommitted.txt").read_text() == "draft\n"
    assert project.landed("kept.txt", lane["branch"])
    assert not project.landed("kept.txt")
    assert [run["outcome"] for run in project.runs()] == ["cancelled"]
    wait_for(lambda: not project.processes(), "the supervisor to exit")
    assert (project.scratch / "writes").stat().st_size == written


@pytest.mark.long
def test_a_lane_reads_stopping_with_a_countdown_while_its_agent_lives(project):
    project.loop().agent("trap '' INT TERM; barrier working", kill_grace="10m").start()
    project.reach("working")

    project.signal("cancel")

    lane = project.wait_state("stopping")
    assert lane["until"] > lane["since"]
    assert lane["signals"][-1]["state"] == "acknowledged"
    project.open("working")
    assert project.wait_state("cancelled")["reason"] == "no process left"


@pytest.mark.long
def test_an_interrupted_agent_may_report_its_cost(project):
    project.loop().agent("trap 'result 0.25; exit' INT; barrier working", format="claude", kill_grace=20).start()
    project.reach("working")
    project.signal("cancel", "--wait")
    assert [(run["outcome"], run["usd"]) for run in project.runs()] == [("cancelled", 0.25)]


@pytest.mark.long
def test_a_cancel_that_names_an_earlier_run_spares_the_present_one(project):
    project.loop().agent("[ $N = 1 ] || barrier second").start()
    project.reach("second")
    first, second = project.runs()

    receipt = project.signal("cancel", "--run", first["id"], "--wait", code=1)

    assert (receipt["state"], receipt["reason"]) == ("refused", "that run had already ended; run 2 is untouched")
    assert project.lane()["state"] == "running"
    assert project.signal("cancel", "--run", second["id"], "--wait")["state"] == "in_effect"


def test_cancel_during_a_wait_starts_no_next_run(project):
    project.loop().agent("true", wait="1h").start()
    project.wait_resting(1)
    project.signal("cancel", "--wait")
    lane = project.lane()
    assert (lane["state"], lane["supervisor_pid"], project.calls()) == ("cancelled", None, 1)
    assert "cancelled since" in project.cli("run").stdout


def test_cancel_during_the_checks_lands_nothing_and_the_next_run_does(project):
    project.loop().agent("[ $N = 2 ] || commit a.txt", checks=[f"[ ! -e a.txt ] || {{ {barrier('check')}; }}"]).start()
    project.reach("check")

    project.signal("cancel", "--wait")

    wait_for(lambda: not project.processes(), "the check to end")
    assert not project.landed("a.txt")
    project.open("check")
    project.cli("run", "--once", "--resume")
    assert project.verdicts() == [None, "accepted"]


@pytest.mark.long
def test_cancel_during_the_base_check_spends_nothing(project):
    project.loop().agent("true", checks=[barrier("check")]).start()
    project.reach("check")
    project.signal("cancel", "--wait")
    assert (project.lane()["state"], project.runs()) == ("cancelled", [])


def test_what_an_agent_leaves_running_ends_with_its_run(project):
    project.loop().agent('setsid sleep 600 & echo $! > "$SCRATCH/pid"').cli("run", "--once")
    assert int((project.scratch / "pid").read_text()) not in [each.pid for each in project.processes()]


@pytest.mark.long
def test_cancel_reaches_a_lane_that_waits_in_the_merge_queue(project):
    check = f"[ ! -e api.txt ] || {{ {barrier('check')}; }}"
    project.loop("api", "web").agent("barrier $LOOP_LANE; commit $LOOP_LANE.txt", checks=[check]).start("--once")
    project.reach("web")
    project.open("api")
    project.reach("check")
    project.open("web")
    project.wait_until(lambda lane: "merge queue" in lane.history.phase.reason, "web")

    project.signal("cancel", "--wait", lane="web")

    project.open("check")
    project.wait_stopped("api")
    assert (project.verdicts("api"), project.verdicts("web")) == (["accepted"], [None])


@pytest.mark.long
def test_five_lanes_outlive_their_terminal_and_are_cancelled_together(project):
    names = "abcde"
    project.loop(*names).agent("barrier $LOOP_LANE")
    with Pty([LOOP_TUI, "run"], project.env, project.root) as terminal:
        for name in names:
            project.reach(name)
        terminal.hang_up()
    assert [lane["state"] for lane in project.status()["lanes"]] == ["running"] * 5
    project.cli("signal", "cancel", "--all", "--wait")
    assert [lane["state"] for lane in project.status()["lanes"]] == ["cancelled"] * 5
