"""Ranks the workers that wait for a free slot. The order is a pure function of their bids."""

from collections.abc import Sequence

from lanes.record.facts import SlotBid
from lanes.state.worker import Worker

MAX_TIMES_PASSED_OVER = 3  # a lane that has been passed over this many times gets the next slot


def slot_bid(worker: Worker, runs_started: int) -> SlotBid:
    """Return the worker's bid for a slot. A worker that is already waiting keeps its place in the queue.

    `runs_started` is the number of runs that all lanes have started.
    """
    task, lane_history, measured = worker.files.task, worker.lane_history, worker.lane_history.latest_metrics
    values = measured.values if measured else {}
    gaps = [each.gap(values[name]) / (abs(each.target) or 1) for name, each in worker.metrics.items() if name in values]
    return SlotBid(
        wants="slot",
        ticket=worker.history.bid.ticket if worker.history.bid else runs_started,
        has_items=task is not None and any(not item.done for item in task.items),
        priority=worker.settings.priority,
        roi=lane_history.latest_roi.roi if lane_history.latest_roi else 0,
        rewarded_at=lane_history.rewarded_at or 0,
        urgency=max(gaps, default=0),
    )


def rank_key(bid: SlotBid, runs_started: int) -> tuple[float, ...]:
    """Return the bid's sort key. The lowest goes first."""
    if runs_started - bid.ticket >= MAX_TIMES_PASSED_OVER:
        return 0, bid.ticket
    return 1, not bid.has_items, -bid.priority, -bid.roi, -bid.rewarded_at, -bid.urgency, bid.ticket


def workers_ahead(name: str, bid: SlotBid, others: Sequence[tuple[str, SlotBid]], runs_started: int) -> list[str]:
    """Return the names of the other workers whose bids rank before this one."""
    return [
        other
        for other, theirs in others
        if (rank_key(theirs, runs_started), other) < (rank_key(bid, runs_started), name)
    ]
