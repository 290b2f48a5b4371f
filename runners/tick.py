"""One pass of the scheduler, in Looper's order, for lanes of any layout."""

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

TIDY_PATIENCE = 10.0  # seconds for which the refill waits for a crashed lane to be cleared up
START_PATIENCE = 120.0  # and for a started lane to take its slot, while another wants it


class Step(Struct, frozen=True):
    name: str
    did: list[str]


def tick_lock(repo: Repo) -> Lock:
    return Lock(repo.state_dir / "tick.lock")


def ticked_by_hand(repo: Repo) -> Path:
    """It exists once a tick of the operator's has gone well."""
    return repo.state_dir / "ticked"


class Tick(Struct):
    survey: Survey
    orders: Orders
    only: Collection[str] = ()  # the lanes that it may start; with none, all
    launches: dict[str, Launch] = {}  # of the workers that it tried to start
    failed: bool = False
    _queue: list[Lane] = []
    _bar: str = ""

    def steps(self) -> Iterator[Step]:
        """Each as soon as it is done."""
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
        if site.settings.notify:  # for what happened while no notifier was there
            Summons(self.survey.repo).send(site.settings.notify)

    def _workers(self) -> list[Lane]:
        site = self.survey.site()
        return [self.survey.lane(site, spec) for spec in (site.specs | site.workers).values()]

    def _take_signals(self) -> list[str]:
        filed = take_filed_signals(self.survey, time.time(), restart=False)
        self._bar, self.failed = filed.bar, bool(filed.problems)
        return [*filed.taken, *(f"not obeyed: {problem}" for problem in filed.problems)]

    def _refresh(self) -> list[str]:
        """A supervisor without runs to make books what a dead one left, and keeps its work."""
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
        """Returns why each of the others is not in the line."""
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
            """After any lane that would otherwise starve."""
            return rank(bid_of(lane, begun), begun)[0], lane.next_item is None

        self._queue.sort(key=place)
        return passed_over

    def _begun(self) -> int:
        return sum(history.runs for history in self.survey.record.histories().values())

    def _why_not(self, lane: Lane, now: float) -> str:
        if lane.history.shift:
            return "it has a supervisor"
        others = others_of(self.survey, self.survey.site(), lane, now)
        ruling = admit(lane, Situation(self.orders, others=others), now)
        if isinstance(ruling, Phase) or (isinstance(ruling, Stop) and not ruling.halt):  # a supervisor raises a halt
            self.failed |= isinstance(ruling, Stop) and ruling.failed
            return f"it waits {ruling.reason}" if ruling.reason.startswith("for ") else ruling.reason
        last = lane.history.last_run
        rest = decide(last, lane) if last and last.ended and not lane.history.hurry else None
        if last and last.ended and isinstance(rest, Rest) and now < last.ended + rest.seconds:
            return f"its next run is due at {clock_time(last.ended + rest.seconds, now)}"
        return ""

    def _start(self) -> list[str]:
        if self._queue and (reason := self._bar or guard_space(self.survey, time.time())):
            self.failed = True
            return [f"nothing starts: {reason}"]
        while wave := self._next_wave():
            launches = launch(self.survey, wave, self.orders, resume=False, commit_task=False, crews=False)
            self.launches |= {each.lane: each for each in launches}
            if self._queue:  # one may yet stand down, as when none of its triggers fires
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
        """Takes from the line those that there is room for. The rest keep their places for a later tick."""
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
        """A lane that has a supervisor sees to this itself."""
        said = []
        for lane in self._workers():
            chore = None if lane.history.shift or lane.name in self.launches else _chore_of(lane.history)
            if chore and not lane.rival(time.time()) and (shift := Spawn(self.survey.repo, lane.name, TIDY_UP).shift()):
                self.launches[lane.name] = Launch(lane.name, shift)
                said.append(f"{lane.name}: {chore}")
        return said


def _chore_of(history: History) -> str:
    if decisions := history.pending(*DECISIONS):
        return f"carrying out {decisions[0].signal.name}"
    is_cancelled = history.hold is not None and history.hold.state == "cancelled"
    waits = any(candidate.cleared for candidate in history.candidates.values())
    return "trying again to land work that waited for the checkout" if waits and not is_cancelled else ""


def _is_starting(lane: Lane) -> bool:
    """It has no lease yet, but is about to take one, or waits for the next that is free."""
    shift, history = lane.history.shift, lane.history
    if not (shift and lane.is_working) or history.open_runs:
        return False
    return (shift.orders.once and not shift.runs) or (history.bid is not None and history.bid.wants == "slot")


def _is_busy(lane: Lane) -> bool:
    return bool(lane.history.open_runs) or _is_starting(lane)


def _standing(lane: Lane) -> str:
    bid = bid_of(lane, 0)
    return f"{lane.name}: priority {bid.priority:g}, ROI {bid.roi:g}, urgency {bid.urgency:.2g}"


def _await(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
