"""Tells whether the operator is writing a commit message. Git refuses that commit if the branch moves meanwhile."""

from contextlib import suppress
from pathlib import Path

from lanes.repo.git import git_dir_of
from lanes.util.files import modified_time


def has_open_commit(checkout: Path) -> bool:
    """Return whether a `git commit` in the checkout has begun its message, and has not moved HEAD yet."""
    git_dir = git_dir_of(checkout)
    if (modified_time(git_dir / "COMMIT_EDITMSG") or 0) <= (modified_time(git_dir / "logs/HEAD") or 0):
        return False

    import psutil  # slow to import

    # A commit that was given up leaves the same files, so only its process can tell. Git works in the top folder.
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.name() == "git" and "commit" in process.cmdline() and checkout.samefile(process.cwd()):
                return True
    return False
