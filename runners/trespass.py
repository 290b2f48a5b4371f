"""Notices when a run's commits reach the base branch without a landing."""

from lanes.git import Git
from lanes.text import counted, listed
from runners.duty import Duty
from runners.replay import RUN_COMMITTER
from runners.rules import Halt


def committer_for(git: Git, run: str) -> dict[str, str]:
    """Marks every commit that the agent makes, wherever it makes it. A landing writes the committer anew."""
    signs_by_name = git.attempt("config", "--type=bool", "commit.gpgSign").text == "true"
    if signs_by_name and not git.attempt("config", "user.signingKey").text:
        return {}
    return {"GIT_COMMITTER_NAME": RUN_COMMITTER + run}


def trespass(duty: Duty, run: str, base: str) -> Halt | None:
    """Ask before the run is settled, while the workspace still says where the base stood."""
    workspace, git = duty.history().workspace, duty.repo.git
    if workspace is None:
        return None
    wanted = ("--fixed-strings", f"--committer={RUN_COMMITTER}{run}")
    commits = git.attempt("log", "--format=%h", *wanted, f"{workspace.onto}..{base}", "--").text.split()
    if not commits:
        return None
    gained = f"{duty.site.base} gained {counted(len(commits), 'commit')}"
    return Halt(
        f"{gained} without a landing, unchecked: {listed(commits)}. Keep that?",
        "Look at them with `git show`, revert what should not be there, and resume.",
        f"Run {run} made these commits, and they did not come through the merge queue:\n{' '.join(commits)}",
    )
