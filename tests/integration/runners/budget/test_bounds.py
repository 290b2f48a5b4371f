"""What bounds a start: the default budget, a cap for all its lanes, and the pause on work that cannot land."""

import json
import time

import pytest

from lanes.model.spending.budget import DAY
from lanes.record.facts import RunEnded, RunSettled, RunStarted, StartOptions, SupervisorStarted, SupervisorStopped
from lanes.util.process_id import ProcessId
from runners.budget.grant import lease_for
from runners.budget.report import build_spend_report
from tests.support.clock import FakeClock
from tests.support.project import barrier
from tests.support.ssh_hosts import write_script

CRON = ("--scheduled", "cron", "7 * * * *")


def spend(project, lane, usd, count=1):
    """Record finished runs that cost this much each, or that reported no cost."""
    record = project.reader().record
    for _ in range(count):
        run = f"{lane}-{record.history(lane).runs}"
        record.add(lane, RunStarted(run, 1, 0, "", "agent", "claude"))
        record.add(lane, RunEnded(run, "success", usd=usd, charged={"usd": usd or 0, "attempts": 1}))
        record.add(lane, RunSettled(run, "unchanged", ""))


def take_lease(project, lane):
    """Begin a run, and return the dollars of its lease, or None if it must wait."""
    reader = project.reader()
    worker = reader.read_named_worker(lane)
    if lease := lease_for(worker, is_attempt=True):
        reader.record.add(lane, RunStarted(f"{lane}-open", 1, 0, "", "agent", worker.settings.agent.use, lease=lease))
    return lease and round(lease.amounts["usd"], 2)


def test_the_default_budget_is_shown_stops_the_lane_and_is_lifted_by_none_or_a_cap(project):
    project.loop().agent('commit "file-$N"; result 60', "claude", budget=None)
    assert any("by default: $0.00 of $50" in each["text"] for each in project.report("doctor", code=None)["findings"])
    said = project.cli("run", code=1).stdout
    assert said.index("all lanes, by default: $0.00 of $50") < said.index("main: started")
    assert "the default budget is spent ($60.00 of $50.00)" in said
    project.cli("tick")
    assert (project.calls(), project.lane()["state"], project.status()["budget"]["period"]) == (1, "paused", "day")
    assert not project.reader().read_named_worker("main").balances[0].refills % DAY

    project.configure(budget="none").cli("run", "--once")
    assert (project.calls(), project.status()["budget"]) == (2, None)
    project.configure(budget=None).cli("run", "--once", "--cap", "100")
    assert (project.calls(), project.runs()[-1]["lease"]["amounts"]["usd"]) == (3, 100)


def test_the_default_budget_leaves_room_for_every_lane_and_leases_no_small_remainder(project):
    project.loop("a").agent("true", "claude", lease={"max_usd": 100})
    assert take_lease(project, "a") == 25
    project.loop("late", "own").configure(lanes={"own": {"budget": {"usd": 300}}})
    assert take_lease(project, "own") == 100
    spend(project, "own", 200)
    assert project.status()["budget"]["free"] == {"usd": 25}

    spend(project, "late", 24)
    assert take_lease(project, "late") is None  # $1 is free, and more comes back
    project.reader().record.add("a", RunEnded("a-open", "success", usd=5, charged={"usd": 5}))
    assert take_lease(project, "late") >= 5


@pytest.mark.long
def test_a_cost_that_is_not_reported_is_bounded_by_runs_and_not_charged_to_the_default(project):
    project.loop("plain", "silent").agent('commit "$LOOP_LANE/file"', "claude")
    plain = {"agent": project.settings["agent"] | {"format": "text"}, "lease": {"max_usd": 60}}
    project.configure(lanes={"plain": plain}).cli("run", "--once")
    assert {run["lane"]: run["usd"] for run in project.runs()} == {"plain": 60, "silent": None}
    assert project.status()["budget"]["spent"] == {"usd": 0}

    spend(project, "silent", 50)
    project.cli("run", "--once", "--lane", "plain")
    assert project.calls("plain") == 2


def test_a_lane_with_no_cost_and_no_run_limit_has_fifty_runs_a_day(project):
    project.commit({"PROMPT.md": "Make it work\n", "IMPLEMENTATION_PLAN.md": "- [ ] One step\n"})
    project.agent("true", max_runs=None)
    [name] = project.reader().read_repo().specs
    spend(project, name, None, count=50)
    assert "the default budget is spent (50 runs of 50 runs)" in project.cli("run").stdout
    project.signal("resume", "--refund", "attempts=1", lane=name)
    project.cli("run", code=1)
    assert project.calls(name) == 1


def test_a_cap_is_for_all_the_lanes_of_its_start_and_holds_until_the_operator_starts_again(project):
    def calls():
        return [project.calls(lane) for lane in ("a", "b", "paused")]

    project.loop("a", "b", "paused").agent('commit "$LOOP_LANE/file-$N"; result 1', "claude", lease={"max_usd": 1})
    project.signal("pause", lane="paused")
    project.cli("run", "--cap", "2", "--once")
    project.signal("resume", lane="paused")
    project.cli("tick")
    project.cli("run", "--once", *CRON)
    project.cli("run", "--once", "--cap", "9", *CRON)
    assert calls() == [1, 1, 0]
    assert "$2.00 of $2 cap" in project.cli("status", "--check", code=1).stdout
    needs = project.report("brief")["needs_you"]
    assert {(need["state"], need["text"][:27]) for need in needs} == {("idle", "the cap of 3 lanes is spent")}

    project.cli("run", "--once", "--lane", "a")
    assert (project.lane("a")["cap"], project.lane("b")["cap"]["spent"]) == (None, {"usd": 2})
    [lane] = json.loads(project.cli("run", "--cap", "1", "--lane", "b", "--json", code=1).stdout)["lanes"]
    assert (calls(), lane["reason"][:16]) == ([2, 2, 0], "its cap is spent")
    for name in ("b", "paused"):
        project.report("signal", "drain", "--lane", name)
    project.report("status", "--check")


def test_a_start_with_resume_keeps_the_cap(project):
    project.loop().agent('commit "file-$N"; result 1', "claude").cli("run", "--cap", "1", "--once", code=None)
    project.signal("drain")
    said = project.cli("run", "--resume", "--once", code=None).stdout
    assert (project.calls(), project.lane()["cap"]["spent"]) == (1, {"usd": 1})
    assert "not started: its cap is spent" in said


def test_a_cap_that_the_first_release_stored_is_the_lanes_own_and_holds_against_a_tick(project):
    project.loop("a", "b").agent("result 1", "claude")
    record = project.reader().record
    for lane, usd in (("a", 4), ("b", 1)):
        spend(project, lane, 10)
        record.add(lane, SupervisorStarted(ProcessId(1, "another boot"), StartOptions(cap=4, spent_before=10)))
        spend(project, lane, usd)
        record.add(lane, SupervisorStopped("drained"))
    project.cli("tick")
    assert (project.calls("a"), project.calls("b"), project.lane("b")["cap"]["free"]) == (0, 1, {"usd": 2})


def test_a_lane_pauses_on_top_of_work_that_a_gate_holds_until_a_resume_or_a_decision(project):
    script = '[ $N = 1 ] && commit vendor/patch; commit "file-$N"; result 5'
    project.loop().agent(script, "claude", forbidden=["vendor/**"], no_reward={"attempts": 2}, land="review")
    project.cli("run", code=1)
    project.cli("tick")
    lane = project.lane()
    assert (project.calls(), lane["state"], lane["needs_you"]) == (2, "paused", True)
    assert lane["reason"].startswith("the work of 2 runs is held")
    assert "vendor/patch" in lane["reason"]

    project.cli("run", "--resume", "--runs", "2", code=None)
    assert (project.calls(), project.lane()["state"]) == (4, "paused")
    project.configure(land="auto").cli("accept")
    project.wait_until(lambda lane: lane.history.runs == 6 and not lane.is_supervised)
    assert project.landed("file-6")


@pytest.mark.long
def test_work_that_waits_for_a_review_that_was_asked_for_does_not_pause_the_lane(project):
    project.loop().agent('commit "file-$N"', land="review", no_reward={"attempts": 1})
    project.supervise(FakeClock(), runs=2)
    project.configure(land="auto", checks=[]).supervise(FakeClock(), runs=1)
    assert (project.verdicts(), project.lane()["state"]) == (["candidate"] * 3, "review")


def test_the_default_budget_counts_what_a_lane_spent_under_an_earlier_name(project):
    project.loop("old").agent("true", "claude")
    spend(project, "old", 50)
    project.git("mv", ".ai/lanes/old", ".ai/lanes/new")
    assert take_lease(project, "new") is None


@pytest.mark.parametrize("obstacle", ["cancel", pytest.param("unmet precondition", marks=pytest.mark.long)])
def test_a_start_that_is_refused_leaves_the_cap_and_its_count(project, obstacle):
    project.loop().agent('commit "file-$N"; result 1', "claude").cli("run", "--cap", "20", "--once")
    before = project.lane()["cap"]
    if obstacle == "cancel":
        project.signal("cancel")
    else:
        project.configure(requires=["owned_paths_declared"])
    project.cli("run", "--cap", "10", "--detach", code=None)
    assert (project.lane()["cap"], before["spent"], project.calls()) == (before, {"usd": 1}, 1)


@pytest.mark.long
def test_a_spent_budget_is_named_beside_held_work(project):
    project.loop().agent("commit a; result 2", "claude", land="review", budget={"usd": 1, "period": "day"}).start()
    project.wait_resting(1, "paused")
    lane = project.lane()
    assert "budget is spent" in lane["reason"]
    assert (lane["needs_you"], len(lane["candidates"])) == (True, 1)


@pytest.mark.long
def test_the_runs_that_finish_a_task_are_progress_and_not_the_next_tasks(project):
    script = "case $N in 1) commit a;; *) commit DONE.md;; esac; result 1"
    project.loop().agent(script, "claude").cli("run", "--once")
    project.configure(land="review").cli("run", "--once", code=None)
    project.cli("accept")
    project.wait_state("done")
    project.wait_stopped()
    project.cli("init", "--goal", "Another", "--workers", "2")
    assert project.lane()["no_reward"]["spent"] == {}
    spending = build_spend_report(project.reader(), 0, time.time(), 0).lanes["main"]
    assert not spending.wasted
    assert all(work.title for work in spending.works)


@pytest.mark.long
@pytest.mark.parametrize(("output", "usd"), [("", 0), ("""{"type":"system","subtype":"init"}""", 3)])
def test_a_cancelled_agent_is_charged_nothing_only_if_its_stream_had_not_begun(project, output, usd):
    program = write_script(project.scratch / "bin/claude", f"printf '{output}'; {barrier('start')}")
    project.env["PATH"] = f"{program.parent}:{project.env['PATH']}"
    project.loop().configure(agent={"use": "claude"}, lease={"max_usd": 3}).allow_no_landlock()
    project.start("--cap", "20")
    project.reach("start")
    project.signal("cancel", "--wait")
    assert project.lane()["cap"]["spent"] == {"usd": usd}


@pytest.mark.long
def test_status_says_once_that_a_resting_lane_has_work_to_review(project):
    project.loop().agent("commit a", land="review", wait=600).start()
    project.wait_resting(1)
    assert project.cli("status").stdout.count("ready for review") == 1
