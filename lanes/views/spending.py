"""Serialisable views of spending, and pure functions that forecast how long a budget will last."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from lanes.model.budget import USD, Amounts, BudgetBalance, sum_amounts
from lanes.model.cost import CostTotal
from lanes.views.snapshot import WorkerView

RATE_WINDOW = 3 * 3600  # seconds; the current rate is measured over the runs that ended this recently
MIN_SAMPLE_SECONDS = 60

_SPENDING_STATES = ("running", "verifying", "waiting", "limited")


class ChargeView(Struct, frozen=True):
    """One charge to the budgets: for a run, or for something with no dollar cost such as the operator's time."""

    worker: str
    started: float
    at: float
    cost: CostTotal
    amounts: Amounts = {}  # charged to the budgets


class SpendSinceReward(Struct, frozen=True):
    """What a lane has spent since its last reward."""

    rewarded_at: float | None
    cost: CostTotal  # since then


class SpendReport(Struct, frozen=True):
    """The data behind the Spend screen, for the period from `since`."""

    since: float
    charges: tuple[ChargeView, ...] = ()  # in the period, or in the last RATE_WINDOW if that is longer
    landings: dict[str, int] = {}  # in the period, by lane
    since_reward: dict[str, SpendSinceReward] = {}  # by lane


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
