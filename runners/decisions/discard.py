"""Takes unlanded work off a worker, for `reject` and for a skipped item. The work is saved under a ref."""

from lanes.record.facts import RunSettled
from lanes.util.text import format_names
from runners.context.services import WorkerServices
from runners.context.worker_context import WorkerContext
from runners.settlement.base import Settlement
from runners.settlement.factory import settlement_of


def discard_work(settlement: Settlement, from_run: str, why: str, failure: str) -> str:
    """Discard the work of this run and of later ones, or all of it if no run is named. Say what became of it.

    `failure` is for the worker's next prompt. Raises RevertError if the work cannot be undone.
    """
    context, history = settlement.context, settlement.context.history()
    runs = list(history.candidates)
    first = runs.index(from_run) if from_run else 0
    discarded = settlement.discard(runs[first - 1] if first else None, why)
    sent_back = _send_back_dependents(context, history.item) if history.item else []
    cause = f"rejected ({why})"
    reason = f"{cause}; {discarded}"
    for run in runs[first:] or [history.last_run.id if history.last_run else ""]:
        rejected_run = context.record.run(run)
        settlement.record_verdict(
            RunSettled(
                run,
                "rejected",
                reason,
                rejected_run.commits if rejected_run else (),
                failure,
                cause=cause,
                saved_ref=discarded.saved_ref,
                reverted=discarded.reverted,
            )
        )
    return f"{reason}; sent back, as built on it: {format_names(sent_back, 8)}" if sent_back else reason


def discard_skipped_work(services: WorkerServices) -> None:
    """Discard the worker's unlanded work if its item is skipped."""
    context, history = services.context, services.context.history()
    if not history.item_history.is_skipped or not (history.has_unlanded_work or history.candidates):
        return
    context.reload()
    settlement = settlement_of(services)
    settlement.sync()
    failure = "The item was skipped, and your work on it was undone." if context.spec.is_item else ""
    discard_work(settlement, "", "the item is skipped", failure)
    settlement.sync()


def _send_back_dependents(context: WorkerContext, item: str) -> list[str]:
    """Have the held items that are built on this one run again, and return their ids. Their commits stay."""
    failure = (
        f"Your work was built on a version of {item} that did not land. It is kept, and now lies on what replaced "
        "that. Check that it still fits, and finish it."
    )
    sent_back = []
    with context.record.transaction():
        for worker, history in context.reader.read_repo().histories_of(context.spec.lane).items():
            if history.candidates and history.workspace and item in history.workspace.built_on:
                sent_back.append(history.item)
                for run in history.candidates:
                    reason = f"sent back, as it is built on {item}; its work is kept"
                    context.record.add(worker, RunSettled(run, None, reason, failure=failure))
    return sent_back
