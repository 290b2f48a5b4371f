"""The Spend screen's query."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from lanes.model.budget import ATTEMPTS, USD
from lanes.model.cost import CostTotal
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record import facts
from lanes.record.landings import read_landings
from lanes.record.store import Record
from lanes.views.spending import RATE_WINDOW, ChargeView, SpendReport, SpendSinceReward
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
        landings = read_landings(record.facts_of_kind(facts.RunSettled, since=self.since))
        return SpendReport(
            self.since,
            tuple(each for each in charges if each.at >= first),
            dict(Counter(lane_of(each.worker) for each in landings if each.run not in repo_state.removals)),
            _spend_since_reward(repo_state, charges),
        )


def _rewarded_at(repo_state: RepoState, lane: str) -> float | None:
    return repo_state.histories[lane].lane_history.rewarded_at if lane in repo_state.histories else None


def _charges(record: Record, stored_facts: Iterable[facts.StoredFact]) -> Iterable[ChargeView]:
    """Return a charge for each run that has ended and each other cost. A lost run's real cost replaces its estimate."""
    starts: dict[str, float] = {}
    charges: dict[str, ChargeView] = {}

    def start_of(run: str, otherwise: float) -> float:
        if run in starts:
            return starts[run]
        earlier = record.run(run)
        return earlier.started if earlier else otherwise

    for stored in stored_facts:
        match fact := stored.fact:
            case facts.RunStarted():
                starts[fact.run] = stored.at
            case facts.RunEnded() if fact.run in charges and fact.outcome == "lost":
                pass  # its real cost is known already
            case facts.RunEnded() if fact.usd is not None or fact.outcome != "launch_error":
                amounts = fact.charged
                if amounts is None:  # record format 1 has no charges
                    amounts = {USD: fact.usd or 0, ATTEMPTS: 1}
                cost = CostTotal.of_run(fact.usd, estimated=fact.usd_estimated)
                charges[fact.run] = ChargeView(stored.lane, start_of(fact.run, stored.at), stored.at, cost, amounts)
            case facts.NestedRunEnded():
                cost = CostTotal.of_run(fact.usd, estimated=fact.basis != "reported", outcome=fact.outcome)
                charges[fact.run] = ChargeView(
                    stored.lane, start_of(fact.root, stored.at), stored.at, cost, fact.charged
                )
            case facts.CostCharged():
                charges[stored.id] = ChargeView(stored.lane, stored.at, stored.at, CostTotal(), fact.amounts)
    return charges.values()


def _external_charges(reader: RepoReader, repo_state: RepoState) -> Iterator[ChargeView]:
    for lane in repo_state.specs:
        for run in read_external_runs(reader, repo_state, lane, commits=False).runs.values():
            yield ChargeView(lane, run.started, run.ended or run.started, run.cost)


def _spend_since_reward(repo_state: RepoState, charges: Iterable[ChargeView]) -> dict[str, SpendSinceReward]:
    rewarded = {lane: _rewarded_at(repo_state, lane) for lane in repo_state.specs}
    costs = defaultdict[str, CostTotal](CostTotal)
    for charge in charges:
        if charge.at > (rewarded.get(lane := lane_of(charge.worker)) or 0):
            costs[lane] += charge.cost
    return {lane: SpendSinceReward(rewarded.get(lane), costs[lane]) for lane in repo_state.specs}
