"""Applies the operator's edit of a task between runs.

The edit is committed on the base, so that no gate mistakes it for the agent's work and no rejection undoes it. Only its
changes to lines that have not landed yet go onto the worker's branch.
"""

from pathlib import Path

from msgspec import structs

from lanes.errors import LoopError
from lanes.facts import Receipt
from lanes.files import read_bytes, write_bytes
from lanes.git import Git
from lanes.history import History, Ticket
from lanes.text import listed
from runners.base_branch import Obstructed
from runners.duty import Interrupted
from runners.line_merge import merge
from runners.renumbering import Renumbering
from runners.replay import Conflict, Original, Replayer
from runners.settlement import Settlement
from runners.task_drafts import Edit, copy_of
from runners.trees import Trees


def apply_edit(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    """Carry out an `edit_task` signal, and return its receipt."""
    duty = settlement.duty
    try:
        duty.wait_for(lambda: not duty.checkout_taken_by())
        edit = Edit.load(duty.repo, ticket.signal.edit)
        with settlement.queue.turn():
            fate = (_in_place if duty.lane.policy.in_place else _through_base)(settlement, edit)
    except (LoopError, OSError, Obstructed, Interrupted) as error:
        why = f"it had to wait for {error}" if isinstance(error, Obstructed) else str(error)
        return Receipt(ticket.id, "refused", f"{why}; your text is kept in {copy_of(duty.repo, ticket.signal.edit)}")
    duty.note(history.latest_run, "note", f"your edit of {duty.spec.paths.task} is {fate}")
    return Receipt(ticket.id, "in_effect", f"{fate}; the next run sees it")


def _whole(settlement: Settlement, edit: Edit, folder: Path) -> bytes:
    """Return the task file in `folder` with the whole edit applied. Raise LoopError on a conflict."""
    lane = settlement.duty.lane
    if (text := read_bytes(folder, lane.spec.paths.task)) is None:
        raise LoopError(f"{lane.spec.paths.task} is gone")
    merged = edit.onto(text, lane, adds_anywhere=True)
    if merged.clashes:
        raise LoopError(
            f"the task has changed meanwhile where you edited it, at line {listed([*map(str, merged.clashes)])}"
        )
    return merged.data


def _in_place(settlement: Settlement, edit: Edit) -> str:
    """Apply the edit to the task file in the checkout, and return a phrase for the receipt."""
    duty, path = settlement.duty, settlement.duty.spec.paths.task
    text = _whole(settlement, edit, duty.repo.root)
    # Unlanded work is compared with the checkout as it was before that work, so the edit needs its own commit.
    committed = duty.repo.git.file("HEAD", path) if duty.history().has_unlanded_work else None
    if committed is not None:
        _commit(settlement, edit.onto(committed, duty.lane).data)
    write_bytes(duty.repo.root / path, text)
    return "in your checkout"


def _through_base(settlement: Settlement, edit: Edit) -> str:
    """Commit the edit on the base, merge it with any unlanded work, and return a phrase for the receipt."""
    duty, workspace, base, path = (
        settlement.duty,
        settlement.workspace,
        settlement.base,
        settlement.duty.spec.paths.task,
    )
    conflicts, checkout = settlement.sync(), base.checkout()
    landed = settlement.git.file(base.tip(), path)
    if not duty.history().has_unlanded_work:
        _commit(settlement, _whole(settlement, edit, checkout or workspace.path))
        return f"committed on {base.name}"

    wanted = _whole(settlement, edit, workspace.path)
    found = (read_bytes(checkout, path) if checkout else landed) or b""
    _commit(settlement, edit.onto(found, duty.lane).data)
    if not conflicts and landed is not None:  # the operator's uncommitted edits were committed too
        wanted = Edit(landed, found).onto(wanted, duty.lane).data
    workspace.replayer = _Rebase(settlement.git, duty.spec)
    settlement.sync()
    if read_bytes(workspace.path, path) != wanted:
        with workspace.desk("Take the operator's edit of the task") as desk:
            desk.put(path, wanted)
    return f"merged with the work on {workspace.branch}"


def _commit(settlement: Settlement, text: bytes) -> None:
    """Commit `text` as the task file on the base, and nothing else. On failure, restore the file and raise."""
    git, base, spec = settlement.git, settlement.base, settlement.duty.spec
    tip, checkout, path, message = base.tip(), base.checkout(), spec.paths.task, f"Edit the task of lane {spec.lane}"
    base.require_clear(tip, tip)
    if checkout is None:
        trees = Trees(git, spec.paths)
        old = trees.of(tip)
        new = trees.edit(old, {path: trees.rewritten(trees.loop_files(old).get(path), text)})
        if new != old and not base.advance(tip, git("commit-tree", "-m", message, "-p", tip, new, env=git.identity)):
            raise LoopError(f"{base.name} moved meanwhile")
        return
    there, found = Git(checkout), read_bytes(checkout, path)
    write_bytes(checkout / path, text)
    if text == git.file(tip, path):
        return
    try:
        there("add", "--intent-to-add", "--", path)
        there("commit", "--quiet", "-m", message, "--", path, env=git.identity, hooks=True)
    except LoopError:
        if found is not None:
            write_bytes(checkout / path, found)
        raise


class _Rebase(Replayer):
    """A rebaser that merges the task file line by line when git cannot, preferring the base in a conflict."""

    def _apply(self, original: Original, tree: str, numbers: Renumbering | None) -> str:
        trees, path = self.trees, self.spec.paths.task
        try:
            return super()._apply(original, tree, numbers)
        except Conflict as conflict:
            if conflict.paths != [path] or not original.parents:
                raise
        sides = (self.tree(original.parents[0]), original.tree, tree)
        before, after, ours = (trees.loop_files(side).get(path) for side in sides)
        rest = super()._apply(structs.replace(original, tree=trees.edit(original.tree, {path: before})), tree, numbers)
        merged = merge(*map(trees.read, (before, after, ours)), adds_anywhere=True)
        return trees.edit(rest, {path: trees.rewritten(ours, merged.data)})
