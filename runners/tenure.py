"""Coordinates a supervisor with other machines. This base version is for one machine, where a file lock suffices."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from lanes.errors import LoopError
from lanes.facts import Entry, RunStarted, Started, Synced

if TYPE_CHECKING:
    from runners.base_branch import BaseBranch
    from runners.duty import Duty
    from runners.merge_queue import MergeQueue
    from runners.workplace import Workplace
    from runners.workspace import Workspace


class NotOurs(LoopError):
    """Another machine holds the worker's lock, or may hold it."""


class Tenure:
    """The steps of the cycle that differ when a remote is configured, as done on a single machine.

    Most do nothing here. `RemoteCoordinator` overrides them.
    """

    remote: str | None = None

    def __init__(self, duty: Duty) -> None:
        self.duty = duty

    def begin(self, started: Started) -> Entry:
        """Take the worker and record the supervisor's start. Raise WorkerHeldElsewhere if it cannot be taken."""
        return self.duty.record.add(self.duty.name, started)

    def end(self) -> None:
        """Give up the worker, because the supervisor is about to exit."""

    def tell(self) -> None:
        """Ask for new facts to be sent to other machines soon."""

    def lost(self) -> str:
        """Return why this supervisor may no longer hold the worker's lock, or "" if it does."""
        return ""

    def catch_up(self) -> str:
        """Catch up with the remote between runs. Return what prevents runs and landings, or "" if nothing does."""
        return ""

    def grant(self, decide: Callable[[], RunStarted | None]) -> Entry | None:
        """Record the run that `decide` returns, atomically with what it read. Return None if no run is recorded.

        `decide` may be called more than once.
        """
        with self.duty.record.transaction():
            started = decide()
            return self.duty.record.add(self.duty.name, started) if started else None

    def follow_base(self, queue: MergeQueue) -> None:
        """Fast-forward the base to include what other machines have landed."""

    def advance(self, queue: MergeQueue, old: str, new: str) -> bool:
        """Move the base from `old` to `new`. Return False if it is no longer at `old`."""
        return queue.base.advance(old, new)

    def share_base(self, base: BaseBranch) -> None:
        """Push the commits that reached the base without a landing, such as the operator's own."""

    def take_over(self, workspace: Workspace, base: str) -> None:
        """Bring the worker's unlanded work from another machine into the workspace."""

    def hand_on(self, workspace: Workspace, synced: Synced) -> Synced:
        """Package the unlanded work so that another machine can adopt it, and return `synced` updated to match."""
        return synced

    def secure(self, workspace: Workplace) -> None:
        """Share the work of an agent that has just ended, in case this machine is gone before the verdict."""


def tenure_of(duty: Duty) -> Tenure:
    """Return a `RemoteCoordinator` if the settings name a remote, otherwise a local `Coordinator`."""
    if remote := duty.site.settings.remote:
        from runners.remote.tenure import RemoteTenure

        return RemoteTenure(duty, remote)
    return Tenure(duty)
