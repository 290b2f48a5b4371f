"""Combines the per-worker results of a signal or a start into one result for each lane."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from lanes.crew import lane_of
from lanes.history import Ticket
from runners.launch import Launch

_LEAST_FIRST = ("refused", "requested", "acknowledged", "in_effect")


def telling_ticket(tickets: Sequence[Ticket]) -> Ticket:
    """Return the worker's signal whose state represents the whole lane.

    That is the least advanced one, except for `run_now`, where one skipped wait is enough.
    """
    name = tickets[0].signal.name
    pick = max if name == "run_now" else min
    return pick((each for each in tickets if each.signal.name == name), key=lambda each: _LEAST_FIRST.index(each.state))


def launches_by_lane(launches: Iterable[Launch]) -> list[Launch]:
    """Return one result for each lane. A lane has started if any worker has, and has failed if any worker has."""
    crews: dict[str, list[Launch]] = {}
    for each in launches:
        crews.setdefault(lane_of(each.lane), []).append(each)
    return [
        structs.replace(
            min(crew, key=lambda each: (not each.failed, each.shift is None)),
            lane=lane,
            shift=next((each.shift for each in crew if each.shift), None),
        )
        for lane, crew in crews.items()
    ]
