"""Runs a worker's commands. Every agent, check and cancellable git command starts here."""

import select
from collections.abc import Callable
from contextlib import closing
from typing import Literal, NamedTuple

from lanes.record.facts import PhaseChanged, ProcessSpawned
from runners.context.machine_lock import MachineLock
from runners.context.recorder import Recorder
from runners.context.signal_watcher import SignalWatcher
from runners.process.kept_process import Command, KeptProcess
from runners.process.log_masker import LogMasker
from runners.sandbox.launcher import launch
from runners.sandbox.policy import Sandbox

POLL_SECONDS = 0.5


class EarlyStop(NamedTuple):
    """Why we end a command before it ends by itself."""

    cause: Literal["interrupted", "timeout", "over_lease", "outage", "lingering"]
    reason: str  # for the operator


class CommandResult(NamedTuple):
    """How a command ended."""

    status: int | None  # None if it never started, or if its keeper was killed
    launch_error: str | None
    early_stop: EarlyStop | None
    seconds: float


# Is given the seconds for which a command has run, and says whether to end it.
Monitor = Callable[[float], EarlyStop | None]


def time_limit(limit: float, reason: str) -> Monitor:
    """Return a monitor that ends a command after `limit` seconds."""
    return lambda seconds: EarlyStop("timeout", reason) if seconds > limit else None


class ProcessRunner:
    """Runs commands under a keeper, records their processes, and ends them when the worker is cancelled."""

    def __init__(
        self, recorder: Recorder, signals: SignalWatcher, lock: MachineLock, *, on_agent_start: Callable[[], None]
    ) -> None:
        self.context, self.recorder, self.signals = recorder.context, recorder, signals
        self._lock, self._on_agent_start = lock, on_agent_start

    def run(self, command: Command, monitor: Monitor, sandbox: Sandbox | None, *, agent_of: str = "") -> CommandResult:
        """Run a command until its whole process tree has ended. `agent_of` names the run whose agent it is.

        Only the operator's own commands, in their checkout, have no `sandbox`.
        """
        clock, recorder = self.context.clock, self.recorder
        grace, began = self.context.worker.settings.kill_grace, clock.monotonic()
        mark, early_stop, seconds, ended = self._lock.supervisor_id, None, 0.0, 0.0
        with (
            LogMasker([command.stdout, command.stderr]) as logs,
            launch(command, sandbox, mark, grace) if sandbox else closing(KeptProcess(command, mark, grace)) as process,
        ):
            if process.child:
                recorder.add(ProcessSpawned(process.keeper, process.child, agent_of))
            if agent_of:
                self._on_agent_start()
            while not process.finished:
                running = process.status is None
                if (
                    process.fileno()
                    in select.select([process.fileno(), self.signals.fileno()], [], [], POLL_SECONDS)[0]
                ):
                    process.read_report()
                elif process.status is not None and not early_stop:
                    recorder.enter_phase(PhaseChanged("stopping", "ending what it left running", ended + grace))
                logs.poll()
                interruption = self.signals.why_interrupted()
                if running:
                    seconds, ended = clock.monotonic() - began, clock.now()
                if process.status is None and not (early_stop or process.finished):
                    early_stop = EarlyStop("interrupted", interruption) if interruption else monitor(seconds)
                    if early_stop:
                        process.stop()
                        recorder.enter_phase(PhaseChanged("stopping", early_stop.reason, clock.now() + grace))
        return CommandResult(process.status, process.error, early_stop, seconds)
