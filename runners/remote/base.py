"""Keeps this clone's base branch in step with the remote's, by fast-forward alone."""

from collections.abc import Callable

from runners.base_branch import BaseBranch, Obstructed


def is_behind(base: BaseBranch, theirs: str) -> bool:
    return bool(theirs) and theirs != (tip := base.tip()) and not base.repo.git.contains(tip, theirs)


def follow(base: BaseBranch, remote: str, theirs: str, require_clear: Callable[[str, str], None]) -> None:
    """It needs the merge queue's turn."""
    git = base.repo.git
    while is_behind(base, theirs):
        tip = base.tip()
        if not git.contains(theirs, tip):
            raise Obstructed(f"you to `git pull --rebase`: {base.name} here and on {remote} have diverged")
        require_clear(tip, theirs)
        if base.advance(tip, theirs):
            git.attempt("update-ref", f"refs/remotes/{remote}/{base.name}", theirs)  # or it would look unpushed
