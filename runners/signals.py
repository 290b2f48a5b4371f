"""Answers the operator's signals with receipts. The lane's supervisor calls this, or the sender if there is none."""

from enum import Enum, auto

from lanes.budget import amounts_text
from lanes.facts import Receipt, ReceiptState
from lanes.history import HOLDS, MESSAGES, History, Ticket
from lanes.record import Record


class Moment(Enum):
    """What is happening on a worker when its signals are answered."""

    BUSY = auto()  # our supervisor has a run, a check or a landing in flight
    BETWEEN_RUNS = auto()
    UNSUPERVISED = auto()
    FOREIGN = auto()  # another runner has the lane


_AT_ONCE = {
    "freeze_scope": "work that adds items or changes the contract will wait for you",
    "unfreeze_scope": "the plan may grow again",
    "escalate_to_master": "its next work will wait for you",
    "change_resource_envelope": "from the next lease on",
    "change_bridge_target": "from the next run on",
}

Answer = tuple[ReceiptState, str] | None


def take_signals(record: Record, lane: str, moment: Moment) -> History:
    """Record a receipt for each pending signal whose state can change now, and return the updated history."""
    history = record.history(lane)
    if _next_receipt(history, moment) is None:
        return history
    with record.transaction():
        while receipt := _next_receipt(history := record.history(lane), moment):
            record.add(lane, receipt)
    return history


def _next_receipt(history: History, moment: Moment) -> Receipt | None:
    for ticket in history.pending():
        answer = _answer(ticket, history, moment)
        if answer and answer[0] != ticket.state:
            return Receipt(ticket.id, *answer)
    return None


def _answer(ticket: Ticket, history: History, moment: Moment) -> Answer:
    name = ticket.signal.name
    if name in MESSAGES:
        return None  # in effect when a run has read it
    if name in HOLDS:
        return _hold(ticket, history, moment)
    if name == "resume":
        if any(other.sent <= ticket.sent for other in history.pending("cancel")):
            return "acknowledged", "once the cancel is through"
        if history.outdates(ticket.signal):
            return "refused", f"the lane was {history.hold and history.hold.state} after it was sent"
        funds = amounts_text({each: ticket.signal.refund[each] for each in ticket.signal.funded})
        effects = ["hold lifted"] if history.hold else []
        if funds:
            effects.append(f"refunded {funds}")
        elif ticket.signal.refund:
            effects.append("the lane has no such budget to refund")
        return "in_effect", "; ".join(effects) or "the lane is not held"
    if name in _AT_ONCE:
        return "in_effect", _AT_ONCE[name]
    if name == "run_now":
        return _run_now(history, moment)
    return ("acknowledged", "as soon as no run is in flight") if moment is Moment.BUSY else None


def _hold(ticket: Ticket, history: History, moment: Moment) -> Answer:
    signal = ticket.signal
    if signal.name == "cancel":
        if moment is Moment.FOREIGN:
            return "refused", "another runner has this lane, and a process that is not ours is never signalled"
        later = list(history.open_runs.values())
        if signal.run and later and signal.run not in history.open_runs and ticket.state == "requested":
            return "refused", f"that run had already ended; run {later[-1].number} is untouched"
        return ("acknowledged", "ending its processes") if moment is Moment.BUSY else ("in_effect", "no process left")
    pending = history.pending()
    if any(other.signal.name == "resume" for other in pending[pending.index(ticket) :]):
        return "refused", "withdrawn by a later resume"
    if moment is Moment.FOREIGN:
        return None
    if moment is Moment.BUSY:
        return "acknowledged", "after the run in flight"
    return "in_effect", f"the lane was {history.hold.state} already" if history.hold else "the lane is held"


def _run_now(history: History, moment: Moment) -> Answer:
    if history.hold:
        return "refused", f"the lane is {history.hold.state}; resume it"
    if moment is Moment.BETWEEN_RUNS:
        return "in_effect", "the wait is skipped"
    return "refused", "the lane is not started" if moment is Moment.UNSUPERVISED else "a run is in flight"
