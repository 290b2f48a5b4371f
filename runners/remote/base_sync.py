"""Keeps this clone's base branch in step with the remote's, using only fast-forwards."""

from collections.abc import Callable

from lanes.record.remote_state import RemoteState
from runners.git.base_branch import BaseBranch, LandingBlocked
from runners.git.merging.rebase import RUN_COMMITTER


def is_behind(base: BaseBranch, remote_tip: str) -> bool:
    """Return whether the local base lacks the remote's tip."""
    return bool(remote_tip) and remote_tip != (tip := base.tip()) and not base.repo.git.contains(tip, remote_tip)


def follow_remote_base(
    base: BaseBranch, remote: str, remote_tip: str, require_clear: Callable[[str, str], None]
) -> None:
    """Fast-forward the base to the remote's tip, or raise LandingBlocked. The caller must hold the landing lock."""
    git = base.repo.git
    while is_behind(base, remote_tip):
        tip = base.tip()
        if not git.contains(remote_tip, tip):
            raise LandingBlocked(f"you to `git pull --rebase`: {base.name} here and on {remote} have diverged")
        require_clear(tip, remote_tip)
        if base.advance(tip, remote_tip):
            git.try_run("update-ref", f"refs/remotes/{remote}/{base.name}", remote_tip)  # or it would look unpushed


def why_not_push(
    base: BaseBranch, remote: str, remote_state: RemoteState, secret_in: Callable[[str, str], str | None]
) -> str | None:
    """Return why the commits that only this clone's base has must not be pushed, or None if they may be.

    Those commits have passed no check.
    """
    git, tip, name = base.repo.git, base.tip(), base.name
    if not remote_state.base:
        return f"{remote} has no branch {name}; push it there once"
    if tip == remote_state.base or git.contains(remote_state.base, tip):
        return None
    forks = (git.try_run("merge-base", tip, former).text for former in remote_state.removed)
    if any(fork and not git.contains(remote_state.base, fork) for fork in forks):
        return f"{name} here has commits that were removed from {remote}; reset it, or push them yourself"
    remedy = f"take it off {name}, or push it yourself"
    for row in git("log", "--format=%h %cn", tip, "--not", remote_state.base, "--").split("\n"):
        commit, _, committer = row.partition(" ")
        if committer.startswith(RUN_COMMITTER):
            return f"an agent put {commit} on {name} here without a landing; {remedy}"
    secret = secret_in(remote_state.base, tip)
    return secret and f"in a commit that only this clone has, {secret}; {remedy}"
