"""Detects a run's commits that reached the base branch without going through the merge queue."""

from collections.abc import Collection

from lanes.model import Halt
from lanes.text import counted, listed
from runners.duty import Duty
from runners.replay import RUN_COMMITTER


def marks_for(duty: Duty, run: str) -> dict[str, str]:
    """Return environment variables that mark every commit the agent makes, wherever it makes it.

    The mark is normally the committer's name, which a landing rewrites.
    """
    if duty.lane.policy.in_place:  # these commits are never rewritten, so put the mark in the reflog
        return {"GIT_REFLOG_ACTION": RUN_COMMITTER + run}
    git = duty.repo.git
    if git.signs_commits() and not git.attempt("config", "user.signingKey").text:
        return {}  # git picks the signing key by the committer's name, so that must not change
    return {"GIT_COMMITTER_NAME": RUN_COMMITTER + run}


def trespass(duty: Duty, run: str, base: str, inherited: Collection[str] = ()) -> Halt | None:
    """Return a block request if any of the run's commits are on `base` without having landed.

    Call it before the run is settled, while the record still says where the base was. `inherited` are the unlanded
    commits that were on the branch before the run, which do not have its mark.
    """
    workspace, git = duty.history().workspace, duty.repo.git
    if workspace is None:
        return None
    log = git.attempt("log", "--format=%H %cn", f"{workspace.onto}..{base}", "--").text
    rows = (row.partition(" ") for row in log.split("\n"))
    commits = [commit[:8] for commit, _, name in rows if name == RUN_COMMITTER + run or commit in inherited]
    if not commits:
        return None
    gained = f"{duty.site.base} gained {counted(len(commits), 'commit')}"
    return Halt(
        f"{gained} without a landing, unchecked: {listed(commits)}. Keep that?",
        "Look at them with `git show`, revert what should not be there, and resume.",
        f"These commits of the lane came during run {run}, and not through the merge queue:\n{' '.join(commits)}",
    )
