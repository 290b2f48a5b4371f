"""Items whose night does not go to plan: skips, unfinished runs, questions, limits and errors."""

import pytest

from lanes.record.facts import RunStarted
from runners.execution import assignment
from runners.supervisor.cycle import Cycle
from tests.support.operator import Operator
from tests.support.plans import TASK, item_agent, prompts, states, ticked, write_plan


def start(project, needs, script, **settings):
    """Run a night of this plan, and return its operator."""
    item_agent(write_plan(project, needs), script, workers=1, **settings)
    operator = Operator(project)
    operator.run(None)
    return operator


@pytest.mark.long
def test_skipped_work_never_lands_and_what_follows_it_still_waits_for_the_items_before_it(project):
    script = "[ $I != W-1 ] || commit vendor/lib.txt; finish"
    operator = start(project, {1: [], 2: [1], 3: [2]}, script, forbidden=["vendor/**"])
    operator.decide("skip_item", "main@W-2")
    assert (project.landed("W-2.txt"), project.landed("W-3.txt")) == (False, False)
    assert project.saved("W-2.txt")

    operator.run(None)
    assert states(project) == {"W-1": "review", "W-2": "skipped", "W-3": "waiting"}
    operator.decide("accept", "main@W-1")
    assert (ticked(project), project.landed("W-2.txt")) == ({"W-1", "W-3"}, False)


@pytest.mark.long
def test_held_work_from_before_the_offer_does_not_finish_the_item(project, monkeypatch):
    item_agent(write_plan(project, {1: []}), "[ $TRY = 1 ] && commit half.txt || finish", workers=1, land="review")
    operator = Operator(project)
    operator.run(1)
    with monkeypatch.context() as patch:
        patch.setattr(Cycle, "_settle", lambda cycle, *_: cycle.settlement.keep_unchecked(cycle.run, "cancelled"))
        operator.run(1)
    assert states(project) != {"W-1": "review"}

    project.commit({"other.txt": "moves the base"})
    operator.decide("accept", "main@W-1")
    assert (project.landed("half.txt"), ticked(project)) == (True, set())
    operator.run(1)
    operator.decide("accept", "main@W-1")
    assert (project.landed("W-1.txt"), ticked(project)) == (True, {"W-1"})


@pytest.mark.long
def test_an_item_that_asks_is_not_finished_and_one_that_changes_nothing_stops_alone(project):
    script = 'case $I-$TRY in W-1-1) finish; echo "Which port?" > BLOCKED.md;; W-1-2) offer;; esac'
    operator = start(project, {1: [], 2: []}, script)
    assert states(project) == {"W-1": "blocked", "W-2": "blocked"}
    assert len(prompts(project, "W-2")) == 3

    operator.send("answer", "main@W-1", reason="Use 8080")
    operator.run(None)
    assert ("Use 8080" in prompts(project, "W-1")[-1], ticked(project)) == (True, {"W-1"})


@pytest.mark.long
def test_an_item_goes_on_when_the_run_budget_is_raised(project):
    write_plan(project, {1: []}).commit({TASK: project.read(TASK).replace("/ 30", "/ 1")})
    item_agent(project, "[ $TRY = 1 ] && commit half.txt || finish", workers=1)
    operator = Operator(project)
    operator.run(None)
    assert states(project) == {"W-1": "blocked"}
    project.commit({TASK: project.read(TASK).replace("/ 1", "/ 5")})
    operator.run(1)
    assert ticked(project) == {"W-1"}


@pytest.mark.long
def test_an_error_of_ours_blocks_the_item_and_is_not_paid_for_again(project, monkeypatch):
    def fail(cycle, *_):
        raise KeyError

    monkeypatch.setattr(Cycle, "_settle", fail)
    start(project, {1: []}, "finish")
    assert (states(project), len(prompts(project, "W-1"))) == ({"W-1": "blocked"}, 1)
    assert project.saved("W-1.txt")


@pytest.mark.long
def test_the_next_task_has_the_messages_for_it_and_not_the_skips_of_the_last(project):
    item_agent(write_plan(project, {1: [], 2: []}), "finish", workers=1)
    operator = Operator(project)
    operator.send("skip_item", "main@W-2")
    operator.run(None)
    project.git("rm", "--quiet", "DONE.md")
    write_plan(project, {2: [], 3: []})
    operator.send("steer", reason="Mind the tax")
    operator.run(1)
    assert (ticked(project), "Mind the tax" in prompts(project, "W-2")[-1]) == ({"W-2"}, True)


@pytest.mark.long
def test_an_item_that_release_0_1_gave_to_the_lanes_own_worker_can_be_skipped(project, monkeypatch):
    write_plan(project, {1: [], 2: []}).agent("commit old.txt", land="review")
    operator = Operator(project)
    with monkeypatch.context() as patch:
        patch.setattr(assignment, "RunStarted", lambda *args, **given: RunStarted(*args, **given | {"item": "W-1"}))
        operator.run(1)
    item_agent(project, "finish", workers=1, land="auto")
    operator.send("skip_item")
    operator.run(None)
    assert (states(project), project.lane()["state"]) == ({"W-1": "skipped", "W-2": "landed"}, "done")
    assert (project.landed("old.txt"), bool(project.saved("old.txt"))) == (False, True)
