"""Answers the operator's signals with receipts. The lane's supervisor calls this, or the sender if there is none."""

from enum import Enum, auto

from lanes.model.spending.budget import amounts_text
from lanes.record.facts import Receipt, ReceiptState
from lanes.record.histories.worker import SentSignal, WorkerHistory
from lanes.record.signals.types import SignalKind
from lanes.record.store import Record


class WorkerActivity(Enum):
    """What is happening on a worker when its signals are answered."""

    BUSY = auto()  # our supervisor has a run, a check or a landing in flight
    BETWEEN_RUNS = auto()
    ITEMS_BUSY = auto()  # the lane's own worker is between runs, and some of its items are at work
    UNSUPERVISED = auto()
    EXTERNAL = auto()  # another runner has the lane


_AT_WORK = (WorkerActivity.BUSY, WorkerActivity.ITEMS_BUSY)
ReceiptAnswer = tuple[ReceiptState, str] | None


def acknowledge_signals(record: Record, worker: str, activity: WorkerActivity) -> WorkerHistory:
    """Record a receipt for each pending signal whose state can change now, and return the updated history."""
    history = record.history(worker)
    if _next_receipt(history, activity) is None:
        return history
    with record.transaction():
        while receipt := _next_receipt(history := record.history(worker), activity):
            record.add(worker, receipt)
    return history


def _next_receipt(history: WorkerHistory, activity: WorkerActivity) -> Receipt | None:
    for sent in history.pending_signals():
        answer = _answer(sent, history, activity)
        if answer and answer[0] != sent.state:
            return Receipt(sent.id, *answer)
    return None


def _answer(sent: SentSignal, history: WorkerHistory, activity: WorkerActivity) -> ReceiptAnswer:
    """Return the state that the signal can reach now, with the receipt's words, or None if it has to wait."""
    declared = sent.signal.declared
    match declared.kind:
        case SignalKind.MESSAGE:
            return ("in_effect", "every item gets it from now on") if sent.signal.for_all_items else None
        case SignalKind.HOLD:
            return _answer_hold(sent, history, activity)
        case SignalKind.DECISION:
            return ("acknowledged", "as soon as no run is in flight") if activity is WorkerActivity.BUSY else None
        case SignalKind.IMMEDIATE:
            if declared.effect:
                return "in_effect", declared.effect
            return CONDITIONAL_ANSWERS[sent.signal.name](sent, history, activity)


def _answer_resume(sent: SentSignal, history: WorkerHistory, activity: WorkerActivity) -> ReceiptAnswer:
    if any(other.sent_at <= sent.sent_at for other in history.pending_signals("cancel")):
        return "acknowledged", "once the cancel has finished"
    if history.is_resume_outdated(sent.signal):
        return "refused", f"the lane was {history.hold and history.hold.state} after it was sent"
    funds = amounts_text({each: sent.signal.refund[each] for each in sent.signal.funded})
    effects = [f"no longer {history.hold.state}"] if history.hold else []
    if funds:
        effects.append(f"added {funds} to its budget")
    elif sent.signal.refund:
        effects.append("nothing was added, as the lane has no such budget")
    return "in_effect", "; ".join(effects) or "the lane was not paused"


def _answer_hold(sent: SentSignal, history: WorkerHistory, activity: WorkerActivity) -> ReceiptAnswer:
    signal = sent.signal
    if signal.name == "cancel":
        if activity is WorkerActivity.EXTERNAL:
            return "refused", "another runner has this lane, and loop-tui ends only its own processes; try a pause"
        later = list(history.open_runs.values())
        if signal.run and later and signal.run not in history.open_runs and sent.state == "requested":
            return "refused", f"that run had already ended; run {later[-1].number} is untouched"
        if activity in _AT_WORK:
            return "acknowledged", "ending its processes"
        return "in_effect", "no process left"
    pending = history.pending_signals()
    if any(other.signal.name == "resume" for other in pending[pending.index(sent) :]):
        return "refused", "withdrawn by a later resume"
    if activity is WorkerActivity.EXTERNAL:
        return None
    if activity in _AT_WORK:
        return "acknowledged", "after the run in flight"
    return "in_effect", f"the lane was {history.hold.state} already" if history.hold else "no more runs start"


def _answer_run_now(sent: SentSignal, history: WorkerHistory, activity: WorkerActivity) -> ReceiptAnswer:
    if history.hold:
        return "refused", f"the lane is {history.hold.state}; resume it"
    if activity in (WorkerActivity.BETWEEN_RUNS, WorkerActivity.ITEMS_BUSY):
        return "in_effect", "the wait is skipped"
    return "refused", "the lane is not started" if activity is WorkerActivity.UNSUPERVISED else "a run is in flight"


# For the immediate signals that declare no `effect`, because their outcome depends on the worker's state.
CONDITIONAL_ANSWERS = {"resume": _answer_resume, "run_now": _answer_run_now}
