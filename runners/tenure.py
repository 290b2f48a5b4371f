"""A supervisor's right to its lane. On one machine the system's lock settles it; for several, see `runners/remote/`."""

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
    """Another machine has the lane, or may have it."""


class Tenure:
    remote: str | None = None

    def __init__(self, duty: Duty) -> None:
        self.duty = duty

    def begin(self, started: Started) -> Entry:
        return self.duty.record.add(self.duty.name, started)

    def end(self) -> None:
        """The supervisor is about to exit."""

    def tell(self) -> None:
        """There is news that other machines should soon hear."""

    def lost(self) -> str:
        """Why the lane is no longer surely ours."""
        return ""

    def catch_up(self) -> str:
        """Between runs. Returns what keeps a run from starting and work from landing."""
        return ""

    def grant(self, decide: Callable[[], RunStarted | None]) -> Entry | None:
        """Record the run that `decide` admits, while all that it has read is still true. It may be asked again."""
        with self.duty.record.transaction():
            started = decide()
            return self.duty.record.add(self.duty.name, started) if started else None

    def follow_base(self, queue: MergeQueue) -> None:
        """Bring in what has landed elsewhere."""

    def advance(self, queue: MergeQueue, old: str, new: str) -> bool:
        """False when the base is no longer at `old`."""
        return queue.base.advance(old, new)

    def share_base(self, base: BaseBranch) -> None:
        """Send the commits that reached the base by no landing."""

    def take_over(self, workspace: Workspace, base: str) -> None:
        """Bring in the work that the lane has left elsewhere."""

    def hand_on(self, workspace: Workspace, synced: Synced) -> Synced:
        """Make the work fit to be taken over."""
        return synced

    def secure(self, workspace: Workplace) -> None:
        """The agent has ended, and this machine may not live to see the verdict."""


def tenure_of(duty: Duty) -> Tenure:
    if remote := duty.site.settings.remote:
        from runners.remote.tenure import RemoteTenure

        return RemoteTenure(duty, remote)
    return Tenure(duty)
