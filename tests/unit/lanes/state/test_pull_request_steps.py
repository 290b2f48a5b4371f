"""What is to be done next about a pull request. Each case is a sequence of facts."""

from types import SimpleNamespace

import pytest
from msgspec import structs

from lanes.model.pull_request import ForgeComment, MergedPullRequest, PullRequest, PullRequestStatus, PushedWork
from lanes.model.types import Item
from lanes.record import facts
from lanes.record.histories.worker import WorkerHistory
from lanes.state.items import LaneItems
from lanes.state.pull_requests import REPLY_MARK, Step, is_sent_back, next_step

MERGE = MergedPullRequest(7, "", "squash")


def held(run="r1", **how):
    return facts.RunSettled(run, "candidate", "", candidate=facts.Candidate("head", "", **how))


def opened(run="r1", onto="old", **changes):
    ours = PullRequest(key="k", branch="below", base="main", number=7, pushed=PushedWork(run, onto, "head"))
    return [held(run, is_delivered=True), facts.PullRequestChanged(structs.replace(ours, **changes)), polled()]


def polled(**changes):
    status = PullRequestStatus(number=7, url="", state="open", head="head", base="main")
    return facts.PullRequestPolled(structs.replace(status, **changes))


def commented(text="Why?", **changes):
    return polled(comments=(ForgeComment(**{"id": "c", "author": "a", "text": text, "may_write": True} | changes),))


def settled(verdict, run="r1", **more):
    return facts.RunSettled(run, verdict, "", **more)


def fold(sequence, item=""):
    history = WorkerHistory(item=item, item_offered=bool(item))
    for number, fact in enumerate(sequence):
        history.apply(facts.StoredFact(str(number), "", number, "main", fact))
    return history


def items_of(histories, *checklist):
    spec = SimpleNamespace(lane="main", paths=SimpleNamespace(scope=None))
    return LaneItems(SimpleNamespace(spec=spec, histories=histories, checklist=checklist))


SENT_BACK = [facts.RevisionRequested("r1", "", "old", "head"), settled(None)]
TWO_RUNS = [*opened(), *opened("r2")]
ALONE = {
    "checked": ([held(cleared=True)], Step.PUBLISH),
    "held by a gate": ([held()], None),
    "open": (opened(), None),
    "red": ([*opened(), polled(ci="failed")], Step.REVISE),
    "red, and sent back for that": ([*opened(repaired_head="head"), polled(ci="failed")], None),
    "red after three tries": ([*opened(ci_repairs=3), polled(ci="failed")], None),
    "comment": ([*opened(), commented()], Step.REVISE),
    "comment that was sent": ([*opened(taken_comments=("c",)), commented()], None),
    "comment of a stranger": ([*opened(), commented(may_write=False)], None),
    "approval": ([*opened(), commented(asks_nothing=True)], None),
    "our reply": ([*opened(), commented(f"Done\n{REPLY_MARK.format('b')}")], None),
    "our reply, quoted": ([*opened(), commented(f"No\n> {REPLY_MARK.format('b')}")], Step.REVISE),
    "comment during a revision": ([*opened(), *SENT_BACK, commented()], None),
    "revision pushed": ([*opened(unanswered=("b",)), commented()], Step.REPLY),
    "revision held by a gate": ([*opened(), *SENT_BACK, held("r2")], None),
    "conflict": ([*opened(), polled(has_conflict=True, ci="failed")], Step.PUBLISH),
    "a person's push": ([*opened(), held("r2", cleared=True), polled(head="theirs")], Step.TAKE_COMMITS),
    "merged during a revision": ([*opened(), *SENT_BACK, polled(state="merged")], Step.LAND),
    "closed during a revision": ([*opened(), *SENT_BACK, polled(state="closed")], Step.REJECT),
    "rejected": ([*opened(), settled("rejected")], Step.CLOSE),
    "rejected too late": ([*opened(), settled("rejected"), polled(state="merged")], Step.LAND),
    "landed": ([*opened(), polled(state="merged"), settled("accepted", merged=MERGE)], None),
    "its later run rejected": ([*TWO_RUNS, settled("rejected", "r2")], Step.PUBLISH),
    "its later run conflicts": ([*TWO_RUNS, polled(has_conflict=True), settled("conflict", "r2")], None),
    "its later run revised and held": ([*TWO_RUNS, settled(None, "r2"), held("r3")], None),
}

ON_TOP = opened(onto="head", branch="above", base="below")
RED_ON_TOP = [*ON_TOP, polled(base="below", ci="failed")]
MERGED_DOWN = [*ON_TOP, polled(base="below", state="merged")]
LANDED = [*opened(), settled("accepted", merged=MERGE)]
STACKED = {  # the facts of an item, and those of the item that depends on it
    "on an open one": (opened(), [held(cleared=True)], Step.PUBLISH),
    "on held work": ([held()], [held(cleared=True)], None),
    "on one that has just been merged": ([*opened(), polled(state="merged")], [held(cleared=True)], None),
    "in place": (opened(), ON_TOP, None),
    "parent pushed again": (opened(), opened(onto="earlier", base="below"), Step.PUBLISH),
    "parent landed": (LANDED, ON_TOP, Step.PUBLISH),
    "red on its own": (opened(), RED_ON_TOP, Step.REVISE),
    "red like its parent": ([*opened(), polled(ci="failed")], RED_ON_TOP, None),
    "red while its parent is revised": ([*opened(), *SENT_BACK], RED_ON_TOP, None),
    "merged into an open parent": (opened(), MERGED_DOWN, None),
    "merged into a parent that landed": (LANDED, MERGED_DOWN, Step.LAND),
    "merged into a rejected parent": ([*opened(), settled("rejected")], [*MERGED_DOWN, settled(None)], Step.CLOSE),
}


@pytest.mark.parametrize("case", ALONE)
def test_the_next_step(case):
    sequence, step = ALONE[case]
    assert next_step(fold(sequence), items_of({}), "main") is step


@pytest.mark.parametrize("case", STACKED)
def test_the_next_step_in_a_stack(case):
    below, above, step = STACKED[case]
    histories = {"main@W-1": fold(below, "W-1"), "main@W-2": fold(above, "W-2")}
    checklist = Item("", below is LANDED, id="W-1"), Item("", False, id="W-2", needs=("W-1",))
    assert next_step(histories["main@W-2"], items_of(histories, *checklist), "main") is step


def test_work_is_sent_back_until_its_next_version_is_checked():
    assert not is_sent_back(fold(opened()))
    assert is_sent_back(fold([*opened(), *SENT_BACK]))
    assert is_sent_back(fold([*opened(), settled("conflict")]))
    assert not is_sent_back(fold([*opened(), *SENT_BACK, held("r2", cleared=True)]))


def test_a_merge_does_not_count_for_the_next_tasks_item_of_the_same_id():
    assert fold(LANDED).forge.merged == MERGE
    assert fold([*LANDED, facts.TaskBegun()]).forge.merged is None
