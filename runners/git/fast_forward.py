"""Fast-forwards the operator's checkout, and restores its files if git fails half-way, as on a full disk."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from lanes.repo.git import Git, GitError, GitResult
from lanes.repo.paths import Repo
from lanes.util.files import file_signature, make_folder, remove_tree, write_bytes
from lanes.util.locks import Lock

_FLAGS = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-squash")
_ATTEMPT_FILE, _FAILURE_FILE = "fast-forward.json", "fast-forward-failed.json"
_ORIGINALS = "fast-forward-originals"  # hard links to the filtered files that are changing, by commit and path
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
    with fast_forward_lock(repo).acquired():
        _roll_back(repo)
        changing = list(repo.git.changed_paths(old, new))
        _link_filtered_files(checkout, changing, repo.state_dir / _ORIGINALS / old)
        files = [(os.fsencode(path), str(file_signature(checkout / path))) for path in changing]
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
        with fast_forward_lock(repo).acquired():
            _roll_back(repo)


def unrestored_paths(repo: Repo) -> list[str]:
    """Return the files that a failed fast-forward may have left half-written. This starts no git."""
    with suppress(OSError, msgspec.DecodeError):
        return _touched_paths(_failed_attempt(repo))
    return []


def _failed_attempt(repo: Repo) -> _FastForwardAttempt:
    return msgspec.json.decode((repo.state_dir / _FAILURE_FILE).read_bytes(), type=_FastForwardAttempt)


def _touched_paths(attempt: _FastForwardAttempt) -> list[str]:
    checkout, before = Path(os.fsdecode(attempt.checkout)), {os.fsdecode(path): known for path, known in attempt.files}
    return [path for path, known in before.items() if str(file_signature(checkout / path)) != known]


def _link_filtered_files(checkout: Path, paths: list[str], folder: Path) -> None:
    """Hard-link the files that have a filter into `folder`. Git cannot restore them if the filter is what failed."""
    names = os.fsencode("\0".join(paths))
    fields = Git(checkout).try_run("check-attr", "-z", "--stdin", "filter", stdin=names).text.split("\0")
    for path, value in zip(fields[::3], fields[2::3], strict=False):
        if value not in ("unspecified", "unset"):
            with suppress(OSError):  # a new file, or a checkout on another disk
                make_folder((folder / path).parent)
                os.link(checkout / path, folder / path, follow_symlinks=False)


def fast_forward_lock(repo: Repo) -> Lock:
    """Return the lock that is held while a landing changes the checkout's files."""
    return Lock(repo.state_dir / "fast-forward.lock")


def _roll_back(repo: Repo) -> None:
    """Undo a failed fast-forward, if there was one. The failure file stays until this succeeds."""
    failure_file = repo.state_dir / _FAILURE_FILE
    with suppress(GitError, OSError):
        with suppress(msgspec.DecodeError):
            attempt = _failed_attempt(repo)
            git = Git(Path(os.fsdecode(attempt.checkout)))
            if (head := git.folder.is_dir() and git.resolve("HEAD")) and not git.contains(head, attempt.new):
                paths = _unstaged_touched_paths(git, head, attempt)
                paths = _restore_deleted(git.folder, paths, repo.state_dir / _ORIGINALS / head)
                failed_at = failure_file.stat().st_mtime_ns
                _restore(git, head, [path for path in paths if _is_half_written(git, head, attempt, path, failed_at)])
        failure_file.unlink()
    if not failure_file.exists():
        with suppress(OSError):
            remove_tree(repo.state_dir / _ORIGINALS)


def _unstaged_touched_paths(git: Git, head: str, attempt: _FastForwardAttempt) -> list[str]:
    """Return the paths that have changed since the merge began, but for those that the operator has staged."""
    touched = _touched_paths(attempt)
    staged = _staged_paths(git, head) & _staged_paths(git, attempt.new) if touched else set()
    return [path for path in touched if path not in staged]


def _restore_deleted(checkout: Path, paths: list[str], originals: Path) -> list[str]:
    """Put back the deleted files that `originals` has, which runs no filter. Return the other paths."""
    deleted = {path for path in paths if (originals / path).is_file() and not os.path.lexists(checkout / path)}
    for path in deleted:
        make_folder((checkout / path).parent)
        (originals / path).rename(checkout / path)
    return [path for path in paths if path not in deleted]


def _is_half_written(git: Git, head: str, attempt: _FastForwardAttempt, path: str, failed_at: int) -> bool:
    """Return whether the failed merge changed the file, and the operator has not touched it since."""
    if not os.path.lexists(git.folder / path):
        return head == attempt.old
    return (git.folder / path).lstat().st_ctime_ns <= failed_at and _matches_a_commit(git, path, head, attempt.new)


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
