"""Combines the per-worker results of a signal or a start into one result for each lane."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from lanes.model.worker_names import lane_of
from lanes.record.history import SentSignal
from runners.commands.launch import LaunchResult

_STATES_BY_PROGRESS = ("refused", "requested", "acknowledged", "in_effect")


def representative_signal(sent_signals: Sequence[SentSignal]) -> SentSignal:
    """Return the worker's signal whose state represents the whole lane.

    That is the least advanced one, except for `run_now`, where one skipped wait is enough.
    """
    name = sent_signals[0].signal.name
    pick = max if name == "run_now" else min
    return pick(
        (each for each in sent_signals if each.signal.name == name),
        key=lambda each: _STATES_BY_PROGRESS.index(each.state),
    )


def launches_by_lane(launches: Iterable[LaunchResult]) -> list[LaunchResult]:
    """Return one result for each lane. A lane has started if any worker has, and has failed if any worker has."""
    by_lane: dict[str, list[LaunchResult]] = {}
    for each in launches:
        by_lane.setdefault(lane_of(each.lane), []).append(each)
    return [
        structs.replace(
            min(worker_results, key=lambda each: (not each.failed, each.supervisor_id is None)),
            lane=lane,
            supervisor_id=next((each.supervisor_id for each in worker_results if each.supervisor_id), None),
        )
        for lane, worker_results in by_lane.items()
    ]
