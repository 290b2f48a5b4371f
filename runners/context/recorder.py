"""Writes a worker's facts, its phase and its activity log."""

from lanes.model.events import Event, EventKind
from lanes.model.types import WorkerState
from lanes.record.facts import SUPERVISOR_FACTS, Fact, PhaseChanged
from lanes.record.store import masked_fact
from runners.context.machine_lock import MachineLock
from runners.context.worker_context import WorkerContext
from runners.logs.activity import add_note
from runners.process.wakeup import wake


class Recorder:
    """Records what one worker does, and tells other workers and machines of it."""

    def __init__(self, context: WorkerContext, lock: MachineLock) -> None:
        self.context, self._lock = context, lock

    def add(self, fact: Fact) -> None:
        """Add a fact of this worker. One about its supervisor is dropped if another machine has taken the worker."""
        context = self.context
        if context.remote and isinstance(fact, SUPERVISOR_FACTS):
            with context.record.transaction():
                if not context.is_displaced:
                    context.record.add(context.name, fact)
        else:
            context.record.add(context.name, fact)
        self._lock.request_push()

    def record_run_count(self) -> None:
        """Record the run count in the task file, if the operator has edited it."""
        reader = self.context.reader
        with reader.record.transaction():
            worker = reader.read_worker(reader.read_repo(), self.context.spec)
            if worker.runs_counted and worker.runs_counted != worker.history.runs_counted:
                self.add(worker.runs_counted)

    def enter_phase(self, phase: PhaseChanged) -> None:
        """Record the phase, unless the worker is in it already."""
        if self.context.history().phase != masked_fact(phase):
            self.add(phase)

    def set_phase(self, state: WorkerState, reason: str) -> None:
        self.enter_phase(PhaseChanged(state, reason))

    def note(self, run: str, kind: EventKind, text: str, *, call: str = "", failed: bool = False) -> None:
        """Add a line to the end of the worker's activity log. Work that belongs to no `run` is not logged."""
        if run:
            event = Event(kind, text, self.context.clock.now(), call=call, failed=failed)
            add_note(self.context.repo, self.context.history().latest_run_id, event)

    def wake_other_workers(self) -> None:
        """Have the other workers read the record now, because something that they may wait for has changed."""
        context = self.context
        for worker in {context.spec.lane, *context.repo_state.specs, *context.repo_state.workers}:
            if worker != context.name:
                wake(context.repo, worker)
