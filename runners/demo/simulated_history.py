"""Simulates the night before the demo opens: a real supervisor for each lane, in a thread, on a clock in the past."""

import json
import os
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from datetime import datetime
from typing import NamedTuple

from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Fact, PhaseChanged, ProcessSpawned, RunSettled, Signal, StartOptions, StoredFact
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import LoopError
from lanes.util.files import read_tail
from lanes.util.text import last_line
from runners.demo.scratch_repo import GIT_DATE_VARIABLES, git_dates
from runners.demo.simulated_clock import LaneClock, SimulatedTime
from runners.process.run_files import STDOUT
from runners.signals.send import send_to_worker
from runners.supervisor.loop import Supervisor

HISTORY_SECONDS = 6 * 3600


class LaneScript(NamedTuple):
    """What one lane does during the simulated night."""

    start_minute: int  # minutes after the night starts
    runs: int  # how many it makes, including those that hit the usage limit
    rejection: str = ""  # if set, the operator rejects its first run with this message


LANE_SCRIPTS = {
    "receipt": LaneScript(0, 2, "Prices are pence. No floats, even for display."),
    "cart": LaneScript(2, 3),
    "tax": LaneScript(30, 4),
    "speed": LaneScript(130, 2),
    "shipping": LaneScript(60, 1),
    "search": LaneScript(85, 4),
}
LIVE_LANES = {"search": 3}  # the lanes that continue live, each with its number of counted runs in the night


class SimulationRecord(Record):
    """A record that also drives its lane's simulated clock, since every step of a supervisor adds a fact."""

    def __init__(self, repo: Repo, clock: LaneClock, settled: set[str]) -> None:
        super().__init__(repo, clock.now)
        self.clock, self.settled = clock, settled
        self._query("PRAGMA synchronous = OFF")  # the data is disposable, so lanes need not wait for the disk

    def add(self, lane: str, fact: Fact) -> StoredFact:
        """Store the fact, set git's dates to its time, and update the simulated clock."""
        with self.transaction():  # so that the facts are stored in the order of time
            stored = super().add(lane, fact)
            os.environ.update(git_dates(stored.at))
        match fact:
            case PhaseChanged():
                self.clock.wait_until = fact.until
            case RunSettled():
                self.settled.add(fact.run)
            case ProcessSpawned() if fact.run:
                self._wait_for_agent(fact)
        return stored

    def _wait_for_agent(self, agent: ProcessSpawned) -> None:
        """Wait for the scripted agent to exit, then advance the clock to the time of its last event.

        At night the agent does not sleep. It only dates its events as if it had.
        """
        while agent.child.is_alive() and not self.clock.simulated_time.aborted:
            time.sleep(0.01)
        try:
            event = json.loads(last_line(read_tail(self.repo.run_dir(agent.run) / STDOUT, 4000), 4000))
        except ValueError:
            return  # its output is incomplete, which the supervisor will notice
        self.clock.sleep_until(datetime.fromisoformat(event["timestamp"]).timestamp())


class SimulationRepoReader(RepoReader):
    """A repository reader that does not look for external processes."""

    def _external_processes(self) -> list[ExternalProcess]:
        """Return none: nothing else runs in a repository this new, and each lane would scan all processes."""
        return []


class HistorySimulation:
    """Runs every lane's script for the night, each in its own thread."""

    def __init__(self, repo: Repo, history_start: float) -> None:
        self.repo = repo
        self._start_times = {lane: history_start + script.start_minute * 60 for lane, script in LANE_SCRIPTS.items()}
        self._time = SimulatedTime(history_start, self._start_times)
        self._supervisors: list[Supervisor] = []
        self._settled: set[str] = set()

    def run(self, progress: Callable[[int, int], None]) -> None:
        """Simulate the night, calling `progress` with the finished and total runs. If that raises, stop early."""
        runs = sum(script.runs for script in LANE_SCRIPTS.values())
        with closing(Record(self.repo)) as record, record.transaction():
            pass  # the first transaction creates the record
        with ThreadPoolExecutor(len(LANE_SCRIPTS)) as pool:
            try:
                running = {pool.submit(self._run_lane, lane) for lane in LANE_SCRIPTS}
                while running:
                    progress(len(self._settled), runs)
                    finished, running = wait(running, 0.1, FIRST_EXCEPTION)
                    for lane in finished:
                        lane.result()
                progress(runs, runs)
            finally:
                self._abort()
        for name in GIT_DATE_VARIABLES:
            os.environ.pop(name, None)

    def _abort(self) -> None:
        self._time.abort()
        for supervisor in self._supervisors:
            supervisor.signals.terminate("SIGTERM")

    def _run_lane(self, lane: str) -> None:
        clock, script = LaneClock(self._time, lane), LANE_SCRIPTS[lane]
        try:
            with closing(SimulationRecord(self.repo, clock, self._settled)) as record:
                reader = SimulationRepoReader(self.repo, record)
                clock.sleep_until(self._start_times[lane])
                if script.rejection:
                    self._supervise(reader, clock, StartOptions(runs=1))
                    clock.sleep_until(clock.now() + 9 * 60)
                    send_to_worker(reader, lane, Signal("reject", text=script.rejection), clock.now(), restart=False)
                self._supervise(
                    reader, clock, StartOptions(runs=LIVE_LANES[lane]) if lane in LIVE_LANES else StartOptions()
                )
                _backdate_stop_files(reader, lane)
        finally:
            self._time.remove_lane(lane)

    def _supervise(self, reader: RepoReader, clock: LaneClock, options: StartOptions) -> None:
        lock = reader.supervisor_lock(clock.lane)
        lock.try_acquire()
        try:
            supervisor = Supervisor(reader, reader.read_named_worker(clock.lane).spec, options, clock)
            self._supervisors.append(supervisor)
            if self._time.aborted:
                supervisor.signals.terminate("SIGTERM")
            stopped = supervisor.supervise()
        finally:
            lock.release()
        if stopped.refused:
            raise LoopError(f"the demo's lane {clock.lane} could not play its night: {stopped.reason}")


def _backdate_stop_files(reader: RepoReader, name: str) -> None:
    """Set the block and claim files' modification times to the simulated time, which gives their age."""
    files, now = reader.read_named_worker(name).files, reader.record.now()
    for marker in filter(None, (files.block, files.claim)):
        if (path := reader.repo.root / marker.path).exists():
            os.utime(path, (now, now))
