"""Runs one pass of the scheduler for lanes of any layout, with its steps in Looper's order."""

import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from msgspec import Struct, structs

from lanes.facts import Orders, Phase, Queued
from lanes.history import DECISIONS, History
from lanes.lane import Lane
from lanes.locks import Lock
from lanes.repo import Repo
from lanes.survey import Survey
from lanes.text import counted
from lanes.times import clock_time
from runners.broker import reclaim
from runners.contact import tell
from runners.detach import Spawn
from runners.dispatch import TIDY_UP
from runners.filed_signals import take_filed_signals
from runners.launch import Launch, launch
from runners.ledgers.writing import write_ledgers
from runners.notifier import Summons
from runners.others import others_of
from runners.ranking import bid_of, rank
from runners.rules import QUEUED_FOR_CHECKOUT, QUEUED_FOR_SLOT, Rest, Situation, Stop, admit, decide
from runners.signals import Moment, take_signals
from runners.space import guard_space

TIDY_PATIENCE = 10.0  # seconds to wait for crashed workers to be recovered
START_PATIENCE = 120.0  # seconds to wait for a started worker to take its slot, while others are queued


class Step(Struct, frozen=True):
    """One finished step of a tick, with a line for each thing that it did. The fields are those of `tick --json`."""

    name: str
    did: list[str]


def tick_lock(repo: Repo) -> Lock:
    """Return the lock that lets only one tick at a time start runs."""
    return Lock(repo.state_dir / "tick.lock")


def ticked_by_hand(repo: Repo) -> Path:
    """Return the path of the file that exists once the operator has run a tick successfully by hand."""
    return repo.state_dir / "ticked"


class Tick(Struct):
    """One pass of the scheduler: applies signals, recovers crashed workers, and starts as many runs as there
    are slots.
    """

    survey: Survey
    orders: Orders
    only: Collection[str] = ()  # the lanes that it may start; empty means all
    launches: dict[str, Launch] = {}  # by the name of each worker that it tried to start
    failed: bool = False
    _queue: list[Lane] = []
    _bar: str = ""  # why no run may start

    def steps(self) -> Iterator[Step]:
        """Run the pass, yielding each step as soon as it is done."""
        site = self.survey.site()
        site.require_sound()
        lanes, leases = site.select(None), sum(len(each.leases) for each in site.histories.values())
        yield Step("read", [f"{counted(len(lanes), 'lane')}; {leases} of {site.settings.max_parallel} slots leased"])
        yield Step("signals", self._take_signals())
        self.survey.repo.make_state_dir()
        lock = tick_lock(self.survey.repo)
        if not lock.take():
            yield Step("start", ["another tick is starting runs, so this one starts none"])
            return
        try:
            yield Step("reclaim", [f"run {run} is booked as lost" for run in reclaim(self.survey, time.time())])
            yield Step("refresh", self._refresh())
            passed_over = self._line_up()
            yield Step("refill", [f"{lane.name}: {lane.next_item.id}" for lane in self._queue if lane.next_item])
            yield Step("rank", [*(_standing(lane) for lane in self._queue if not lane.next_item), *passed_over])
            yield Step("start", self._start())
        finally:
            lock.release()
        yield Step("ledgers", write_ledgers(self.survey, refresh=True))
        yield Step("integrate", self._integrate())
        tell(self.survey)
        if site.settings.notify:  # send the events that were queued while no notifier was running
            Summons(self.survey.repo).send(site.settings.notify)

    def _workers(self) -> list[Lane]:
        site = self.survey.site()
        return [self.survey.lane(site, spec) for spec in (site.specs | site.workers).values()]

    def _take_signals(self) -> list[str]:
        """Apply the signals in the signals file, and return a line for each signal and each problem."""
        filed = take_filed_signals(self.survey, time.time(), restart=False)
        self._bar, self.failed = filed.bar, bool(filed.problems)
        return [*filed.taken, *(f"not obeyed: {problem}" for problem in filed.problems)]

    def _refresh(self) -> list[str]:
        """Recover crashed workers, and apply the pending signals of unsupervised ones. Return a line for each crash.

        Recovery starts a supervisor that makes no runs. It records what the dead one left and keeps its work.
        """
        record, now, crashed = self.survey.record, time.time(), []
        for lane in self._workers():
            if lane.crashed:
                crashed.append((lane.name, Spawn(self.survey.repo, lane.name, TIDY_UP)))
            elif lane.history.pending() and not lane.rival(now):
                with record.transaction():
                    if record.history(lane.name).shift is None:
                        take_signals(record, lane.name, Moment.UNSUPERVISED)
        for _, spawn in crashed:
            spawn.shift()
        _await(lambda: not any(self.survey.lock(name).is_held() for name, _ in crashed), TIDY_PATIENCE)
        return [f"{name}: its supervisor had died; its work is kept" for name, _ in crashed]

    def _line_up(self) -> list[str]:
        """Queue the workers that may start, best first. Return a line for each other worker, saying why it may not."""
        workers, passed_over = self._workers(), []
        begun = self._begun()
        claimed = {lane.next_item.id for lane in workers if lane.next_item and _is_starting(lane)}
        workers = [lane for lane in workers if not self.only or lane.spec.lane in self.only]
        for lane in sorted(workers, key=lambda lane: rank(bid_of(lane, begun), begun)):
            lane = structs.replace(lane, items_taken=lane.items_taken | claimed)
            if reason := self._why_not(lane, time.time()):
                passed_over.append(f"{lane.name} is passed over: {reason}")
                continue
            self._queue.append(lane)
            claimed |= {lane.next_item.id} if lane.next_item else set()

        def place(lane: Lane) -> tuple[float, bool]:
            """Sort workers that have an item first, but after any worker that would otherwise starve."""
            return rank(bid_of(lane, begun), begun)[0], lane.next_item is None

        self._queue.sort(key=place)
        return passed_over

    def _begun(self) -> int:
        """Return how many runs have been started in the whole repository."""
        return sum(history.runs for history in self.survey.record.histories().values())

    def _why_not(self, lane: Lane, now: float) -> str:
        """Return why the worker may not start now, or "" if it may."""
        if lane.history.shift:
            return "it has a supervisor"
        others = others_of(self.survey, self.survey.site(), lane, now)
        ruling = admit(lane, Situation(self.orders, others=others), now)
        if isinstance(ruling, Phase) or (isinstance(ruling, Stop) and not ruling.halt):  # a block needs a supervisor
            self.failed |= isinstance(ruling, Stop) and ruling.failed
            return f"it waits {ruling.reason}" if ruling.reason.startswith("for ") else ruling.reason
        last = lane.history.last_run
        rest = decide(last, lane) if last and last.ended and not lane.history.hurry else None
        if last and last.ended and isinstance(rest, Rest) and now < last.ended + rest.seconds:
            return f"its next run is due at {clock_time(last.ended + rest.seconds, now)}"
        return ""

    def _start(self) -> list[str]:
        """Start queued workers while there are free slots, and return a line for each worker that was queued."""
        if self._queue and (reason := self._bar or guard_space(self.survey, time.time())):
            self.failed = True
            return [f"nothing starts: {reason}"]
        while wave := self._next_wave():
            launches = launch(self.survey, wave, self.orders, resume=False, commit_task=False, crews=False)
            self.launches |= {each.lane: each for each in launches}
            if self._queue:  # a started worker may still free its slot, for example if none of its triggers fires
                _await(lambda: not any(_is_starting(self.survey.named(name)) for name in self.launches), START_PATIENCE)
        said = [
            ": ".join(filter(None, (each.lane, "started" if each.shift else "stood down", each.reason)))
            for each in self.launches.values()
        ]
        self.failed |= any(each.failed for each in self.launches.values())
        is_full = self._free_slots(self._workers()) <= 0
        for lane in self._queue:
            queued = QUEUED_FOR_CHECKOUT if lane.policy.in_place and not is_full else QUEUED_FOR_SLOT
            said.append(f"{lane.name}: waits {queued.reason}")
        return said

    def _next_wave(self) -> list[str]:
        """Remove and return the queued workers that there is room for. The rest keep their places for a later tick."""
        workers, begun = self._workers(), self._begun()
        free, wave = self._free_slots(workers), list[str]()
        checkout_is_taken = any(lane.policy.in_place and lane.is_working and _is_busy(lane) for lane in workers)
        for lane in list(self._queue):
            if len(wave) < free and not (lane.policy.in_place and checkout_is_taken):
                self._queue.remove(lane)
                wave.append(lane.name)
                checkout_is_taken |= lane.policy.in_place
            elif self.survey.record.history(lane.name).bid is None:
                self.survey.record.add(lane.name, Queued(bid_of(lane, begun)))
        return wave

    def _free_slots(self, workers: list[Lane]) -> int:
        leases = sum(len(lane.history.leases) for lane in workers)
        return self.survey.site().settings.max_parallel - leases - sum(map(_is_starting, workers))

    def _integrate(self) -> list[str]:
        """Start a supervisor without runs for each worker that has a pending decision or work ready to land.

        Return a line for each. A worker that has a supervisor is skipped, since that supervisor does this itself.
        """
        said = []
        for lane in self._workers():
            chore = None if lane.history.shift or lane.name in self.launches else _chore_of(lane.history)
            if chore and not lane.rival(time.time()) and (shift := Spawn(self.survey.repo, lane.name, TIDY_UP).shift()):
                self.launches[lane.name] = Launch(lane.name, shift)
                said.append(f"{lane.name}: {chore}")
        return said


def _chore_of(history: History) -> str:
    """Describe the pending decision or landing that needs a supervisor, or return "" if there is none."""
    if decisions := history.pending(*DECISIONS):
        return f"carrying out {decisions[0].signal.name}"
    is_cancelled = history.hold is not None and history.hold.state == "cancelled"
    waits = any(candidate.cleared for candidate in history.candidates.values())
    return "trying again to land work that waited for the checkout" if waits and not is_cancelled else ""


def _is_starting(lane: Lane) -> bool:
    """Return whether the worker has no lease yet, but is about to take one or is waiting for a free slot."""
    shift, history = lane.history.shift, lane.history
    if not (shift and lane.is_working) or history.open_runs:
        return False
    return (shift.orders.once and not shift.runs) or (history.bid is not None and history.bid.wants == "slot")


def _is_busy(lane: Lane) -> bool:
    return bool(lane.history.open_runs) or _is_starting(lane)


def _standing(lane: Lane) -> str:
    """Return a line with the figures by which the worker is ranked."""
    bid = bid_of(lane, 0)
    return f"{lane.name}: priority {bid.priority:g}, ROI {bid.roi:g}, urgency {bid.urgency:.2g}"


def _await(condition: Callable[[], bool], seconds: float) -> None:
    """Poll until `condition` holds or `seconds` have passed."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
