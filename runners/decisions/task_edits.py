"""Implements `edit_task`: has the settlement apply the operator's edit of a task between runs."""

from lanes.record.facts import Receipt
from lanes.record.histories.worker import SentSignal, WorkerHistory
from lanes.util.errors import LoopError
from runners.context.signal_watcher import Interrupted
from runners.git.base_branch import LandingBlocked
from runners.settlement.base import Settlement
from runners.signals.task_drafts import TaskEdit, edited_text_path


def apply_task_edit(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Carry out an `edit_task` signal, and return its receipt."""
    context = settlement.context
    try:
        settlement.services.signals.wait_for(lambda: not context.checkout_taken_by())
        edit = TaskEdit.load(context.repo, sent.signal.edit)
        with settlement.queue.locked():
            what_happened = settlement.apply_task_edit(edit)
    except (LoopError, OSError, LandingBlocked, Interrupted) as error:
        why = f"it had to wait for {error}" if isinstance(error, LandingBlocked) else str(error)
        return Receipt(
            sent.id, "refused", f"{why}; your text is kept in {edited_text_path(context.repo, sent.signal.edit)}"
        )
    settlement.recorder.note(
        history.latest_run_id, "note", f"your edit of {context.spec.paths.task} is {what_happened}"
    )
    return Receipt(sent.id, "in_effect", f"{what_happened}; the next run sees it")
