"""Budgets in six dimensions, what has been spent of them, and the lease that one run may have. Does no I/O."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

from msgspec import Struct

from lanes.util.text import abbreviate_count, format_count, format_usd

USD, TOKENS, ATTEMPTS = "usd", "tokens", "attempts"
MINUTES, REVIEW_MINUTES, DISK = "wall_clock_minutes", "human_review_minutes", "disk_gb"
DIMENSIONS = (USD, TOKENS, ATTEMPTS, MINUTES, REVIEW_MINUTES, DISK)
METERED_DIMENSIONS = (USD, TOKENS, MINUTES, DISK)  # a run consumes these gradually, so it leases a share of each

Amounts = dict[str, float]
Period = Literal["day", "week", "month"]
BudgetScope = Literal["lane", "repository", "cap"]
PERIODS: tuple[Period, ...] = ("day", "week", "month")

DAY = 86400
KEPT_DAYS = 40  # a month, plus room for days recorded by a wrong clock
SMALLEST_SHARE = 0.05  # the smallest fair share of a budget; a smaller lease could not finish anything
USELESS_USD = 0.5  # with less than this left, the default budget counts as spent
_NEGLIGIBLE = {USD: 0.005, TOKENS: 0.999, ATTEMPTS: 0.999, MINUTES: 1e-3, REVIEW_MINUTES: 1e-9, DISK: 1e-9}


class Budget(Struct, frozen=True):
    """Spending limits by dimension, either in total or for each period."""

    limits: Amounts
    period: Period | None = None  # None for a total
    name: str = ""  # lanes whose budgets have the same name share one budget
    written: Amounts | None = None  # the limits in its file, before subtracting the spend that the file reports
    is_default: bool = False  # it applies only because the operator has set no bound

    @property
    def configured(self) -> tuple[Amounts, Period | None]:
        """The limits and period as configured. Unlike `limits`, they change only when someone edits the budget."""
        return self.limits if self.written is None else self.written, self.period


DEFAULT_BUDGET = Budget({USD: 50}, "day", is_default=True)  # of the lanes that have no budget and no cap, together
# For each of those lanes that has no run limit either, if its agent reports no cost.
DEFAULT_RUN_BUDGET = Budget({ATTEMPTS: 50}, "day", is_default=True)


class Lease(Struct, frozen=True):
    """The amounts that one run may use. It belongs to the supervisor that recorded the run, in the run's workspace."""

    amounts: Amounts = {}
    max_diff_kib: float | None = None
    ttl: float = 600  # seconds without a heartbeat, after which another lane may reclaim it
    usd_by_default: bool = False  # only the default budget limits its dollars, so an unreported cost is not charged

    @property
    def amounts_to_share(self) -> Amounts:
        """The lease without any dollars of the default budget.

        Nested runs divide these amounts, and a run that reports no cost is charged them.
        """
        return {name: amount for name, amount in self.amounts.items() if not (self.usd_by_default and name == USD)}


class SpendTotals(Struct, gc=False):
    """Running sums by dimension: an overall total, and one for each recent UTC day."""

    total: Amounts = {}
    days: dict[int, Amounts] = {}

    def add(self, at: float, amounts: Mapping[str, float]) -> None:
        """Add the amounts to the total and to the UTC day of `at`."""
        today = int(at // DAY)
        self.total = sum_amounts([self.total, amounts])
        # Trim by count, not by age: a clock that is far ahead would otherwise drop the current period's days.
        self.days = dict(sorted(self.days.items())[-KEPT_DAYS:])
        self.days[today] = sum_amounts([self.days.get(today, {}), amounts])

    def remove_dimensions(self, names: Iterable[str]) -> None:
        """Remove these dimensions from every sum."""
        for amounts in (self.total, *self.days.values()):
            for name in names:
                amounts.pop(name, None)

    def in_period(self, period: Period | None, now: float) -> Amounts:
        """Return the sums for the current period, or the total if `period` is None.

        Future days, recorded while a clock was ahead, count too, so that no budget refills by accident.
        """
        if period is None:
            return self.total
        first = period_bounds(period, now)[0] // DAY
        return sum_amounts(amounts for day, amounts in self.days.items() if day >= first)


class BudgetBalance(Struct, frozen=True, kw_only=True):
    """The current state of a budget. In each dimension, spent + reserved + free = budget."""

    scope: BudgetScope
    budget: Amounts
    spent: Amounts
    reserved: Amounts
    period: Period | None = None
    refills: float | None = None  # when the next period begins
    takers: int = 1  # how many more runs could want a share at the same time
    is_default: bool = False
    cap_id: str = ""  # the same for all the lanes that share a cap
    lanes: tuple[str, ...] = ()  # that share a cap

    @property
    def free(self) -> Amounts:
        """The amounts that are neither spent nor reserved by a lease."""
        return {name: self.unspent(name) - self.reserved.get(name, 0) for name in self.budget}

    def unspent(self, name: str) -> float:
        """Return the unspent amount in one dimension, including what leases have reserved."""
        return self.budget[name] - self.spent.get(name, 0)

    def exhausted_dimension(self, dimensions: Iterable[str] = DIMENSIONS) -> str | None:
        """Return the first dimension that is fully spent, not counting leases, or None if there is none."""
        return next((name for name in dimensions if name in self.budget and self._is_spent(name)), None)

    def unavailable_dimension(self, dimensions: Iterable[str] = DIMENSIONS) -> str | None:
        """Return the first dimension that is fully spent or reserved, or None if there is none."""
        return next((name for name in dimensions if name in self.budget and self._is_unavailable(name)), None)

    def fair_share(self, name: str) -> float:
        """Return one run's share of what is free in a dimension. The smallest share may be more than is free."""
        return max(self.free[name] / max(1, self.takers), self.budget[name] * SMALLEST_SHARE)

    def _is_spent(self, name: str) -> bool:
        return self.unspent(name) <= _NEGLIGIBLE[name] or (self.is_default and self.unspent(name) < USELESS_USD)

    def _is_unavailable(self, name: str) -> bool:
        """Return whether no lease can be had now.

        The default budget does not lease a small remainder while runs in flight may still give more back.
        """
        useful = min(self.unspent(name), self.budget[name] * SMALLEST_SHARE) if self.is_default else 0
        free = self.free[name]
        return self._is_spent(name) or free <= _NEGLIGIBLE[name] or free < useful - _NEGLIGIBLE[name]


def grant_amounts(balances: Sequence[BudgetBalance], caps: Mapping[str, float], *, is_attempt: bool) -> Amounts | None:
    """Return the amounts to lease to a run, or None while any budget has nothing free.

    In a dimension without a cap, the run gets a fair share of what is free. Of the default budget it never gets more,
    so that a high cap does not make other lanes wait.
    """
    if any(balance.unavailable_dimension(DIMENSIONS if is_attempt else METERED_DIMENSIONS) for balance in balances):
        return None
    amounts = {name: caps[name] for name in METERED_DIMENSIONS if name in caps}
    for balance in balances:
        for name, free in balance.free.items():
            if name in METERED_DIMENSIONS:
                share = caps[name] if name in caps and not balance.is_default else balance.fair_share(name)
                amounts[name] = min(amounts.get(name, free), free, share)
    return amounts | ({ATTEMPTS: 1} if is_attempt else {})


def overrun_reason(leased: Mapping[str, float], used: Mapping[str, float]) -> str | None:
    """Return the reason to end a run that has used up its lease, or None if it has not."""
    name = next((name for name in METERED_DIMENSIONS if name in leased and used.get(name, 0) >= leased[name]), None)
    if name is None:
        return None
    kind = {MINUTES: "time", DISK: "disk"}.get(name, "spending")
    return f"it reached its {kind} limit of {amount_text(name, leased[name])}"


def sum_amounts(parts: Iterable[Mapping[str, float]]) -> Amounts:
    """Add up amounts by dimension, dropping those that come to zero."""
    sums: Amounts = {}
    for part in parts:
        for name, amount in part.items():
            sums[name] = sums.get(name, 0) + amount
    return {name: round(amount, 9) for name, amount in sums.items() if amount}


def subtract_amounts(amounts: Mapping[str, float], taken: Mapping[str, float]) -> Amounts:
    """Subtract `taken` from `amounts` in each dimension, stopping at zero."""
    return {name: max(0, amount - taken.get(name, 0)) for name, amount in amounts.items()}


def period_bounds(period: Period, now: float) -> tuple[float, float]:
    """Return the start and end of the UTC calendar period that contains `now`. A week begins on Monday."""
    day = datetime.fromtimestamp(now, UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    if period == "month":
        start = day.replace(day=1)
        return start.timestamp(), (start + timedelta(days=32)).replace(day=1).timestamp()
    start = day - timedelta(days=day.weekday() if period == "week" else 0)
    return start.timestamp(), start.timestamp() + DAY * (7 if period == "week" else 1)


def amount_text(name: str, amount: float) -> str:
    """Format an amount with the unit of its dimension."""
    if name == USD:
        return format_usd(amount)
    if name == TOKENS:
        return f"{abbreviate_count(round(amount))} tokens"
    if name == ATTEMPTS and amount == round(amount):
        return format_count(round(amount), "run")
    if name in (MINUTES, REVIEW_MINUTES) and 0 < amount < 1:
        seconds = f"{max(amount * 60, 0.01):.2g}s"
        return f"{seconds} review" if name == REVIEW_MINUTES else seconds
    unit = {ATTEMPTS: "runs", MINUTES: "min", REVIEW_MINUTES: "review min", DISK: "GB"}[name]
    if name == DISK and 0 < amount < 1:
        amount, unit = (amount * 1e3, "MB") if amount >= 1e-3 else (math.ceil(round(amount * 1e6, 3)), "kB")
    return f"{round(amount, 2):.3g} {unit}" if amount < 100 else f"{amount:,.0f} {unit}"


def amounts_text(amounts: Mapping[str, float]) -> str:
    return ", ".join(amount_text(name, amounts[name]) for name in DIMENSIONS if name in amounts)
