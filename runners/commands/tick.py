"""Runs one pass of the scheduler for lanes of any layout, with its steps in Looper's order.

It obeys the signals file, reclaims dead leases, cleans up after crashed supervisors, and catches up with the forge.
Then it ranks the workers, starts one run in each free slot, writes the ledgers, and carries out waiting decisions.
A tick that finds another one starting runs starts none.
"""

import math
import time
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct, structs

from lanes.model.worker_names import worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import PhaseChanged, SlotRequested, StartOptions
from lanes.record.histories.worker import DECISION_SIGNALS, WorkerHistory
from lanes.repo.paths import Repo
from lanes.state.pull_requests import run_to_deliver
from lanes.state.status import is_waiting_for_other_items
from lanes.state.worker import Worker
from lanes.util.locks import Lock
from lanes.util.text import format_count
from lanes.util.times import format_clock_time
from runners.admission.after_run import RestPeriod, decide_after_run
from runners.admission.other_workers import read_other_workers
from runners.admission.plan import Plan
from runners.admission.rules import (
    QUEUED_FOR_CHECKOUT,
    QUEUED_FOR_SLOT,
    WAITING_FOR_ITEMS,
    AdmissionInput,
    StopDecision,
    admit,
    runs_items,
)
from runners.admission.slot_ranking import rank_key, slot_bid
from runners.budget.grant import reclaim_leases
from runners.commands.launch import LaunchResult, launch
from runners.ledgers.writing import write_ledgers
from runners.maintenance.disk_space import ensure_disk_space
from runners.notify.notifier import NotifierLauncher
from runners.process.detach import DetachedSupervisor
from runners.remote.sync import push_remote
from runners.signals.from_file import send_filed_signals
from runners.signals.receipts import WorkerActivity, acknowledge_signals
from runners.signals.send import cleanup_options

RECOVERY_TIMEOUT = 10.0  # seconds to wait for crashed workers to be recovered
START_TIMEOUT = 120.0  # seconds to wait for a started worker to take its slot, while others are queued
FORGE_TIMEOUT = 120.0  # seconds to wait for lanes to catch up with the forge, while others may want to start


class TickStep(Struct, frozen=True):
    """One finished step of a tick, with a line for each thing that it did. The fields are those of `tick --json`."""

    name: str
    did: list[str]


def tick_lock(repo: Repo) -> Lock:
    """Return the lock that lets only one tick at a time start runs."""
    return Lock(repo.state_dir / "tick.lock")


def manual_tick_marker(repo: Repo) -> Path:
    """Return the path of the file that exists once the operator has run a tick successfully by hand."""
    return repo.state_dir / "ticked"


class Tick(Struct):
    """One pass of the scheduler: applies signals, recovers crashed workers, and fills the free slots with runs."""

    reader: RepoReader
    options: StartOptions
    only_lanes: Collection[str] = ()  # the lanes that it may start; empty means all
    launches: dict[str, LaunchResult] = {}  # by the name of each worker that it tried to start
    failed: bool = False
    was_locked_out: bool = False  # another tick held the lock, so this one started nothing
    _queue: list[Worker] = []
    _start_refusal: str | None = None  # why no run may start

    def run_steps(self) -> Iterator[TickStep]:
        """Run the pass, yielding each step as soon as it is done."""
        repo_state = self.reader.read_repo()
        repo_state.raise_if_errors()
        lanes = repo_state.select_lanes(None)
        leases = sum(len(each.active_runs) for each in repo_state.histories.values())
        yield TickStep(
            "read", [f"{format_count(len(lanes), 'lane')}; {leases} of {repo_state.settings.max_parallel} slots leased"]
        )
        yield TickStep("signals", self._apply_file_signals())
        self.reader.repo.make_state_dir()
        lock = tick_lock(self.reader.repo)
        if not lock.try_acquire():
            self.was_locked_out = True
            yield TickStep("start", ["another tick is starting runs, so this one starts none"])
            return
        try:
            yield TickStep(
                "reclaim", [f"run {run} is booked as lost" for run in reclaim_leases(self.reader, time.time())]
            )
            yield TickStep("refresh", self._recover_workers())
            if any(each.opens_pull_requests for each in repo_state.lane_settings.values()):
                yield TickStep("forge", self._catch_up_with_forge())
            passed_over = self._build_queue()
            yield TickStep(
                "refill", [f"{worker.name}: {item}" for worker in self._queue for item in self._next_items(worker)]
            )
            yield TickStep(
                "rank", [*(_ranking_text(worker) for worker in self._queue if not runs_items(worker)), *passed_over]
            )
            yield TickStep("start", self._start_queued())
        finally:
            lock.release()
        yield TickStep("ledgers", write_ledgers(self.reader, refresh=True))
        yield TickStep("integrate", self._start_pending_actions())
        push_remote(self.reader)
        if repo_state.settings.notify:  # send the events that were queued while no notifier was running
            NotifierLauncher(self.reader.repo).ensure_running(repo_state.settings.notify)

    def _workers(self) -> list[Worker]:
        repo_state = self.reader.read_repo()
        return [self.reader.read_worker(repo_state, spec) for spec in (repo_state.specs | repo_state.workers).values()]

    def _lanes(self) -> list[Worker]:
        """Return each lane's own worker, whose supervisor starts those of its items."""
        return [worker for worker in self._workers() if not worker.spec.is_item]

    def _chosen_lanes(self) -> list[Worker]:
        return [worker for worker in self._lanes() if not self.only_lanes or worker.spec.lane in self.only_lanes]

    def _next_items(self, lane: Worker) -> list[str]:
        rows = Plan(lane, time.time(), self.options).next_to_start()
        return [row.item.id for row in islice(rows, lane.settings.workers or 1)]

    def _apply_file_signals(self) -> list[str]:
        """Apply the signals in the signals file, and return a line for each signal and each problem."""
        file_signals = send_filed_signals(self.reader, time.time(), restart=False)
        self._start_refusal, self.failed = file_signals.stop_reason, bool(file_signals.problems)
        return [*file_signals.descriptions, *(f"not obeyed: {problem}" for problem in file_signals.problems)]

    def _recover_workers(self) -> list[str]:
        """Recover crashed workers, and apply the pending signals of unsupervised ones. Return a line for each crash.

        Recovery starts a supervisor that makes no runs. It records what the dead one left and keeps its work.
        """
        record, now, crashed = self.reader.record, time.time(), []
        for worker in self._workers():
            if worker.has_crashed and not worker.spec.is_item:
                crashed.append(worker)
            elif worker.history.pending_signals() and not worker.external_runner(now):
                with record.transaction():
                    if record.history(worker.name).supervisor is None:
                        acknowledge_signals(record, worker.name, WorkerActivity.UNSUPERVISED)
        locks = [self.reader.supervisor_lock(name) for name in self._start_cleanups(crashed)]
        _wait_until(lambda: not any(each.is_held() for each in locks), RECOVERY_TIMEOUT)
        return [f"{worker_label(each.name)}: its loop-tui process had died; its work is kept" for each in crashed]

    def _start_cleanups(self, workers: list[Worker]) -> dict[str, str | None]:
        """Start a supervisor without runs for each worker, and return what `DetachedSupervisor.wait_for_ids` does."""
        starts = {each.name: cleanup_options(each.history, no_sandbox=self.options.no_sandbox) for each in workers}
        return DetachedSupervisor(self.reader.repo, starts).wait_for_ids() if starts else {}

    def _catch_up_with_forge(self) -> list[str]:
        """Have each lane without a supervisor act on its pull requests, short of any run. Return its results.

        It comes before the ranking, since a merge or a comment may give a lane something to run.
        """
        lanes, now = self._chosen_lanes(), time.time()
        due = [
            each
            for each in lanes
            if _has_forge_work(each) and not (each.history.supervisor or each.external_runner(now))
        ]
        if not due:
            return []
        names, options = [each.name for each in due], structs.replace(self.options, runs=0)
        launches = launch(self.reader, names, options, resume=False, commit_task=False)
        locks = [self.reader.supervisor_lock(name) for name in names]
        _wait_until(lambda: not any(each.is_held() for each in locks), FORGE_TIMEOUT if len(lanes) > 1 else math.inf)
        lines: list[str] = []
        for before, launched in zip(due, launches, strict=True):
            lane = self.reader.read_named_worker(before.name)
            lines += _forge_news(before, lane)
            stop = lane.history.last_stop if launched.supervisor_id else None
            if lane.history.supervisor and launched.supervisor_id:  # it is still checking work, or has crashed
                self.launches[lane.name] = launched
            elif launched.failed or (stop and stop.failed):
                reason = stop.reason if stop else launched.reason
                self.launches[lane.name], self.failed = LaunchResult(lane.name, None, reason, failed=True), True
                lines.append(f"{lane.name}: {reason}")
        return lines

    def _build_queue(self) -> list[str]:
        """Queue the workers that may start, best first. Return a line for each other worker, saying why it may not."""
        workers, passed_over = self._chosen_lanes(), []
        runs_started = self._count_runs_started()
        for worker in sorted(workers, key=lambda worker: rank_key(slot_bid(worker, runs_started), runs_started)):
            if reason := self._reason_to_skip(worker, time.time()):
                passed_over.append(f"{worker_label(worker.name)} is passed over: {reason}")
                continue
            self._queue.append(worker)

        def place(worker: Worker) -> tuple[float, bool]:
            """Sort workers that have an item first, but after any worker that would otherwise starve."""
            return rank_key(slot_bid(worker, runs_started), runs_started)[0], not runs_items(worker)

        self._queue.sort(key=place)
        return passed_over

    def _count_runs_started(self) -> int:
        """Return how many runs have been started in the whole repository."""
        return sum(history.runs for history in self.reader.record.histories().values())

    def _reason_to_skip(self, worker: Worker, now: float) -> str | None:
        """Return why the worker may not start now, or None if it may."""
        if worker.history.supervisor:
            return "it is running already"
        if worker.name in self.launches:
            return "it has not caught up with the forge"
        others = read_other_workers(self.reader, self.reader.read_repo(), worker, now)
        admission = admit(worker, AdmissionInput(self.options, others=others), now)
        # A stop that raises a block is no reason to skip, because only a supervisor writes the block.
        if isinstance(admission, PhaseChanged) or (isinstance(admission, StopDecision) and not admission.block_request):
            self.failed |= isinstance(admission, StopDecision) and admission.failed
            # A wait that has no end time gives as its reason what it waits for.
            is_open_wait = isinstance(admission, PhaseChanged) and admission.state == "waiting" and not admission.until
            return f"it waits {admission.reason}" if is_open_wait else admission.reason
        last = None if runs_items(worker) else worker.history.last_run
        is_woken = worker.history.wake_signal or (last and worker.history.review.requested_at > last.started)
        wait = decide_after_run(last, worker) if last and last.ended and not is_woken else None
        if last and last.ended and isinstance(wait, RestPeriod) and now < last.ended + wait.seconds:
            return f"its next run is due at {format_clock_time(last.ended + wait.seconds, now)}"
        return None

    def _start_queued(self) -> list[str]:
        """Start queued workers while there are free slots, and return a line for each worker that was queued."""
        if self._queue and (reason := self._start_refusal or ensure_disk_space(self.reader, time.time())):
            self.failed = True
            return [f"nothing starts: {reason}"]
        earlier = set(self.launches)
        while batch := self._take_next_batch():
            launches = launch(self.reader, batch, self.options, resume=False, commit_task=False)
            self.launches |= {each.lane: each for each in launches}
            if self._queue:  # a started worker may still free its slot, for example if none of its triggers fires
                _wait_until(
                    lambda: not any(_is_starting(each) for each in self._workers() if each.spec.lane in self.launches),
                    START_TIMEOUT,
                )
        lines = [
            ": ".join(filter(None, (each.lane, "started" if each.supervisor_id else "not started", each.reason)))
            for each in self.launches.values()
            if each.lane not in earlier
        ]
        self.failed |= any(each.failed for each in self.launches.values())
        is_full = self._free_slots(self._workers()) <= 0
        for worker in self._queue:
            queued = QUEUED_FOR_CHECKOUT if _needs_checkout(worker) and not is_full else QUEUED_FOR_SLOT
            lines.append(f"{worker_label(worker.name)}: waits {queued.reason}")
        return lines

    def _take_next_batch(self) -> list[str]:
        """Remove and return the queued workers that there is room for. The rest keep their places for a later tick."""
        workers, runs_started = self._workers(), self._count_runs_started()
        free, batch = self._free_slots(workers), list[str]()
        checkout_is_taken = any(
            _needs_checkout(worker) and worker.is_working and _is_busy(worker) for worker in workers
        )
        for worker in list(self._queue):
            if free > 0 and not (_needs_checkout(worker) and checkout_is_taken):
                self._queue.remove(worker)
                batch.append(worker.name)
                free -= max(1, len(self._next_items(worker)))
                checkout_is_taken |= _needs_checkout(worker)
            elif self.reader.record.history(worker.name).bid is None:
                self.reader.record.add(worker.name, SlotRequested(slot_bid(worker, runs_started)))
        return batch

    def _free_slots(self, workers: list[Worker]) -> int:
        leases = sum(len(worker.history.active_runs) for worker in workers)
        return self.reader.read_repo().settings.max_parallel - leases - sum(map(_is_starting, workers))

    def _start_pending_actions(self) -> list[str]:
        """Start a supervisor without runs for each worker that has a pending decision or work ready to land.

        Return a line for each. A worker that has a supervisor is skipped, since that supervisor does this itself.
        """
        lanes, due = self._lanes(), {}
        for worker in lanes:
            actions = filter(None, (_pending_action(worker, each) for each in worker.worker_histories))
            action = None if worker.history.supervisor or worker.name in self.launches else next(actions, None)
            if action and not worker.external_runner(time.time()):
                due[worker.name] = action
        ids = self._start_cleanups([each for each in lanes if each.name in due])
        started = {name: LaunchResult(name, ids[name]) for name in due if ids.get(name)}
        self.launches |= started
        return [f"{worker_label(name)}: {due[name]}" for name in started]


def _has_forge_work(lane: Worker) -> bool:
    """Return whether the lane has a pull request to follow, or work to open one with."""
    histories = lane.worker_histories if lane.settings.opens_pull_requests else ()
    return any(each.forge.pull_request or run_to_deliver(each) for each in histories)


def _forge_news(before: Worker, after: Worker) -> Iterator[str]:
    """Yield a line for each of the lane's workers whose work has fared differently since `before`."""
    for name, history in after.histories.items():
        earlier = before.histories.get(name)
        if (run := history.last_run) and earlier and earlier.settled_at != history.settled_at:
            yield f"{worker_label(name)}: {run.reason}"


def _pending_action(lane: Worker, history: WorkerHistory) -> str | None:
    """Describe the pending decision or landing that needs a supervisor, or return None if there is none."""
    if decisions := history.pending_signals(*DECISION_SIGNALS):
        return f"carrying out {decisions[0].signal.name}"
    is_cancelled = history.hold is not None and history.hold.state == "cancelled"
    has_work_to_land = any(candidate.cleared for candidate in history.candidates.values())
    has_work_to_land &= not (is_waiting_for_other_items(history) or lane.settings.opens_pull_requests)
    return "trying again to land work that waited for the checkout" if has_work_to_land and not is_cancelled else None


def _is_starting(worker: Worker) -> bool:
    """Return whether the worker has no lease yet, but is about to take one or is waiting for a free slot."""
    supervisor, history = worker.history.supervisor, worker.history
    if not (supervisor and worker.is_working) or history.open_runs or history.phase == WAITING_FOR_ITEMS:
        return False
    return (supervisor.options.once and not supervisor.runs) or (
        history.bid is not None and history.bid.wants == "slot"
    )


def _needs_checkout(worker: Worker) -> bool:
    """Return whether the worker's runs take the operator's checkout, which has room for one at a time."""
    return not worker.settings.workspace_kind.is_private


def _is_busy(worker: Worker) -> bool:
    return bool(worker.history.open_runs) or _is_starting(worker)


def _ranking_text(worker: Worker) -> str:
    """Return a line with the figures by which the worker is ranked."""
    bid = slot_bid(worker, 0)
    return f"{worker.name}: priority {bid.priority:g}, ROI {bid.roi:g}, urgency {bid.urgency:.2g}"


def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    """Poll until `condition` holds or `seconds` have passed."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
