"""Implements `revise`: takes held work out of the Inbox, and leaves it on the branch for the next run to change."""

from lanes.model.review import Review
from lanes.record.facts import Fact, Receipt, RevisionRequested, RunSettled, Signal
from lanes.record.histories.worker import SentSignal, WorkerHistory
from runners.landing.second_look import keep_reviewed_commit
from runners.settlement.base import Settlement
from runners.signals.block_file import extend_spent_run_budget, lift_block
from runners.signals.validate import why_not_revise
from runners.workspace.done_claims import withdraw_claim

_EFFECT = "the work stays, and its next run gets your comments"


def request_revision(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Carry out a `revise` signal, and return its receipt. Later held work goes back too, as it lies on top."""
    context, signal = settlement.context, sent.signal
    if history.review.revision and history.review.revision.signal == sent.id:  # just before a crash
        return Receipt(sent.id, "in_effect", _EFFECT)
    if reason := why_not_revise(context.worker, history, signal.run):
        return Receipt(sent.id, "refused", reason)
    worker = context.reload()
    extend_spent_run_budget(context.record, worker)
    if worker.block_is_ours:
        lift_block(context.record, worker)
    begin_revision(settlement, signal, sent.id, "you asked for changes; its work is kept")
    return Receipt(sent.id, "in_effect", _EFFECT)


def begin_revision(settlement: Settlement, request: Signal, signal_id: str, reason: str, *also: Fact) -> None:
    """Send held work back with the request, and withdraw its done claim. `also` is recorded in the same transaction."""
    context = settlement.context
    history = context.history()
    if context.reload().files.claim:
        withdraw_claim(settlement.workspace, settlement.base.tip())
    with context.record.transaction():
        take_back_held_work(settlement, history, signal_id, request, reason)
        for fact in also:
            settlement.recorder.add(fact)
    settlement.recorder.note(list(history.candidates)[-1], "note", reason)


def take_back_held_work(
    settlement: Settlement, history: WorkerHistory, signal_id: str, signal: Signal, reason: str
) -> None:
    """Record that held work is being changed, so that its next version is held too, with what has changed since."""
    context = settlement.context
    runs = list(history.candidates)
    reviewed = signal.run or runs[-1]  # the operator has not read the later runs, so the second look must show them
    first = 0 if context.spec.is_item else runs.index(reviewed)
    commit, onto = history.candidates[reviewed].commit, history.workspace.onto if history.workspace else ""
    review = Review(signal.text, signal.comments)
    if history.review.is_revising and (unfinished := history.review.revision):
        review = review.with_earlier(Review(unfinished.text, unfinished.comments))
    keep_reviewed_commit(context, commit)
    with context.record.transaction():
        settlement.recorder.add(
            RevisionRequested(runs[-1], signal_id, onto, commit, review.note, review.comments, tuple(runs[:first]))
        )
        for run in context.record.runs_by_id(runs[first:]):
            settlement.recorder.add(RunSettled(run.id, None, reason, run.commits))
