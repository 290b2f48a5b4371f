"""The lock that gives a worker to one machine at a time."""

import math

from lanes.record.facts import StoredFact, SupervisorStarted
from lanes.util.errors import LoopError
from runners.context.worker_context import WorkerContext


class WorkerHeldElsewhere(LoopError):
    """Another machine holds the worker's lock, or may hold it."""


class MachineLock:
    """The lock as it is without a remote: always free, and never lost. `RemoteMachineLock` is the real one."""

    def __init__(self, context: WorkerContext) -> None:
        self.context = context
        self.supervisor_id = ""  # set by `acquire`

    def acquire(self, started: SupervisorStarted) -> None:
        """Take the worker and record the supervisor's start. Raise WorkerHeldElsewhere if it cannot be taken."""
        self.supervisor_id = self._record_start(started).id

    def _record_start(self, started: SupervisorStarted) -> StoredFact:
        return self.context.record.add(self.context.name, started)

    def release(self) -> None:
        """Give up the worker, because the supervisor is about to stop."""

    def request_push(self) -> None:
        """Ask for new facts to be sent to other machines with the lock's next renewal, and for that to be soon."""

    def why_lost(self) -> str | None:
        """Return why this machine may no longer hold the lock, or None if it holds it."""
        return None

    @property
    def seconds_left(self) -> float:
        """How long the lock lasts if it is not renewed."""
        return math.inf
