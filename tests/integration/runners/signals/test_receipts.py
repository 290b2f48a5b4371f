"""Drain, pause, resume and run_now: their receipts, and when a supervisor starts again."""

import os
import signal
import time

import pytest

from lanes.util.times import format_iso
from tests.support.project import barrier

WORK = "barrier run-$N; commit file-$N.txt"


def test_drain_lands_the_run_in_flight_and_resume_starts_again(project):
    project.loop().agent(WORK).start()
    project.reach("run-1")

    project.signal("drain")
    project.wait_until(lambda lane: lane.history.sent_signals[-1].state == "acknowledged")
    assert project.lane()["reason"].startswith("will drain after this run")
    project.open("run-1")

    project.wait_stopped()
    lane = project.lane()
    assert (lane["state"], lane["signals"][-1]["state"], lane["lock"]) == ("drained", "in_effect", None)
    assert project.verdicts() == ["accepted"]
    assert "the lane starts again" in project.signal("resume")["reason"]
    project.reach("run-2")


def test_pause_holds_with_the_supervisor_alive(project):
    project.loop().agent(WORK).start()
    project.reach("run-1")
    supervisor = project.lane()["supervisor_pid"]

    project.signal("pause")
    project.open("run-1")

    assert project.wait_state("paused")["supervisor_pid"] == supervisor
    assert project.verdicts() == ["accepted"]
    assert project.signal("run_now", "--wait", code=1)["reason"] == "the lane is paused; resume it"
    assert project.signal("resume", "--wait")["reason"] == "no longer paused"
    project.reach("run-2")
    assert project.lane()["supervisor_pid"] == supervisor


@pytest.mark.long
def test_resume_withdraws_a_pause_that_is_not_yet_in_effect(project):
    project.loop().agent(WORK).start()
    project.reach("run-1")
    project.signal("pause")
    project.signal("resume", "--wait")
    assert project.signal("run_now", "--wait", code=1)["reason"] == "a run is in flight"
    project.open("run-1")
    project.reach("run-2")
    assert project.lane()["signals"][0]["reason"] == "withdrawn by a later resume"


@pytest.mark.long
def test_run_now_skips_one_wait_and_a_refused_answer_skips_none(project):
    project.loop().agent("true", wait="1h").start()
    project.wait_resting(1)

    assert "has asked nothing" in project.cli("answer", "Yes", code=1).stdout
    assert project.reader().read_named_worker("main").history.wake_signal is None
    assert project.signal("run_now", "--wait")["state"] == "in_effect"

    project.wait_resting(2)
    project.signal("drain", "--wait")
    assert project.calls() == 2


def test_a_hold_on_a_lane_at_rest_lasts_until_a_start_says_resume(project):
    project.loop().agent("true")
    assert project.signal("pause")["state"] == "in_effect"
    assert "not started: paused since" in project.cli("run").stdout
    project.cli("run", "--once", "--resume")
    assert project.calls() == 1


def test_resume_starts_nothing_after_once(project):
    project.loop().agent("true").cli("run", "--once")
    project.signal("drain")
    assert "it was last started with --once" in project.signal("resume")["reason"]
    assert (project.lane()["state"], project.calls()) == ("idle", 1)


@pytest.mark.long
def test_resume_starts_the_lane_even_while_a_decision_is_being_carried_out(project):
    check = f'[ ! -e "$SCRATCH/slow" ] || {{ {barrier("check")}; }}'
    project.loop().agent("[ $N = 1 ] || barrier again; commit a.txt", land="review", checks=[check])
    project.cli("run", "--runs", "1", code=1)
    project.signal("drain")
    project.commit({"moved.txt": ""})
    (project.scratch / "slow").touch()
    project.cli("accept", "--detach")
    project.reach("check")

    receipt = project.signal("resume")
    project.open("check")

    assert "starts again" in receipt["reason"]
    project.reach("again")
    assert project.landed("a.txt")


def test_a_signal_to_another_runners_lane_is_never_shown_as_in_effect(project):
    project.loop().write({".ai/session.lock": format_iso(time.time())})

    assert project.signal("pause", "--wait", code=1)["state"] == "requested"
    assert "ends only its own processes" in project.signal("cancel", code=1)["reason"]

    lane = project.lane()
    assert lane["state"] == "running"
    assert lane["reason"].startswith("pause requested, not yet seen to stop")


@pytest.mark.long
def test_sigterm_ends_the_run_keeps_its_work_and_holds_nothing(project):
    project.loop().agent("[ $N = 2 ] || { commit a.txt; barrier working; }").start()
    project.reach("working")

    os.kill(project.lane()["supervisor_pid"], signal.SIGTERM)

    project.wait_stopped()
    lane = project.lane()
    assert (lane["state"], lane["reason"], lane["lock"]) == ("blocked", "loop-tui got SIGTERM", None)
    assert lane["unlanded"] == "1 pending commit"
    project.cli("run", "--once")
    assert project.landed("a.txt")
