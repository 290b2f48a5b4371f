"""Combines a snapshot's per-worker views into one view for each lane."""

from collections.abc import Sequence

from msgspec import structs

from lanes.model.types import WorkerState
from lanes.state.status import WorkerStatus
from lanes.views.snapshot import LaneView, WorkerView
from lanes.views.totals import add_up

_STATES_BY_URGENCY: tuple[WorkerState, ...] = (
    *("unreadable", "crashed", "stalled", "blocked", "review"),
    *("stopping", "running", "verifying", "limited", "waiting"),
    *("claimed", "done", "paused", "cancelled", "drained", "idle", "retired"),
)


def group_by_lane(workers: Sequence[WorkerView]) -> list[LaneView]:
    """Return one view for each lane, with the views of its workers in `workers`."""
    by_lane: dict[str, list[WorkerView]] = {}
    for worker in workers:
        by_lane.setdefault(worker.lane, []).append(worker)
    return [_combine_workers(group) for group in by_lane.values()]


def listed_workers(lane: LaneView) -> list[WorkerView]:
    """Return the workers to list: the first, and any other that has run or is in a notable state of its own."""
    first, *others = lane.workers
    quiet_states = (first.state, "idle", "waiting")
    return [first, *(each for each in others if each.runs or each.state not in quiet_states)]


def urgency_key(worker: WorkerView | WorkerStatus) -> tuple[bool, int]:
    """Return a sort key that puts the most urgent worker first. A lane shows that worker's state."""
    return not worker.needs_you, _STATES_BY_URGENCY.index(worker.state)


def _combine_workers(workers: list[WorkerView]) -> LaneView:
    first = workers[0]
    lane = LaneView(**structs.asdict(first), workers=tuple(workers))
    if len(workers) == 1 and not first.plan:
        return lane
    urgent, totals = min(workers, key=urgency_key), add_up(workers)
    with_question = next((each for each in workers if each.question), first)
    return structs.replace(
        lane,
        state=urgent.state,
        reason=urgent.reason,
        needs_you=urgent.needs_you,
        since=urgent.since,
        until=urgent.until,
        latest_event=urgent.latest_event,
        host=urgent.host,
        known_at=urgent.known_at,
        cut_off=urgent.cut_off,
        output_at=urgent.output_at,
        pending_hold=urgent.pending_hold,
        question=with_question.question,
        guess=with_question.guess,
        evidence=urgent.evidence or first.evidence,
        count=None,  # each item has a run budget of its own
        used=totals.runs,
        spent=totals.spent,
        runs=totals.runs,
        landings=totals.landings,
        resumable=any(each.resumable for each in workers),
        resume_requirement=next((each.resume_requirement for each in workers if each.resume_requirement), None),
        unlanded="; ".join(f"{each.name}: {each.unlanded}" for each in workers if each.unlanded),
        candidates=tuple(candidate for each in workers for candidate in each.candidates),
        supervisor_pid=next((each.supervisor_pid for each in workers if each.supervisor_pid), None),
        lock=next((each.lock for each in workers if each.lock), None),
        active=tuple(run for each in workers for run in each.active),
    )
