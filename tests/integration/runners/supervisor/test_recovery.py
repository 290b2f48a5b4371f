"""After a crash nothing is left running, nothing is lost and nothing lands twice."""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil
import pytest

from lanes.record.facts import LockStamped, ProcessSpawned, StartOptions, SupervisorStarted
from lanes.util.process_id import ProcessId
from lanes.util.times import format_iso
from tests.support.project import barrier
from tests.support.waiting import wait_for

FIRST_RUN_HANGS = "[ $N = 2 ] || { commit a.txt; echo draft > b.txt; barrier working; }"


def orphan_the_agent(project):
    project.loop().agent(FIRST_RUN_HANGS).start()
    project.reach("working")
    lane = project.lane()
    agent = psutil.Process(lane["active"][0]["agent_pid"])
    project.kill(lane["supervisor_pid"], agent.ppid())
    return agent


def test_the_keeper_ends_the_agent_of_a_dead_supervisor_and_resume_goes_on(project):
    project.loop().agent(FIRST_RUN_HANGS).start("--runs", "1")
    project.reach("working")

    project.kill(project.lane()["supervisor_pid"])

    wait_for(lambda: not project.processes(), "the keeper to end the agent")
    lane = project.lane()
    assert (lane["state"], lane["needs_you"], lane["lock"]["stale"]) == ("crashed", True, True)
    assert lane["since"]
    project.signal("resume")
    project.wait_stopped()
    assert [(run["outcome"], run["verdict"]) for run in project.runs()] == [("lost", None), ("success", "accepted")]
    assert project.read("b.txt") == "draft\n"


@pytest.mark.long
def test_an_agent_that_outlived_its_keeper_is_named_and_can_be_cancelled(project):
    agent = orphan_the_agent(project)
    lane = project.lane()
    assert (lane["state"], lane["reason"]) == (
        "crashed",
        f"agent (pid {agent.pid}) still runs; its loop-tui process died",
    )

    assert project.signal("cancel", "--wait")["state"] == "in_effect"

    assert agent not in project.processes()
    lane = project.lane()
    assert (lane["state"], lane["lock"]) == ("cancelled", None)
    assert (project.saved("b.txt"), project.calls()) == ({"draft"}, 1)


@pytest.mark.long
def test_a_new_start_ends_the_orphaned_agent_first(project):
    agent = orphan_the_agent(project)
    project.agent("barrier second").start()
    project.reach("second")
    assert agent not in project.processes()
    assert [run["outcome"] for run in project.runs()] == ["lost", None]


def test_a_drain_survives_a_crash_and_the_next_start_says_so(project):
    project.loop().agent(FIRST_RUN_HANGS).start()
    project.reach("working")
    project.signal("drain")
    project.kill(project.lane()["supervisor_pid"])

    said = project.cli("run").stdout

    assert "not started: drained since" in said
    assert "loop-tui run --lane main --resume" in said
    assert (project.lane()["state"], project.calls()) == ("drained", 1)


def test_a_stranger_with_a_recorded_pid_is_never_signalled(project):
    project.loop().agent("true")
    with subprocess.Popen(["sleep", "600"], env=project.env, start_new_session=True) as stranger:
        try:
            reused, young = ProcessId(stranger.pid, "another start"), format_iso(time.time() - 120)
            for fact in (SupervisorStarted(reused, StartOptions()), ProcessSpawned(reused, reused), LockStamped(young)):
                project.reader().record.add("main", fact)
            project.write({".ai/session.lock": young})
            lane = project.lane()
            assert (lane["state"], lane["lock"]["stale"]) == ("crashed", True)

            project.signal("cancel", "--wait")

            assert stranger.poll() is None
            assert not (project.root / ".ai/session.lock").exists()
        finally:
            stranger.kill()


def test_a_crash_just_after_a_landing_is_booked_as_that_landing(project):
    project.loop().agent("[ $N = 2 ] || commit a.txt").hook("post-merge", barrier("landed"))
    project.start()
    project.reach("landed")
    project.kill(project.lane()["supervisor_pid"])
    project.open("landed")

    project.cli("run", "--once")

    assert project.verdicts() == ["accepted", "unchanged"]
    assert project.git("log", "--format=%s").count("Write a.txt") == 1
    assert project.lane()["run"]["used"] == 2


@pytest.mark.long
def test_a_crash_during_the_checks_frees_the_queue_and_keeps_the_work(project):
    project.loop().agent("[ $N = 2 ] || commit a.txt", checks=[f"[ ! -e a.txt ] || {{ {barrier('check')}; }}"]).start()
    project.reach("check")
    project.kill(project.lane()["supervisor_pid"])
    project.open("check")

    project.cli("run", "--once")

    assert [(run["outcome"], run["verdict"]) for run in project.runs()] == [("success", None), ("success", "accepted")]


def test_a_newer_record_is_refused_untouched(project):
    project.loop().agent("true").signal("pause")
    path = project.root / ".git/loop-tui/record.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = path.read_bytes()

    for command in (["run", "--resume"], ["signal", "resume", "--all"], ["runs"]):
        assert "newer loop-tui" in project.cli(*command, code=1).stderr

    assert project.lane()["state"] == "unreadable"
    assert (path.read_bytes(), project.calls()) == (before, 0)


def test_the_supervisor_ends_the_agent_of_a_dead_keeper(project):
    project.loop().agent("setsid sleep 600 & barrier working").start("--once")
    project.reach("working")
    project.kill(psutil.Process(project.lane()["active"][0]["agent_pid"]).ppid())
    wait_for(lambda: not project.processes(), "the run to end")
    assert project.runs()[0]["reason"] == "failed: its keeper was killed"


def test_a_question_asked_just_before_a_crash_still_blocks(project):
    project.loop().agent("echo 'Which port?' > BLOCKED.md; barrier working").start()
    project.reach("working")
    project.kill(project.lane()["supervisor_pid"])
    assert "blocked by BLOCKED.md: Which port?" in project.cli("run").stdout


@pytest.mark.long
def test_settings_broken_during_a_run_lose_no_work(project):
    project.loop().agent("barrier working; commit file-$N.txt").start("--runs", "2")
    project.reach("working")
    project.write({".ai/loop.local.yaml": "checks: [\n"})
    project.open("working")
    project.wait_stopped()
    assert project.verdicts() == ["accepted", "accepted"]


def test_a_file_that_a_killed_supervisor_had_half_written_is_removed(project):
    project.loop().agent("[ $N = 2 ] || barrier never; commit a.txt").start()
    project.reach("never")
    pid = project.lane()["supervisor_pid"]
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not psutil.pid_exists(pid), "the supervisor to be gone")
    left = {f".ai/.task.md.{pid}.tmp": False, f".ai/.task.md.{os.getpid()}.tmp": True, f".ai/.mine.{pid}.tmp": True}
    project.write(dict.fromkeys(left, "half"))
    project.cli("run", "--once")
    assert {name: (project.root / name).exists() for name in left} == left
