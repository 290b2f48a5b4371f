"""A supervisor's hold on its lane: the record, the operator's signals, and the one way to start a process."""

import os
import select
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from lanes.layouts import LAYOUTS
from lanes.layouts.base import AgentGuidance
from lanes.model.events import Event, EventKind
from lanes.model.types import LaneSpec, WorkerState
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import SUPERVISOR_FACTS, Fact, PhaseChanged, ProcessSpawned, StartOptions, SupervisorStarted
from lanes.record.history import HOLD_SIGNALS, SentSignal, WorkerHistory
from lanes.record.lane_history import LaneHistory
from lanes.settings.schema import SETTINGS_FILES
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from lanes.util.process_id import ProcessId
from runners.admission.scheduler_deadline import fit_to_deadline
from runners.context.coordinator import coordinator_for
from runners.context.session_lock import SessionLockFile
from runners.logs.activity import add_note
from runners.process.clock import Clock
from runners.process.kept_process import Command, KeptProcess
from runners.process.run_files import HEARTBEAT
from runners.process.wakeup import WakeupPipe, wake
from runners.signals.receipts import WorkerActivity, acknowledge_signals

JOB_POLL = 0.5
SIGNAL_POLL = 5.0  # behind the bell


class Interrupted(Exception):
    """The operator cancelled, the system told the supervisor to end, or the lane's lock is lost."""


class CommandResult(NamedTuple):
    status: int | None
    launch_error: str
    stopped_for: str  # why we ended it, if we did
    seconds: float


def _beat(folder: Path) -> None:
    """In place, which every screen hears as one event. The number never gets shorter."""
    folder.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(folder / HEARTBEAT, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
        file.write(b"%d" % time.monotonic())


class WorkerContext:
    def __init__(self, reader: RepoReader, spec: LaneSpec, options: StartOptions, clock: Clock) -> None:
        self.reader, self.record, self.repo = reader, reader.record, reader.repo
        self.spec, self.name, self.layout = spec, spec.name, LAYOUTS[spec.layout]
        self.options, self.clock = options, clock
        self.wakeup = WakeupPipe(self.repo, self.name)
        # The session lock is the lane's, so only its first worker holds it.
        self.session_lock = SessionLockFile(self.record, self.name, "" if spec.slot else spec.paths.lock)
        self.on_poll: Callable[[], object] = lambda: None  # done now and then while busy, outside any transaction
        self.terminated = ""  # the name of the system's signal
        self.supervisor_id = ""
        self._cancelled = False
        self._sent_signals: list[SentSignal] = []
        self._signals_due = 0.0
        self._home = self.repo.current_branch()
        self._settings_file = ""  # the first that was there when the settings were last read
        self.lost_settings = ""  # why those of `site` are no longer the checkout's
        self.repo_state = reader.read_repo()
        self.reload()
        self.coordinator = coordinator_for(self)

    def begin(self, process: ProcessId) -> None:
        self.supervisor_id = self.coordinator.acquire(SupervisorStarted(process, self.options, self.layout.name)).id

    def reload(self) -> Worker:
        """Read the lane anew. `site` and `lane` then stay fixed, so that a run keeps the settings it began with."""
        repo_state = self.reader.read_repo()
        present = [name for name in SETTINGS_FILES if (self.repo.root / name).exists()]
        # The files of another branch that the operator has gone to say nothing about how this lane runs.
        is_away = not repo_state.on_base and self.repo.current_branch() != self._home
        is_gone = not is_away and self._settings_file not in ("", *present)
        self.lost_settings = f"{self._settings_file} is gone; restore it, and start the lane again" if is_gone else ""
        if is_away or is_gone:
            repo_state = structs.replace(self.repo_state, histories=repo_state.histories, on_base=repo_state.on_base)
        else:
            self._settings_file = next(iter(present), "")
        self.repo_state = repo_state
        self.spec = self.repo_state.spec_of(self.name) or self.spec
        worker = self.reader.read_worker(self.repo_state, self.spec)
        self.worker = structs.replace(worker, settings=fit_to_deadline(worker.settings, self.options, self.clock.now()))
        return self.worker

    def require_settings(self) -> None:
        """Defaults in place of the lane's own settings could start another agent, or land what should wait."""
        self.repo_state.raise_if_errors()
        name, base = SETTINGS_FILES[0], self.repo_state.base
        missing = self.repo.current_branch() == self._home and not (self.repo.root / name).exists()
        if missing and self.repo.git.read_file(f"refs/heads/{base}", name) is not None:
            remedy = "restore it, or commit its removal" if self.repo_state.on_base else f"check out {base} first"
            raise LoopError(f"{name} is on {base} but not in your checkout; {remedy}")

    @property
    def pushes(self) -> bool:
        return (self.repo_state.settings.push or bool(self.coordinator.remote)) and self.worker.settings.may_push

    def checkout_taken_by(self) -> str:
        """The other lane that has a run in the operator's checkout, if one has."""
        for lane, history in self.record.histories().items():
            for run in history.open_runs.values() if lane != self.name else ():
                is_alive = self.reader.supervisor_lock(lane).is_held() or (run.process and run.process.is_alive())
                if run.workdir == str(self.repo.root) and is_alive:
                    return lane
        return ""

    def guidance(self) -> AgentGuidance:
        return self.layout.build_guidance(
            self.reader.layout_context(self.repo_state, self.layout.name), self.spec, self.worker.settings
        )

    def history(self) -> WorkerHistory:
        return self.record.history(self.name)

    def lane_history(self) -> LaneHistory:
        """As it is now, unlike that of `lane`."""
        return self.record.history(self.spec.lane).lane_history

    def wake_other_workers(self) -> None:
        for worker in (*self.repo_state.specs, *self.repo_state.workers):
            if worker != self.name:
                wake(self.repo, worker)

    def add(self, fact: Fact) -> None:
        if self.coordinator.remote and isinstance(fact, SUPERVISOR_FACTS):
            with self.record.transaction():
                if not self.is_displaced:
                    self.record.add(self.name, fact)
        else:
            self.record.add(self.name, fact)
        self.coordinator.request_push()

    @property
    def is_displaced(self) -> bool:
        """Another machine has taken the lane."""
        return bool(self.coordinator.remote and self.history().host)

    def record_run_count(self) -> None:
        """Take an edit to the run count into the record."""
        with self.record.transaction():
            worker = self.reader.read_worker(self.reader.read_repo(), self.spec)
            if worker.runs_counted and worker.runs_counted != worker.history.runs_counted:
                self.add(worker.runs_counted)

    def enter_phase(self, phase: PhaseChanged) -> None:
        if self.history().phase != phase:
            self.add(phase)

    def set_phase(self, state: WorkerState, reason: str) -> None:
        self.enter_phase(PhaseChanged(state, reason))

    def note(self, run: str, kind: EventKind, text: str, *, call: str = "", failed: bool = False) -> None:
        """Add a line to the lane's activity, at its end. Work that belongs to no run has none."""
        if run:
            add_note(
                self.repo, self.history().latest_run_id, Event(kind, text, self.clock.now(), call=call, failed=failed)
            )

    def process_signals(self, moment: WorkerActivity) -> None:
        self.wakeup.consume_wakeup()
        self._signals_due = self.clock.monotonic() + SIGNAL_POLL
        if self.is_displaced:
            return
        holds = (
            {sent.signal.name for sent in self.history().pending_signals(*HOLD_SIGNALS)}
            if moment is WorkerActivity.BETWEEN_RUNS
            else ()
        )
        if holds and "cancel" not in holds and self.spec.lane in self.reader.read_repo().external_runners:
            moment = WorkerActivity.EXTERNAL  # it has started meanwhile, so our stopping does not hold the lane
        history = acknowledge_signals(self.record, self.name, moment)
        # Another machine may have answered a cancel before it heard of this run.
        is_held = history.active_runs and history.hold and history.hold.state == "cancelled"
        self._cancelled = bool(history.pending_signals("cancel") or is_held)
        for run in history.active_runs:
            _beat(self.repo.run_dir(run.id))
        if history.sent_signals != self._sent_signals:
            self._sent_signals = history.sent_signals
            self.coordinator.request_push()
        self.session_lock.refresh(self.clock.now())

    def interruption(self) -> str:
        """Why the work in flight must end now, if it must."""
        if self.wakeup.consume_wakeup() or self.clock.monotonic() >= self._signals_due:
            self.on_poll()
            self.process_signals(WorkerActivity.BUSY)
        if self._cancelled:
            return "cancelled by the operator"
        return f"the supervisor got {self.terminated}" if self.terminated else self.coordinator.why_lock_lost()

    def raise_if_cancelled(self) -> None:
        if cause := self.interruption():
            raise Interrupted(cause)

    def wait_for(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self.raise_if_cancelled()
            select.select([self.wakeup], [], [], 0.1)

    def run(self, command: Command, overdue: Callable[[float], str], *, agent_of: str = "") -> CommandResult:
        """Run a command until its whole tree has ended. `overdue(seconds)` gives a reason to end it early."""
        grace, began = self.worker.settings.kill_grace, self.clock.monotonic()
        process = KeptProcess(command, self.supervisor_id, grace)
        stopped_for, seconds, ended = "", 0.0, 0.0
        try:
            if process.child:
                self.add(ProcessSpawned(process.keeper, process.child, agent_of))
            if agent_of:
                self.on_poll()
            while not process.finished:
                running = process.status is None
                if process.fileno() in select.select([process.fileno(), self.wakeup.fileno()], [], [], JOB_POLL)[0]:
                    process.read_report()
                elif process.status is not None and not stopped_for:
                    self.enter_phase(PhaseChanged("stopping", "ending what it left running", ended + grace))
                cause = self.interruption()
                if running:
                    seconds, ended = self.clock.monotonic() - began, self.clock.now()
                if process.status is None and not (stopped_for or process.finished):
                    stopped_for = cause or overdue(seconds)
                    if stopped_for:
                        process.stop()
                        self.enter_phase(PhaseChanged("stopping", stopped_for, self.clock.now() + grace))
        finally:
            process.close()
        return CommandResult(process.status, process.error or "", stopped_for, seconds)
