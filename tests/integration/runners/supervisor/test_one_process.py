"""All the lanes of one start share a process, and none depends on another."""

import os
import signal
import sys

import psutil
import pytest

from tests.support import forks
from tests.support.project import barrier
from tests.support.waiting import wait_for

AGENT = 'commit "$LOOP_LANE/$N"; echo draft > "$LOOP_LANE/draft"; barrier "$LOOP_LANE"'


def start_both(project):
    """Start the lanes a and b, and return the pid of each one's supervisor once both agents are at work."""
    project.loop("a", "b").agent(AGENT).start("--runs", "1")
    project.reach("a")
    project.reach("b")
    return [project.reader().record.history(lane).supervisor.process.pid for lane in "ab"]


def test_a_lane_that_is_cancelled_and_started_again_leaves_the_other_at_work(project):
    first, second = start_both(project)
    assert first == second
    project.signal("cancel", lane="a")
    project.wait_stopped("a")
    assert project.lane("b")["state"] == "running"

    project.open("a")
    project.cli("run", "--lane", "a", "--resume", "--runs", "1")
    project.open("b")
    project.wait_stopped("b")
    assert project.landed("a/2")
    assert project.verdicts("b") == ["accepted"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_lane_loses_work_when_the_process_is_ended(project, number):
    os.kill(start_both(project)[0], number)
    wait_for(lambda: not project.processes(), "the supervisor and both agents to end")
    assert {project.lane(lane)["state"] for lane in "ab"} == {"crashed" if number == signal.SIGKILL else "blocked"}

    project.agent("true").cli("run", "--runs", "1")
    assert all(project.landed(f"{lane}/{name}") for lane in "ab" for name in ("1", "draft"))


@pytest.mark.skipif(sys.platform != "linux", reason="only there does `kill` take the id of a thread")
def test_a_sigterm_that_reaches_the_thread_of_a_lane_ends_all_lanes(project):
    pid = start_both(project)[0]
    os.kill(min(each.id for each in psutil.Process(pid).threads() if each.id != pid), signal.SIGTERM)
    wait_for(lambda: not project.processes(), "the supervisor and both agents to end")
    assert {project.lane(lane)["state"] for lane in "ab"} == {"blocked"}


@pytest.mark.skipif(not forks.FORKS, reason="the error is put into a fork")
@pytest.mark.parametrize("where", ["run", "loop"])
def test_an_error_in_one_lane_leaves_the_other_running(project, where):
    project.env |= {"LOOP_TUI_TEST_IMPORTS": "tests.support.failing_lane", "FAILS_IN": where}
    project.loop("a", "b").agent(AGENT).open("a")
    project.start("--runs", "2")
    project.reach("b")
    project.wait_stopped("a")
    assert project.lane("a")["needs_you"]
    assert project.lane("b")["state"] == "running"

    project.open("b")
    project.wait_stopped("b")
    assert project.verdicts("b") == ["accepted", "accepted"]
    log = project.reader().repo.supervisor_log
    assert "ZeroDivisionError" in log.read_text()
    log.unlink()  # which would otherwise fail the test


def test_nothing_is_made_at_the_old_path_of_a_repository_that_is_moved_during_a_check(project):
    project.loop().agent("commit a.txt", checks=[f"[ ! -e a.txt ] || {{ {barrier('check')}; }}"]).start("--once")
    project.reach("check")
    old, project.root = project.root, project.root.rename(project.folder / "moved")
    project.open("check")
    wait_for(lambda: not project.processes(), "the supervisor to give up")
    assert not old.exists()

    project.agent("true").cli("run", "--once")
    assert project.landed("a.txt")
