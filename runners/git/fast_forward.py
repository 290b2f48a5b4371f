"""Fast-forwards the operator's checkout, and restores its files if git fails half-way, as on a full disk."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from lanes.repo.git import Git, GitError, GitResult
from lanes.repo.paths import Repo
from lanes.util.files import file_signature, write_bytes
from lanes.util.locks import Lock

_FLAGS = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-squash")
_ATTEMPT_FILE, _FAILURE_FILE = "fast-forward.json", "fast-forward-failed.json"
_SECTOR = 512  # a full disk truncates a file at a multiple of this


class _FastForwardAttempt(msgspec.Struct):
    """A fast-forward that has started, as stored on disk. Paths are bytes because they need not be UTF-8."""

    checkout: bytes
    old: str
    new: str
    files: list[tuple[bytes, str]]  # each file that will change, with its signature before the merge


def fast_forward(repo: Repo, checkout: Path, old: str, new: str) -> GitResult:
    """Fast-forward the checkout from `old` to `new`, and return git's result.

    Files are restored only if git is seen to fail. After a crash, git's changes cannot be told from the operator's.
    """
    attempt_file, failure_file = repo.state_dir / _ATTEMPT_FILE, repo.state_dir / _FAILURE_FILE
    with _lock(repo).acquired():
        _roll_back(repo)
        files = [(os.fsencode(path), str(file_signature(checkout / path))) for path in repo.git.changed_paths(old, new)]
        # Write this before the merge, because afterwards the disk may be full.
        write_bytes(attempt_file, msgspec.json.encode(_FastForwardAttempt(os.fsencode(checkout), old, new, files)))
        result = None
        try:
            result = Git(checkout).try_run("merge", "--quiet", *_FLAGS, new)
        finally:
            with suppress(OSError):
                if (result is None or result.status) and not failure_file.exists():
                    attempt_file.touch()  # any change after this time is the operator's
                    attempt_file.rename(failure_file)
                attempt_file.unlink(missing_ok=True)
            _roll_back(repo)
    return result


def undo_failed_fast_forward(repo: Repo) -> None:
    """Restore the files that a failed fast-forward left behind.

    Call this before treating the checkout's uncommitted changes as the operator's.
    """
    if (repo.state_dir / _FAILURE_FILE).exists():
        with _lock(repo).acquired():
            _roll_back(repo)


def _lock(repo: Repo) -> Lock:
    return Lock(repo.state_dir / "fast-forward.lock")


def _roll_back(repo: Repo) -> None:
    """Undo a failed fast-forward, if there was one. The failure file stays until this succeeds."""
    failure_file = repo.state_dir / _FAILURE_FILE
    with suppress(GitError, OSError):
        with suppress(msgspec.DecodeError):
            attempt = msgspec.json.decode(failure_file.read_bytes(), type=_FastForwardAttempt)
            git = Git(Path(os.fsdecode(attempt.checkout)))
            if (head := git.folder.is_dir() and git.resolve("HEAD")) and not git.contains(head, attempt.new):
                _restore(git, head, _half_written_paths(git, head, attempt, failure_file.stat().st_mtime_ns))
        failure_file.unlink()


def _half_written_paths(git: Git, head: str, attempt: _FastForwardAttempt, failed_at: int) -> list[str]:
    """Return the paths that the failed merge changed and that the operator has not touched since."""
    before = {os.fsdecode(path): known for path, known in attempt.files}
    touched = [path for path, known in before.items() if str(file_signature(git.folder / path)) != known]
    if not touched:
        return []
    staged = _staged_paths(git, head) & _staged_paths(git, attempt.new)

    def was_changed_by_git(path: str) -> bool:
        if not os.path.lexists(git.folder / path):
            return head == attempt.old
        return (git.folder / path).lstat().st_ctime_ns <= failed_at and _matches_a_commit(git, path, head, attempt.new)

    return [path for path in touched if path not in staged and was_changed_by_git(path)]


def _staged_paths(git: Git, commit: str) -> set[str]:
    return set(git("diff-index", "--cached", "--name-only", "-z", commit).split("\0"))


def _matches_a_commit(git: Git, path: str, *commits: str) -> bool:
    """Return whether the file equals its version in one of the commits, or is a truncated copy of it."""
    file = git.folder / path
    if not (file.is_symlink() or file.is_file()):
        return False
    found = os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()
    versions = (git.try_run("cat-file", "--filters", f"{commit}:{path}") for commit in commits)
    return any(
        each.output == found or (len(found) % _SECTOR == 0 and each.output.startswith(found))
        for each in versions
        if not each.status
    )


def _restore(git: Git, head: str, paths: list[str]) -> None:
    if not paths:
        return
    tracked = {path for path in paths if git.read_file(head, path) is not None}
    for path in set(paths) - tracked:  # first, which makes room
        (git.folder / path).unlink(missing_ok=True)
    from_stdin, literal = ("--pathspec-from-file=-", "--pathspec-file-nul"), {"GIT_LITERAL_PATHSPECS": "1"}
    git("reset", "--quiet", head, *from_stdin, stdin=os.fsencode("\0".join(paths)), env=literal)
    git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=os.fsencode("\0".join(tracked)))
