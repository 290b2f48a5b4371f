"""Tells whether the operator is in the middle of a commit. Git refuses that commit if the branch moves meanwhile."""

import os
from contextlib import suppress
from pathlib import Path

from lanes.repo.git import Git, git_dir_of
from lanes.util.files import modified_time


def has_open_commit(checkout: Path) -> bool:
    """Return whether a `git commit` in the checkout is running its hooks or waits for its message."""
    if not _may_have_open_commit(checkout):
        return False

    import psutil  # slow to import

    # A commit that was given up leaves the same files, so only its process can tell. Git works in the top folder.
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.name() == "git" and "commit" in process.cmdline() and checkout.samefile(process.cwd()):
                return True
    return False


def _may_have_open_commit(checkout: Path) -> bool:
    """Return whether it is worth reading the process table, which is slow.

    A commit reads HEAD, runs the pre-commit hook, which leaves no trace, and only then begins its message.
    """
    git_dir = git_dir_of(checkout)
    if (modified_time(git_dir / "COMMIT_EDITMSG") or 0) > (modified_time(git_dir / "logs/HEAD") or 0):
        return True
    return os.access(checkout / Git(checkout)("rev-parse", "--git-path", "hooks/pre-commit", hooks=True), os.X_OK)
