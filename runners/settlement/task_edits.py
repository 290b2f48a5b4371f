"""Applies the operator's edit of a task between runs.

The edit is committed on the base, so that no gate mistakes it for the agent's work and no rejection undoes it. Only its
changes to lines that have not landed yet go onto the worker's branch. A task that is not committed is edited in the
checkout, and stays uncommitted.
"""

from pathlib import Path

from msgspec import structs

from lanes.repo.commit_style import styled
from lanes.repo.git import Git
from lanes.repo.own_writes import logging_writes
from lanes.util.errors import LoopError
from lanes.util.files import read_bytes, write_bytes
from lanes.util.text import format_names
from runners.git.hooked_commit import commit_in_checkout
from runners.git.merging.lesson_renumbering import LessonRenumbering
from runners.git.merging.line_merge import merge_lines
from runners.git.merging.rebase import RebaseConflict, Rebaser, SourceCommit
from runners.git.trees import TreeEditor
from runners.settlement.base import Settlement
from runners.signals.task_drafts import TaskEdit
from runners.workspace.lane_clone import CloneWorkspace


def _task_with_edit(settlement: Settlement, edit: TaskEdit, folder: Path) -> bytes:
    """Return the task file in `folder` with the whole edit applied. Raise LoopError on a conflict."""
    worker = settlement.context.worker
    if (text := read_bytes(folder, worker.spec.paths.task)) is None:
        raise LoopError(f"{worker.spec.paths.task} is gone")
    merged = edit.apply_to(text, worker, adds_anywhere=True)
    if merged.conflicts:
        raise LoopError(
            f"the task has changed meanwhile where you edited it, at line {format_names([*map(str, merged.conflicts)])}"
        )
    return merged.data


def apply_in_checkout(settlement: Settlement, edit: TaskEdit) -> str:
    """Apply the edit to the task file in the checkout, and return a phrase for the receipt."""
    context, path = settlement.context, settlement.context.spec.paths.task
    text = _task_with_edit(settlement, edit, context.repo.root)
    # Unlanded work is compared with the checkout as it was before that work, so the edit needs its own commit.
    committed = context.repo.git.read_file("HEAD", path) if context.history().has_unlanded_work else None
    if committed is not None:
        _commit_task(settlement, edit.apply_to(committed, context.worker).data)
    with logging_writes(context.repo.root, path):
        write_bytes(context.repo.root / path, text)
    return "in your checkout"


def apply_through_base(settlement: Settlement, workspace: CloneWorkspace, edit: TaskEdit) -> str:
    """Commit the edit on the base, merge it with any unlanded work, and return a phrase for the receipt."""
    context, base = settlement.context, settlement.base
    path = context.spec.paths.task
    conflicts, checkout = settlement.sync(), base.checkout_path()
    if path in workspace.carried.paths:
        return _apply_to_carried_task(settlement, edit)
    landed = settlement.git.read_file(base.tip(), path)
    if not context.history().has_unlanded_work:
        _commit_task(settlement, _task_with_edit(settlement, edit, checkout or workspace.path))
        return f"committed on {base.name}"

    wanted = _task_with_edit(settlement, edit, workspace.path)
    current = (read_bytes(checkout, path) if checkout else landed) or b""
    _commit_task(settlement, edit.apply_to(current, context.worker).data)
    if not conflicts and landed is not None:  # the operator's uncommitted edits were committed too
        wanted = TaskEdit(landed, current).apply_to(wanted, context.worker).data
    workspace.rebaser = _TaskMergingRebaser(settlement.git, context.spec)
    settlement.sync()
    _write_in_workspace(settlement, wanted)
    return f"merged with the work on {workspace.branch}"


def _apply_to_carried_task(settlement: Settlement, edit: TaskEdit) -> str:
    """Apply the edit in the checkout, and in the workspace to the lines that have not landed."""
    context, path = settlement.context, settlement.context.spec.paths.task
    wanted = _task_with_edit(settlement, edit, settlement.workspace.path)
    with context.record.transaction():  # in which a landing writes its tick, too
        in_checkout = edit.apply_to(read_bytes(context.repo.root, path) or b"", context.worker).data
        with logging_writes(context.repo.root, path):
            write_bytes((context.repo.root / path).resolve(), in_checkout)  # it may be a link
    settlement.sync()
    _write_in_workspace(settlement, wanted)
    return "in your checkout"


def _write_in_workspace(settlement: Settlement, task: bytes) -> None:
    with settlement.workspace.edit_files("Take the operator's edit of the task") as editor:
        editor.write_bytes(settlement.context.spec.paths.task, task)


def _commit_task(settlement: Settlement, text: bytes) -> None:
    """Commit `text` as the task file on the base, and nothing else. On failure, restore the file and raise."""
    git, base, spec = settlement.git, settlement.base, settlement.context.spec
    tip, checkout, path = base.tip(), base.checkout_path(), spec.paths.task
    message = f"Edit the task of lane {spec.lane}"
    base.require_clear(tip, tip)
    if checkout is None:
        trees = TreeEditor(git, spec.paths)
        old = trees.tree_of(tip)
        new = trees.edit(old, {path: trees.write_blob(trees.loop_files(old).get(path), text)})
        if new == old:
            return
        commit = git(
            "commit-tree", *git.signing_flags(), "-m", styled(git, message), "-p", tip, new, env=git.fallback_identity
        )
        if not base.advance(tip, commit):
            raise LoopError(f"{base.name} moved meanwhile")
        return
    checkout_git, previous = Git(checkout), read_bytes(checkout, path)
    with logging_writes(checkout, path):
        write_bytes(checkout / path, text)
    if text == git.read_file(tip, path):
        return
    try:
        checkout_git("add", "--intent-to-add", "--", path)
        commit_in_checkout(checkout_git, message, [path])
    except LoopError:
        if previous is not None:
            with logging_writes(checkout, path):
                write_bytes(checkout / path, previous)
        raise


class _TaskMergingRebaser(Rebaser):
    """A rebaser that merges the task file line by line when git cannot, preferring the base in a conflict."""

    def apply_commit(self, original: SourceCommit, tree: str, numbers: LessonRenumbering | None) -> str:
        trees, path = self.trees, self.spec.paths.task
        try:
            return super().apply_commit(original, tree, numbers)
        except RebaseConflict as conflict:
            if conflict.paths != [path] or not original.parents:
                raise
        sides = (self.tree(original.parents[0]), original.tree, tree)
        before, after, ours = (trees.loop_files(side).get(path) for side in sides)
        rest = super().apply_commit(
            structs.replace(original, tree=trees.edit(original.tree, {path: before})), tree, numbers
        )
        merged = merge_lines(*map(trees.read, (before, after, ours)), adds_anywhere=True)
        return trees.edit(rest, {path: trees.write_blob(ours, merged.data)})
