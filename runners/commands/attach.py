"""The operator's end of a conversation: asks for it, sees that a supervisor serves it, and follows how it stands."""

import os
import time
from collections.abc import Callable

import msgspec
from msgspec import structs

from lanes.model.conversation import Parting
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import OperatorTerminal, Signal
from lanes.record.histories.worker import SentSignal, WorkerHistory
from lanes.record.run import Run
from lanes.util.errors import LoopError
from lanes.util.files import write_bytes
from lanes.util.masking import mask
from lanes.util.process_id import ProcessId
from runners.git.base_choice import require_base
from runners.process.detach import DetachedSupervisor
from runners.process.run_files import PARTING
from runners.signals.send import cleanup_options, send_to_worker

POLL_SECONDS, START_SECONDS, MAX_STARTS = 0.05, 10.0, 4
# A supervisor's own values of these are those of the terminal that started it, perhaps days ago.
_TERMINAL_VARIABLES = ("TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLORFGBG", "NO_COLOR", "LANG")


class Attachment:
    """One `attach`, from its signal to its last receipt. Creating it sends the signal, or raises LoopError."""

    def __init__(self, reader: RepoReader, worker: str, terminal_path: str, *, no_sandbox: bool) -> None:
        self._reader, self._worker, self._no_sandbox = reader, worker, no_sandbox
        self._starts, self._next_start = 0, 0.0
        require_base(reader)
        variables = {name: os.environ[name] for name in _TERMINAL_VARIABLES if name in os.environ}
        terminal = OperatorTerminal(terminal_path, ProcessId.of(os.getpid()), variables)
        signal = Signal("attach", terminal=terminal, no_sandbox=no_sandbox)
        self.sent: SentSignal = send_to_worker(reader, worker, signal, time.time(), restart=False)
        self.history: WorkerHistory = reader.record.history(worker)

    @property
    def run(self) -> Run | None:
        """The conversation's run, once it has begun."""
        runs = (*self.history.open_runs.values(), self.history.last_run)
        return next((run for run in runs if run and run.attach == self.sent.id), None)

    @property
    def is_open(self) -> bool:
        """Whether the agent's interface has started, and has not been charged yet."""
        return self.sent.is_pending and self.run is not None and self.run.process is not None and not self.run.ended

    def refresh(self) -> None:
        """Read how it stands, and start a supervisor if none is there to serve it or to clean up after it."""
        self.history = self._reader.record.history(self._worker)
        self.sent = self.history.find_signal(self.sent.id) or self.sent
        if self._reader.supervisor_lock(self._worker).is_held():
            self._next_start = 0
        elif self.sent.is_pending and time.monotonic() >= self._next_start:
            self._start_supervisor()

    def wait_until(self, condition: Callable[[], bool], on_phase: Callable[[str], None]) -> None:
        """Wait until the condition holds or the signal is answered. `on_phase` is told each step meanwhile."""
        shown = None
        while self.sent.is_pending and not condition():
            if (phase := self.history.phase) and phase.reason != shown and phase.state in ("stopping", "verifying"):
                on_phase(shown := phase.reason)
            time.sleep(POLL_SECONDS)
            self.refresh()

    def part(self, parting: Parting) -> None:
        """Tell the supervisor what is to become of the work."""
        assert self.run
        data = msgspec.json.encode(structs.replace(parting, note=mask(parting.note)))
        write_bytes(self._reader.repo.run_dir(self.run.id) / PARTING, data)

    def _start_supervisor(self) -> None:
        worker = self._reader.read_named_worker(self._worker)
        if not (sent := worker.history.find_signal(self.sent.id)) or not sent.is_pending:
            return
        if self._starts == MAX_STARTS:
            stop = worker.history.last_stop
            cause = stop.reason if stop else f"see {self._reader.repo.supervisor_log}"
            raise LoopError(f"the conversation could not be opened: {cause}")
        options = cleanup_options(worker.history_of_lane, no_sandbox=self._no_sandbox)
        options = structs.replace(options, attach=sent.id if worker.spec.is_item else "")
        DetachedSupervisor(self._reader.repo, {worker.name: options}).stop_waiting()
        self._starts, self._next_start = self._starts + 1, time.monotonic() + START_SECONDS
