"""Serialisable views of spending, and pure functions that forecast how long a budget will last."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Literal, TypeVar

from msgspec import Struct

from lanes.model.spending.budget import USD, Amounts, BudgetBalance, sum_amounts
from lanes.model.spending.cost import CostTotal, sum_costs
from lanes.views.snapshot import WorkerView

RATE_WINDOW = 3 * 3600  # seconds; the current rate is measured over the runs that ended this recently
MIN_SAMPLE_SECONDS = 60
MAX_LISTED = 50  # items or changes of a lane; the cheaper ones are only summed
MAX_POINTS = 48  # of a lane's cost over time

# What came of the work that some runs did. "open" is work that is being checked, or that is kept for a later run.
WorkResult = Literal["landed", "review", "open", "question", "planning", "external", "no_progress"]

_Key = TypeVar("_Key")
_GRAINS = (60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86400)  # seconds; each divides the next
_SPENDING_STATES = ("running", "verifying", "waiting", "limited")


class ChargeView(Struct, frozen=True):
    """One charge to the budgets: for a run, or for something with no dollar cost such as the operator's time."""

    worker: str
    started: float
    at: float
    cost: CostTotal
    amounts: Amounts = {}  # charged to the budgets


class CostPoint(Struct, frozen=True):
    """The cost of the runs that ended in one short span of time."""

    at: float  # the middle of the span
    cost: CostTotal


class WorkCost(Struct, frozen=True):
    """The cost of the runs on one item or change, with their reviews and nested runs."""

    item: str
    title: str  # of the item, or else the change's subject; runs that have neither are summed by their result
    result: WorkResult
    runs: int
    cost: CostTotal
    reason: str = ""  # why they made no progress
    lane: str = ""  # set by the screen, when it puts several lanes together


class LaneSpending(Struct, frozen=True, kw_only=True):
    """What one lane, or several together, spent in a period, and on what."""

    cost: CostTotal = CostTotal()
    runs: int = 0  # without reviews, nested runs and the planner's
    landings: int = 0
    by_result: dict[WorkResult, CostTotal] = {}
    by_agent: dict[str, CostTotal] = {}  # an agent's name includes its model, if one was chosen
    over_time: tuple[CostPoint, ...] = ()
    works: tuple[WorkCost, ...] = ()  # the most expensive first
    work_count: int = 0  # with those that are not listed
    wasted: tuple[WorkCost, ...] = ()  # the same for the runs that made no progress, by work and reason
    wasted_count: int = 0

    @property
    def wasted_cost(self) -> CostTotal:
        return self.by_result.get("no_progress", CostTotal())


class SpendReport(Struct, frozen=True):
    """The data behind the Spend screen, for the period from `since`."""

    since: float
    started: float  # when the period's first run began, though never before `since`
    grain: int  # the seconds that each CostPoint covers
    lanes: dict[str, LaneSpending] = {}  # also those that have been removed
    recent: tuple[ChargeView, ...] = ()  # in the last RATE_WINDOW, whatever the period


class SpendRate(Struct, frozen=True):
    """The hourly spending of one or more lanes, by budget dimension."""

    hourly: Amounts = {}
    lanes: int = 0  # that are spending
    unmeasured_lanes: int = 0  # those of them that have no recent run
    has_unpriced_runs: bool = False  # some of the runs had no known cost

    def __add__(self, other: "SpendRate") -> "SpendRate":
        counts = self.lanes + other.lanes, self.unmeasured_lanes + other.unmeasured_lanes
        return SpendRate(
            sum_amounts([self.hourly, other.hourly]), *counts, self.has_unpriced_runs or other.has_unpriced_runs
        )

    def is_partial(self, dimension: str) -> bool:
        """Return whether the rate of this budget dimension leaves out some spending."""
        return bool(self.unmeasured_lanes) or (dimension == USD and self.has_unpriced_runs)


class BudgetForecast(Struct, frozen=True):
    """What will happen to a budget at the current rate, and when. "still" means that nothing is being spent."""

    end: Literal["spent", "runs_out", "unknown", "refills", "still"]
    at: float | None = None


def time_grain(seconds: float) -> int:
    """Return the length of the spans in which to sum the costs of a period of this length."""
    return next((each for each in _GRAINS if seconds / each <= MAX_POINTS), _GRAINS[-1])


def add_spending(parts: Sequence[LaneSpending]) -> LaneSpending:
    """Return the spending of several lanes together."""
    return LaneSpending(
        cost=sum_costs(each.cost for each in parts),
        runs=sum(each.runs for each in parts),
        landings=sum(each.landings for each in parts),
        by_result=_sum_by_key(each.by_result for each in parts),
        by_agent=_sum_by_key(each.by_agent for each in parts),
        over_time=tuple(point for each in parts for point in each.over_time),
        works=_costliest([each.works for each in parts]),
        work_count=sum(each.work_count for each in parts),
        wasted=_costliest([each.wasted for each in parts]),
        wasted_count=sum(each.wasted_count for each in parts),
    )


def _sum_by_key(parts: Iterable[Mapping[_Key, CostTotal]]) -> dict[_Key, CostTotal]:
    sums: dict[_Key, CostTotal] = {}
    for part in parts:
        for key, cost in part.items():
            sums[key] = sums.get(key, CostTotal()) + cost
    return sums


def _costliest(lists: Sequence[Sequence[WorkCost]]) -> tuple[WorkCost, ...]:
    return tuple(heapq.nlargest(MAX_LISTED, chain(*lists), key=lambda each: each.cost.usd))


def spend_rate(workers: Sequence[WorkerView], charges: Sequence[ChargeView], now: float) -> SpendRate:
    """Return a lane's spending rate over its recent runs, given its workers and its charges.

    A run in progress has not been charged yet, so its time is left out. Where it overlaps those that have, as it does
    among several items, it is taken to cost as much a minute as they did.
    """
    if not any(each.state in _SPENDING_STATES for each in workers):
        return SpendRate()
    recent = [each for each in charges if each.at >= now - RATE_WINDOW]
    if not any(each.cost != CostTotal() for each in recent):
        return SpendRate(lanes=1, unmeasured_lanes=1)
    in_flight = [run.started for each in workers for run in each.active if run.lease]
    end = max(min(in_flight, default=now), *(each.at for each in recent))
    hours = max(end - min(each.started for each in recent), MIN_SAMPLE_SECONDS) / 3600
    if len(workers) > 1:
        charged = max(sum(each.at - each.started for each in recent), MIN_SAMPLE_SECONDS)
        hours *= charged / (charged + sum(max(0, end - started) for started in in_flight))
    hourly = {name: amount / hours for name, amount in sum_amounts(each.amounts for each in recent).items()}
    return SpendRate(hourly, 1, 0, any(each.cost.unpriced_runs for each in recent))


def forecast_budget(balance: BudgetBalance, dimension: str, rate: SpendRate, now: float) -> BudgetForecast:
    """Predict whether one dimension of the budget runs out or refills first at this rate."""
    if balance.exhausted_dimension([dimension]):
        return BudgetForecast("spent")
    if (hourly := rate.hourly.get(dimension, 0)) <= 0:
        return BudgetForecast("unknown" if rate.is_partial(dimension) else "still")
    end = now + balance.unspent(dimension) / hourly * 3600
    if balance.refills and balance.refills <= end:
        return BudgetForecast("unknown") if rate.is_partial(dimension) else BudgetForecast("refills", balance.refills)
    return BudgetForecast("runs_out", end)
