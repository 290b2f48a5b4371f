"""Simulates the night before the demo opens: a real supervisor for each lane, in a thread, on a clock in the past."""

import json
import os
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from datetime import datetime
from typing import NamedTuple

from lanes.errors import LoopError
from lanes.facts import Entry, Fact, Orders, Phase, Settled, Signal, Spawned
from lanes.files import read_tail
from lanes.neighbours import Neighbour
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from lanes.text import last_line
from runners.activity import STDOUT
from runners.bell import ring
from runners.demo.night_clock import LaneClock, Timeline
from runners.demo.scratch import DATES, git_dates
from runners.dispatch import send
from runners.supervisor import Supervisor

LENGTH = 6 * 3600


class Part(NamedTuple):
    """What one lane does during the simulated night."""

    begins: int  # minutes after the night starts
    runs: int  # how many it makes, including those that hit the usage limit
    rejection: str = ""  # if set, the operator rejects its first run with this message


PARTS = {
    "receipt": Part(0, 2, "Prices are pence. No floats, even for display."),
    "cart": Part(2, 3),
    "tax": Part(30, 3),
    "speed": Part(130, 2),
    "shipping": Part(60, 1),
    "search": Part(85, 4),
}
LIVE = {"search": 3}  # the lanes that continue live, each with its number of counted runs in the night


class NightRecord(Record):
    """A record that also drives its lane's simulated clock, since every step of a supervisor adds a fact."""

    def __init__(self, repo: Repo, clock: LaneClock, settled: set[str]) -> None:
        super().__init__(repo, clock.now)
        self.clock, self.settled = clock, settled
        self._query("PRAGMA synchronous = OFF")  # the data is disposable, so lanes need not wait for the disk

    def add(self, lane: str, fact: Fact) -> Entry:
        """Store the fact, set git's dates to its time, and update the simulated clock."""
        with self.transaction():  # so that the facts are stored in the order of time
            entry = super().add(lane, fact)
            os.environ.update(git_dates(entry.at))
        match fact:
            case Phase():
                self.clock.awaited = fact.until
            case Settled():
                self.settled.add(fact.run)
            case Spawned() if fact.run:
                self._sit_out(fact)
        return entry

    def _sit_out(self, agent: Spawned) -> None:
        """Wait for the stand-in to exit, then advance the clock to the time of its last event.

        At night the stand-in does not sleep. It only dates its events as if it had.
        """
        while agent.child.is_alive() and not self.clock.timeline.abandoned:
            time.sleep(0.01)
        try:
            event = json.loads(last_line(read_tail(self.repo.run_dir(agent.run) / STDOUT, 4000), 4000))
        except ValueError:
            return  # its output is incomplete, which the supervisor will notice
        self.clock.sleep_until(datetime.fromisoformat(event["timestamp"]).timestamp())


class NightSurvey(Survey):
    """A repository reader that does not look for external processes."""

    def _neighbours(self) -> list[Neighbour]:
        """Return none: nothing else runs in a repository this new, and each lane would scan all processes."""
        return []


class Night:
    """Runs every lane's script for the night, each in its own thread."""

    def __init__(self, repo: Repo, dusk: float) -> None:
        self.repo = repo
        self._begins = {lane: dusk + part.begins * 60 for lane, part in PARTS.items()}
        self._timeline = Timeline(dusk, self._begins)
        self._supervisors: list[Supervisor] = []
        self._settled: set[str] = set()

    def play(self, progress: Callable[[int, int], None]) -> None:
        """Simulate the night, calling `progress` with the finished and total runs. If that raises, stop early."""
        runs = sum(part.runs for part in PARTS.values())
        with closing(Record(self.repo)) as record, record.transaction():
            pass  # the first transaction creates the record
        with ThreadPoolExecutor(len(PARTS)) as pool:
            try:
                playing = {pool.submit(self._play_lane, lane) for lane in PARTS}
                while playing:
                    progress(len(self._settled), runs)
                    over, playing = wait(playing, 0.1, FIRST_EXCEPTION)
                    for lane in over:
                        lane.result()
                progress(runs, runs)
            finally:
                self._abandon()
        for name in DATES:
            os.environ.pop(name, None)

    def _abandon(self) -> None:
        self._timeline.abandon()
        for supervisor in self._supervisors:
            supervisor.duty.terminated = "SIGTERM"
            ring(self.repo, supervisor.duty.name)

    def _play_lane(self, lane: str) -> None:
        clock, part = LaneClock(self._timeline, lane), PARTS[lane]
        try:
            with closing(NightRecord(self.repo, clock, self._settled)) as record:
                survey = NightSurvey(self.repo, record)
                clock.sleep_until(self._begins[lane])
                if part.rejection:
                    self._supervise(survey, clock, Orders(runs=1))
                    clock.sleep_until(clock.now() + 9 * 60)
                    send(survey, lane, Signal("reject", text=part.rejection), clock.now(), restart=False)
                self._supervise(survey, clock, Orders(runs=LIVE[lane]) if lane in LIVE else Orders())
                _date_stop_files(survey, lane)
        finally:
            self._timeline.leave(lane)

    def _supervise(self, survey: Survey, clock: LaneClock, orders: Orders) -> None:
        lock = survey.lock(clock.lane)
        lock.take()
        try:
            supervisor = Supervisor(survey, survey.named(clock.lane).spec, orders, clock)
            self._supervisors.append(supervisor)
            if self._timeline.abandoned:
                supervisor.duty.terminated = "SIGTERM"
            stopped = supervisor.supervise()
        finally:
            lock.release()
        if stopped.refused:
            raise LoopError(f"the demo's lane {clock.lane} could not play its night: {stopped.reason}")


def _date_stop_files(survey: Survey, name: str) -> None:
    """Set the block and claim files' modification times to the simulated time, which gives their age."""
    files, now = survey.named(name).files, survey.record.now()
    for notice in filter(None, (files.block, files.claim)):
        if (path := survey.repo.root / notice.path).exists():
            os.utime(path, (now, now))
