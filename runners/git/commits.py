"""Describes commits for prompts and for the lane's files."""

from collections.abc import Sequence

from lanes.model.types import Commit
from lanes.repo.git import Git
from lanes.repo.trailers import BOOKKEEPING_TRAILER


def describe_commits(git: Git, commits: Sequence[str]) -> tuple[Commit, ...]:
    """Return the id, time and subject of each commit, leaving out the engine's bookkeeping commits.

    It does without GitPython, which would add to the memory of the supervisors' process.
    """
    if not commits:
        return ()
    exactly_these = ("--no-walk=unsorted", "--ignore-missing", "--stdin")
    not_bookkeeping = ("--invert-grep", f"--grep=^{BOOKKEEPING_TRAILER}$")
    log = git("log", *exactly_these, *not_bookkeeping, "--format=%H %ct %s", stdin="\n".join([*commits, ""]).encode())
    rows = (row.split(" ", 2) for row in log.split("\n") if row)
    return tuple(Commit(sha, float(at), subject) for sha, at, subject in rows)
