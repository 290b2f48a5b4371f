"""The steps of the cycle that differ when several machines share a remote."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from lanes.record.facts import RunStarted, StoredFact, WorkspaceSynced
from runners.context.worker_context import WorkerContext
from runners.git.base_branch import BaseBranch
from runners.workspace.base import Workspace
from runners.workspace.lane_clone import CloneWorkspace

PUSH_RETRY_SECONDS = 60.0  # seconds to wait after the remote has refused a push of the base


class BaseMover(Protocol):
    """What a coordinator needs of the merge queue in order to move the base."""

    base: BaseBranch

    def locked(self) -> AbstractContextManager[None]: ...

    def require_clear(self, old: str, new: str) -> None: ...


class Coordinator:
    """Grants runs and moves the base on a single machine, without a remote.

    Most methods do nothing here. `RemoteCoordinator` overrides them.
    """

    def __init__(self, context: WorkerContext) -> None:
        self.context = context
        self._push_refusal: tuple[float, str] | None = None  # when to try again, on the monotonic clock, and the reason

    def note_push_refused(self, reason: str) -> None:
        """Note that the remote has refused the base. No run starts until the push has been tried again."""
        self._push_refusal = self.context.clock.monotonic() + PUSH_RETRY_SECONDS, reason

    def why_push_refused(self) -> str | None:
        """Return why the remote has just refused the base, or None if it has not, or it is time to try again."""
        refusal = self._push_refusal
        return refusal[1] if refusal and self.context.clock.monotonic() < refusal[0] else None

    def catch_up(self, queue: BaseMover) -> str | None:
        """Catch up with the remote between runs. Return what prevents runs and landings, or None if nothing does."""
        return None

    def grant_run(self, decide: Callable[[], RunStarted | None]) -> StoredFact | None:
        """Record the run that `decide` returns, atomically with what it read. Return None if no run is recorded.

        `decide` may be called more than once.
        """
        with self.context.record.transaction():
            started = decide()
            return self.context.record.add(self.context.name, started) if started else None

    def share_facts(self) -> str | None:
        """Send the recorded facts to the other machines now. Return the error, or None on success."""
        return None

    def pull_base(self, queue: BaseMover) -> None:
        """Fast-forward the base to include what other machines have landed."""

    def advance_base(self, queue: BaseMover, old: str, new: str) -> bool:
        """Move the base from `old` to `new`. Return False if it is no longer at `old`."""
        return queue.base.advance(old, new)

    def publish_base(self, base: BaseBranch) -> None:
        """Push the commits that reached the base without a landing, such as the operator's own."""

    def adopt_work(self, workspace: CloneWorkspace, base: str) -> None:
        """Bring the worker's unlanded work from another machine into the workspace."""

    def package_work(self, workspace: CloneWorkspace, synced: WorkspaceSynced) -> WorkspaceSynced:
        """Package the unlanded work so that another machine can adopt it, and return `synced` updated to match."""
        return synced

    def share_unsettled_work(self, workspace: Workspace) -> None:
        """Share the work of an agent that has just ended, in case this machine is gone before the verdict."""
