"""Serialisable views of spending, and pure functions that forecast how long a budget will last."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from lanes.budget import USD, Amounts, Envelope, summed
from lanes.text import money
from lanes.views import LaneView

RATE_WINDOW = 3 * 3600  # seconds; the current rate is measured over the runs that ended this recently
SHORTEST_SAMPLE = 60

_SPENDING = ("running", "verifying", "waiting", "limited")


class Cost(Struct, frozen=True, gc=False):
    """The total cost of some runs, with how many of them have a known cost."""

    usd: float = 0
    priced: int = 0  # runs of known cost
    unpriced: int = 0  # runs of unknown cost, which are not in the sum
    estimated: bool = False

    @classmethod
    def of(cls, usd: float | None, *, estimated: bool = False) -> "Cost":
        """Return the cost of one run. None means that it is unknown."""
        return cls(unpriced=1) if usd is None else cls(usd, 1, 0, estimated)

    def __add__(self, other: "Cost") -> "Cost":
        runs = self.priced + other.priced, self.unpriced + other.unpriced
        return Cost(self.usd + other.usd, *runs, self.estimated or other.estimated)

    def text(self, *, shared_by: float = 1) -> str:
        """Format the cost divided by `shared_by`, marking it if it is estimated or incomplete."""
        if self.unpriced and not self.priced:
            return money(None)
        mark = "~" if self.estimated else ""
        return mark + money(self.usd / shared_by, partial=bool(self.unpriced))


class Charge(Struct, frozen=True, gc=False):
    """One charge to the budgets: for a run, or for something with no dollar cost such as the operator's time."""

    worker: str
    started: float
    at: float
    cost: Cost
    amounts: Amounts = {}  # charged to the budgets


class Drought(Struct, frozen=True):
    """What a lane has spent since its last reward."""

    rewarded_at: float | None
    cost: Cost  # since then


class Spending(Struct, frozen=True):
    """The data behind the Spend screen, for the period from `since`."""

    since: float
    charges: tuple[Charge, ...] = ()  # in the period, or in the last RATE_WINDOW if that is longer
    landings: dict[str, int] = {}  # in the period, by lane
    droughts: dict[str, Drought] = {}  # by lane


class Rate(Struct, frozen=True):
    """The hourly spending of one or more workers, by budget dimension."""

    hourly: Amounts = {}
    workers: int = 0  # that are spending
    unmeasured: int = 0  # those of them that have no recent run
    unpriced: bool = False  # some of the runs had no known cost

    def __add__(self, other: "Rate") -> "Rate":
        counts = self.workers + other.workers, self.unmeasured + other.unmeasured
        return Rate(summed([self.hourly, other.hourly]), *counts, self.unpriced or other.unpriced)

    def is_partial(self, name: str) -> bool:
        """Return whether the rate of this budget dimension leaves out some spending."""
        return bool(self.unmeasured) or (name == USD and self.unpriced)


class Forecast(Struct, frozen=True):
    """What will happen to a budget at the current rate, and when. "still" means that nothing is being spent."""

    end: Literal["spent", "runs_out", "unknown", "refills", "still"]
    at: float | None = None


def total(costs: Iterable[Cost]) -> Cost:
    return sum(costs, Cost())


def rate_of(worker: LaneView, charges: Sequence[Charge], now: float) -> Rate:
    """Return a worker's spending rate over its recent runs.

    A run in progress has not been charged yet, so its time is left out too.
    """
    if worker.state not in _SPENDING:
        return Rate()
    recent = [each for each in charges if each.worker == worker.name and each.at >= now - RATE_WINDOW]
    if not any(each.cost != Cost() for each in recent):
        return Rate(workers=1, unmeasured=1)
    in_flight = [run.started for run in worker.active if run.lease]
    end = max(min(in_flight, default=now), *(each.at for each in recent))
    hours = max(end - min(each.started for each in recent), SHORTEST_SAMPLE) / 3600
    hourly = {name: amount / hours for name, amount in summed(each.amounts for each in recent).items()}
    return Rate(hourly, 1, 0, any(each.cost.unpriced for each in recent))


def forecast(envelope: Envelope, name: str, rate: Rate, now: float) -> Forecast:
    """Predict whether the budget's dimension `name` runs out or refills first at this rate."""
    if envelope.used_up([name]):
        return Forecast("spent")
    if (hourly := rate.hourly.get(name, 0)) <= 0:
        return Forecast("unknown" if rate.is_partial(name) else "still")
    end = now + envelope.left(name) / hourly * 3600
    if envelope.refills and envelope.refills <= end:
        return Forecast("unknown") if rate.is_partial(name) else Forecast("refills", envelope.refills)
    return Forecast("runs_out", end)
