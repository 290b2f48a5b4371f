"""Names our refs on the remote, and fetches and pushes them. A plain clone fetches none of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lanes.repo.git import Git, GitError
from lanes.repo.paths import Repo
from lanes.util.errors import LoopError
from runners.git.half_made_worktrees import fetch_environment
from runners.git.push_errors import PushError, read_push_error, summarise_git_error

SHARED, MIRROR = "refs/loop/shared", "refs/loop/remote"
LEDGER, LOCKS, WORK, SAVED, FILES, PUSHED = "ledger", "locks", "work", "saved", "files", "pushed"
TIMEOUT = 60.0
SHORT_TIMEOUT = 8.0  # for when the operator is waiting and the answer is optional

_IDENTITY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "loop-tui"), ("EMAIL", "loop-tui@localhost"), ("DATE", "@0 +0000"))
}


class GitRemoteError(LoopError):
    """The remote could not be fetched from or pushed to."""


class RefUpdate(NamedTuple):
    """An update to one remote ref: a compare-and-swap if `expected` is set, and otherwise a fast-forward."""

    ref: str
    commit: str  # empty deletes the ref
    expected: str | None = None  # empty: it must not exist


def push_arguments(remote: str, updates: Sequence[RefUpdate]) -> list[str]:
    """Return git's arguments for an atomic push, in which all the updates succeed or none does."""
    swaps = [f"--force-with-lease={update.ref}:{update.expected}" for update in updates if update.expected is not None]
    flags = ("--quiet", "--atomic", "--no-follow-tags", "--recurse-submodules=no")
    return ["push", *flags, *swaps, "--", remote, *(f"{update.commit}:{update.ref}" for update in updates)]


def push(git: Git, remote: str, updates: Sequence[RefUpdate], timeout: float = TIMEOUT) -> PushError | None:
    """Push the updates atomically. Return the error, or None on success."""
    errors = _run_remote_command(git, push_arguments(remote, updates), timeout)
    return None if errors is None else read_push_error(errors)


def fetch(git: Git, remote: str, base: str | None, timeout: float) -> str | None:
    """Fetch our refs and the base into the mirror refs. Return the error, or None on success.

    The operator's remote-tracking branches are left unchanged.
    """
    flags = ("--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    # A pattern, because a plain name fails on a remote that lacks the branch.
    branch = [f"+refs/heads/{base}*:{MIRROR}/heads/{base}*"] if base else []
    arguments = ["fetch", *flags, "--refmap=", "--", remote, f"+{SHARED}/*:{MIRROR}/shared/*", *branch]
    with fetch_environment(Repo(git.folder)) as env:
        errors = _run_remote_command(git, arguments, timeout, env)
    return None if errors is None else summarise_git_error(errors)


def deterministic_commit(git: Git, message: str, *parents: str, tree: str = "") -> str:
    """Create a commit whose id depends only on its content, and return the id. The default tree is empty."""
    tree = tree or git.run_cached((), "hash-object", "-w", "-t", "tree", "--stdin")
    words = (word for parent in parents for word in ("-p", parent))
    command = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *words, tree)
    return git(*command, stdin=message.encode(errors="replace"), env=_IDENTITY)


def _run_remote_command(
    git: Git, arguments: Sequence[str], timeout: float, env: Mapping[str, str] | None = None
) -> str | None:
    """Run git, and return its error output, or None on success."""
    try:
        result = git.try_run(*arguments, env=env, timeout=timeout)
    except GitError as error:
        return error.without_folder
    return result.errors if result.status else None
