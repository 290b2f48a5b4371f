"""Starts the supervisors of a lane's items, each in a thread of its own, for the lane's supervisor."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Protocol

from msgspec import structs

from lanes.model.types import LaneSpec
from lanes.reader.repo_reader import RepoReader
from lanes.record.database import RecordDamaged
from lanes.record.facts import StartOptions, SupervisorStopped, TaskBegun
from lanes.record.histories.worker import DECISION_SIGNALS, HOLD_SIGNALS, WorkerHistory
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.state.items import LaneItems
from runners.admission.plan import Plan
from runners.admission.revisions import owed_revisions
from runners.budget.grant import count_free_slots
from runners.context.machine_lock import WorkerHeldElsewhere
from runners.context.signal_watcher import SignalWatcher
from runners.context.worker_context import WorkerContext
from runners.decisions.delivery import Delivery
from runners.process.clock import Clock
from runners.process.wakeup import wake
from runners.supervisor.error_log import log_error

RETRY_SECONDS = 60.0  # before an item's supervisor is started again, if it achieved nothing and nothing has changed
LOCK_WAIT_SECONDS = 5.0


class _HeldByConversation(Exception):
    """The item has a supervisor outside its lane's process."""


class ItemSupervisor(Protocol):
    """What a thread needs of the supervisor that it runs."""

    signals: SignalWatcher

    def supervise(self, on_started: Callable[[str], None]) -> SupervisorStopped: ...


MakeSupervisor = Callable[[RepoReader, LaneSpec, StartOptions, Clock], ItemSupervisor]
# Given the repository, the lane's clock and an item's worker, it lends that item's thread a reader and a clock.
OpenThread = Callable[[Repo, Clock, str], AbstractContextManager[tuple[RepoReader, Clock]]]


@contextmanager
def open_own_reader(repo: Repo, clock: Clock, worker: str) -> Iterator[tuple[RepoReader, Clock]]:
    """Yield a reader with a connection of its own to the record, and the lane's clock."""
    with closing(Record(repo, clock.now)) as record:
        yield RepoReader(repo, record), clock


class _ItemThread(threading.Thread):
    """Supervises one item for one run or, if `options.runs` is 0, only for its signals and leftover work."""

    def __init__(
        self, lane: WorkerContext, spec: LaneSpec, options: StartOptions, make: MakeSupervisor, open_thread: OpenThread
    ) -> None:
        super().__init__(name=spec.name)
        self.spec, self.options, self._make, self._open = spec, options, make, open_thread
        self._root, self._clock = lane.repo.root, lane.clock
        self.supervisor: ItemSupervisor | None = None
        log = lane.repo.supervisor_log
        self.stopped = SupervisorStopped(f"loop-tui failed while it ran an item; see {log}", failed=True)
        self.damage: RecordDamaged | None = None
        self.has_started, self.has_ended = threading.Event(), threading.Event()

    def run(self) -> None:
        repo = Repo(self._root)
        try:
            with self._open(repo, self._clock, self.spec.name) as (reader, clock):
                self._supervise(reader, clock)
        except _HeldByConversation:
            self.stopped = SupervisorStopped("you opened its conversation")
        except WorkerHeldElsewhere:
            self.stopped = SupervisorStopped("another machine has the item, or the remote cannot be reached")
        except RecordDamaged as error:
            self.damage = error
        except Exception as error:  # the other items go on, and this one shows as crashed
            log_error(self.spec.name, error)
        finally:
            self.has_ended.set()
            self.has_started.set()
            wake(repo, self.spec.lane)

    def _supervise(self, reader: RepoReader, clock: Clock) -> None:
        # The supervisor of a conversation keeps the lock for a moment after its stop is recorded.
        with reader.supervisor_lock(self.spec.name).acquired(LOCK_WAIT_SECONDS, _HeldByConversation()):
            self.supervisor = self._make(reader, self.spec, self.options, clock)
            self.stopped = self.supervisor.supervise(lambda _: self.has_started.set())


class ItemThreads:
    """The items that one lane's supervisor has at work. Each thread makes one run, and then frees its slot."""

    def __init__(
        self, context: WorkerContext, make: MakeSupervisor, open_thread: OpenThread, delivery: Callable[[], Delivery]
    ) -> None:
        self._context, self._make, self._open, self._delivery = context, make, open_thread, delivery
        self._threads: dict[str, _ItemThread] = {}
        self._runs_by_slot = Counter[int]()
        self._has_started_runs = False
        # For each item whose latest start made no run: when to try again, and its `_state` at that start.
        self._last_starts: dict[str, tuple[float, object]] = {}
        self.stops: dict[str, SupervisorStopped] = {}  # of each item's latest run, oldest first

    @property
    def is_busy(self) -> bool:
        return bool(self._threads)

    @property
    def has_ended_thread(self) -> bool:
        """Whether a thread has ended since `collect`."""
        return any(thread.has_ended.is_set() for thread in self._threads.values())

    @property
    def runs(self) -> int:
        return self._runs_by_slot.total()

    @property
    def rounds(self) -> int:
        """The fewest runs that any slot has made. With `once`, it is 1 as soon as any run has started."""
        if self._context.options.once:
            return int(self._has_started_runs)
        return min(self._runs_by_slot[slot] for slot in self._slots)

    @property
    def _slots(self) -> range:
        return range(self._context.worker.settings.workers or 1)

    def collect(self) -> None:
        """Join the threads that have ended, and count their runs.

        Raise RecordDamaged if one could not read the record. The lane's own connection may not show the damage.
        """
        for name, thread in [each for each in self._threads.items() if each[1].has_ended.is_set()]:
            thread.join()
            del self._threads[name]
            if thread.damage:
                raise thread.damage
            stopped = thread.stopped
            if thread.options.runs:
                self._runs_by_slot[thread.options.slot] += stopped.runs
                self.stops.pop(name, None)
                self.stops[name] = stopped
            if stopped.runs:
                del self._last_starts[name]

    def start_ready(self) -> None:
        """Start ready items in the free slots."""
        context, options, now = self._context, self._context.options, self._context.clock.now()
        lane, limit = context.worker, options.runs
        is_over = options.revisions_only or options.is_past_until(now) or bool(limit and self.rounds >= limit)
        revisions = owed_revisions(lane, options, now)
        if lane.history.pending_signals(*HOLD_SIGNALS) or (is_over and not revisions):
            return
        is_catching_up = any(thread.options.runs == 0 for thread in self._threads.values())
        if options.once and lane.settings.opens_pull_requests and is_catching_up:
            return  # so that its only round includes revisions, and items that a merge makes ready
        if any(each.verified_claim for each in lane.worker_histories):
            self._begin_task()
        plan = Plan(context.worker, now)
        taken = {thread.options.slot for thread in self._threads.values() if thread.options.runs}
        if not is_over:
            used_up = (slot for slot, runs in self._runs_by_slot.items() if limit and runs >= limit)
            taken |= {*plan.slots_at_rest(), *used_up}
        free = [slot for slot in self._slots if slot not in taken]
        if options.once:  # it starts only what can run now
            free = free[: max(1, count_free_slots(context))]
        ready = (row.worker for row in plan.next_to_start() if row.worker != context.name)
        allowed = (name for name in ready if (name in revisions or not is_over) and self._may_start(name, runs=1))
        for slot, name in zip(free, allowed, strict=False):
            until = None if name in revisions else options.until
            self._start(name, structs.replace(options, runs=1, slot=slot, until=until, revisions_only=False))
            self._has_started_runs = True

    def start_pending_actions(self) -> None:
        """Start, without a run, each item that has crashed, has a decision to carry out or has work that can land."""
        context = self._context
        items = LaneItems(context.worker)
        open_items = {items.worker_of(item.id) for item in items.own if not items.is_closed(item.id)}
        for name in context.repo_state.worker_names(context.name)[1:]:
            is_closed = bool(items.own) and name not in open_items
            if self._has_pending_action(name, items, is_closed=is_closed) and self._may_start(name, runs=0):
                self._start(name, structs.replace(context.options, runs=0, revisions_only=False))

    def terminate(self, signal_name: str) -> None:
        for thread in self._threads.values():
            if thread.supervisor:
                thread.supervisor.signals.terminate(signal_name)

    def close(self) -> None:
        """End the threads that still run, as they do only after a crash of the lane, and wait for them."""
        self.terminate("an error in loop-tui")
        for thread in self._threads.values():
            thread.join()

    def _has_pending_action(self, name: str, items: LaneItems, *, is_closed: bool) -> bool:
        lane, history = self._context.worker, self._context.repo_state.histories[name]
        if history.supervisor:
            return name not in lane.supervised_items
        if lane.history.pending_signals("cancel") or history.live_attach:
            return False
        needed = items.open_needs(history.item) if history.item in items.by_id else []
        if history.pending_signals("accept") and any(self._is_being_decided(items, each) for each in needed):
            return False
        has_leftovers = is_closed and (history.pending_signals() or name in lane.item_blocks)
        has_skipped_work = history.item_history.is_skipped and history.has_unlanded_work
        if history.pending_signals(*DECISION_SIGNALS) or has_leftovers or has_skipped_work:
            return True
        is_cancelled = any(each.hold and each.hold.state == "cancelled" for each in (history, lane.history))
        is_dropped = is_closed and history.item and not history.forge.pull_request  # such work lands only by `accept`
        return not (is_cancelled or is_dropped) and self._delivery().has_pending_step(lane, history)

    def _is_being_decided(self, items: LaneItems, item_id: str) -> bool:
        """Return whether an open item is about to land, so that an `accept` of what is built on it should wait."""
        history, needed = items.history_of(item_id), items.open_needs(item_id)
        if not history.candidates:
            return False
        if items.worker_of(item_id) in self._threads or history.pending_signals("accept"):
            return True
        if needed:
            return any(self._is_being_decided(items, each) for each in needed)
        return self._delivery().has_pending_step(self._context.worker, history)

    def _may_start(self, name: str, *, runs: int) -> bool:
        if name in self._threads:
            return False
        retry_at, state = self._last_starts.get(name, (0, None))
        return self._context.clock.monotonic() >= retry_at or state != self._state(name, runs)

    def _state(self, name: str, runs: int) -> object:
        """Return a value that changes when starting the worker may have another result."""
        histories = self._context.worker.histories
        concerned = (histories.get(each) or WorkerHistory() for each in (name, self._context.name))
        signals = [each.sent_signals[-1].id if each.sent_signals else "" for each in concerned]
        others = max((each.settled_at for other, each in histories.items() if other != name), default=0)
        forge = histories[name].forge if name in histories else None
        awaited_base = self._context.base.tip() if name in histories and histories[name].check_retry else ""
        block = self._context.worker.block
        return runs, signals, others, block, awaited_base, forge and (forge.pull_request, forge.status)

    def _begin_task(self) -> None:
        """Have the workers of the finished task start afresh, since the new one may use the same ids."""
        context = self._context
        finished_at = max(each.settled_at for each in context.worker.worker_histories)
        with context.record.transaction():
            for name, history in context.worker.histories.items():
                is_of_old_task = history.runs or any(sent.sent_at <= finished_at for sent in history.sent_signals)
                if name == context.name or history.verified_claim or (is_of_old_task and not history.has_unlanded_work):
                    context.record.add(name, TaskBegun(finished_at))
        context.reload()

    def _start(self, name: str, options: StartOptions) -> None:
        spec = self._context.repo_state.spec_of(name)
        assert spec
        context = self._context
        is_polled = context.worker.settings.opens_pull_requests and options.runs == 0
        retry_at = context.clock.monotonic() + (context.repo_state.settings.poll_every if is_polled else RETRY_SECONDS)
        retry_at = math.inf if is_polled and options.once else retry_at  # or a forge that hangs would keep it going
        self._last_starts[name] = retry_at, self._state(name, options.runs or 0)
        self._threads[name] = thread = _ItemThread(self._context, spec, options, self._make, self._open)
        thread.start()
        thread.has_started.wait()
