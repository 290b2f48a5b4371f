"""Implements `undo`: reverts a landed run with a checked commit, unticks its items and removes the done claim."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from lanes.checklist import DONE, OPEN, marks_in, with_marks
from lanes.facts import Entry, Landing, Receipt, RunStarted, Settled, Synced, Verified
from lanes.files import FileCache, read_bytes, write_bytes
from lanes.history import History, Ticket
from lanes.layouts.base import SOLE, Layout
from lanes.layouts.compounding.roster import paths_of
from lanes.run import IMPLEMENT, Run
from lanes.text import listed
from runners.chronicle import earlier_files
from runners.duty import Duty
from runners.refusals import why_not_undo
from runners.revert import NotReverted, revert
from runners.settlement import Settlement


def undo(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    """Carry out an `undo` signal, and return its receipt. Runs that landed together are undone together."""
    duty, in_place = settlement.duty, settlement.duty.lane.policy.in_place
    run = duty.record.run(ticket.signal.run)
    if run and run.verdict == "undone":  # just before a crash, or by a signal sent at the same time
        return Receipt(ticket.id, "in_effect", run.reason)
    if reason := why_not_undo(run):
        return Receipt(ticket.id, "refused", reason)
    assert run
    runs, entries = duty.record.runs(duty.name), duty.record.entries(duty.name)
    together = [each for each in runs if each.verdict == "accepted" and each.commits == run.commits]
    withdraw = partial(_withdraw, duty, *_task_around(duty, together, runs))
    why = ticket.signal.text or "no reason was given"
    try:
        _require_on_base(settlement, run)
        borrowed = _borrowed(settlement, run, entries)
        amend = None if in_place else withdraw
        commit = revert(settlement.queue, run.commits, borrowed, why, decision="undo", amend=amend)
    except NotReverted as refusal:
        return Receipt(ticket.id, "refused", str(refusal))
    if in_place:  # edit the task in the checkout, where it may be uncommitted
        withdraw(duty.repo.root)
    reason = f"undone ({why}); reverted by {commit[:8]}"
    if len(together) > 1:
        reason += f", as runs {listed([str(each.number) for each in together], 10)} landed together"
    told = (
        f"The operator undid the work of run {run.number}, which had landed: commit {commit[:12]} reverts it. "
        f"Notes that call it finished are out of date. Do not simply bring it back. Their reason: {why}"
    )
    failure = "\n\n".join(filter(None, (told, history.failure)))
    gone = {each.id for each in runs if each.verdict == "undone"} | {each.id for each in together}
    progress = _progress_stands(entries, run, gone)
    for each in together:
        settlement.book(Settled(each.id, "undone", reason, each.commits, failure, progress=progress))
    for worker in duty.site.crew(duty.spec.lane):
        if claim := duty.record.history(worker).verified_claim:  # another worker made it, and may make it again
            duty.record.add(worker, Verified(claim, "work on which it rested was undone", told))
    return Receipt(ticket.id, "in_effect", reason)


def _require_on_base(settlement: Settlement, run: Run) -> None:
    if not settlement.git.contains(settlement.base.tip(), run.commits[-1]):
        raise NotReverted(f"{run.commits[-1][:8]} is no longer on {settlement.base.name}, whose history was rewritten")


def _borrowed(settlement: Settlement, run: Run, entries: Sequence[Entry]) -> dict[str, str]:
    """Return the operator's uncommitted files that an in-place run committed, which the revert must keep.

    Each path maps to a commit that has the operator's version.
    """
    looks = (entry.fact for entry in reversed(entries) if isinstance(entry.fact, Synced))
    borrowed = next((work.borrowed for work in looks if run.commits[-1] in work.pending), {})
    if changed := sorted(borrowed.keys() & settlement.git.changed_paths(run.commits[-1], settlement.base.tip())):
        raise NotReverted(f"it committed edits of yours to {listed(changed)}, and later commits build on them")
    return borrowed


def _progress_stands(entries: Sequence[Entry], run: Run, gone: set[str]) -> bool:
    """Return whether the run's task has other landed work that could support a later done claim."""
    stands, has_begun = False, False
    for entry in entries:
        match fact := entry.fact:
            case RunStarted():
                stands, has_begun = stands or fact.head_start, has_begun or fact.run == run.id
            case Landing() if fact.checked.claim and not has_begun:  # an earlier task ends here
                stands = False
            case Landing():
                stands |= fact.progress and fact.run not in gone
    return stands


def _task_around(duty: Duty, together: Sequence[Run], runs: Sequence[Run]) -> tuple[bytes, bytes]:
    """Return the contents of the task file before and after the undone work."""
    git, task, commits = duty.repo.git, duty.spec.paths.task, together[0].commits
    then = task if git.file(f"{commits[0]}^", task) else paths_of(SOLE).task  # adding a lane moves the first's task
    before, after = git.file(f"{commits[0]}^", then) or b"", git.file(commits[-1], then) or b""
    if not duty.lane.policy.in_place:
        return before, after
    following = next((each for each in runs if each.role == IMPLEMENT and each.started > together[-1].started), None)
    found = earlier_files(duty, following.id).get(task) if following else read_bytes(duty.repo.root, task)
    return earlier_files(duty, together[0].id).get(task, before), found or after


def _withdraw(duty: Duty, before: bytes, after: bytes, root: Path) -> list[str]:
    """Untick the items that the work ticked and remove the done claim, in `root`. Return the changed paths."""
    layout, paths, git = duty.layout, duty.spec.paths, duty.repo.git
    found = read_bytes(root, paths.task)
    task = found
    if task is None and paths.done:  # deleting the task file is a done claim, so restore it
        deletion = git("rev-list", "-1", f"refs/heads/{duty.site.base}", "--", paths.task)
        task = git.file(deletion, paths.task) or git.file(f"{deletion}^", paths.task) if deletion else None
    if task and before and after:
        task = _unticked(layout, task, before, after)
    if task is not None and task != found:
        write_bytes(root / paths.task, task)
    changed = [paths.task] if task != found else []
    claim = layout.read(root, paths, FileCache()).claim
    if claim is None:
        return changed
    if claim.path != paths.task:
        (root / claim.path).unlink(missing_ok=True)
    elif task and paths.scope:  # reopen only an item that belongs to this lane
        own = [item for item in marks_in(task) if item in paths.scope]
        write_bytes(root / paths.task, with_marks(task, dict.fromkeys(own[-1:], OPEN)))
    elif task:
        write_bytes(root / paths.task, layout.without_claim(task, None))
    return [*changed, claim.path]


def _unticked(layout: Layout, task: bytes, before: bytes, after: bytes) -> bytes:
    """Return `task` without the ticks that were added between `before` and `after`. Later ticks are kept."""
    if marks := marks_in(after):
        ticked = [item for item, mark in marks.items() if mark == DONE and marks_in(before).get(item) != DONE]
        return with_marks(task, dict.fromkeys(ticked, OPEN)) if ticked else task
    # With no checkboxes, have the layout untick the old file, then apply that to the matching lines of the current one.
    then, opened, now = (each.splitlines(keepends=True) for each in (after, layout.without_ticks(after, before), task))
    if len(then) != len(opened):
        return layout.without_ticks(task, before)
    for old, new, size in SequenceMatcher(None, then, now, autojunk=False).get_matching_blocks():
        now[new : new + size] = opened[old : old + size]
    return b"".join(now)
