"""Our refs on the remote, and the two git commands that reach it. A plain clone fetches none of them."""

from collections.abc import Sequence
from typing import NamedTuple

from lanes.errors import LoopError
from lanes.git import Git, GitError
from lanes.text import one_line
from runners.gates.secrets import redacted

SHARED, MIRROR = "refs/loop/shared", "refs/loop/remote"
LEDGER, LOCKS, WORK, SAVED = "ledger", "locks", "work", "saved"
TIMEOUT = 60.0
BRIEF = 8.0  # where an operator waits, and can do without the answer

_IDENTITY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "loop-tui"), ("EMAIL", "loop-tui@localhost"), ("DATE", "@0 +0000"))
}


class NoAnswer(LoopError):
    """The remote could not be fetched from or pushed to."""


class Move(NamedTuple):
    """With `expected`, a compare-and-swap. Without, git allows only a fast-forward."""

    ref: str
    commit: str  # empty deletes the ref
    expected: str | None = None  # empty: it must not exist


def push_arguments(remote: str, moves: Sequence[Move]) -> list[str]:
    """All moves take place, or none."""
    swaps = [f"--force-with-lease={move.ref}:{move.expected}" for move in moves if move.expected is not None]
    flags = ("--quiet", "--atomic", "--no-follow-tags", "--recurse-submodules=no")
    return ["push", *flags, *swaps, "--", remote, *(f"{move.commit}:{move.ref}" for move in moves)]


def push(git: Git, remote: str, moves: Sequence[Move], timeout: float = TIMEOUT) -> str:
    """What went wrong, if anything."""
    return _reach(git, push_arguments(remote, moves), timeout)


def fetch(git: Git, remote: str, base: str | None, timeout: float) -> str:
    """Into the mirror alone: the operator's own remote-tracking branches stay as they were."""
    flags = ("--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    # A pattern, because a plain name fails on a remote that lacks the branch.
    branch = [f"+refs/heads/{base}*:{MIRROR}/heads/{base}*"] * bool(base)
    return _reach(git, ["fetch", *flags, "--refmap=", "--", remote, f"+{SHARED}/*:{MIRROR}/shared/*", *branch], timeout)


def seal(git: Git, message: str, *parents: str, tree: str = "") -> str:
    """The same content always gives the same commit. With no tree, the message is all that it holds."""
    tree = tree or git.about((), "hash-object", "-w", "-t", "tree", "--stdin")
    words = (word for parent in parents for word in ("-p", parent))
    command = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *words, tree)
    return git(*command, stdin=message.encode(errors="replace"), env=_IDENTITY)


def complaint(errors: str) -> str:
    """git's own closing lines say less than the first."""
    return one_line(redacted(" ".join(errors.split("\n")[:3])).removeprefix("fatal: "), 200) or "git failed"


def _reach(git: Git, arguments: Sequence[str], timeout: float) -> str:
    try:
        done = git.attempt(*arguments, timeout=timeout)
    except GitError as error:
        return str(error).removesuffix(f" in {git.folder}")
    return complaint(done.errors) if done.status else ""
