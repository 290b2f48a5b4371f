"""Chooses the receipt that stands for a signal which several of a lane's workers got."""

from collections.abc import Sequence

from lanes.record.histories.worker import SentSignal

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
