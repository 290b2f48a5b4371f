"""Tells an operator's edit of a task file's run count from a count that only went back with the base."""

from collections.abc import Callable, Collection

from lanes.model.types import RunCount
from lanes.repo.git import Git

_MAX_VERSIONS = 50


def count_left_by_base(
    git: Git,
    tip: str,
    used: int,
    task: str,
    parse: Callable[[bytes], RunCount | None],
    last_landed: str,
    reverts: Collection[str],
) -> RunCount | None:
    """Return the count that a reset or a revert put back, or None if the file's lower figure, `used`, is an edit.

    `last_landed` is the lane's latest landing, which wrote the higher figure. `reverts` revert landed work.
    """

    def count_at(commit: str) -> RunCount | None:
        return parse(git.read_file(commit, task) or b"")

    count = count_at(tip)
    if count is None or count.used != used:
        return None  # an uncommitted edit
    for commit in git("--literal-pathspecs", "rev-list", f"-{_MAX_VERSIONS}", tip, "--", task).split():
        if (before := count_at(f"{commit}^")) and before.used == used:
            count = before
            continue
        if commit in reverts or "This reverts commit " in git("log", "-1", "--format=%B", commit, "--"):
            return count
        if (before is None or before.used > used) and not git.contains(last_landed, commit):
            return None
        break
    return None if git.contains(tip, last_landed) else count
