"""One machine at a time has a lane, and only that one can land."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.long_cases import long
from tests.support.machines import TOKEN, run_once
from tests.support.project import barrier
from tests.support.waiting import wait_for

LOCK = "refs/loop/shared/locks/main"


@pytest.mark.parametrize("count", [3, long(10)])
def test_clones_that_race_for_a_lane_give_one_run(machines, count):
    first = machines.set_up("barrier working; commit f", sync_every=30)
    racers = [machines.clone() for _ in range(count)]
    with ThreadPoolExecutor(count) as pool:
        starts = list(pool.map(lambda racer: json.loads(racer.start("--once", "--json").stdout)["lanes"][0], racers))
    (winner,) = (racer for racer, start in zip(racers, starts, strict=True) if start["result"] == "ran")
    assert sum("already running on " in start["reason"] for start in starts) == count - 1
    first.reach("working")
    assert LOCK in machines.refs()

    first.open("working")
    wait_for(lambda: LOCK not in machines.refs(), "the lock to be freed")
    assert (first.calls(), winner.verdicts()) == (1, ["accepted"])
    assert "f" in machines.files()
    assert [run["verdict"] for run in first.runs()] == ["accepted"]
    assert machines.clone().git("for-each-ref", "refs/loop") == ""


@pytest.mark.long
def test_a_machine_that_is_cut_off_past_its_expiry_cannot_land_and_keeps_its_work(machines):
    agent = """
        if [ $N = 1 ]; then commit slow; echo draft > notes; barrier working; else commit fast$N; result 1; fi
    """
    first = machines.set_up(agent, format="claude", lock_expiry=6, lease={"max_usd": 3}, kill_grace=0)
    other = machines.clone()
    first.start()
    first.reach("working")
    machines.disconnect(first)
    first.wait_until(lambda lane: "cannot be reached" in lane.history.phase.reason and not lane.history.open_runs)
    assert "its lock expired" in first.reader().record.runs()[0].reason
    assert "stopped answering" in other.wait_state("crashed")["reason"]

    assert run_once(other)["result"] == "ran"
    assert [(run["outcome"], run["usd"]) for run in other.runs()] == [("lost", 3), ("success", 1)]

    machines.reconnect(first)
    wait_for(lambda: not first.processes(), "the displaced supervisor to exit")
    assert {"fast2"} == set(machines.files()) & {"slow", "notes", "fast2"}
    assert first.saved("slow") == {"1"}
    assert first.saved("notes") == {"draft"}
    assert first.lane()["state"] == other.lane()["state"] == "idle"
    assert first.lane()["spent"] == other.lane()["spent"]

    assert run_once(first)["result"] == "ran"  # from where the other left off
    assert {"fast2", "fast3"} == set(machines.files()) & {"slow", "notes", "fast2", "fast3"}


def test_the_push_that_lands_fails_whole_when_the_lock_has_moved(machines):
    """Here the machine has heard nothing and its clock says that all is well, so only the remote can stop it."""
    first = machines.set_up("commit f", sync_every=600)
    first.hook("pre-push", barrier("pushing"))
    first.start("--once")
    first.reach("pushing")
    before, thief = machines.git("rev-parse", "main"), machines.git("commit-tree", "-m", "{}", "main^{tree}")
    machines.git("update-ref", LOCK, thief)
    first.open("pushing")
    wait_for(lambda: not first.processes(), "the supervisor to exit")
    assert machines.git("rev-parse", "main") == first.git("rev-parse", "main") == before
    assert machines.git("rev-parse", LOCK) == thief
    assert first.saved("f") == {"1"}


@pytest.mark.long
def test_work_is_rebased_and_checked_again_when_the_remote_has_moved(machines):
    check = f'test ! -e f || {{ ls >> "$SCRATCH/checked"; {barrier("checking")}; }}'
    first = machines.set_up("commit f", checks=[check], sync_every=600)
    other = machines.clone()
    other.start("--once")
    other.reach("checking")
    first.commit({"theirs": "x"})
    first.git("push", "--quiet")
    other.open("checking")
    other.wait_stopped()
    assert other.verdicts() == ["accepted"]
    assert (other.scratch / "checked").read_text().split().count("theirs") == 1
    assert machines.git("rev-parse", "main^") == first.git("rev-parse", "main")
    assert other.git("rev-parse", "main") == machines.git("rev-parse", "main")


@pytest.mark.long
def test_no_run_starts_while_the_remote_is_away_and_nothing_is_lost(machines):
    first = machines.set_up("commit f$N; barrier working$N")
    machines.disconnect(first)
    assert "the remote origin cannot be reached" in run_once(first, code=1)["reason"]
    assert "cannot be reached" in first.cli("doctor", code=1).stdout
    status = first.cli("status")
    assert ((status.stdout + status.stderr).count("cannot be reached"), ".;" in status.stdout) == (1, False)
    assert first.calls() == 0

    machines.reconnect(first)
    first.start()
    first.reach("working1")
    machines.disconnect(first)
    first.open("working1")
    first.wait_until(lambda lane: lane.history.candidates and lane.history.phase.state == "waiting")
    assert "cannot be reached" in first.status()["problems"][0]
    assert (first.calls(), first.landed("f1")) == (1, False)

    machines.reconnect(first)
    first.reach("working2")
    assert "f1" in machines.files()
    assert first.verdicts()[0] == "accepted"


@pytest.mark.long
def test_a_base_that_has_diverged_is_never_forced(machines):
    first = machines.set_up("commit f")
    other = machines.clone()
    other.commit({"ours": "x"})
    first.commit({"theirs": "x"})
    first.git("push", "--quiet")
    assert "git pull --rebase" in run_once(other, code=1)["reason"]
    assert other.calls() == 0

    other.git("pull", "--quiet", "--rebase", "origin", "main")
    run_once(other)
    assert {"ours", "theirs", "f"} <= set(machines.files())


@pytest.mark.long
def test_a_remote_that_refuses_the_base_holds_the_work_and_stops_the_spending(machines):
    first = machines.set_up("commit f$N")
    hook = machines.remote / "hooks/update"
    hook.write_text('#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo "protected branch" >&2; exit 1; }\n')
    hook.chmod(0o755)
    first.start()
    first.wait_until(lambda lane: lane.history.candidates and lane.history.phase.state == "waiting")
    assert "protected branch" in first.lane()["reason"]
    first.signal("drain", "--wait")
    assert (first.calls(), first.landed("f1")) == (1, False)

    hook.unlink()
    other = machines.clone()
    other.cli("run", "--once", code=None)  # held, but what waited only for the remote lands
    assert "f1" in machines.files()


@pytest.mark.parametrize("case", ["removed", "agent", "secret"])
def test_commits_that_only_this_clone_has_are_not_pushed_blindly(machines, case):
    first = machines.set_up("commit f")
    if case == "agent":
        first.env["GIT_COMMITTER_NAME"] = "loop-tui run 1"
    first.commit({"leak": TOKEN if case == "secret" else "x"})
    if case == "removed":
        first.git("push", "--quiet")
        machines.git("update-ref", "refs/heads/main", "main^")
    assert "yourself" in run_once(first, code=1)["reason"]
    assert (first.calls(), "leak" in machines.files()) == (0, False)


@pytest.mark.long
def test_a_runner_that_dies_in_the_checks_has_sent_its_work(machines):
    first = machines.set_up("commit f$N", checks=[f"test ! -e f1 || {{ {barrier('checking')}; }}"], lock_expiry=5)
    runner = machines.clone()
    runner.start("--once")
    runner.reach("checking")
    wait_for(lambda: machines.refs("refs/loop/shared/work"), "the work to be sent")
    runner.close()
    first.open("checking")
    first.wait_state("crashed")
    run_once(first)
    assert {"f1", "f2"} <= set(machines.files())
    assert "stopped answering; its work is kept" in first.runs()[0]["reason"]


def test_a_split_is_pushed_with_the_lock(machines):
    first = machines.set_up("commit f")
    first.hook("pre-push", barrier("pushing"))
    first.signal("split_loop", "--set", "a=a/**", "--set", "b=b/**")
    first.reach("pushing")
    first.cli("steer", "--lane", "main", "The record is free meanwhile")
    first.open("pushing")
    first.wait_state("retired")
    assert ".ai/lanes/a/task.md" in machines.files()
