"""Implements `undo`: reverts a landed run with a checked commit, unticks its items and removes the done claim."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from lanes.formats.plans.checklist import DONE, OPEN, read_marks, with_marks
from lanes.layouts.base import UNNAMED_LANE, Layout
from lanes.record.facts import (
    ClaimVerified,
    Receipt,
    RunSettled,
    StoredFact,
    WorkspaceSynced,
)
from lanes.record.histories.worker import SentSignal, WorkerHistory
from lanes.record.landings import has_other_progress
from lanes.record.run import IMPLEMENT, Run
from lanes.repo.own_writes import logging_writes
from lanes.util.files import FileCache, read_bytes, write_bytes
from lanes.util.text import format_names
from runners.context.worker_context import WorkerContext
from runners.landing.items.backlog_ticks import is_ticked_in, mark_source, mark_source_in_checkout
from runners.landing.queues.landed_tasks import load_landed_task
from runners.landing.revert import RevertError
from runners.settlement.base import Settlement
from runners.settlement.write_back import files_at_start
from runners.signals.validate import why_not_undo


def undo_run(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Carry out an `undo` signal, and return its receipt. Runs that landed together are undone together."""
    context = settlement.context
    run = context.record.run(sent.signal.run)
    if run and run.verdict == "undone":  # just before a crash, or by a signal sent at the same time
        return Receipt(sent.id, "in_effect", run.reason)
    if reason := why_not_undo(run):
        return Receipt(sent.id, "refused", reason)
    assert run
    runs, stored_facts = context.record.runs(context.name), context.record.facts(context.name)
    landed_together = [each for each in runs if each.verdict == "accepted" and each.commits == run.commits]
    reopen_task = partial(_reopen_task, context, *_task_before_and_after(settlement, landed_together, runs))
    why = sent.signal.text or "no reason was given"
    try:
        _require_on_base(settlement, run)
        operator_files = _committed_operator_files(settlement, run, stored_facts)
        commit = settlement.revert_landed(run.commits, operator_files, why, reopen_task)
    except RevertError as error:
        return Receipt(sent.id, "refused", str(error))
    reason = f"undone ({why}); reverted by {commit[:8]}"
    if len(landed_together) > 1:
        reason += f", as runs {format_names([str(each.number) for each in landed_together], 10)} landed together"
    message = (
        f"The operator undid the work of run {run.number}, which had landed: commit {commit[:12]} reverts it. "
        f"Notes that call it finished are out of date. Do not simply bring it back. Their reason: {why}"
    )
    failure = "\n\n".join(filter(None, (message, history.failure)))
    progress = has_other_progress(stored_facts, run.id, [*history.removed_runs, *(each.id for each in landed_together)])
    for each in landed_together:
        settlement.record_verdict(RunSettled(each.id, "undone", reason, each.commits, failure, progress=progress))
    for worker in context.repo_state.histories_of(context.spec.lane):
        if claim := context.record.history(worker).verified_claim:  # another worker made it, and may make it again
            context.record.add(worker, ClaimVerified(claim, "work on which it rested was undone", message))
    return Receipt(sent.id, "in_effect", reason)


def _require_on_base(settlement: Settlement, run: Run) -> None:
    if not settlement.git.contains(settlement.base.tip(), run.commits[-1]):
        if run.id in settlement.context.repo_state.history.left_behind:
            raise RevertError(f"it landed on an earlier base, and {settlement.base.name} lacks it")
        raise RevertError(f"{run.commits[-1][:8]} is no longer on {settlement.base.name}, whose history was rewritten")


def _committed_operator_files(settlement: Settlement, run: Run, stored_facts: Sequence[StoredFact]) -> dict[str, str]:
    """Return the operator's uncommitted files that an in-place run committed, which the revert must keep.

    Each path maps to a commit that has the operator's version.
    """
    states = (stored.fact for stored in reversed(stored_facts) if isinstance(stored.fact, WorkspaceSynced))
    operator_files = next((work.borrowed for work in states if run.commits[-1] in work.pending), {})
    if changed := sorted(operator_files.keys() & settlement.git.changed_paths(run.commits[-1], settlement.base.tip())):
        raise RevertError(f"it committed edits of yours to {format_names(changed)}, and later commits build on them")
    return operator_files


def _task_before_and_after(
    settlement: Settlement, landed_together: Sequence[Run], runs: Sequence[Run]
) -> tuple[bytes, bytes]:
    """Return the contents of the task file before and after the undone work."""
    context = settlement.context
    git, task, commits = context.repo.git, context.spec.paths.task, landed_together[0].commits
    for run in reversed(landed_together):
        if carried_task := load_landed_task(context.repo, context.name, run.id):
            return carried_task
    old_path = task
    if not git.read_file(f"{commits[0]}^", task):  # the lane was unnamed then: adding a second lane moves its task
        old_path = context.reader.lane_paths(context.repo_state, context.layout, UNNAMED_LANE).task
    before, after = git.read_file(f"{commits[0]}^", old_path) or b"", git.read_file(commits[-1], old_path) or b""
    if settlement.commits_have_task_of(landed_together[0]):
        return before, after
    next_run = next(
        (each for each in runs if each.role == IMPLEMENT and each.started > landed_together[-1].started), None
    )
    task_after = files_at_start(context, next_run.id).get(task) if next_run else read_bytes(context.repo.root, task)
    return files_at_start(context, landed_together[0].id).get(task, before), task_after or after


def _reopen_task(
    context: WorkerContext, before: bytes, after: bytes, may_change: Callable[[str], bool], root: Path
) -> list[str]:
    """Untick the items that the work ticked and remove the done claim, in `root`. Return the changed paths."""
    layout, paths, git = context.layout, context.spec.paths, context.repo.git
    task = original = read_bytes(root, paths.task)
    if may_change(paths.task):
        if task is None and paths.done:  # deleting the task file is a done claim, so restore it
            deletion = git("rev-list", "-1", f"refs/heads/{context.repo_state.base}", "--", paths.task)
            committed = deletion and (git.read_file(deletion, paths.task) or git.read_file(f"{deletion}^", paths.task))
            task = (before if before and not after else committed) or None
        if task and before and after:
            task = _without_ticks_between(layout, task, before, after)
        if task is not None and task != original:
            with logging_writes(root, paths.task):
                write_bytes(root / paths.task, task)
    changed = [paths.task] if task != original else []
    if is_ticked_in(context, after) and not is_ticked_in(context, before):
        if root == context.repo.root:
            mark_source_in_checkout(context, done=False)
        elif mark_source(context, root, done=False):
            changed.append(paths.source)
    claim = layout.read_lane_files(root, paths, FileCache()).claim
    if claim is None or not may_change(claim.path):
        return changed
    if claim.path != paths.task:
        (root / claim.path).unlink(missing_ok=True)
    elif task and paths.scope:  # reopen only an item that belongs to this lane
        own = [item for item in read_marks(task) if item in paths.scope]
        write_bytes(root / paths.task, with_marks(task, dict.fromkeys(own[-1:], OPEN)))
    elif task:
        write_bytes(root / paths.task, layout.without_done_claim(task, None))
    return [*changed, claim.path]


def _without_ticks_between(layout: Layout, task: bytes, before: bytes, after: bytes) -> bytes:
    """Return `task` without the ticks that were added between `before` and `after`. Later ticks are kept."""
    if marks := layout.item_marks(after):
        earlier = layout.item_marks(before)
        ticked = [item for item, mark in marks.items() if mark == DONE and earlier.get(item) != DONE]
        return layout.with_item_marks(task, dict.fromkeys(ticked, OPEN)) if ticked else task
    # With no checkboxes, have the layout untick the old file, then apply that to the matching lines of the current one.
    old_lines, unticked_lines, current_lines = (
        each.splitlines(keepends=True) for each in (after, layout.with_items_reopened(after, before), task)
    )
    if len(old_lines) != len(unticked_lines):
        return layout.with_items_reopened(task, before)
    for old, new, size in SequenceMatcher(None, old_lines, current_lines, autojunk=False).get_matching_blocks():
        current_lines[new : new + size] = unticked_lines[old : old + size]
    return b"".join(current_lines)
