"""Runs a worker's commands. Every agent, check and cancellable git command starts here."""

from collections.abc import Callable
from contextlib import closing
from typing import Literal, NamedTuple

from lanes.record.facts import PhaseChanged, ProcessSpawned
from runners.context.machine_lock import MachineLock
from runners.context.recorder import Recorder
from runners.context.signal_watcher import SignalWatcher
from runners.process.kept_process import Command, KeptProcess
from runners.process.log_masker import LogMasker
from runners.process.output_watch import READ_INTERVAL, OutputWatch
from runners.process.wakeup import wait_readable
from runners.sandbox.launcher import launch
from runners.sandbox.policy import Sandbox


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


# Is given the seconds for which a command has run, and says why to end it. Otherwise it returns its next deadline:
# after how many more seconds it must be asked again, even if the command writes nothing.
Monitor = Callable[[float], EarlyStop | float]


def time_limit(limit: float, reason: str) -> Monitor:
    """Return a monitor that ends a command after `limit` seconds."""
    return lambda seconds: EarlyStop("timeout", reason) if seconds > limit else limit - seconds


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
        clock, recorder, signals = self.context.clock, self.recorder, self.signals
        grace, began = self.context.worker.settings.kill_grace, clock.monotonic()
        mark, early_stop, seconds, ended = self._lock.supervisor_id, None, 0.0, 0.0
        with (
            LogMasker([command.stdout, command.stderr]) as logs,
            closing(OutputWatch([command.stdout, command.stderr], signals.wake)) as output,
            launch(command, sandbox, mark, grace) if sandbox else closing(KeptProcess(command, mark, grace)) as process,
        ):
            if process.child:
                recorder.add(ProcessSpawned(process.keeper, process.child, agent_of))
            if agent_of:
                self._on_agent_start()
            timeout = READ_INTERVAL
            while not process.finished:
                running = process.status is None
                if process.fileno() in wait_readable([process.fileno(), signals.fileno()], timeout):
                    process.read_report()
                elif process.status is not None and not early_stop:
                    recorder.enter_phase(PhaseChanged("stopping", "ending what it left running", ended + grace))
                interruption = signals.why_interrupted()  # it drains the wakeup pipe, so it precedes every read
                until_read, is_behind = output.seconds_until_read(), logs.poll()
                if running:
                    seconds, ended = clock.monotonic() - began, clock.now()
                timeout = READ_INTERVAL
                if process.status is None and not (early_stop or process.finished):
                    answer = EarlyStop("interrupted", interruption) if interruption else monitor(seconds)
                    if isinstance(answer, EarlyStop):
                        early_stop = answer
                        process.stop()
                        recorder.enter_phase(PhaseChanged("stopping", early_stop.reason, clock.now() + grace))
                    elif not is_behind:
                        timeout = min(answer, until_read, signals.seconds_until_poll)
        return CommandResult(process.status, process.error, early_stop, seconds)
