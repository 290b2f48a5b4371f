"""Implements `loop-tui nested`: runs a command on a share of the calling run's lease.

The command is a child of its caller, and so runs in the same sandbox. The supervisor does all the recording.
"""

import os
import select
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

import msgspec
from msgspec import structs

from lanes.model.spending.budget import (
    MINUTES,
    USD,
    Amounts,
    overrun_reason,
)
from lanes.model.types import Outcome
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import NestedRunStarted
from lanes.record.run import NESTED, Run
from lanes.settings.agent import AgentSettings, agent_name
from lanes.settings.agent_programs import STREAM_ARGUMENTS, TEXT_FORMAT, stream_format_of
from lanes.util.errors import LoopError
from lanes.util.text import one_line
from runners.agents import AGENTS, without_agent_session
from runners.agents.base import AgentReport
from runners.budget.lease_monitor import LeaseMonitor
from runners.budget.nested_lease import NO_RUN_MESSAGE, EndNested, NestedGrant, StartNested, shared_log_name
from runners.budget.usage import UsageReader, sessions_path
from runners.process.channel import Channel
from runners.process.kept_process import Command, KeptProcess
from runners.process.run_files import STDERR, STDOUT

NESTED_ID_VARIABLE = "LOOP_NESTED_ID"  # LOOP_RUN_ID keeps the id of the root run, which owns the lease
POLL_SECONDS = 0.05
EXIT_STOPPED, EXIT_NOT_STARTED = 124, 127  # the same exit statuses that `timeout` uses


class NestedExit(NamedTuple):
    """The exit status with which `loop-tui nested` ends."""

    status: int
    cause: str | None = None  # an explanation, when the status is not the command's own


def detect_output_format(argv: Sequence[str]) -> str:
    """Return the output format of a command: the agent's name if it is a known one asked for JSON, else "text"."""
    name = stream_format_of(PurePath(argv[0]).name)
    wants_json = any(word.rpartition("=")[2] in STREAM_ARGUMENTS.values() for word in argv[1:])
    return name if name and wants_json else TEXT_FORMAT


def run_nested(reader: RepoReader, argv: Sequence[str], agent_kind: str, limits: Amounts, purpose: str) -> NestedExit:
    """Run `argv` on a share of the lease of the run in LOOP_RUN_ID, and return how it exited.

    `limits` caps the share. Raise LoopError if no nested run may start.
    """
    run_id = os.environ.get("LOOP_RUN_ID", "")
    root = next(
        (run for each in reader.record.histories().values() for run in each.active_runs if run.id == run_id), None
    )
    if root is None or not reader.supervisor_lock(root.lane).is_held():
        raise LoopError(NO_RUN_MESSAGE)
    channel = Channel(reader.repo, root.lane, root.id)
    request = StartNested(
        parent=os.environ.get(NESTED_ID_VARIABLE) or root.id,
        agent=agent_name(AgentSettings(command=tuple(argv))),
        agent_kind=agent_kind,
        limits=limits,
        purpose=purpose,
        sessions_path=sessions_path(agent_kind, os.environ, Path.cwd()),
    )
    grant = msgspec.json.decode(channel.ask(request), type=NestedGrant)
    nested = _NestedRun(reader, root, grant.started.run, argv, agent_kind, grant.kill_grace)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, nested.on_signal)
    return nested.perform(grant.started)


class _NestedRun:
    """One nested run that has its share: supervises its command, and has it charged."""

    def __init__(
        self, reader: RepoReader, root: Run, run: str, argv: Sequence[str], agent_kind: str, grace: float
    ) -> None:
        self.repo, self.record = reader.repo, reader.record
        self.root, self.run, self.argv, self.agent_kind, self.grace = root, run, argv, agent_kind, grace
        self.folder, self.channel = self.repo.run_dir(run), Channel(reader.repo, root.lane, root.id)
        self._signal = 0
        self._command_ended = threading.Event()

    def on_signal(self, number: int, _frame: object = None) -> None:
        self._signal = self._signal or number

    def perform(self, started: NestedRunStarted) -> NestedExit:
        """Run the command, have it charged, and return how it exited."""
        try:
            report, exit_info = self._supervise(started)
        except OSError as error:
            report, exit_info = AgentReport("lost", one_line(str(error))), NestedExit(1, str(error))
        # Waiting for a reply would delay a cancel, during which the supervisor gives none.
        self.channel.send(EndNested(self.run, structs.replace(report, final_message="", denials=())))
        return exit_info

    def _supervise(self, started: NestedRunStarted) -> tuple[AgentReport, NestedExit]:
        adapter = AGENTS[self.agent_kind]
        uses_own_cap = USD in started.lease and not adapter.guesses_price(self.argv, os.environ, Path.cwd())
        capped_argv = adapter.with_cost_cap(self.argv, started.lease[USD]) if uses_own_cap else None
        usage = UsageReader(self.repo, self.run, self.agent_kind)
        lease_monitor = LeaseMonitor(
            self.record, self.root.lane, self.root.id, self.run, usage, started.lease, capped=bool(capped_argv)
        )
        process = self._launch(capped_argv or self.argv)
        relays = [threading.Thread(target=self._relay, args=each) for each in ((STDOUT, 1), (STDERR, 2))]
        try:
            for relay in relays:
                relay.start()
            overrun = self._wait_for_end(process, lease_monitor)
        finally:
            process.close()
            self._command_ended.set()
        for relay in relays:
            relay.join()

        if process.error:
            cause = f"`{one_line(self.argv[0], 80)}` cannot be started: {process.error}"
            return AgentReport("launch_error", cause), NestedExit(EXIT_NOT_STARTED, cause)
        report = usage.final_report(process.status, time.time())
        if overrun:
            exit_info = NestedExit(EXIT_STOPPED, f"the nested run was stopped: {overrun}")
            return _with_outcome(report, "max_budget", overrun), exit_info
        if self._signal:
            detail = f"it got {signal.Signals(self._signal).name}"
            return _with_outcome(report, "cancelled", detail), NestedExit(128 + self._signal)
        status = 1 if process.status is None else process.status
        return report, NestedExit(status if status >= 0 else 128 - status)

    def _launch(self, argv: Sequence[str]) -> KeptProcess:
        """Start the command under its own keeper, which ends it even if this process is killed."""
        env = without_agent_session(os.environ)
        env |= {"LOOP_ROLE": NESTED, NESTED_ID_VARIABLE: self.run}
        reader, writer = os.pipe()  # our own input may be a socket, which has no path to open
        try:
            logs = [self.channel.folder / shared_log_name(self.run, log) for log in (STDOUT, STDERR)]
            process = KeptProcess(
                Command(argv, Path.cwd(), env, logs[0], logs[1], Path(f"/dev/fd/{reader}")), self.run, self.grace
            )
        finally:
            os.close(reader)
        threading.Thread(target=_forward_stdin, args=(writer,), daemon=True).start()
        return process

    def _wait_for_end(self, process: KeptProcess, lease_monitor: LeaseMonitor) -> str | None:
        """Wait until the command ends or must be stopped. Return the reason if it used up its share."""
        began = time.monotonic()
        while process.status is None and not (process.finished or self._signal):
            if select.select([process], [], [], POLL_SECONDS)[0]:
                process.read_report()
                continue
            lease_monitor.usage.catch_up()
            seconds = time.monotonic() - began
            # Once the agent has given its result, only its minutes can still run out.
            if lease_monitor.usage.meter.finished:
                spent = overrun_reason(lease_monitor.lease, {MINUTES: seconds / 60})
            else:
                spent = lease_monitor.check_overrun(seconds)
            if spent:
                return spent
        return None

    def _relay(self, name: str, descriptor: int) -> None:
        """Copy the log `name` to `descriptor` until the command has ended.

        This runs in a thread, so that a slow reader does not delay the metering.
        """
        try:
            with (self.folder / name).open("rb", buffering=0) as log:
                while True:
                    had_ended = self._command_ended.is_set()
                    if data := log.read(2**16):
                        _write_all(descriptor, data)
                    elif had_ended:
                        return
                    else:
                        self._command_ended.wait(POLL_SECONDS)
        except OSError:
            self.on_signal(signal.SIGPIPE)


def _with_outcome(report: AgentReport, outcome: Outcome, detail: str) -> AgentReport:
    return structs.replace(report, outcome=outcome, detail=detail)


def _forward_stdin(writer: int) -> None:
    """Copy our standard input to `writer`, then close it."""
    with suppress(OSError):
        while select.select([0], [], [])[0] and (data := os.read(0, 2**16)):
            _write_all(writer, data)
    os.close(writer)


def _write_all(descriptor: int, data: bytes) -> None:
    """Write all of `data`, even if the calling process left the descriptor non-blocking."""
    while data:
        select.select([], [descriptor], [])
        with suppress(BlockingIOError):
            data = data[os.write(descriptor, data) :]
