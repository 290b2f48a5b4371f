"""Who gets a free slot. It is a pure function of the bids."""

from collections.abc import Sequence

from lanes.facts import Bid
from lanes.lane import Lane

PASSED_OVER = 3  # a lane that so many runs have overtaken goes first


def bid_of(lane: Lane, begun: int) -> Bid:
    """`begun` is how many runs all lanes have begun. A lane that waits already keeps its place."""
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
    """The lowest goes first."""
    if begun - bid.ticket >= PASSED_OVER:
        return 0, bid.ticket
    return 1, not bid.has_items, -bid.priority, -bid.roi, -bid.rewarded_at, -bid.urgency, bid.ticket


def ahead_of(name: str, bid: Bid, others: Sequence[tuple[str, Bid]], begun: int) -> list[str]:
    return [other for other, theirs in others if (rank(theirs, begun), other) < (rank(bid, begun), name)]
