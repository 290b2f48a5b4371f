"""Notices when a run's commits reach the base branch without a landing."""

from collections.abc import Collection

from lanes.model import Halt
from lanes.text import counted, listed
from runners.duty import Duty
from runners.replay import RUN_COMMITTER


def marks_for(duty: Duty, run: str) -> dict[str, str]:
    """Marks every commit that the agent makes, wherever it makes it. A landing writes the committer anew."""
    if duty.lane.policy.in_place:  # nothing would, so the mark goes into the reflog
        return {"GIT_REFLOG_ACTION": RUN_COMMITTER + run}
    git = duty.repo.git
    if git.signs_commits() and not git.attempt("config", "user.signingKey").text:
        return {}  # git then finds the key by the committer's name
    return {"GIT_COMMITTER_NAME": RUN_COMMITTER + run}


def trespass(duty: Duty, run: str, base: str, inherited: Collection[str] = ()) -> Halt | None:
    """Ask before the run is settled, while the workspace still says where the base stood.

    `inherited` are the unlanded commits that the run found on its branch, which do not bear its mark.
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
