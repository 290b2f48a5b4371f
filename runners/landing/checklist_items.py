"""Tracks a worker's item in a shared checklist: the worker offers it as finished, and only a landing ticks it."""

from lanes.formats.checklist import DONE, OFFERED, read_marks
from lanes.record.facts import ItemOffered
from lanes.util.files import read_bytes
from lanes.util.globs import matches
from runners.context.recorder import Recorder
from runners.context.worker_context import WorkerContext
from runners.workspace.base import Workspace


def record_item_offer(recorder: Recorder, workspace: Workspace, run: str) -> None:
    """Record that the worker offers its item as finished, if the agent marked it so in the task file.

    The mark itself is bookkeeping, which the next rebase drops.
    """
    context = recorder.context
    item = context.history().item
    if not (context.spec.shares_checklist and item):
        return
    mark = read_marks(read_bytes(workspace.path, context.spec.paths.task) or b"").get(item)
    if mark in (OFFERED, DONE):
        recorder.add(ItemOffered(run, item))
    if mark == DONE:
        recorder.note(run, "retry", f"it marked {item} as accepted itself; that is taken as an offer")


def item_to_tick(context: WorkerContext, task: bytes, onto: str, source: str) -> str:
    """Return the id of the item that landing `source` should tick, or "" if there is none.

    The item must have been offered, there must be work beyond the notes, and its dependencies must be done. The commit
    with the tick must then still pass the checks and the gates. `task` is the task file without the work.
    """
    history, git, paths = context.history(), context.repo.git, context.spec.paths
    item = next((each for each in context.worker.checklist if each.id == history.item), None)
    if item is None or not history.item_offered:
        return ""
    marks = read_marks(task)
    changed = git.changed_paths(git("merge-base", onto, source), source)
    has_work = any(path != paths.task and not matches(path, paths.notes) for path in changed)
    has_work |= marks.get(item.id) == OFFERED  # another controller's offer, whose work is on the base already
    return item.id if has_work and all(marks.get(needed) == DONE for needed in item.needs) else ""
