"""Keeps a backlog in step with the plan that was imported from it.

The landing's commit ticks a committed file (`runners/git/bookkeeping.py`). A file that is not committed, or that the
operator is editing, is ticked in the checkout afterwards.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path

from lanes.backlogs.sources import PASTED, Source, note_landed, source_of
from lanes.backlogs.ticking import with_source_mark
from lanes.formats.plans.checklist import DONE
from lanes.model.types import Item
from lanes.util.errors import FileError
from lanes.util.files import read_bytes, write_bytes
from runners.context.worker_context import WorkerContext


def own_source(context: WorkerContext) -> Source | None:
    return source_of(context.worker.item) if context.worker.item else None


def plan_sources(context: WorkerContext) -> tuple[Source, ...]:
    return tuple(filter(None, map(source_of, context.worker.checklist)))


def is_ticked_in(context: WorkerContext, task: bytes | None) -> bool:
    """Return whether the worker's item comes from a backlog, and this version of the task file has it ticked."""
    item = context.worker.item
    return bool(item and task and own_source(context) and context.layout.item_marks(task).get(item.id) == DONE)


def mark_source(context: WorkerContext, folder: Path, *, done: bool, source: Source | None = None) -> bool:
    """Tick or untick an entry, by default the item's, in the backlog under `folder`. Return whether that changed it."""
    if (
        not ((source := source or own_source(context)) and source.can_be_ticked)
        or source.path == context.spec.paths.task
    ):
        return False
    file = folder.resolve() / source.path
    if file.resolve() != file:  # a link may lead anywhere
        return False
    if marked := with_source_mark(partial(read_bytes, folder), source, plan_sources(context), done=done):
        write_bytes(file, marked)
    return marked is not None


def mark_source_in_checkout(context: WorkerContext, *, done: bool, item: Item | None = None) -> None:
    """Bring the operator's copy of the backlog up to date. For one that is never written, keep a note instead."""
    repo, source = context.repo, source_of(item) if item else own_source(context)
    with suppress(FileError, OSError):  # the work has landed, and the plan says so
        if source and not source.can_be_ticked and source.path != PASTED:
            note_landed(repo.state_dir, source, is_landed=done)
        elif source and (
            repo.current_branch() == context.repo_state.base or repo.git.read_file("HEAD", source.path) is None
        ):
            with context.record.transaction():  # as a lock, since other items tick the same file
                mark_source(context, repo.root, done=done, source=source)
