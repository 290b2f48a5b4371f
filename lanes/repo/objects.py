"""Reads commits and patches for the viewer through GitPython's commit and diff objects.

GitPython is slow to load and large, so import this module only at the point of use. It cannot read a SHA-256
repository, nor a commit in an encoding that Python lacks; git's own output is used for those.
"""

import configparser
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # otherwise the import itself fails if git is missing

import git as gitpython
from git.exc import ODBError
from git.util import IterableList

from lanes.repo.git import QUIET_ENVIRONMENT, Git, config_overrides, split_names

# GitPython has no one error for what it cannot parse.
_UNREADABLE = (gitpython.GitError, ODBError, configparser.Error, AssertionError, LookupError, OSError, ValueError)


class CommitMessage(NamedTuple):
    """A commit's id, the time at which it was committed, and its whole message."""

    sha: str
    at: float
    text: str


# Each repository's latest answer. When a branch moves, only its new commits have to be read.
_last_read: dict[Path, dict[str, CommitMessage]] = {}


def read_messages(git: Git, commits: Sequence[str]) -> list[CommitMessage]:
    """Return the message of each commit. `commits` are full ids."""
    known = _last_read.get(git.folder, {})
    if missing := [sha for sha in commits if sha not in known]:
        known = known | {message.sha: message for message in _read_messages(git, missing)}
    _last_read[git.folder] = found = {sha: known[sha] for sha in commits}
    return list(found.values())


def read_patch(git: Git, old: str, new: str, pathspecs: Sequence[str], context: int = 3) -> str:
    """Return the hunks and the changes of mode between two commits, for the files that match."""
    with suppress(*_UNREADABLE), _opened(git) as repo:
        diffs = repo.commit(old).diff(
            repo.commit(new), list(pathspecs), create_patch=True, no_textconv=True, unified=context
        )
        return "".join(map(_patch_text, diffs)).rstrip("\n")
    return git(
        "diff-tree",
        "-r",
        "-M",
        "-p",
        f"-U{context}",
        "--no-ext-diff",
        "--no-textconv",
        "--no-color",
        old,
        new,
        "--",
        *pathspecs,
    )


def _read_messages(git: Git, commits: Sequence[str]) -> list[CommitMessage]:
    with suppress(*_UNREADABLE), _opened(git) as repo:
        objects = (gitpython.Commit(repo, bytes.fromhex(sha)) for sha in commits)
        return [CommitMessage(each.hexsha, float(each.committed_date), str(each.message)) for each in objects]
    log = git("log", "-z", "--no-walk", "--stdin", "--format=%H %ct %B", stdin="\n".join([*commits, ""]).encode())
    entries = (
        entry.split(" ", 2) for entry in split_names(log.encode("utf-8", "surrogateescape").decode("utf-8", "replace"))
    )
    return [CommitMessage(sha, float(at), text) for sha, at, text in entries]


def _patch_text(diff: gitpython.Diff) -> str:
    hunks = diff.diff.decode("utf-8", "surrogateescape") if isinstance(diff.diff, bytes) else ""
    if diff.new_file:
        return f"new file mode {diff.b_mode:o}\n{hunks}"
    if not diff.deleted_file and diff.a_mode != diff.b_mode:
        return f"old mode {diff.a_mode:o}\nnew mode {diff.b_mode:o}\n{hunks}"
    return hunks


class _RepoWithoutSubmodules(gitpython.Repo):
    """A repository whose diffs neither parse `.gitmodules` nor open a submodule, which would start more processes."""

    @property
    def submodules(self) -> IterableList[gitpython.Submodule]:
        return IterableList("name")


@contextmanager
def _opened(git: Git) -> Iterator[gitpython.Repo]:
    """Open the repository with our overrides, and end its `git cat-file` processes afterwards.

    Each call opens its own, because threads that share one can hang.
    """
    with _RepoWithoutSubmodules(git.folder, expand_vars=False) as repo:
        repo.git.set_persistent_git_options(c=config_overrides())
        repo.git.update_environment(**QUIET_ENVIRONMENT)
        yield repo
