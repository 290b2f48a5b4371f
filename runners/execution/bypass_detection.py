"""Detects a run's commits that reached the base branch without going through the merge queue."""

from collections.abc import Collection

from lanes.model.types import BlockRequest
from lanes.util.text import format_count, format_names
from runners.context.worker_context import WorkerContext
from runners.git.merging.rebase import RUN_COMMITTER


def detect_bypass(context: WorkerContext, run: str, base: str, inherited: Collection[str] = ()) -> BlockRequest | None:
    """Return a block request if any of the run's commits are on `base` without having landed.

    Call it before the run is settled, while the record still says where the base was. `inherited` are the unlanded
    commits that were on the branch before the run, which do not have its mark.
    """
    workspace, git = context.history().workspace, context.repo.git
    if workspace is None or workspace.onto == base:
        return None
    log = git.try_run("log", "--format=%H %cn", f"{workspace.onto}..{base}", "--").text
    rows = (row.partition(" ") for row in log.split("\n"))
    commits = [commit[:8] for commit, _, name in rows if name == RUN_COMMITTER + run or commit in inherited]
    if not commits:
        return None
    gained = f"{context.repo_state.base} gained {format_count(len(commits), 'commit')}"
    return BlockRequest(
        f"{gained} without a landing, unchecked: {format_names(commits)}. Keep that?\n"
        "Look at them with `git show`, revert what should not be there, and resume.",
        "",
        f"These commits of the lane came during run {run}, and not through the merge queue:\n{' '.join(commits)}",
        stops_lane=True,
    )
