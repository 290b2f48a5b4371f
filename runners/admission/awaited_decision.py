"""Keeps a supervisor that a decision started from making runs until that decision has taken effect."""

from collections.abc import Iterable

from lanes.record.histories.worker import DECISION_SIGNALS, SentSignal, WorkerHistory


def awaited_decision(signal_id: str, histories: Iterable[WorkerHistory]) -> SentSignal | None:
    """Return the decision with this id while it is pending or refused, unless a later signal has asked for a start.

    `histories` are those of all the lane's workers.
    """
    signals = [sent for history in histories for sent in history.sent_signals] if signal_id else []
    decision = next((sent for sent in signals if sent.id == signal_id), None)
    if decision is None or decision.state == "in_effect":
        return None
    later = (sent for sent in signals if sent.sent_at >= decision.sent_at and sent.signal.declared.restarts)
    return None if any(map(_asks_for_start, later)) else decision


def _asks_for_start(sent: SentSignal) -> bool:
    return sent.state == "in_effect" or (sent.is_pending and sent.signal.name not in DECISION_SIGNALS)
