"""Declares each kind of workspace, so that other code asks what a kind does and never which kind it is."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from lanes.model.worker_names import branch_of, clone_name_of

WorkspaceName = Literal["worktree", "in-place"]


class WorkspaceKind(Struct, frozen=True, kw_only=True):
    """What one value of the `workspace` setting means. `runners.workspace` has the code that works in each kind."""

    name: WorkspaceName
    is_private: bool  # the folder is the worker's own, so no operator, other run or external runner works in it
    copies_loop_files: bool  # so that they can be ahead of the checkout's
    has_ignored_files: bool  # the operator's, whether or not `copy:` names them
    commits_to_base: bool  # the agent's commits are on the base before their verdict
    engine_commits: bool  # the engine commits its own edits, and what the agent left uncommitted
    needs_setup: bool
    allows_workers: bool
    allows_remote: bool

    place: str  # completes "The agent may write ..."
    unlanded_commit: str  # the noun for a commit that has no verdict yet
    on_accept: str  # completes "The work ..."
    on_reject: str  # completes "The work is saved, and ...", with a placeholder for the branch

    def folder(self, checkout: Path, workspaces_dir: Path, worker: str) -> Path:
        """Return the folder in which the worker's agent works."""
        return workspaces_dir / clone_name_of(worker) if self.is_private else checkout

    def branch(self, base: str | None, worker: str) -> str | None:
        """Return the branch on which the worker's agent commits."""
        return base if self.commits_to_base else branch_of(worker)


PRIVATE_CLONE = WorkspaceKind(
    name="worktree",  # the setting keeps its name from release 0.1, which used linked worktrees
    is_private=True,
    copies_loop_files=True,
    has_ignored_files=False,
    commits_to_base=False,
    engine_commits=True,
    needs_setup=True,
    allows_workers=True,
    allows_remote=True,
    place="its workspace",
    unlanded_commit="pending commit",
    on_accept="lands",
    on_reject="taken off the lane",
)
IN_PLACE = WorkspaceKind(
    name="in-place",
    is_private=False,
    copies_loop_files=False,
    has_ignored_files=True,
    commits_to_base=True,
    engine_commits=False,
    needs_setup=False,
    allows_workers=False,
    allows_remote=False,
    place="your checkout",
    unlanded_commit="unaccepted commit",
    on_accept="is accepted",
    on_reject="its commits are reverted on {branch}",
)
WORKSPACE_KINDS = {kind.name: kind for kind in (PRIVATE_CLONE, IN_PLACE)}
