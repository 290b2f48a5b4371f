"""Keeps this clone's base branch in step with the remote's, using only fast-forwards."""

from collections.abc import Callable

from lanes.heard import Heard
from runners.base_branch import BaseBranch, Obstructed
from runners.replay import RUN_COMMITTER


def is_behind(base: BaseBranch, theirs: str) -> bool:
    """Return whether the local base lacks the remote's tip."""
    return bool(theirs) and theirs != (tip := base.tip()) and not base.repo.git.contains(tip, theirs)


def follow(base: BaseBranch, remote: str, theirs: str, require_clear: Callable[[str, str], None]) -> None:
    """Fast-forward the base to the remote's tip, or raise LandingBlocked. The caller must hold the landing lock."""
    git = base.repo.git
    while is_behind(base, theirs):
        tip = base.tip()
        if not git.contains(theirs, tip):
            raise Obstructed(f"you to `git pull --rebase`: {base.name} here and on {remote} have diverged")
        require_clear(tip, theirs)
        if base.advance(tip, theirs):
            git.attempt("update-ref", f"refs/remotes/{remote}/{base.name}", theirs)  # or it would look unpushed


def why_not_push(base: BaseBranch, remote: str, heard: Heard, secret_in: Callable[[str, str], str]) -> str:
    """Return why the commits that only this clone's base has must not be pushed, or "" if they may be.

    Those commits have passed no check.
    """
    git, tip, name = base.repo.git, base.tip(), base.name
    if not heard.base:
        return f"{remote} has no branch {name}; push it there once"
    if tip == heard.base or git.contains(heard.base, tip):
        return ""
    forks = (git.attempt("merge-base", tip, former).text for former in heard.removed)
    if any(fork and not git.contains(heard.base, fork) for fork in forks):
        return f"{name} here has commits that were removed from {remote}; reset it, or push them yourself"
    cure = f"take it off {name}, or push it yourself"
    for row in git("log", "--format=%h %cn", tip, "--not", heard.base, "--").split("\n"):
        commit, _, committer = row.partition(" ")
        if committer.startswith(RUN_COMMITTER):
            return f"an agent put {commit} on {name} here without a landing; {cure}"
    secret = secret_in(heard.base, tip)
    return secret and f"in a commit that only this clone has, {secret}; {cure}"
