"""Names our refs on the remote, and fetches and pushes them. A plain clone fetches none of them."""

from collections.abc import Sequence
from typing import NamedTuple

from lanes.errors import LoopError
from lanes.git import Git, GitError
from lanes.text import one_line
from runners.gates.secrets import redacted

SHARED, MIRROR = "refs/loop/shared", "refs/loop/remote"
LEDGER, LOCKS, WORK, SAVED = "ledger", "locks", "work", "saved"
TIMEOUT = 60.0
BRIEF = 8.0  # for when the operator is waiting and the answer is optional

_IDENTITY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "loop-tui"), ("EMAIL", "loop-tui@localhost"), ("DATE", "@0 +0000"))
}


class NoAnswer(LoopError):
    """The remote could not be fetched from or pushed to."""


class Move(NamedTuple):
    """An update to one remote ref: a compare-and-swap if `expected` is set, and otherwise a fast-forward."""

    ref: str
    commit: str  # empty deletes the ref
    expected: str | None = None  # empty: it must not exist


def push_arguments(remote: str, moves: Sequence[Move]) -> list[str]:
    """Return git's arguments for an atomic push, in which all the updates succeed or none does."""
    swaps = [f"--force-with-lease={move.ref}:{move.expected}" for move in moves if move.expected is not None]
    flags = ("--quiet", "--atomic", "--no-follow-tags", "--recurse-submodules=no")
    return ["push", *flags, *swaps, "--", remote, *(f"{move.commit}:{move.ref}" for move in moves)]


def push(git: Git, remote: str, moves: Sequence[Move], timeout: float = TIMEOUT) -> str:
    """Push the updates atomically. Return the error, or "" on success."""
    return _reach(git, push_arguments(remote, moves), timeout)


def fetch(git: Git, remote: str, base: str | None, timeout: float) -> str:
    """Fetch our refs and the base into the mirror refs. Return the error, or "" on success.

    The operator's remote-tracking branches are left unchanged.
    """
    flags = ("--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    # A pattern, because a plain name fails on a remote that lacks the branch.
    branch = [f"+refs/heads/{base}*:{MIRROR}/heads/{base}*"] if base else []
    return _reach(git, ["fetch", *flags, "--refmap=", "--", remote, f"+{SHARED}/*:{MIRROR}/shared/*", *branch], timeout)


def seal(git: Git, message: str, *parents: str, tree: str = "") -> str:
    """Create a commit whose id depends only on its content, and return the id. The default tree is empty."""
    tree = tree or git.about((), "hash-object", "-w", "-t", "tree", "--stdin")
    words = (word for parent in parents for word in ("-p", parent))
    command = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *words, tree)
    return git(*command, stdin=message.encode(errors="replace"), env=_IDENTITY)


def complaint(errors: str) -> str:
    """Return git's first error lines as one line with secrets masked. Its last lines are less informative."""
    return one_line(redacted(" ".join(errors.split("\n")[:3])).removeprefix("fatal: "), 200) or "git failed"


def _reach(git: Git, arguments: Sequence[str], timeout: float) -> str:
    try:
        done = git.attempt(*arguments, timeout=timeout)
    except GitError as error:
        return str(error).removesuffix(f" in {git.folder}")
    return complaint(done.errors) if done.status else ""
