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

from lanes.agent_settings import FORMATS, AgentSettings
from lanes.budget import METERED, MINUTES, TOKENS, USD, Amounts, less, overrun, summed
from lanes.errors import LoopError, UsageError
from lanes.events import Event
from lanes.facts import NestedStarted
from lanes.history import HOLDS, History
from lanes.model import Outcome
from lanes.run import NESTED, Run
from lanes.survey import Survey
from lanes.text import money, one_line
from runners.activity import STDERR, STDOUT, add_note
from runners.agents import AGENTS
from runners.agents.base import Report
from runners.gauge import Family, Gauge
from runners.job import Command, Job
from runners.leases import agent_name, book_nested, new_run_id
from runners.metering import Metering, remember_sessions
from runners.shell import SESSION_VARIABLES

DEEPEST, MOST = 3, 8  # limits for the nested runs on one lease
NESTED_ID = "LOOP_NESTED_ID"  # LOOP_RUN_ID keeps the id of the root run, which owns the lease
POLL = 0.05
STOPPED, NOT_STARTED = 124, 127  # the same exit statuses that `timeout` uses
_NO_RUN = "`nested` works only inside a run that is in flight, whose LOOP_RUN_ID it reads"


class Exit(NamedTuple):
    """The exit status with which `loop-tui nested` ends."""

    status: int
    cause: str = ""  # an explanation, when the status is not the command's own


def format_of(argv: Sequence[str]) -> str:
    """Return the output format of a command: the agent's name if it is a known one asked for JSON, else "text"."""
    name = PurePath(argv[0]).name
    asked = any(word.rpartition("=")[2] in ("json", "stream-json", "--json") for word in argv[1:])
    return name if name in FORMATS and asked else "text"


def run_nested(survey: Survey, argv: Sequence[str], dialect: str, most: Amounts, purpose: str) -> Exit:
    """Run `argv` on a share of the lease of the run in LOOP_RUN_ID, and return how it exited.

    `limits` caps the share. Raise LoopError if no nested run may start.
    """
    name = os.environ.get("LOOP_RUN_ID", "")
    root = next((run for each in survey.record.histories().values() for run in each.leases if run.id == name), None)
    if root is None or not (lane := survey.named(root.lane)).supervised:
        raise LoopError(_NO_RUN)
    if lane.files.pause:
        raise LoopError(f"no nested run starts while the lane is paused by {lane.files.pause.path}")
    nested = _Nested(survey, root, argv, dialect, lane.policy.kill_grace)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, nested.on_signal)
    return nested.perform(nested.start(os.environ.get(NESTED_ID) or root.id, most, purpose))


class _Nested:
    """One nested run: takes its share, supervises its command and charges it."""

    def __init__(self, survey: Survey, root: Run, argv: Sequence[str], dialect: str, grace: float) -> None:
        self.repo, self.record = survey.repo, survey.record
        self.root, self.argv, self.dialect, self.grace = root, argv, dialect, grace
        self.run = new_run_id(time.time())
        self.folder = self.repo.run_dir(self.run)
        self._signal = 0
        self._over = threading.Event()

    def on_signal(self, number: int, _frame: object = None) -> None:
        self._signal = self._signal or number

    def start(self, parent: str, most: Amounts, purpose: str) -> NestedStarted:
        """Take a share of the lease of `parent`, and record the start of the nested run."""
        record, root = self.record, self.root
        used = self._used_by(parent)  # outside the transaction, because a log may be long
        with record.transaction():
            history, family = record.history(root.lane), Family(record, root.id)
            _require_open(history, root.id, parent)
            caller = history.nested.get(parent)
            depth = caller.depth + 1 if caller else 1
            if depth > DEEPEST:
                raise LoopError(f"runs nest at most {DEEPEST} deep")
            if len(family.started) >= MOST:
                raise LoopError(f"a run may start at most {MOST} nested runs")
            leased = caller.lease if caller else root.lease.amounts if root.lease else {}
            share = self._share(leased, summed([used, family.charged(parent)]), family.promised(parent), most)
            agent = agent_name(AgentSettings(command=tuple(self.argv)))
            started = NestedStarted(self.run, parent, root.id, depth, agent, self.dialect, share, one_line(purpose))
            remember_sessions(self.folder, self.dialect, os.environ, Path.cwd())
            record.add(root.lane, started)
        return started

    def _used_by(self, parent: str) -> Amounts:
        dialect, began = self.root.dialect, self.root.started
        for entry in self.record.entries_of(NestedStarted) if parent != self.root.id else ():
            if isinstance(entry.fact, NestedStarted) and entry.fact.run == parent:
                dialect, began = entry.fact.dialect, entry.at
        metering = Metering(self.repo, parent, dialect)
        while not metering.catch_up():
            pass
        return metering.used() | {MINUTES: max(0, time.time() - began) / 60}

    def _share(self, leased: Amounts, used: Amounts, promised: Amounts, most: Amounts) -> Amounts:
        """Return the nested run's share: what is left of the caller's lease, capped by `limits`."""
        leased = {name: leased[name] for name in METERED if name in leased}
        if cause := overrun(leased, used):
            raise LoopError(f"the run has nothing left to share: {cause}")
        # Concurrent runs use the same wall-clock minutes, so none are reserved.
        left = less(leased, summed([used, promised | {MINUTES: 0}]))
        if taken := next((name for name, amount in left.items() if amount < 1e-6), None):
            raise LoopError(f"other nested runs hold all the {taken} that is left; wait, or give each of them a --max")
        unmetered = [name for name in (USD, TOKENS) if name in left and name not in most]
        if self.dialect == "text" and unmetered:
            options = " ".join(f"--max {name}=N" for name in unmetered)
            raise UsageError(
                "plain text tells no cost, so this would be charged all that the run has left; "
                f"name its --format, or say what to charge with {options}"
            )
        return left | {name: min(amount, left.get(name, amount)) for name, amount in most.items()}

    def perform(self, started: NestedStarted) -> Exit:
        """Run the command, charge it, and return how it exited."""
        self._note(f"nested run started: {started.agent}" + (f" ({started.purpose})" if started.purpose else ""))
        try:
            report, ending = self._supervise(started)
        except OSError as error:
            report, ending = Report("lost", one_line(str(error))), Exit(1, str(error))
        if ended := book_nested(self.record, self.root.lane, self.run, report):
            cost = "cost unknown" if ended.usd is None else money(ended.usd)
            self._note(f"nested run ended: {ended.outcome.replace('_', ' ')} · {cost}")
        return ending

    def _supervise(self, started: NestedStarted) -> tuple[Report, Exit]:
        capped = AGENTS[self.dialect].with_cap(self.argv, started.lease[USD]) if USD in started.lease else None
        metering = Metering(self.repo, self.run, self.dialect)
        gauge = Gauge(self.record, self.root.lane, self.root.id, self.run, metering, started.lease, capped=bool(capped))
        job = self._launch(capped or self.argv)
        relays = [threading.Thread(target=self._relay, args=each) for each in ((STDOUT, 1), (STDERR, 2))]
        try:
            for relay in relays:
                relay.start()
            spent = self._watch(job, gauge)
        finally:
            job.close()
            self._over.set()
        for relay in relays:
            relay.join()

        if job.error:
            cause = f"`{one_line(self.argv[0], 80)}` cannot be started: {job.error}"
            return Report("launch_error", cause), Exit(NOT_STARTED, cause)
        report = metering.report(job.status, time.time())
        if spent:
            return _ended(report, "max_budget", spent), Exit(STOPPED, f"the nested run was stopped: {spent}")
        if self._signal:
            return _ended(report, "cancelled", f"it got {signal.Signals(self._signal).name}"), Exit(128 + self._signal)
        status = 1 if job.status is None else job.status
        return report, Exit(status if status >= 0 else 128 - status)

    def _launch(self, argv: Sequence[str]) -> Job:
        """Start the command under its own keeper, which ends it even if this process is killed."""
        env = {name: value for name, value in os.environ.items() if not name.startswith(SESSION_VARIABLES)}
        env |= {"LOOP_ROLE": NESTED, NESTED_ID: self.run}
        reader, writer = os.pipe()  # our own input may be a socket, which has no path to open
        try:
            logs = self.folder / STDOUT, self.folder / STDERR
            job = Job(Command(argv, Path.cwd(), env, *logs, Path(f"/dev/fd/{reader}")), self.run, self.grace)
        finally:
            os.close(reader)
        threading.Thread(target=_pass_input, args=(writer,), daemon=True).start()
        return job

    def _watch(self, job: Job, gauge: Gauge) -> str:
        """Wait until the command ends or must be stopped. Return the reason if it used up its share, else ""."""
        began = time.monotonic()
        while job.status is None and not (job.finished or self._signal):
            if select.select([job], [], [], POLL)[0]:
                job.read_report()
                continue
            gauge.metering.catch_up()
            seconds = time.monotonic() - began
            # Once the agent has given its result, only its minutes can still run out.
            finished = gauge.metering.meter.finished
            if spent := overrun(gauge.lease, {MINUTES: seconds / 60}) if finished else gauge.overrun(seconds):
                return spent
        return ""

    def _relay(self, name: str, descriptor: int) -> None:
        """Copy the log `name` to `descriptor` until the command has ended.

        This runs in a thread, so that a slow reader does not delay the metering.
        """
        try:
            with (self.folder / name).open("rb", buffering=0) as log:
                while True:
                    was_over = self._over.is_set()
                    if data := log.read(2**16):
                        _write(descriptor, data)
                    elif was_over:
                        return
                    else:
                        self._over.wait(POLL)
        except OSError:
            self.on_signal(signal.SIGPIPE)

    def _note(self, text: str) -> None:
        add_note(self.repo, self.root.id, Event("note", text, time.time()))


def _require_open(history: History, root: str, parent: str) -> None:
    """Raise LoopError unless the calling run is in flight and its worker has no hold, current or pending."""
    if root not in (run.id for run in history.leases) or parent not in (root, *history.nested):
        raise LoopError(_NO_RUN)
    if history.hold:
        raise LoopError(f"no nested run starts while the lane is {history.hold.state}")
    if waiting := history.pending(*HOLDS, "split_loop"):
        raise LoopError(f"no nested run starts, because the operator has sent {waiting[0].signal.name}")


def _ended(report: Report, outcome: Outcome, detail: str) -> Report:
    return structs.replace(report, outcome=outcome, detail=detail)


def _pass_input(writer: int) -> None:
    """Copy our standard input to `writer`, then close it."""
    with suppress(OSError):
        while select.select([0], [], [])[0] and (data := os.read(0, 2**16)):
            _write(writer, data)
    os.close(writer)


def _write(descriptor: int, data: bytes) -> None:
    """Write all of `data`, even if the calling process left the descriptor non-blocking."""
    while data:
        select.select([], [descriptor], [])
        with suppress(BlockingIOError):
            data = data[os.write(descriptor, data) :]
