"""Tidies up after an item: frees its workspace once it has landed or is skipped, and keeps any work that is left."""

from lanes.model.worker_names import review_clone_name_of
from lanes.record.facts import Receipt
from lanes.record.histories.worker import MESSAGE_SIGNALS
from runners.context.services import WorkerServices
from runners.decisions.discard import discard_skipped_work
from runners.settlement.factory import settlement_of
from runners.workspace.lane_branch import LaneBranch
from runners.workspace.unused import describe_unlanded_work, existing_clones, remove_unused


def close_item(services: WorkerServices) -> None:
    """Remove what the worker's item no longer needs. Its supervisor calls this as it stops."""
    context = services.context
    discard_skipped_work(services)
    history = context.history()
    if history.has_unlanded_work and history.last_run and history.last_run.verdict == "accepted":
        settlement_of(services).sync()  # an error may have come between the landing and its own sync
    worker, repo = context.reload(), context.repo
    history, is_closed = context.history(), worker.is_item_closed
    for sent in history.pending_signals(*MESSAGE_SIGNALS) if is_closed else ():
        services.recorder.add(Receipt(sent.id, "refused", "the item was closed before a run had read it"))
    paths = context.spec.paths
    is_unused = is_closed and not describe_unlanded_work(repo, context.repo_state, worker.name, history, paths.blocked)
    for clone in existing_clones(repo, context.repo_state, worker.name):
        is_for_review = clone.path.name == review_clone_name_of(worker.name)
        if (is_unused or (is_for_review and history.has_finished_item)) and (kept := remove_unused(clone, worker.name)):
            services.recorder.note(history.latest_run_id, "note", str(kept))
    if is_unused:
        LaneBranch(repo, context.spec).remove()
        (repo.root / paths.blocked[0]).unlink(missing_ok=True)
