"""Finds what makes a done claim false whatever the checks say: open items, and work that is left behind."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lanes.record.facts import CheckedCommit
from lanes.state.items import LaneItems
from lanes.util.errors import FileError
from lanes.util.files import decode, read_bytes
from lanes.util.globs import matches
from lanes.util.text import first_line, format_count, format_names
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.unlandable import Flaw
from runners.workspace.base import Workspace
from runners.workspace.clones.nested_repositories import (
    GITLINK_MODE,
    NestedRepository,
    NestedWork,
    commits_made_in,
    find_nested_work,
    unpushed_submodule,
)
from runners.workspace.lane_clone import CloneWorkspace

_MAX_LISTED = 40


class Unfinished(NamedTuple):
    """What is open or left behind: a summary for the operator, and a report that tells the agent what to do."""

    summary: str
    report: str


def find_unfinished(queue: MergeQueue, workspace: Workspace, work: CheckedCommit, source: str) -> Unfinished | None:
    """Return what is unfinished about work that claims to be done. `source` is its commit before the rebase."""
    uncommitted = list(queue.uncommitted_paths())
    nested = _nested_work(workspace, work.old)
    if not isinstance(workspace, CloneWorkspace):
        nested = list(_unpushed_pointers(queue, workspace, work))
    elif source == workspace.head():  # a run that ended badly has its files left as they are
        notes, folders = workspace.spec.paths.notes, {each.path for each in nested}
        loose = (path for path in workspace.uncommitted_paths() if not (path.endswith("/") or path in folders))
        uncommitted = [path for path in loose if not matches(path, notes)]
    task = queue.read_task(work)
    return _combine(
        _open_items(queue, deleted_task(queue, work) if task is None else task, is_deleted=task is None),
        _uncommitted(uncommitted),
        *map(_left_in, nested),
        _kept_out_of_git(workspace),
    )


def find_unfinished_on_base(queue: MergeQueue, workspace: Workspace, base: str) -> Unfinished | None:
    """Return what is unfinished about a task whose done claim is on the base or in the checkout already."""
    context = queue.context
    in_checkout = read_bytes(context.repo.root, context.spec.paths.task) if context.repo_state.on_base else None
    return _combine(
        _open_items(queue, in_checkout or queue.read_task_before(base), is_deleted=False),
        *map(_left_in, _nested_work(workspace, base)),
        _kept_out_of_git(workspace),
    )


def find_unpushed_pointer(queue: MergeQueue, workspace: Workspace, work: CheckedCommit) -> Flaw | None:
    """Return the flaw of work that points a submodule at a commit which would go with the worker's clone."""
    found = next(_unpushed_pointers(queue, workspace, work), None) if isinstance(workspace, CloneWorkspace) else None
    return Flaw(str(found), found.remedy) if found else None


def _nested_work(workspace: Workspace, base: str) -> list[NestedWork]:
    """Return the nested work in a clone. In the operator's checkout, it counts among the uncommitted files."""
    return find_nested_work(workspace, base) if isinstance(workspace, CloneWorkspace) else []


def _unpushed_pointers(queue: MergeQueue, workspace: Workspace, work: CheckedCommit) -> Iterator[NestedWork]:
    """Yield each submodule that the work points at a commit that no remote has."""
    if queue.git.read_file(work.new, ".gitmodules") is None:
        return
    for commit_range in queue.own_ranges(work.old, work.new):
        rows = queue.git.list_paths("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", *commit_range)
        for details, path in zip(rows[::2], rows[1::2], strict=True):
            _, mode, before, after, _ = details.split()
            if mode == GITLINK_MODE and (nested := NestedRepository(workspace.git, path)).is_checked_out:
                commits = (
                    commits_made_in(workspace, nested, [after], before)
                    if isinstance(workspace, CloneWorkspace)
                    else nested.unpushed_commits([after], [before])
                )
                if commits:
                    yield unpushed_submodule(path, len(commits))


def deleted_task(queue: MergeQueue, work: CheckedCommit) -> bytes | None:
    """Return the last version of a task file that the work deletes, so that deleting it closes no item."""
    path = queue.context.spec.paths.task
    deletion = queue.git("rev-list", "-1", work.new, f"^{work.old}", "--", f":(literal){path}")
    return (queue.git.read_file(f"{deletion}^", path) if deletion else None) or queue.read_task_before(work.old)


def _open_items(queue: MergeQueue, task: bytes | None, *, is_deleted: bool) -> Unfinished | None:
    spec, planned = queue.context.spec, LaneItems(queue.context.worker)
    skipped = {item.text for item in planned.own if planned.history_of(item.id).item_history.is_skipped}
    still_open = (item for item in queue.context.layout.open_items(task or b"") if item.text not in skipped)
    if spec.shares_checklist:  # nobody ticks a box that is no item
        with suppress(FileError):
            texts = {item.text for item in queue.context.layout.parse_items(decode(task or b""), spec.paths.task)}
            still_open = (item for item in still_open if item.text in texts)
    if not (items := [first_line(item.text, 200) for item in still_open]):
        return None
    if spec.shares_checklist:
        remedy = "Finish only your own item, and make no claim until all the others have landed."
    else:
        remedy = (
            "Finish and tick each. If the goal no longer needs one, take it out of the plan and note why: "
            "your claim then waits for the operator to agree."
        )
    if is_deleted:
        remedy += f" Deleting the file closes no item: keep it, and claim by writing {spec.paths.done[0]}."
    return Unfinished(
        f"{format_count(len(items), 'item')} open: {format_names([first_line(each, 40) for each in items])}",
        f"These items of {spec.paths.task} are open:\n{_bullets(items)}\n{remedy}",
    )


def _uncommitted(paths: list[str]) -> Unfinished | None:
    summary, report = f"{format_names(paths)} uncommitted", f"these are uncommitted: {format_names(paths, 20)}"
    return Unfinished(summary, f"It is not done while {report}") if paths else None


def _left_in(nested: NestedWork) -> Unfinished:
    return Unfinished(f"work left in {nested.path}", f"{nested}. {nested.remedy}")


def _kept_out_of_git(workspace: Workspace) -> Unfinished | None:
    if not (unfit := workspace.unfit_files if isinstance(workspace, CloneWorkspace) else {}):
        return None
    listed = _bullets([f"{path}: {why}" for path, why in unfit.items()])
    return Unfinished(
        f"{format_names(list(unfit))} kept out of git",
        f"These files were kept out of git, and do not land:\n{listed}"
        "\nMake the work do without each, and then delete it or list it in .gitignore. If it must land, ask.",
    )


def _bullets(texts: list[str]) -> str:
    more = [f"and {len(texts) - _MAX_LISTED} more"] if texts[_MAX_LISTED:] else []
    return "\n".join(f"- {text}" for text in (*texts[:_MAX_LISTED], *more))


def _combine(*parts: Unfinished | None) -> Unfinished | None:
    found = list(filter(None, parts))
    summary = "; ".join(dict.fromkeys(each.summary for each in found))
    return Unfinished(summary, "\n\n".join(each.report for each in found)) if found else None
