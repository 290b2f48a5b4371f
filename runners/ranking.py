"""Ranks the workers that wait for a free slot. The order is a pure function of their bids."""

from collections.abc import Sequence

from lanes.facts import Bid
from lanes.lane import Lane

PASSED_OVER = 3  # a lane that has been passed over this many times gets the next slot


def bid_of(lane: Lane, begun: int) -> Bid:
    """Return the worker's bid for a slot. A worker that is already waiting keeps its place in the queue.

    `runs_started` is the number of runs that all lanes have started.
    """
    task, account, measured = lane.files.task, lane.account, lane.account.measured
    values = measured.values if measured else {}
    gaps = [each.gap(values[name]) / (abs(each.target) or 1) for name, each in lane.metrics.items() if name in values]
    return Bid(
        wants="slot",
        ticket=lane.history.bid.ticket if lane.history.bid else begun,
        has_items=task is not None and any(not item.done for item in task.items),
        priority=lane.policy.priority,
        roi=account.appraisal.roi if account.appraisal else 0,
        rewarded_at=account.rewarded_at or 0,
        urgency=max(gaps, default=0),
    )


def rank(bid: Bid, begun: int) -> tuple[float, ...]:
    """Return the bid's sort key. The lowest goes first."""
    if begun - bid.ticket >= PASSED_OVER:
        return 0, bid.ticket
    return 1, not bid.has_items, -bid.priority, -bid.roi, -bid.rewarded_at, -bid.urgency, bid.ticket


def ahead_of(name: str, bid: Bid, others: Sequence[tuple[str, Bid]], begun: int) -> list[str]:
    """Return the names of the other workers whose bids rank before this one."""
    return [other for other, theirs in others if (rank(theirs, begun), other) < (rank(bid, begun), name)]
