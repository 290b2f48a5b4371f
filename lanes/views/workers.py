"""Combines a snapshot's per-worker views into one view for each lane."""

from collections.abc import Sequence
from heapq import nlargest
from itertools import chain, islice

from msgspec import structs

from lanes.model.types import WorkerState
from lanes.state.status import WorkerStatus
from lanes.views.snapshot import LaneView, WorkerView
from lanes.views.totals import RUNNING_STATES, add_up
from lanes.views.work.change_text import WorkView
from lanes.views.work.items import ItemView

MAX_LISTED_NEEDS = 6  # so that one lane's held items do not push the other lanes out of sight
MAX_MERGED_LOGS = 6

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
    """Return the lane, its items that are at work, and the first few that wait for a decision, a run or a merge."""
    items = lane.workers[1:]
    at_work = [each for each in items if each.state in RUNNING_STATES or each.active or each.supervisor_pid]
    names = {each.name for each in at_work}
    needing = (each for each in items if each.needs_you and each.name not in names)
    between_runs = {item.worker: item for item in lane.items_between_runs}
    resting = (worker_of_item(lane, item) for item in between_runs.values())
    on_forge = (each for each in items if each.open_pull_request and each.name not in between_runs)
    waiting = (each for each in chain(resting, on_forge) if not each.needs_you and each.name not in names)
    return [lane, *at_work, *islice(chain(needing, waiting), MAX_LISTED_NEEDS)]


def worker_of_item(lane: LaneView, item: ItemView) -> WorkerView:
    """Return the view of an item's worker. If the snapshot lists none, make one from the item."""
    if listed := next((each for each in lane.workers if each.name == item.worker), None):
        return listed
    token, until = f"{item.runs} {item.since} {item.state}", item.until if lane.supervisor_pid else None
    return WorkerView(
        name=item.worker,
        layout=lane.layout,
        state="waiting" if until else "idle",
        reason=item.reason,
        since=item.since,
        until=until,
        item=item.id,
        item_title=item.title,
        work=item.work,
        opens_pull_requests=lane.opens_pull_requests,
        pull_request=item.pull_request,
        own_log_token=token if item.runs else None,
        diff_token=f"{token} {lane.reconnects}",
        reconnects=lane.reconnects,
    )


def work_in_diff(worker: WorkerView) -> WorkView | None:
    """Return the work that the worker's diff shows. For a lane with items, that is its latest item's."""
    with_work = (item for item in worker.plan if item.change and not (worker.unlanded and worker.work))
    latest = max(with_work, key=lambda item: item.since or 0, default=None)
    return latest.work if latest else worker.work


def workers_with_activity(lane: LaneView) -> list[WorkerView]:
    """Return the workers whose logs make up a lane's activity: its own, and those of its latest items."""
    latest = nlargest(MAX_MERGED_LOGS, (item for item in lane.plan if item.since), key=lambda item: item.since or 0)
    items = (worker_of_item(lane, item) for item in latest)
    at_work = (each for each in lane.workers[1:] if each.active)
    return list({each.name: each for each in (lane.workers[0], *at_work, *items)}.values())


def urgency_key(worker: WorkerView | WorkerStatus) -> tuple[bool, int]:
    """Return a sort key that puts the most urgent worker first. A lane shows that worker's state."""
    return not worker.needs_you, _STATES_BY_URGENCY.index(worker.state)


def _unlanded_text(parts: list[str]) -> str:
    more = [f"and {len(parts) - MAX_LISTED_NEEDS} more"] if len(parts) > MAX_LISTED_NEEDS else []
    return "; ".join([*parts[:MAX_LISTED_NEEDS], *more])


def _combine_workers(workers: list[WorkerView]) -> LaneView:
    first = workers[0]
    lane = LaneView(**structs.asdict(first), workers=tuple(workers))
    if len(workers) == 1 and not first.plan:
        return lane
    # An item that only waits says nothing of its lane, which may be paused or at a usage limit.
    items = (each for each in workers[1:] if each.needs_you or each.state not in ("idle", "waiting"))
    urgent, totals = min([first, *items], key=urgency_key), add_up(workers)
    with_question = next((each for each in workers if each.question), first)
    return structs.replace(
        lane,
        state=urgent.state,
        reason=f"{urgent.item}: {urgent.reason}" if urgent.item and urgent.reason else urgent.reason,
        is_about_work=urgent is first and first.is_about_work,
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
        is_question_ours=with_question.is_question_ours,
        evidence=urgent.evidence or first.evidence or next(filter(None, (each.evidence for each in workers)), None),
        count=None,  # each item has a run budget of its own
        used=totals.runs,
        spent=totals.spent,
        runs=totals.runs,
        landings=totals.landings,
        resumable=any(each.resumable for each in workers),
        resume_requirement=next((each.resume_requirement for each in workers if each.resume_requirement), None),
        unlanded=_unlanded_text([f"{each.item or each.name}: {each.unlanded}" for each in workers if each.unlanded]),
        candidates=tuple(candidate for each in workers for candidate in each.candidates),
        supervisor_pid=next((each.supervisor_pid for each in workers if each.supervisor_pid), None),
        lock=next((each.lock for each in workers if each.lock), None),
        active=tuple(run for each in workers for run in each.active),
    )
