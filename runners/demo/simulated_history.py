"""Simulates the night before the demo opens: the real supervisors, in threads, on a clock in the past."""

import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from datetime import datetime

from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.reader.discovery import MAIN_LANE
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Fact, ProcessSpawned, RunSettled, Signal, StartOptions, StoredFact
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.state.external_processes import ExternalProcess
from lanes.state.planning import waiting_proposals
from lanes.util.errors import LoopError
from lanes.util.files import read_tail
from lanes.util.text import last_line
from runners.demo.scratch_repo import GIT_DATE_VARIABLES, git_dates
from runners.demo.simulated_clock import SimulatedTime, WorkerClock
from runners.process.clock import Clock
from runners.process.run_files import STDOUT
from runners.signals.send import send_to_worker
from runners.supervisor.loop import Supervisor

HISTORY_SECONDS = 3 * 3600
# The planner's run, and one for each agent. Each takes a second or more, and the screen must open within ten.
NIGHT_RUNS = 5
READING_SECONDS = 6 * 60  # that the operator takes over the plan


class SimulationRecord(Record):
    """A record that also drives its worker's simulated clock, since every step of a supervisor adds a fact."""

    def __init__(self, repo: Repo, clock: WorkerClock, settled: set[str]) -> None:
        super().__init__(repo, clock.now)
        self.clock, self.settled = clock, settled
        self._query("PRAGMA synchronous = OFF")  # the data is disposable, so workers need not wait for the disk

    def add(self, lane: str, fact: Fact) -> StoredFact:
        """Store the fact, set git's dates to its time, and update the simulated clock."""
        with self.transaction():  # so that the facts are stored in the order of time
            stored = super().add(lane, fact)
            os.environ.update(git_dates(stored.at))
        match fact:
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
        """Return none: nothing else runs in a repository this new, and each worker would scan all processes."""
        return []


class HistorySimulation:
    """Plays the night: the planner's run, the approval and the items' runs."""

    def __init__(self, repo: Repo, history_start: float) -> None:
        self.repo = repo
        self._time = SimulatedTime(history_start)
        self._supervisors: list[Supervisor] = []
        self._settled: set[str] = set()

    def run(self, progress: Callable[[int, int], None]) -> None:
        """Simulate the night, calling `progress` with the finished and total runs. If that raises, stop early."""
        with ThreadPoolExecutor(1) as pool:
            try:
                progress(0, NIGHT_RUNS)
                night = pool.submit(self._play)
                while wait([night], 0.1).not_done:
                    progress(min(len(self._settled), NIGHT_RUNS - 1), NIGHT_RUNS)
                night.result()
                progress(NIGHT_RUNS, NIGHT_RUNS)
            finally:
                self._abort()
        for name in GIT_DATE_VARIABLES:
            os.environ.pop(name, None)

    def _abort(self) -> None:
        self._time.abort()
        for supervisor in self._supervisors:
            supervisor.signals.terminate("SIGTERM")

    @contextmanager
    def _open_thread(self, repo: Repo, _: Clock, worker: str) -> Iterator[tuple[RepoReader, WorkerClock]]:
        """Yield the reader and the clock for a worker's thread. The worker counts as busy until it ends."""
        clock = WorkerClock(self._time, worker)
        self._time.mark_busy(worker)
        try:
            with closing(SimulationRecord(repo, clock, self._settled)) as record:
                yield SimulationRepoReader(repo, record), clock
        finally:
            self._time.mark_idle(worker)

    def _play(self) -> None:
        with self._open_thread(self.repo, Clock(), MAIN_LANE) as (reader, clock):
            self._supervise(reader, clock, StartOptions())
            clock.sleep_until(clock.now() + READING_SECONDS)
            for proposal in waiting_proposals(reader.read_named_worker(MAIN_LANE)):
                _send(reader, clock, Signal("approve_plan", proposal=proposal.id))
            self._run_first_items(reader, clock)

    def _run_first_items(self, reader: RepoReader, clock: Clock) -> None:
        """Let each agent make one run. The first change waits for review and the others land, so that both are seen."""
        local_settings = self.repo.root / LOCAL_SETTINGS_FILE
        local_settings.write_text("land: auto\n", encoding="utf-8")
        _send(reader, clock, Signal("escalate_to_master"))
        self._supervise(reader, clock, StartOptions(runs=1, once=True))
        local_settings.unlink()
        _backdate_questions(reader)

    def _supervise(self, reader: RepoReader, clock: Clock, options: StartOptions) -> None:
        with reader.supervisor_lock(MAIN_LANE).acquired():
            supervisor = Supervisor(reader, reader.read_named_worker(MAIN_LANE).spec, options, clock, self._open_thread)
            self._supervisors.append(supervisor)
            if self._time.aborted:
                supervisor.signals.terminate("SIGTERM")
            stopped = supervisor.supervise()
        if stopped.refused or self._time.aborted:
            raise LoopError(f"the demo could not play its night: {stopped.reason}")


def _send(reader: RepoReader, clock: Clock, signal: Signal) -> None:
    sent = send_to_worker(reader, MAIN_LANE, signal, clock.now(), restart=False)
    if sent.state == "refused":
        raise LoopError(f"the demo could not play its night: {sent.reason}")


def _backdate_questions(reader: RepoReader) -> None:
    """Date each block file as its item's last run, since the file's modification time gives the question's age."""
    lane = reader.read_named_worker(MAIN_LANE)
    for worker, block in lane.item_blocks.items():
        asked_at = lane.histories[worker].settled_at
        os.utime(reader.repo.root / block.path, (asked_at, asked_at))
