"""Adds up what the runs of a period cost, by lane, item or change, agent, result and time.

A month may have tens of thousands of runs. So only the fields that are needed are read, and the report has sums and
the few dearest entries, never a row for each run.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct

from lanes.model.spending.budget import ATTEMPTS, USD, Amounts
from lanes.model.spending.cost import CostTotal, sum_costs
from lanes.model.types import Verdict
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record import facts
from lanes.record.landings import is_landing
from lanes.record.partial_facts import PartialFact, PartialFactReader
from lanes.record.run import IMPLEMENT, PLAN
from lanes.util.text import first_line
from lanes.views.spending import (
    MAX_LISTED,
    RATE_WINDOW,
    ChargeView,
    CostPoint,
    LaneSpending,
    SpendReport,
    WorkCost,
    WorkResult,
    time_grain,
)
from runners.logs.external_runs import read_external_runs

MAX_REASON_LENGTH = 200
EARLIER_TASK = "An earlier task"
_EXTERNAL = "external"  # the role of another runner's run
_RESULTS: dict[Verdict | None, WorkResult] = {"accepted": "landed", "candidate": "review", None: "open"}


class _Start(PartialFact, kw_only=True):
    agent: str = ""
    role: str = IMPLEMENT
    parent: str | None = None
    item: str = ""
    title: str = ""


class _Subject(Struct, gc=False):
    subject: str = ""


class _Held(Struct, gc=False):
    is_delivered: bool = False


class _Verdict(PartialFact, kw_only=True):
    candidate: _Held | None = None
    verdict: Verdict | None = None
    reason: str = ""
    commits: tuple[str, ...] = ()
    progress: bool = False
    only_asked: bool = False
    change: _Subject | None = None


class _Evidence(Struct, gc=False):
    validation: str = ""


class _Reward(PartialFact, kw_only=True):
    reward: str | None
    evidence: _Evidence
    finishes_task: bool = False


class _Cost(PartialFact, kw_only=True):
    run: str = ""
    amounts: Amounts


_UNKNOWN_START, _UNSETTLED = _Start(run=""), _Verdict(run="")


class _Charge(PartialFact, kw_only=True):
    """The end of a run or of a nested run, to which its start and its work's verdict are added."""

    outcome: str = ""
    usd: float | None = None
    usd_estimated: bool = False
    basis: str = "reported"
    charged: Amounts | None = None
    root: str = ""  # of a nested run
    start: _Start | None = None
    owner: _Start | None = None  # the run that it is part of: itself, the one that it reviews, or its root


_PARTIALS: dict[type[Struct], type[PartialFact]] = {
    facts.RunStarted: _Start,
    facts.NestedRunStarted: _Start,
    facts.RunEnded: _Charge,
    facts.NestedRunEnded: _Charge,
    facts.RunSettled: _Verdict,
    facts.CostCharged: _Cost,
}


def build_spend_report(reader: RepoReader, since: float, now: float, utc_offset: int) -> SpendReport:
    """Return what was spent from `since` on. The sums over time begin at round times of the given time zone."""
    repo_state = reader.read_repo()
    record = PartialFactReader(reader.record, _PARTIALS, min(since, now - RATE_WINDOW))
    charges = [*_read_charges(record), *_external_charges(reader, repo_state)]
    by_worker = defaultdict[str, list[_Charge]](list)
    for charge in charges:
        if charge.at >= since:
            by_worker[charge.worker].append(charge)
    by_lane = defaultdict[str, list[_Charge]](list)
    for worker, own in by_worker.items():
        by_lane[lane_of(worker)] += own
    verdicts = _read_verdicts(record, repo_state)
    landings = Counter(
        lane_of(each.worker)
        for each in verdicts.values()
        if each.at >= since and is_landing(each.verdict, len(each.commits))
    )
    _discount_landed_notes(record, verdicts)
    began = max(since, min((_started(each) for own in by_lane.values() for each in own), default=now))
    grain = time_grain(now - began)
    lanes = {
        lane: _lane_spending(by_lane[lane], verdicts, landings[lane], grain, utc_offset, _task_start(repo_state, lane))
        for lane in sorted({*by_lane, *landings})
    }
    return SpendReport(since, began, grain, lanes, tuple(_recent_charges(record, charges, now - RATE_WINDOW)))


def _read_charges(record: PartialFactReader) -> Collection[_Charge]:
    """Return a charge for each run that has ended. A lost run's real cost replaces its estimate."""
    charges: dict[str, _Charge] = {}
    for end in record.read(facts.RunEnded, _Charge):
        if end.outcome != "lost" or end.run not in charges:
            charges[end.run] = end
    for end in record.read(facts.NestedRunEnded, _Charge):
        end.usd_estimated = end.basis != "reported"
        charges[end.run] = end
    started = [each for each in charges.values() if each.usd is not None or each.outcome != "launch_error"]
    starts = {
        each.run: each for kind in (facts.RunStarted, facts.NestedRunStarted) for each in record.read(kind, _Start)
    }
    # Some began before the period, and so may the run that one of those reviews.
    earlier = {each.root or each.run for each in started if each.run not in starts or each.root}
    starts |= {each.run: each for each in record.read_of_runs(facts.NestedRunStarted, _Start, earlier)}
    starts |= {each.run: each for each in record.read_of_runs(facts.RunStarted, _Start, earlier)}
    reviewed = {each.parent for each in starts.values() if each.parent and each.parent not in starts}
    starts |= {each.run: each for each in record.read_of_runs(facts.RunStarted, _Start, reviewed)}
    for charge in started:
        charge.start = owner = starts.get(charge.run)
        if charge.root:
            owner = starts.get(charge.root)
        charge.owner = starts.get(owner.parent, owner) if owner and owner.parent else owner
    return started


def _external_charges(reader: RepoReader, repo_state: RepoState) -> Iterator[_Charge]:
    for lane in repo_state.specs:
        for run in read_external_runs(reader, repo_state, lane, commits=False).runs.values():
            if run.cost != CostTotal():
                start = _Start(run=run.id, at=run.started, agent=run.agent, role=_EXTERNAL)
                charge = _Charge(run=run.id, worker=lane, at=run.ended or run.started, start=start, owner=start)
                charge.usd, charge.usd_estimated, charge.charged = run.usd, run.usd_estimated, {}
                yield charge


def _read_verdicts(record: PartialFactReader, repo_state: RepoState) -> dict[str, _Verdict]:
    """Return each run's latest verdict. Work that has left the base reads as undone."""
    verdicts: dict[str, _Verdict] = {}
    for each in record.read(facts.RunSettled, _Verdict):
        if each.change is None and each.run in verdicts:
            each.change = verdicts[each.run].change
        verdicts[each.run] = each
    for run, removal in repo_state.removals.items():
        if run in verdicts:
            verdicts[run].verdict, verdicts[run].reason = "undone", removal.reason(repo_state.base)
    verdicts.pop("", None)  # a decision on work that no run made
    return verdicts


def _discount_landed_notes(record: PartialFactReader, verdicts: dict[str, _Verdict]) -> None:
    """Treat a run as one that changed nothing if all that it landed, such as its own notes, earned no reward."""
    doubtful = [run for run, each in verdicts.items() if not each.progress and each.verdict == "accepted"]
    for run, each in {each.run: each for each in record.read_of_runs(facts.RunRewarded, _Reward, doubtful)}.items():
        has_failed = each.evidence.validation == "failed"  # such work has landed with its fix
        if each.reward == "none" and not (has_failed or each.finishes_task):
            verdicts[run].verdict, verdicts[run].reason = "unchanged", "landed only notes or changes that do not count"


def _task_start(repo_state: RepoState, lane: str) -> float:
    """Return when the lane's present task began, or 0 if it is the first."""
    return repo_state.histories[lane].task_began_at if lane in repo_state.histories else 0


def _started(charge: _Charge) -> float:
    return charge.start.at if charge.start else charge.at


def _recent_charges(record: PartialFactReader, charges: Iterable[_Charge], since: float) -> Iterator[ChargeView]:
    for each in charges:
        if each.at >= since:
            amounts = {USD: each.usd or 0, ATTEMPTS: 1} if each.charged is None else each.charged  # record format 1
            yield ChargeView(each.worker, _started(each), each.at, _total([each]), amounts)
    for cost in record.read(facts.CostCharged, _Cost):
        if cost.at >= since:
            yield ChargeView(cost.worker, cost.at, cost.at, CostTotal(), cost.amounts)


def _lane_spending(
    charges: Sequence[_Charge],
    verdicts: dict[str, _Verdict],
    landings: int,
    grain: int,
    utc_offset: int,
    task_start: float,
) -> LaneSpending:
    by_agent, by_time = defaultdict[str, list[_Charge]](list), defaultdict[float, list[_Charge]](list)
    by_result = defaultdict[WorkResult, list[_Charge]](list)
    works, wasted = (defaultdict[tuple[str, str, str], list[_Charge]](list) for _ in range(2))
    for charge in charges:
        owner = charge.owner or _UNKNOWN_START
        verdict = verdicts.get(owner.run, _UNSETTLED)
        result = _result_of(owner, verdict)
        title = owner.title or ("" if owner.item or verdict.change is None else verdict.change.subject)
        if not (title or owner.item) and owner.role == IMPLEMENT and 0 < owner.at < task_start:
            title = EARLIER_TASK  # or else it would be shown under the title of the present one
        by_agent[charge.start.agent if charge.start else ""].append(charge)
        by_time[(charge.at + utc_offset) // grain].append(charge)
        by_result[result].append(charge)
        works[owner.item, title, "" if owner.item else result].append(charge)
        if result == "no_progress":
            wasted[owner.item, title, first_line(verdict.reason, MAX_REASON_LENGTH)].append(charge)

    def work_cost(item: str, title: str, own: list[_Charge], reason: str = "") -> WorkCost:
        owners = [each.owner or _UNKNOWN_START for each in own]
        results = [_result_of(each, verdicts.get(each.run, _UNSETTLED)) for each in sorted(owners, key=lambda o: o.at)]
        result = next((each for each in reversed(results) if each != "no_progress"), results[-1])
        return WorkCost(item, title, result, len({each.run for each in owners}), _total(own), reason)

    results = {result: _total(own) for result, own in by_result.items()}
    return LaneSpending(
        cost=sum_costs(results.values()),
        runs=sum(each.start is each.owner for each in charges) - len(by_result.get("planning", ())),
        landings=landings,
        by_result=results,
        by_agent={agent: _total(own) for agent, own in by_agent.items()},
        over_time=tuple(CostPoint((index + 0.5) * grain - utc_offset, _total(own)) for index, own in by_time.items()),
        works=tuple(work_cost(item, title, own) for (item, title, _), own in _dearest(works)),
        work_count=len(works),
        wasted=tuple(work_cost(item, title, own, reason) for (item, title, reason), own in _dearest(wasted)),
        wasted_count=len(wasted),
    )


def _result_of(owner: _Start, verdict: _Verdict) -> WorkResult:
    if verdict.candidate and verdict.candidate.is_delivered:  # it waits on the forge, and not for a review here
        return "open"
    if owner.role == IMPLEMENT:
        return "question" if verdict.only_asked else _RESULTS.get(verdict.verdict, "no_progress")
    return "planning" if owner.role == PLAN else "external" if owner.role == _EXTERNAL else "open"


def _dearest(groups: dict[tuple[str, str, str], list[_Charge]]) -> list[tuple[tuple[str, str, str], list[_Charge]]]:
    """Return the groups that cost the most, the dearest first."""

    def dollars(group: tuple[object, list[_Charge]]) -> float:
        usd = 0.0
        for each in group[1]:
            usd += each.usd or 0
        return usd

    return heapq.nlargest(MAX_LISTED, groups.items(), key=dollars)


def _total(charges: Sequence[_Charge]) -> CostTotal:
    known = [each.usd for each in charges if each.usd is not None]
    estimated = [each for each in charges if each.usd_estimated and each.usd is not None]
    return CostTotal(round(math.fsum(known), 9), len(known), len(charges) - len(known), len(estimated))
