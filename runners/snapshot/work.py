"""Finds what a worker has built, for its row and for the heading above its diff."""

from lanes.record.run import Run
from lanes.record.store import Record
from lanes.state.worker import Worker
from lanes.util.text import clip
from lanes.views.work.change_text import WorkView, figures_text, item_work, proof_of, title_text
from lanes.views.work.items import title_of
from runners.snapshot.items import MAX_TEXT_LENGTH


def work_view(record: Record, worker: Worker, reason: str) -> tuple[WorkView | None, bool]:
    """Return the worker's latest work, and whether `reason`, that of its state, is the verdict on that work."""
    history = worker.history
    if worker.spec.is_item:
        title, last = title_of(worker.item) if worker.item else "", history.last_run
        work = WorkView(title, figures_text(*item_work(history.item_history)), history.item_history.summary)
        return work, bool(last and last.change and _is_verdict(reason, last))
    run, held = history.last_run, next(reversed(history.candidates), None)
    if held and not (run and (run.id == held or (run.change and _is_verdict(reason, run)))):
        run = record.run(held)
    if run is None or not (run.change or run.commits):
        return None, False
    figures, summary = figures_text(run.change, proof_of(run)), clip(run.summary, MAX_TEXT_LENGTH)
    return WorkView(title_text(run.title, run.change), figures, summary), _is_verdict(reason, run)


def _is_verdict(reason: str, run: Run) -> bool:
    return bool(run.reason) and reason.endswith(run.reason)
