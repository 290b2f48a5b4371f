"""Implements `approve_plan`: writes a proposal into the lane's task file."""

from lanes.model.planning.plan_changes import PlanChanges
from lanes.record.facts import Receipt, Signal
from lanes.record.histories.worker import SentSignal, WorkerHistory
from lanes.state.planning import find_proposal
from lanes.util.errors import LoopError
from runners.context.signal_watcher import Interrupted
from runners.git.base_branch import LandingBlocked
from runners.planning.current_plan import CurrentPlan
from runners.planning.proposals import draft_path
from runners.settlement.base import Settlement
from runners.signals.receipts import WorkerActivity, acknowledge_signals
from runners.signals.send import send_to_worker
from runners.signals.task_drafts import TaskEdit


def approve_plan(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Carry out an `approve_plan` signal, and return its receipt. After a refusal the proposal still waits."""
    context = settlement.context
    if (proposal := history.lane_history.planning.proposals.get(sent.signal.proposal)) is None:
        return Receipt(sent.id, "refused", "that proposal has been decided or replaced meanwhile")
    try:
        settlement.services.signals.wait_for(lambda: not context.checkout_taken_by())
        with settlement.queue.locked():
            plan = CurrentPlan.read(context.reader, context.name, context.clock.now())
            if plan.has(proposal.fact.changes):  # as after a crash
                return Receipt(sent.id, "in_effect", "the plan has it already")
            if find_proposal(plan.lane, proposal.id) is None:
                return Receipt(sent.id, "refused", "the task has changed since that plan was made")
            changes = plan.with_free_ids(proposal.fact.changes)
            where = settlement.apply_task_edit(TaskEdit(plan.text, plan.apply(changes)))
    except (LoopError, OSError, LandingBlocked, Interrupted) as error:
        why = f"it had to wait for {error}" if isinstance(error, LandingBlocked) else str(error)
        return Receipt(sent.id, "refused", why)
    _tell_affected_items(settlement, plan, changes)
    draft_path(context.repo, context.name, proposal.id).unlink(missing_ok=True)
    return Receipt(sent.id, "in_effect", f"{changes.describe()}, {where}")


def _tell_affected_items(settlement: Settlement, before: CurrentPlan, changes: PlanChanges) -> None:
    """Give each changed item that had stopped another try, and have the work of each removed one saved."""
    context = settlement.context
    for row in filter(None, map(before.rows.get, changes.affected_ids)):
        if row.item.id in changes.removed and row.history.runs:
            context.record.add(row.worker, Signal("skip_item"))  # `send_to_worker` would refuse: the item is gone
            acknowledge_signals(context.record, row.worker, WorkerActivity.UNSUPERVISED)
        elif row.item.id not in changes.removed and row.status.state in ("blocked", "skipped"):
            send_to_worker(context.reader, row.worker, Signal("retry_item"), context.clock.now(), restart=False)
