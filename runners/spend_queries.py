"""The Spend screen's query."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from lanes import facts
from lanes.budget import ATTEMPTS, USD
from lanes.crew import lane_of
from lanes.record import Record
from lanes.site import Site
from lanes.spending import RATE_WINDOW, Charge, Cost, Drought, Spending
from lanes.survey import Survey
from runners.past_runs import past_of
from runners.requests import Query


class SpendingSince(Query[Spending], frozen=True):
    """Asks for a repository's charges and landings since a given time, and the spending since each reward."""

    since: float

    def answer(self, survey: Survey, now: float) -> Spending:
        site, first = survey.site(), min(self.since, now - RATE_WINDOW)
        record = survey.record
        # Read back to the oldest of the lanes' last rewards, to total what each lane has spent since its own.
        lanes = {lane_of(name) for name, history in site.histories.items() if history.runs} & site.specs.keys()
        reach = min([first, *(_rewarded_at(site, lane) or 0 for lane in lanes)])
        kinds = facts.RunStarted, facts.RunEnded, facts.NestedEnded, facts.Charged
        charges = [*_charges(record, record.entries_of(*kinds, since=reach)), *_charges_of_others(survey, site)]
        begun = filter(None, (record.last_before(name, self.since, facts.Landing) for name in site.histories))
        verdicts = [*begun, *record.entries_of(facts.Landing, facts.Settled, since=self.since)]
        return Spending(
            self.since,
            tuple(each for each in charges if each.at >= first),
            dict(Counter(_landings(verdicts, self.since))),
            _droughts(site, charges),
        )


def _rewarded_at(site: Site, lane: str) -> float | None:
    return site.histories[lane].account.rewarded_at if lane in site.histories else None


def _charges(record: Record, entries: Iterable[facts.Entry]) -> Iterator[Charge]:
    starts: dict[str, float] = {}

    def start_of(run: str, otherwise: float) -> float:
        if run in starts:
            return starts[run]
        earlier = record.run(run)
        return earlier.started if earlier else otherwise

    for entry in entries:
        match fact := entry.fact:
            case facts.RunStarted():
                starts[fact.run] = entry.at
            case facts.RunEnded() if fact.usd is not None or fact.outcome != "launch_error":
                amounts = fact.charged
                if amounts is None:  # record format 1 has no charges
                    amounts = {USD: fact.usd or 0, ATTEMPTS: 1}
                cost = Cost.of(fact.usd, estimated=fact.usd_estimated)
                yield Charge(entry.lane, start_of(fact.run, entry.at), entry.at, cost, amounts)
            case facts.NestedEnded():
                cost = Cost.of(fact.usd, estimated=fact.basis != "reported")
                yield Charge(entry.lane, start_of(fact.root, entry.at), entry.at, cost, fact.charged)
            case facts.Charged():
                yield Charge(entry.lane, entry.at, entry.at, Cost(), fact.amounts)


def _charges_of_others(survey: Survey, site: Site) -> Iterator[Charge]:
    for lane in site.specs:
        for run in past_of(survey, site, lane, commits=False).runs.values():
            yield Charge(lane, run.started, run.ended or run.started, Cost.of(run.usd, estimated=run.usd_estimated))


def _landings(entries: Iterable[facts.Entry], since: float) -> Iterator[str]:
    """Yield the lane of each landing since `since`, except those that were undone.

    A landing that changes nothing, or only loop-tui's own bookkeeping, does not count.
    """
    begun: dict[str, facts.Landing] = {}
    landed: dict[str, str] = {}  # by run
    for entry in entries:
        match fact := entry.fact:
            case facts.Settled(verdict="undone"):
                landed.pop(fact.run, None)
            case facts.Landing():
                begun[entry.lane] = fact
            case facts.Settled() if entry.lane in begun and begun[entry.lane].run == fact.run:
                landing = begun.pop(entry.lane)
                is_change = (landing.run or landing.progress) and landing.checked.old != landing.checked.new
                if fact.verdict == "accepted" and is_change and entry.at >= since:
                    landed[fact.run or entry.id] = lane_of(entry.lane)
    yield from landed.values()


def _droughts(site: Site, charges: Iterable[Charge]) -> dict[str, Drought]:
    rewarded = {lane: _rewarded_at(site, lane) for lane in site.specs}
    costs = defaultdict[str, Cost](Cost)
    for charge in charges:
        if charge.at > (rewarded.get(lane := lane_of(charge.worker)) or 0):
            costs[lane] += charge.cost
    return {lane: Drought(rewarded.get(lane), costs[lane]) for lane in site.specs}
