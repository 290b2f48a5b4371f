"""Describes commits for prompts and for the lane's files."""

from collections.abc import Sequence

from lanes.model.types import Commit
from lanes.repo.git import Git
from lanes.repo.trailers import BOOKKEEPING_TRAILER


def describe_commits(git: Git, commits: Sequence[str]) -> tuple[Commit, ...]:
    """Return the id, time and subject of each commit, leaving out the engine's bookkeeping commits."""
    if not commits:
        return ()
    log = (
        "log",
        "--no-walk=unsorted",
        "--ignore-missing",
        "--stdin",
        "--format=%H %ct %s",
        "--invert-grep",
        f"--grep=^{BOOKKEEPING_TRAILER}$",
    )
    rows = (row.split(" ", 2) for row in git(*log, stdin="\n".join([*commits, ""]).encode()).split("\n") if row)
    return tuple(Commit(sha, float(at), subject) for sha, at, subject in rows)
