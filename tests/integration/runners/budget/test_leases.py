"""Envelopes and leases, with real supervisors."""

import pytest

from lanes.model.spending.budget import DAY, SpendTotals
from lanes.util.times import parse_iso
from tests.support.clock import FakeClock
from tests.support.long_cases import long

WORK = 'commit "file-$N.txt"; result 0.4'


def runs(project):
    return project.reader().record.runs()


@pytest.mark.long
def test_an_empty_envelope_pauses_the_lane_until_it_refills(project):
    project.loop().agent(WORK, "claude", lanes={"main": {"budget": {"usd": 0.8, "period": "day"}}})
    phases = set()
    clock = FakeClock("2030-01-07T23:59:00Z", lambda: phases.add(project.reader().record.history("main").phase))
    project.supervise(clock, runs=3)

    assert [run.lease.amounts["usd"] for run in runs(project)] == [0.8, 0.4, 0.8]
    assert runs(project)[2].started == parse_iso("2030-01-08T00:00:00Z")
    assert [(each.state, each.reason) for each in phases] == [
        ("paused", "its budget is spent ($0.80 of $0.80); refills 00:00")
    ]


def test_a_total_stops_the_lane_and_a_refund_adds_to_it(project):
    project.loop().agent(WORK, "claude", lanes={"main": {"budget": {"attempts": 1}}})
    assert "its budget is spent (1 run of 1 run); it does not refill" in project.cli("run", code=1).stdout
    assert (project.lane()["state"], project.lane()["needs_you"]) == ("paused", True)

    project.signal("resume", "--refund", "attempts=2")
    project.wait_stopped()
    assert project.calls() == 3


@pytest.mark.long
def test_a_cost_that_is_not_reported_is_charged_at_the_lease_and_a_review_needs_budget_too(project):
    project.loop().agent('[ "$LOOP_ROLE" = review ] && echo PASS || commit "file-$N.txt"')
    project.configure(budget={"usd": 5}, lease={"max_usd": 2}, reviewer=project.settings["agent"])
    assert "the repository's budget is spent ($5.00 of $5.00)" in project.supervise(FakeClock()).reason

    charges = [(run.role, run.usd, run.usd_estimated, run.basis) for run in runs(project)]
    assert charges == [("implement", 2, True, "lease"), ("review", 2, True, "lease"), ("implement", 1, True, "lease")]
    assert runs(project)[0].rewarded.cost["usd"] == 4
    assert "the review failed: the repository's budget is spent" in runs(project)[2].reason


@pytest.mark.parametrize(("count", "usd"), [(5, 2), long(20, 7)])
def test_lanes_racing_for_one_envelope_never_hold_more_than_it_has_left(project, count, usd):
    lanes = [f"lane-{number}" for number in range(count)]
    project.loop(*lanes).agent("barrier go; result 0.5", "claude", budget={"usd": usd}, lease={"max_usd": 1})
    project.configure(max_parallel=count).start("--once", "--allow-red")
    for name in lanes:
        project.wait_until(lambda lane: lane.history.active_runs or "for budget" in lane.history.phase.reason, name)
    assert len(runs(project)) == usd
    project.open("go")
    for name in lanes:
        project.wait_stopped(name)

    left, held = usd, {}
    facts = sorted((entry for name in lanes for entry in project.reader().record.facts(name)), key=lambda e: e.at)
    for fact in (entry.fact for entry in facts):
        if getattr(fact, "lease", None):
            held[fact.run] = fact.lease.amounts["usd"]
            assert sum(held.values()) <= left
        elif getattr(fact, "charged", None):
            left -= fact.charged["usd"]
            del held[fact.run]
    assert (left, held, len(runs(project))) == (0, {}, 2 * usd)


@pytest.mark.long
def test_the_lease_of_a_dead_or_silent_owner_is_reclaimed_and_charged_once(project):
    project.loop("dead", "mute", "next").agent('[ "$LOOP_LANE" = next ] || barrier "$LOOP_LANE"; commit "$LOOP_LANE"')
    project.configure(budget={"usd": 10}, lease={"max_usd": 1}, max_parallel=2)
    for lane in ("dead", "mute"):  # apart, so that each has a process
        project.start("--once", "--lane", lane)
        project.reach(lane)
    project.kill(project.lane("dead")["supervisor_pid"])
    [mute] = [each for each in project.processes() if each.pid == project.lane("mute")["supervisor_pid"]]
    mute.suspend()
    [active] = project.lane("mute")["active"]
    (project.reader().repo.run_dir(active["id"]) / "heartbeat").write_text("-1000")

    project.cli("run", "--once", "--lane", "next")
    mute.resume()
    project.wait_stopped("mute")
    project.signal("cancel", "--wait", lane="dead")
    assert sorted((run.lane, run.outcome, run.usd) for run in runs(project)) == [
        ("dead", "lost", 1),
        ("mute", "lost", 1),
        ("next", "success", 1),
    ]
    assert project.reader().read_repo().balance.free == {"usd": 7}


@pytest.mark.long
def test_a_free_slot_goes_to_checklist_work_then_by_priority_and_nobody_starves(project):
    project.loop("first", "plain", "urgent", "listed")
    project.commit({".ai/lanes/listed/task.md": project.read(".ai/lanes/listed/task.md") + "- [ ] Paint\n"})
    project.agent('[ "$LOOP_LANE" != first ] || barrier held', max_parallel=1, lanes={"urgent": {"priority": 2}})
    project.start("--once", "--lane", "first", "--allow-red")
    project.reach("held")
    project.start("--runs", "4", "--lane", "listed", "--allow-red")
    project.start("--once", "--lane", "plain", "--lane", "urgent", "--allow-red")
    for name in ("plain", "urgent", "listed"):
        project.wait_until(lambda lane: lane.history.bid, name)
    project.open("held")
    for name in ("plain", "urgent", "listed"):
        project.wait_stopped(name)
    order = [run.lane for run in runs(project)]
    assert order[:2] == ["first", "listed"]
    assert order[-1] == "listed"
    assert "plain" in order


def test_a_clock_that_was_far_ahead_for_one_charge_refills_no_budget():
    tab, now = SpendTotals(), 20_000 * DAY
    tab.add(now, {"usd": 5})
    tab.add(now + 400 * DAY, {"usd": 1})
    assert tab.in_period("month", now) == {"usd": 6}
