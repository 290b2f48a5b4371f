"""Implements `loop-tui nested`: runs a command on a share of the calling run's lease."""

import os
import select
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from msgspec import structs

from lanes.model.budget import (
    METERED_DIMENSIONS,
    MINUTES,
    TOKENS,
    USD,
    Amounts,
    overrun_reason,
    subtract_amounts,
    sum_amounts,
)
from lanes.model.events import Event
from lanes.model.types import Outcome
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import NestedRunStarted
from lanes.record.history import HOLD_SIGNALS, WorkerHistory
from lanes.record.run import NESTED, Run
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import STREAM_ARGUMENTS, TEXT_FORMAT, stream_format_of
from lanes.util.errors import LoopError, UsageError
from lanes.util.text import format_usd, one_line
from runners.agents import AGENTS, without_agent_session
from runners.agents.base import AgentReport
from runners.budget.charge import agent_name, new_run_id, record_nested_end
from runners.budget.lease_monitor import LeaseMonitor, RunTree
from runners.budget.usage import UsageReader, save_sessions_path
from runners.logs.activity import add_note
from runners.process.kept_process import Command, KeptProcess
from runners.process.run_files import STDERR, STDOUT

MAX_DEPTH, MAX_NESTED_RUNS = 3, 8  # limits for the nested runs on one lease
NESTED_ID_VARIABLE = "LOOP_NESTED_ID"  # LOOP_RUN_ID keeps the id of the root run, which owns the lease
POLL_SECONDS = 0.05
EXIT_STOPPED, EXIT_NOT_STARTED = 124, 127  # the same exit statuses that `timeout` uses
_NO_RUN_MESSAGE = "`nested` works only inside a run that is in flight, whose LOOP_RUN_ID it reads"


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
    if root is None or not (worker := reader.read_named_worker(root.lane)).is_supervised:
        raise LoopError(_NO_RUN_MESSAGE)
    if worker.files.pause:
        raise LoopError(f"no nested run starts while the lane is paused by {worker.files.pause.path}")
    nested = _NestedRun(reader, root, argv, agent_kind, worker.settings.kill_grace)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, nested.on_signal)
    return nested.perform(nested.start(os.environ.get(NESTED_ID_VARIABLE) or root.id, limits, purpose))


class _NestedRun:
    """One nested run: takes its share, supervises its command and charges it."""

    def __init__(self, reader: RepoReader, root: Run, argv: Sequence[str], agent_kind: str, grace: float) -> None:
        self.repo, self.record = reader.repo, reader.record
        self.root, self.argv, self.agent_kind, self.grace = root, argv, agent_kind, grace
        self.run = new_run_id(time.time())
        self.folder = self.repo.run_dir(self.run)
        self._signal = 0
        self._command_ended = threading.Event()

    def on_signal(self, number: int, _frame: object = None) -> None:
        self._signal = self._signal or number

    def start(self, parent: str, limits: Amounts, purpose: str) -> NestedRunStarted:
        """Take a share of the lease of `parent`, and record the start of the nested run."""
        record, root = self.record, self.root
        used = self._used_by(parent)  # outside the transaction, because a log may be long
        with record.transaction():
            history, tree = record.history(root.lane), RunTree(record, root.id)
            _require_may_nest(history, root.id, parent)
            caller = history.nested_runs.get(parent)
            depth = caller.depth + 1 if caller else 1
            if depth > MAX_DEPTH:
                raise LoopError(f"runs nest at most {MAX_DEPTH} deep")
            if len(tree.started) >= MAX_NESTED_RUNS:
                raise LoopError(f"a run may start at most {MAX_NESTED_RUNS} nested runs")
            leased = caller.lease if caller else root.lease.amounts if root.lease else {}
            share = self._compute_share(
                leased, sum_amounts([used, tree.charged(parent)]), tree.reserved(parent), limits
            )
            agent = agent_name(AgentSettings(command=tuple(self.argv)))
            started = NestedRunStarted(
                self.run, parent, root.id, depth, agent, self.agent_kind, share, one_line(purpose)
            )
            save_sessions_path(self.folder, self.agent_kind, os.environ, Path.cwd())
            record.add(root.lane, started)
        return started

    def _used_by(self, parent: str) -> Amounts:
        agent_kind, began = self.root.dialect, self.root.started
        for stored in self.record.facts_of_kind(NestedRunStarted) if parent != self.root.id else ():
            if isinstance(stored.fact, NestedRunStarted) and stored.fact.run == parent:
                agent_kind, began = stored.fact.dialect, stored.at
        usage = UsageReader(self.repo, parent, agent_kind)
        while not usage.catch_up():
            pass
        return usage.used() | {MINUTES: max(0, time.time() - began) / 60}

    def _compute_share(self, leased: Amounts, used: Amounts, reserved: Amounts, limits: Amounts) -> Amounts:
        """Return the nested run's share: what is left of the caller's lease, capped by `limits`."""
        leased = {name: leased[name] for name in METERED_DIMENSIONS if name in leased}
        if cause := overrun_reason(leased, used):
            raise LoopError(f"the run has nothing left to share: {cause}")
        # Concurrent runs use the same wall-clock minutes, so none are reserved.
        left = subtract_amounts(leased, sum_amounts([used, reserved | {MINUTES: 0}]))
        if exhausted := next((name for name, amount in left.items() if amount < 1e-6), None):
            raise LoopError(
                f"other nested runs hold all the {exhausted} that is left; wait, or give each of them a --max"
            )
        unmetered = [name for name in (USD, TOKENS) if name in left and name not in limits]
        if self.agent_kind == TEXT_FORMAT and unmetered:
            options = " ".join(f"--max {name}=N" for name in unmetered)
            raise UsageError(
                "plain text tells no cost, so this would be charged all that the run has left; "
                f"name its --format, or say what to charge with {options}"
            )
        return left | {name: min(amount, left.get(name, amount)) for name, amount in limits.items()}

    def perform(self, started: NestedRunStarted) -> NestedExit:
        """Run the command, charge it, and return how it exited."""
        self._log(f"nested run started: {started.agent}" + (f" ({started.purpose})" if started.purpose else ""))
        try:
            report, exit_info = self._supervise(started)
        except OSError as error:
            report, exit_info = AgentReport("lost", one_line(str(error))), NestedExit(1, str(error))
        if ended := record_nested_end(self.record, self.root.lane, self.run, report):
            cost = "cost unknown" if ended.usd is None else format_usd(ended.usd)
            self._log(f"nested run ended: {ended.outcome.replace('_', ' ')} · {cost}")
        return exit_info

    def _supervise(self, started: NestedRunStarted) -> tuple[AgentReport, NestedExit]:
        capped_argv = (
            AGENTS[self.agent_kind].with_cost_cap(self.argv, started.lease[USD]) if USD in started.lease else None
        )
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
            logs = self.folder / STDOUT, self.folder / STDERR
            process = KeptProcess(
                Command(argv, Path.cwd(), env, *logs, Path(f"/dev/fd/{reader}")), self.run, self.grace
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

    def _log(self, text: str) -> None:
        add_note(self.repo, self.root.id, Event("note", text, time.time()))


def _require_may_nest(history: WorkerHistory, root: str, parent: str) -> None:
    """Raise LoopError unless the calling run is in flight and its worker has no hold, current or pending."""
    if root not in (run.id for run in history.active_runs) or parent not in (root, *history.nested_runs):
        raise LoopError(_NO_RUN_MESSAGE)
    if history.hold:
        raise LoopError(f"no nested run starts while the lane is {history.hold.state}")
    if waiting := history.pending_signals(*HOLD_SIGNALS, "split_loop"):
        raise LoopError(f"no nested run starts, because the operator has sent {waiting[0].signal.name}")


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
