"""Which landings the operator has yet to see, and which of their choices outlive the start of a new task."""

from lanes.model.review import ChangeSummary
from lanes.record import facts
from lanes.record.histories.worker import WorkerHistory


def fold(*sequence):
    """Return the history of these facts. Each has its position as its id and its time."""
    history = WorkerHistory()
    for number, fact in enumerate(sequence):
        history.apply(facts.StoredFact(str(number), "host", number, "main@W-1", fact))
    return history


def landed(run, files=1):
    return facts.RunSettled(run, "accepted", "landed", ("abc",), change=ChangeSummary("Export as CSV", files))


def test_a_landing_is_unseen_until_it_is_marked_accepted_or_undone():
    before_the_upgrade = facts.RunSettled("old", "accepted", "landed", ("abc",))
    night = (before_the_upgrade, landed("a"), landed("b"), landed("c"))
    morning = (facts.LandingMarked("a"), facts.RunSettled("b", "undone", ""), facts.Signal("accept"), landed("d"))

    assert fold(*night).review.unseen == ["a", "b", "c"]
    assert fold(*night, *morning).review.unseen == ["c"]
    assert fold(*night, *morning, facts.LandingMarked("a", is_seen=False)).review.unseen == ["c", "a"]


def test_notes_are_never_unseen_and_work_that_comes_back_to_the_base_still_is():
    away_and_back = (facts.LandingRemoved("a"), facts.LandingRestored("a"))
    assert fold(landed("a"), landed("notes", files=0), *away_and_back).review.unseen == ["a"]


def test_a_skip_holds_in_the_new_task_only_if_it_was_sent_after_the_old_one_ended():
    skip = (landed("a"), facts.Signal("skip_item"), facts.Receipt("1", "in_effect"))

    assert fold(*skip, facts.TaskBegun(finished_at=0.5)).item_history.is_skipped
    assert not fold(*skip, facts.TaskBegun(finished_at=2)).item_history.is_skipped
