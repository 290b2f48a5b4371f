"""A supervisor's hold on its lane: the record, the operator's signals, and the one way to start a process."""

import os
import select
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from lanes.account import Account
from lanes.errors import LoopError
from lanes.events import Event, Kind
from lanes.facts import OF_A_SHIFT, Fact, Orders, Phase, Spawned, Started
from lanes.history import HOLDS, History, Ticket
from lanes.lane import Lane
from lanes.layouts import LAYOUTS
from lanes.layouts.base import Guidance
from lanes.model import LaneSpec, State
from lanes.process import Process
from lanes.settings import SETTINGS_FILES
from lanes.survey import Survey
from runners.activity import HEARTBEAT, add_note
from runners.bell import Bell, ring
from runners.clock import Clock
from runners.job import Command, Job
from runners.job_time import fitted
from runners.session_lock import SessionLockFile
from runners.signals import Moment, take_signals
from runners.tenure import tenure_of

JOB_POLL = 0.5
SIGNAL_POLL = 5.0  # behind the bell


class Interrupted(Exception):
    """The operator cancelled, the system told the supervisor to end, or the lane's lock is lost."""


class Ending(NamedTuple):
    status: int | None
    launch_error: str
    stopped_for: str  # why we ended it, if we did
    seconds: float


def _beat(folder: Path) -> None:
    """In place, which every screen hears as one event. The number never gets shorter."""
    folder.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(folder / HEARTBEAT, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
        file.write(b"%d" % time.monotonic())


class Duty:
    def __init__(self, survey: Survey, spec: LaneSpec, orders: Orders, clock: Clock) -> None:
        self.survey, self.record, self.repo = survey, survey.record, survey.repo
        self.spec, self.name, self.layout = spec, spec.name, LAYOUTS[spec.layout]
        self.orders, self.clock = orders, clock
        self.bell = Bell(self.repo, self.name)
        # The session lock is the lane's, so only its first worker holds it.
        self.session_lock = SessionLockFile(self.record, self.name, "" if spec.slot else spec.paths.lock)
        self.errand: Callable[[], object] = lambda: None  # done now and then while busy, outside any transaction
        self.terminated = ""  # the name of the system's signal
        self.shift_id = ""
        self._cancelled = False
        self._tickets: list[Ticket] = []
        self._signals_due = 0.0
        self._home = self.repo.current_branch()
        self._settings_file = ""  # the first that was there when the settings were last read
        self.lost_settings = ""  # why those of `site` are no longer the checkout's
        self.site = survey.site()
        self.look()
        self.tenure = tenure_of(self)

    def begin(self, process: Process) -> None:
        self.shift_id = self.tenure.begin(Started(process, self.orders, self.layout.name)).id

    def look(self) -> Lane:
        """Read the lane anew. `site` and `lane` then stay fixed, so that a run keeps the settings it began with."""
        site = self.survey.site()
        present = [name for name in SETTINGS_FILES if (self.repo.root / name).exists()]
        # The files of another branch that the operator has gone to say nothing about how this lane runs.
        is_away = not site.on_base and self.repo.current_branch() != self._home
        is_gone = not is_away and self._settings_file not in ("", *present)
        self.lost_settings = f"{self._settings_file} is gone; restore it, and start the lane again" if is_gone else ""
        if is_away or is_gone:
            site = structs.replace(self.site, histories=site.histories, on_base=site.on_base)
        else:
            self._settings_file = next(iter(present), "")
        self.site = site
        self.spec = self.site.spec_of(self.name) or self.spec
        lane = self.survey.lane(self.site, self.spec)
        self.lane = structs.replace(lane, policy=fitted(lane.policy, self.orders, self.clock.now()))
        return self.lane

    def require_settings(self) -> None:
        """Defaults in place of the lane's own settings could start another agent, or land what should wait."""
        self.site.require_sound()
        name, base = SETTINGS_FILES[0], self.site.base
        missing = self.repo.current_branch() == self._home and not (self.repo.root / name).exists()
        if missing and self.repo.git.file(f"refs/heads/{base}", name) is not None:
            remedy = "restore it, or commit its removal" if self.site.on_base else f"check out {base} first"
            raise LoopError(f"{name} is on {base} but not in your checkout; {remedy}")

    @property
    def pushes(self) -> bool:
        return (self.site.settings.push or bool(self.tenure.remote)) and self.lane.policy.may_push

    def checkout_taken_by(self) -> str:
        """The other lane that has a run in the operator's checkout, if one has."""
        for lane, history in self.record.histories().items():
            for run in history.open_runs.values() if lane != self.name else ():
                is_alive = self.survey.lock(lane).is_held() or (run.process and run.process.is_alive())
                if run.workdir == str(self.repo.root) and is_alive:
                    return lane
        return ""

    def guidance(self) -> Guidance:
        return self.layout.guidance(self.survey.place(self.site, self.layout.name), self.spec, self.lane.policy)

    def history(self) -> History:
        return self.record.history(self.name)

    def account(self) -> Account:
        """As it is now, unlike that of `lane`."""
        return self.record.history(self.spec.lane).account

    def ring_others(self) -> None:
        for worker in (*self.site.specs, *self.site.workers):
            if worker != self.name:
                ring(self.repo, worker)

    def add(self, fact: Fact) -> None:
        if self.tenure.remote and isinstance(fact, OF_A_SHIFT):
            with self.record.transaction():
                if not self.is_displaced:
                    self.record.add(self.name, fact)
        else:
            self.record.add(self.name, fact)
        self.tenure.tell()

    @property
    def is_displaced(self) -> bool:
        """Another machine has taken the lane."""
        return bool(self.tenure.remote and self.history().host)

    def keep_count(self) -> None:
        """Take an edit to the run count into the record."""
        with self.record.transaction():
            lane = self.survey.lane(self.survey.site(), self.spec)
            if lane.counted and lane.counted != lane.history.counted:
                self.add(lane.counted)

    def enter(self, phase: Phase) -> None:
        if self.history().phase != phase:
            self.add(phase)

    def announce(self, state: State, reason: str) -> None:
        self.enter(Phase(state, reason))

    def note(self, run: str, kind: Kind, text: str, *, call: str = "", failed: bool = False) -> None:
        """Add a line to the lane's activity, at its end. Work that belongs to no run has none."""
        if run:
            add_note(
                self.repo, self.history().latest_run, Event(kind, text, self.clock.now(), call=call, failed=failed)
            )

    def attend(self, moment: Moment) -> None:
        self.bell.has_rung()
        self._signals_due = self.clock.monotonic() + SIGNAL_POLL
        if self.is_displaced:
            return
        holds = (
            {ticket.signal.name for ticket in self.history().pending(*HOLDS)} if moment is Moment.BETWEEN_RUNS else ()
        )
        if holds and "cancel" not in holds and self.spec.lane in self.survey.site().harnesses:
            moment = Moment.FOREIGN  # it has started meanwhile, so our stopping does not hold the lane
        history = take_signals(self.record, self.name, moment)
        # Another machine may have answered a cancel before it heard of this run.
        is_held = history.leases and history.hold and history.hold.state == "cancelled"
        self._cancelled = bool(history.pending("cancel") or is_held)
        for run in history.leases:
            _beat(self.repo.run_dir(run.id))
        if history.tickets != self._tickets:
            self._tickets = history.tickets
            self.tenure.tell()
        self.session_lock.refresh(self.clock.now())

    def interruption(self) -> str:
        """Why the work in flight must end now, if it must."""
        if self.bell.has_rung() or self.clock.monotonic() >= self._signals_due:
            self.errand()
            self.attend(Moment.BUSY)
        if self._cancelled:
            return "cancelled by the operator"
        return f"the supervisor got {self.terminated}" if self.terminated else self.tenure.lost()

    def go_on(self) -> None:
        if cause := self.interruption():
            raise Interrupted(cause)

    def wait_for(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self.go_on()
            select.select([self.bell], [], [], 0.1)

    def run(self, command: Command, overdue: Callable[[float], str], *, agent_of: str = "") -> Ending:
        """Run a command until its whole tree has ended. `overdue(seconds)` gives a reason to end it early."""
        grace, began = self.lane.policy.kill_grace, self.clock.monotonic()
        job = Job(command, self.shift_id, grace)
        stopped_for, seconds, ended = "", 0.0, 0.0
        try:
            if job.child:
                self.add(Spawned(job.keeper, job.child, agent_of))
            if agent_of:
                self.errand()
            while not job.finished:
                running = job.status is None
                if job.fileno() in select.select([job.fileno(), self.bell.fileno()], [], [], JOB_POLL)[0]:
                    job.read_report()
                elif job.status is not None and not stopped_for:
                    self.enter(Phase("stopping", "ending what it left running", ended + grace))
                cause = self.interruption()
                if running:
                    seconds, ended = self.clock.monotonic() - began, self.clock.now()
                if job.status is None and not (stopped_for or job.finished):
                    stopped_for = cause or overdue(seconds)
                    if stopped_for:
                        job.stop()
                        self.enter(Phase("stopping", stopped_for, self.clock.now() + grace))
        finally:
            job.close()
        return Ending(job.status, job.error, stopped_for, seconds)
