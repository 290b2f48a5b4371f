"""Moves the operator's checkout forward. A git that fails half-way, as on a full disk, leaves files to be put back."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from lanes.files import signature, write_bytes
from lanes.git import Completed, Git, GitError
from lanes.locks import Lock
from lanes.repo import Repo

_FLAGS = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-squash")
_NOTE = "fast-forward.json"
_SECTOR = 512  # a full disk cuts a file at a multiple of this


class _Begun(msgspec.Struct):
    """Names are bytes, as they need not be UTF-8."""

    checkout: bytes
    new: str
    files: list[tuple[bytes, str]]  # each that is to change, with its signature before


def fast_forward(repo: Repo, checkout: Path, old: str, new: str) -> Completed:
    with _lock(repo).held():
        _put_back(repo)
        files = [(os.fsencode(path), str(signature(checkout / path))) for path in repo.git.changed_paths(old, new)]
        write_bytes(repo.state_dir / _NOTE, msgspec.json.encode(_Begun(os.fsencode(checkout), new, files)))
        done = Git(checkout).attempt("merge", "--quiet", *_FLAGS, new)
        _put_back(repo)
    return done


def clear_up_after_fast_forward(repo: Repo) -> None:
    """For whoever is about to take the checkout's uncommitted files for the operator's."""
    if (repo.state_dir / _NOTE).exists():
        with _lock(repo).held():
            _put_back(repo)


def _lock(repo: Repo) -> Lock:
    return Lock(repo.state_dir / "fast-forward.lock")


def _put_back(repo: Repo) -> None:
    """The note stays for as long as that fails."""
    note = repo.state_dir / _NOTE
    with suppress(GitError, OSError):
        with suppress(msgspec.DecodeError):
            begun = msgspec.json.decode(note.read_bytes(), type=_Begun)
            git = Git(Path(os.fsdecode(begun.checkout)))
            if (head := git.folder.is_dir() and git.resolve("HEAD")) and not git.contains(head, begun.new):
                before = {os.fsdecode(path): known for path, known in begun.files}
                touched = (path for path, known in before.items() if str(signature(git.folder / path)) != known)
                _restore(git, head, [path for path in touched if _is_gits_doing(git, path, head, begun.new)])
        note.unlink()


def _is_gits_doing(git: Git, path: str, *commits: str) -> bool:
    """Whether it is missing, or is one of these versions, whole or cut short. All else is the operator's."""
    file = git.folder / path
    if not os.path.lexists(file):
        return True
    if not (file.is_symlink() or file.is_file()):
        return False
    found = os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()
    versions = (git.attempt("cat-file", "--filters", f"{commit}:{path}") for commit in commits)
    return any(
        each.output == found or (len(found) % _SECTOR == 0 and each.output.startswith(found))
        for each in versions
        if not each.status
    )


def _restore(git: Git, head: str, paths: list[str]) -> None:
    if not paths:
        return
    tracked = {path for path in paths if git.file(head, path) is not None}
    for path in set(paths) - tracked:  # first, which makes room
        (git.folder / path).unlink(missing_ok=True)
    from_stdin, literal = ("--pathspec-from-file=-", "--pathspec-file-nul"), {"GIT_LITERAL_PATHSPECS": "1"}
    git("reset", "--quiet", head, *from_stdin, stdin=os.fsencode("\0".join(paths)), env=literal)
    git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=os.fsencode("\0".join(tracked)))
