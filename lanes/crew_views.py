"""Combines a snapshot's per-worker views into one view for each lane."""

from collections.abc import Sequence

from msgspec import structs

from lanes.model import Count, State
from lanes.state import Status
from lanes.views import LaneView, Spend

_URGENCY: tuple[State, ...] = (
    *("unreadable", "crashed", "stalled", "blocked", "review"),
    *("stopping", "running", "verifying", "limited", "waiting"),
    *("claimed", "done", "paused", "cancelled", "drained", "idle", "retired"),
)


def whole_lanes(workers: Sequence[LaneView]) -> list[LaneView]:
    """Return one view for each lane, with the views of its workers in `workers`."""
    crews: dict[str, list[LaneView]] = {}
    for worker in workers:
        crews.setdefault(worker.lane, []).append(worker)
    return [_whole(crew) for crew in crews.values()]


def rows_of(lane: LaneView) -> list[LaneView]:
    """Return the workers to list: the first, and any other that has run or is in a notable state of its own."""
    first, *others = lane.workers
    quiet = (first.state, "idle", "waiting")
    return [first, *(each for each in others if each.runs or each.state not in quiet)]


def urgency(worker: LaneView | Status) -> tuple[bool, int]:
    """Return a sort key that puts the most urgent worker first. A lane shows that worker's state."""
    return not worker.needs_you, _URGENCY.index(worker.state)


def _whole(crew: list[LaneView]) -> LaneView:
    first = crew[0]
    if len(crew) == 1:
        return structs.replace(first, workers=(first,))
    urgent = min(crew, key=urgency)
    asking = next((each for each in crew if each.question), first)
    # An extra worker's count may start at the task file's figure, which belongs to the first worker. Count it once.
    used = (first.used or 0) + sum(min(each.used or 0, each.runs) for each in crew[1:])
    left = sum(max(0, each.count.limit - each.count.used) for each in crew if each.count)
    return structs.replace(
        first,
        workers=tuple(crew),
        **{name: getattr(urgent, name) for name in ("state", "reason", "needs_you", "since", "until", "doing")},
        **{name: getattr(urgent, name) for name in ("host", "known_at", "cut_off")},
        output_at=urgent.output_at,
        request=urgent.request,
        question=asking.question,
        guess=asking.guess,
        examined=urgent.examined or first.examined,
        count=Count(used, used + left) if first.count else None,
        used=used or first.used,
        spent=_spent(crew),
        runs=sum(each.runs for each in crew),
        landings=sum(each.landings for each in crew),
        resumable=any(each.resumable for each in crew),
        obstacle=next((each.obstacle for each in crew if each.obstacle), None),
        unlanded="; ".join(f"{each.name}: {each.unlanded}" for each in crew if each.unlanded),
        candidates=tuple(candidate for each in crew for candidate in each.candidates),
        supervisor_pid=next((each.supervisor_pid for each in crew if each.supervisor_pid), None),
        lock=next((each.lock for each in crew if each.lock), None),
        active=tuple(run for each in crew for run in each.active),
    )


def _spent(crew: list[LaneView]) -> Spend:
    spends = [each.spent for each in crew if each.runs or each.spent.usd is None] or [crew[0].spent]
    usd, tokens = [each.usd for each in spends if each.usd is not None], [each.tokens for each in spends]
    return Spend(
        usd=round(sum(usd), 9) if usd else None,
        tokens=None if all(each is None for each in tokens) else sum(filter(None, tokens)),
        partial=any(each.partial for each in spends),
        subscription=any(each.subscription for each in spends),
        estimated=any(each.estimated for each in spends),
    )
