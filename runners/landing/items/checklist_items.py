"""Tracks a worker's item in the plan: its agent offers it as finished, and only a landing ticks it."""

from collections import Counter

from lanes.backlogs.ticking import differs_only_in_marks
from lanes.formats.plans.checklist import DONE, OFFERED
from lanes.record.facts import ItemNotesKept, ItemOffered
from lanes.util.files import decode, read_bytes
from lanes.util.globs import matches
from lanes.util.text import clip
from runners.context.recorder import Recorder
from runners.context.worker_context import WorkerContext
from runners.workspace.base import Workspace

MAX_NOTES_CHARS = 4000


def record_item_report(recorder: Recorder, workspace: Workspace, run: str, before: bytes, *, may_offer: bool) -> None:
    """Record what an item's agent wrote in the task file: its mark that the item is finished, and its notes.

    Neither lands. `before` is the file as the agent found it.
    """
    context = recorder.context
    item, layout = context.history().item, context.layout
    if not (context.spec.shares_checklist and item):
        return
    after = read_bytes(workspace.path, context.spec.paths.task) or b""
    if may_offer and layout.item_marks(after).get(item) in (OFFERED, DONE):
        recorder.add(ItemOffered(run, item))
    elif not may_offer and context.history().item_offered and not context.history().candidates:
        recorder.add(ItemOffered(run, item, is_withdrawn=True))
    unmarked = layout.with_item_marks(after, layout.item_marks(before)) if after else b""
    added = Counter(decode(unmarked).splitlines()) - Counter(decode(before).splitlines())
    if context.spec.is_item and (notes := "\n".join(added).strip()):
        recorder.add(ItemNotesKept(run, clip(notes, MAX_NOTES_CHARS)))


def item_to_tick(context: WorkerContext, task: bytes, onto: str, source: str) -> str:
    """Return the id of the offered item if landing `source` should tick it, or else "".

    That takes work beyond the notes, now or in an earlier landing. The commit with the tick must then still pass the
    checks and the gates. `task` is the task file without the work.
    """
    history, git, paths, item = context.history(), context.repo.git, context.spec.paths, context.worker.item
    if item is None or item.id != history.item:
        return ""
    work = history.workspace
    fork = work.onto if work and work.built_on and git.contains(source, work.onto) else git("merge-base", onto, source)
    changed = {
        path for path in git.changed_paths(fork, source) if path != paths.task and not matches(path, paths.notes)
    }
    if paths.source in changed and differs_only_in_marks(
        *(git.read_file(each, paths.source) for each in (fork, source))
    ):
        changed.remove(paths.source)
    has_work = bool(changed)
    # Another controller's offer has its work on the base already.
    has_landed_work = (
        context.spec.is_item and history.has_progress and history.task_start_commit
    ) or context.layout.item_marks(task).get(item.id) == OFFERED
    return item.id if has_work or has_landed_work else ""


def item_checks(context: WorkerContext, run: str) -> list[str]:
    """Return the commands that the plan gives the worker's item, if the work up to `run` is to finish it."""
    item = context.worker.item
    return item.checks if item and context.history().is_offered_with(run) else []
