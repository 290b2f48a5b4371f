"""Moves the branch on which work lands, without disturbing the operator's checkout."""

from pathlib import Path

from lanes.model.pull_request import FORGE_BRANCHES
from lanes.repo.git import Git, git_dir_of
from lanes.repo.paths import Repo
from lanes.util.errors import LoopError
from lanes.util.files import list_names, read_text
from lanes.util.locks import Lock
from lanes.util.text import first_line, format_names
from runners.git.fast_forward import fast_forward, undo_failed_fast_forward
from runners.git.open_commit import has_open_commit

_MAX_PATHSPECS = 20  # with more, git is quicker to look at every file
_OPERATIONS = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
# These operations detach HEAD, and keep the branch's name in a file.
_DETACHING_OPERATIONS = {
    "rebase-merge/head-name": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}


class LandingBlocked(Exception):
    """Work cannot land for now, usually because of the operator's checkout. The message completes "waits for …"."""


class BaseBranch:
    """The branch on which work lands."""

    takes_loop_files = True  # those that are committed land on it; otherwise all of them are carried

    def __init__(self, repo: Repo, name: str | None) -> None:
        if name is None:
            raise LoopError("no branch is checked out; check one out, or name it with `base:` in .ai/loop.yaml")
        self.repo, self.name, self.ref = repo, name, f"refs/heads/{name}"

    def tip(self) -> str:
        """Return the branch's commit. Raise LoopError if the branch does not exist or has no commit."""
        if commit := self.repo.git.resolve(self.ref):
            return commit
        if self.repo.current_branch() == self.name:
            raise LoopError(f"the branch `{self.name}` has no commit yet; make a first one")
        raise LoopError(
            f"the base branch `{self.name}` does not exist; "
            "name another with `base:` in .ai/loop.yaml, or with `loop-tui base BRANCH`"
        )

    def landing_lock(self) -> Lock:
        """Return the lock that must be held to move the branch."""
        return Lock(self.repo.state_dir / "landing.lock")

    def checkout_path(self) -> Path | None:
        """Return the worktree in which the branch is checked out, if there is one."""
        for git_dir, folder in self._worktrees():
            if folder.is_dir() and Repo(folder).git_dir == git_dir and Repo(folder).current_branch() == self.name:
                return folder
        return None

    def uncommitted_paths(self, *paths: str) -> list[str]:
        """Return the files under `paths` that have uncommitted changes in the branch's checkout."""
        checkout = self.checkout_path()
        return Git(checkout).dirty_paths(*paths) if checkout else []

    def require_clear(self, old: str, new: str) -> None:
        """Raise LandingBlocked if a git operation or an uncommitted edit prevents a move from `old` to `new`."""
        undo_failed_fast_forward(self.repo)
        self._require_no_operation(checkout := self.checkout_path())
        if checkout and (changed := self.repo.git.changed_paths(old, new)):
            within = [f":(literal){path}" for path in changed] if len(changed) <= _MAX_PATHSPECS else []
            if overlap := set(Git(checkout).dirty_paths(*within)) & set(changed):
                raise LandingBlocked(f"your uncommitted edits to {format_names(sorted(overlap))}")

    def _require_no_operation(self, checkout: Path | None) -> None:
        """Raise LandingBlocked during a git operation of the operator's that a move of the branch would break."""
        for git_dir, _ in self._worktrees():
            for name, operation in _DETACHING_OPERATIONS.items():
                if (read_text(git_dir, name) or "").strip() in (self.ref, self.name):
                    raise LandingBlocked(f"your {operation} of {self.name} to end")
        if checkout:
            for name, operation in _OPERATIONS.items():
                if (git_dir_of(checkout) / name).exists():
                    raise LandingBlocked(f"your {operation} to end")
            if has_open_commit(checkout):
                raise LandingBlocked("your commit to end")

    def advance(self, old: str, new: str) -> bool:
        """Move the branch from `old` to `new`, and return False if it is no longer at `old`.

        Raise LandingBlocked if git refuses the move, or if the operator has begun an operation since `require_clear`,
        as during a push.
        """
        checkout = self.checkout_path()
        if self.tip() != old:
            return False
        self._require_no_operation(checkout)
        if checkout:
            result = fast_forward(self.repo, checkout, old, new)
        else:
            result = self.repo.git.try_run("update-ref", "-m", "loop-tui: land", self.ref, new, old)
        tip = self.tip()
        if tip == old:
            cause = " ".join(result.errors.split()).removeprefix("error: ")
            raise LandingBlocked(f"your checkout: {first_line(cause, 200)}")
        return not result.status or self.repo.git.contains(tip, new)  # the operator may have rewritten it already

    def _worktrees(self) -> list[tuple[Path, Path]]:
        """Return each worktree's git directory and working directory.

        They are read from files, because `git worktree list` fails while a worktree is being created.
        """
        common = self.repo.common_dir
        found = [(self.repo.git_dir, self.repo.root), (common, common.parent)]
        for name in list_names(common / "worktrees"):
            git_dir = common / "worktrees" / name
            if pointer := read_text(git_dir, "gitdir"):
                found.append((git_dir, (git_dir / pointer.strip()).resolve().parent))
        return found


class ForgeBase(BaseBranch):
    """The base as the forge has it, which only a merge there moves. No checkout has it, so none can be in its way."""

    takes_loop_files = False

    def __init__(self, repo: Repo, name: str | None) -> None:
        super().__init__(repo, name)
        self.ref = f"{FORGE_BRANCHES}/{name}"

    def tip(self) -> str:
        if commit := self.repo.git.resolve(self.ref):
            return commit
        raise LoopError(f"`{self.name}` has not been fetched from the forge yet; `loop-tui doctor` shows why")

    def checkout_path(self) -> Path | None:
        return None

    def require_clear(self, old: str, new: str) -> None:
        return

    def advance(self, old: str, new: str) -> bool:
        raise LandingBlocked("a pull request, since `land: pr` never moves the base")
