"""The Spend screen's query."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from lanes.model.budget import ATTEMPTS, USD
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record import facts
from lanes.record.store import Record
from lanes.views.spending import RATE_WINDOW, ChargeView, CostTotal, SpendReport, SpendSinceReward
from runners.api.base import Query
from runners.logs.external_runs import read_external_runs


class GetSpendReport(Query[SpendReport], frozen=True):
    """Asks for a repository's charges and landings since a given time, and the spending since each reward."""

    since: float

    def answer(self, reader: RepoReader, now: float) -> SpendReport:
        repo_state, first = reader.read_repo(), min(self.since, now - RATE_WINDOW)
        record = reader.record
        # Read back to the oldest of the lanes' last rewards, to total what each lane has spent since its own.
        lanes = {
            lane_of(name) for name, history in repo_state.histories.items() if history.runs
        } & repo_state.specs.keys()
        read_from = min([first, *(_rewarded_at(repo_state, lane) or 0 for lane in lanes)])
        kinds = facts.RunStarted, facts.RunEnded, facts.NestedRunEnded, facts.CostCharged
        charges = [
            *_charges(record, record.facts_of_kind(*kinds, since=read_from)),
            *_external_charges(reader, repo_state),
        ]
        earlier_landings = filter(
            None, (record.last_fact_before(name, self.since, facts.LandingStarted) for name in repo_state.histories)
        )
        verdicts = [*earlier_landings, *record.facts_of_kind(facts.LandingStarted, facts.RunSettled, since=self.since)]
        return SpendReport(
            self.since,
            tuple(each for each in charges if each.at >= first),
            dict(Counter(_landed_lanes(verdicts, self.since))),
            _spend_since_reward(repo_state, charges),
        )


def _rewarded_at(repo_state: RepoState, lane: str) -> float | None:
    return repo_state.histories[lane].lane_history.rewarded_at if lane in repo_state.histories else None


def _charges(record: Record, stored_facts: Iterable[facts.StoredFact]) -> Iterator[ChargeView]:
    starts: dict[str, float] = {}

    def start_of(run: str, otherwise: float) -> float:
        if run in starts:
            return starts[run]
        earlier = record.run(run)
        return earlier.started if earlier else otherwise

    for stored in stored_facts:
        match fact := stored.fact:
            case facts.RunStarted():
                starts[fact.run] = stored.at
            case facts.RunEnded() if fact.usd is not None or fact.outcome != "launch_error":
                amounts = fact.charged
                if amounts is None:  # record format 1 has no charges
                    amounts = {USD: fact.usd or 0, ATTEMPTS: 1}
                cost = CostTotal.of_run(fact.usd, estimated=fact.usd_estimated)
                yield ChargeView(stored.lane, start_of(fact.run, stored.at), stored.at, cost, amounts)
            case facts.NestedRunEnded():
                cost = CostTotal.of_run(fact.usd, estimated=fact.basis != "reported")
                yield ChargeView(stored.lane, start_of(fact.root, stored.at), stored.at, cost, fact.charged)
            case facts.CostCharged():
                yield ChargeView(stored.lane, stored.at, stored.at, CostTotal(), fact.amounts)


def _external_charges(reader: RepoReader, repo_state: RepoState) -> Iterator[ChargeView]:
    for lane in repo_state.specs:
        for run in read_external_runs(reader, repo_state, lane, commits=False).runs.values():
            yield ChargeView(
                lane, run.started, run.ended or run.started, CostTotal.of_run(run.usd, estimated=run.usd_estimated)
            )


def _landed_lanes(stored_facts: Iterable[facts.StoredFact], since: float) -> Iterator[str]:
    """Yield the lane of each landing since `since`, except those that were undone.

    A landing that changes nothing, or only loop-tui's own bookkeeping, does not count.
    """
    started: dict[str, facts.LandingStarted] = {}
    landed: dict[str, str] = {}  # by run
    for stored in stored_facts:
        match fact := stored.fact:
            case facts.RunSettled(verdict="undone"):
                landed.pop(fact.run, None)
            case facts.LandingStarted():
                started[stored.lane] = fact
            case facts.RunSettled() if stored.lane in started and started[stored.lane].run == fact.run:
                landing = started.pop(stored.lane)
                is_change = (landing.run or landing.progress) and landing.checked.old != landing.checked.new
                if fact.verdict == "accepted" and is_change and stored.at >= since:
                    landed[fact.run or stored.id] = lane_of(stored.lane)
    yield from landed.values()


def _spend_since_reward(repo_state: RepoState, charges: Iterable[ChargeView]) -> dict[str, SpendSinceReward]:
    rewarded = {lane: _rewarded_at(repo_state, lane) for lane in repo_state.specs}
    costs = defaultdict[str, CostTotal](CostTotal)
    for charge in charges:
        if charge.at > (rewarded.get(lane := lane_of(charge.worker)) or 0):
            costs[lane] += charge.cost
    return {lane: SpendSinceReward(rewarded.get(lane), costs[lane]) for lane in repo_state.specs}
