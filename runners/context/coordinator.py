"""Coordinates a supervisor with other machines. This base version is for one machine, where a file lock suffices."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from lanes.record.facts import RunStarted, StoredFact, SupervisorStarted, WorkspaceSynced
from lanes.util.errors import LoopError

if TYPE_CHECKING:
    from runners.context.worker_context import WorkerContext
    from runners.git.base_branch import BaseBranch
    from runners.landing.merge_queue import MergeQueue
    from runners.workspace.base import Workspace
    from runners.workspace.lane_worktree import WorktreeWorkspace


class WorkerHeldElsewhere(LoopError):
    """Another machine holds the worker's lock, or may hold it."""


class Coordinator:
    """The steps of the cycle that differ when a remote is configured, as done on a single machine.

    Most do nothing here. `RemoteCoordinator` overrides them.
    """

    remote: str | None = None

    def __init__(self, context: WorkerContext) -> None:
        self.context = context

    def acquire(self, started: SupervisorStarted) -> StoredFact:
        """Take the worker and record the supervisor's start. Raise WorkerHeldElsewhere if it cannot be taken."""
        return self.context.record.add(self.context.name, started)

    def release(self) -> None:
        """Give up the worker, because the supervisor is about to exit."""

    def request_push(self) -> None:
        """Ask for new facts to be sent to other machines soon."""

    def why_lock_lost(self) -> str:
        """Return why this supervisor may no longer hold the worker's lock, or "" if it does."""
        return ""

    def catch_up(self) -> str:
        """Catch up with the remote between runs. Return what prevents runs and landings, or "" if nothing does."""
        return ""

    def grant_run(self, decide: Callable[[], RunStarted | None]) -> StoredFact | None:
        """Record the run that `decide` returns, atomically with what it read. Return None if no run is recorded.

        `decide` may be called more than once.
        """
        with self.context.record.transaction():
            started = decide()
            return self.context.record.add(self.context.name, started) if started else None

    def pull_base(self, queue: MergeQueue) -> None:
        """Fast-forward the base to include what other machines have landed."""

    def advance_base(self, queue: MergeQueue, old: str, new: str) -> bool:
        """Move the base from `old` to `new`. Return False if it is no longer at `old`."""
        return queue.base.advance(old, new)

    def publish_base(self, base: BaseBranch) -> None:
        """Push the commits that reached the base without a landing, such as the operator's own."""

    def adopt_work(self, workspace: WorktreeWorkspace, base: str) -> None:
        """Bring the worker's unlanded work from another machine into the workspace."""

    def package_work(self, workspace: WorktreeWorkspace, synced: WorkspaceSynced) -> WorkspaceSynced:
        """Package the unlanded work so that another machine can adopt it, and return `synced` updated to match."""
        return synced

    def share_unsettled_work(self, workspace: Workspace) -> None:
        """Share the work of an agent that has just ended, in case this machine is gone before the verdict."""


def coordinator_for(context: WorkerContext) -> Coordinator:
    """Return a `RemoteCoordinator` if the settings name a remote, otherwise a local `Coordinator`."""
    if remote := context.repo_state.settings.remote:
        from runners.supervisor.remote_coordinator import RemoteCoordinator

        return RemoteCoordinator(context, remote)
    return Coordinator(context)
