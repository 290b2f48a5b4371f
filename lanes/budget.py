"""Budgets in six dimensions, what has been spent of them, and the lease that one run may have. All of it is pure."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

from msgspec import Struct

from lanes.text import counted, money, thousands

USD, TOKENS, ATTEMPTS = "usd", "tokens", "attempts"
MINUTES, REVIEW_MINUTES, DISK = "wall_clock_minutes", "human_review_minutes", "disk_gb"
DIMENSIONS = (USD, TOKENS, ATTEMPTS, MINUTES, REVIEW_MINUTES, DISK)
METERED = (USD, TOKENS, MINUTES, DISK)  # a run uses these up as it goes, so it leases a part of each

Amounts = dict[str, float]
Period = Literal["day", "week", "month"]
Scope = Literal["lane", "repository", "cap"]
PERIODS: tuple[Period, ...] = ("day", "week", "month")

DAY = 86400
KEPT_DAYS = 40  # a month, and some that a wrong clock has booked
SMALLEST_SHARE = 0.05  # of a budget; ever smaller leases would each be too small to finish anything
_DUST = {USD: 0.005, TOKENS: 0.999, ATTEMPTS: 0.999, MINUTES: 1e-3, REVIEW_MINUTES: 1e-9, DISK: 1e-9}


class Budget(Struct, frozen=True):
    limits: Amounts
    period: Period | None = None  # None for a total
    name: str = ""  # the lanes whose budgets have one name share it
    written: Amounts | None = None  # the limits in its file, before what that says was spent already

    @property
    def terms(self) -> tuple[Amounts, Period | None]:
        """They change only when someone edits the budget."""
        return self.limits if self.written is None else self.written, self.period


class Lease(Struct, frozen=True):
    """What one run may use. Its owner is the supervisor that recorded the run, and its workspace is the run's."""

    amounts: Amounts = {}
    max_diff_kib: float | None = None
    ttl: float = 600  # seconds without a heartbeat, after which another lane may reclaim it


class Tab(Struct):
    """Running sums: in all, and for each UTC day of the longest period."""

    total: Amounts = {}
    days: dict[int, Amounts] = {}

    def add(self, at: float, amounts: Mapping[str, float]) -> None:
        today = int(at // DAY)
        self.total = summed([self.total, amounts])
        # By number and not by age, or a clock that is far ahead would drop the days of the present period.
        self.days = dict(sorted(self.days.items())[-KEPT_DAYS:])
        self.days[today] = summed([self.days.get(today, {}), amounts])

    def forget(self, names: Iterable[str]) -> None:
        for amounts in (self.total, *self.days.values()):
            for name in names:
                amounts.pop(name, None)

    def within(self, period: Period | None, now: float) -> Amounts:
        """What a clock that was ahead has booked for later days counts too, so that no budget refills by accident."""
        if period is None:
            return self.total
        first = bounds(period, now)[0] // DAY
        return summed(amounts for day, amounts in self.days.items() if day >= first)


class Envelope(Struct, frozen=True, kw_only=True):
    """A budget as it stands. In each dimension, spent + reserved + free = budget."""

    scope: Scope
    budget: Amounts
    spent: Amounts
    reserved: Amounts
    period: Period | None = None
    refills: float | None = None
    takers: int = 1  # how many more runs could want a share at the same time

    @property
    def free(self) -> Amounts:
        return {name: self.left(name) - self.reserved.get(name, 0) for name in self.budget}

    def left(self, name: str) -> float:
        return self.budget[name] - self.spent.get(name, 0)

    def used_up(self, wanted: Iterable[str] = DIMENSIONS) -> str:
        """A dimension in which nothing is left, whatever the runs in flight give back."""
        return next((name for name in wanted if name in self.budget and self.left(name) <= _DUST[name]), "")

    def all_leased(self, wanted: Iterable[str] = DIMENSIONS) -> str:
        free = self.free
        return next((name for name in wanted if name in free and free[name] <= _DUST[name]), "")


def grant(envelopes: Sequence[Envelope], caps: Mapping[str, float], *, is_attempt: bool) -> Amounts | None:
    """What a run may have, or None while an envelope has nothing free. Without a cap, it gets a fair share."""
    if any(envelope.all_leased(DIMENSIONS if is_attempt else METERED) for envelope in envelopes):
        return None
    amounts = {name: caps[name] for name in METERED if name in caps}
    for envelope in envelopes:
        for name, free in envelope.free.items():
            if name in METERED:
                fair = max(free / max(1, envelope.takers), envelope.budget[name] * SMALLEST_SHARE)
                amounts[name] = min(amounts.get(name, free), free, caps.get(name, fair))
    return amounts | ({ATTEMPTS: 1} if is_attempt else {})


def overrun(leased: Mapping[str, float], used: Mapping[str, float]) -> str:
    """Why a run must end now, if it has used up its lease."""
    name = next((name for name in METERED if name in leased and used.get(name, 0) >= leased[name]), "")
    return name and f"it reached its lease of {amount_text(name, leased[name])}"


def summed(parts: Iterable[Mapping[str, float]]) -> Amounts:
    sums: Amounts = {}
    for part in parts:
        for name, amount in part.items():
            sums[name] = sums.get(name, 0) + amount
    return {name: round(amount, 9) for name, amount in sums.items() if amount}


def less(amounts: Mapping[str, float], taken: Mapping[str, float]) -> Amounts:
    return {name: max(0, amount - taken.get(name, 0)) for name, amount in amounts.items()}


def bounds(period: Period, now: float) -> tuple[float, float]:
    """The UTC calendar period that holds this moment. A week begins on Monday."""
    day = datetime.fromtimestamp(now, UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    if period == "month":
        start = day.replace(day=1)
        return start.timestamp(), (start + timedelta(days=32)).replace(day=1).timestamp()
    start = day - timedelta(days=day.weekday() if period == "week" else 0)
    return start.timestamp(), start.timestamp() + DAY * (7 if period == "week" else 1)


def amount_text(name: str, amount: float) -> str:
    if name == USD:
        return money(amount)
    if name == TOKENS:
        return f"{thousands(round(amount))} tokens"
    if name == ATTEMPTS and amount == round(amount):
        return counted(round(amount), "run")
    if name in (MINUTES, REVIEW_MINUTES) and 0 < amount < 1:
        return f"{amount * 60:.2g}s" + " review" * (name == REVIEW_MINUTES)
    unit = {ATTEMPTS: "runs", MINUTES: "min", REVIEW_MINUTES: "review min", DISK: "GB"}[name]
    return f"{amount:.3g} {unit}" if amount < 100 else f"{amount:,.0f} {unit}"


def amounts_text(amounts: Mapping[str, float]) -> str:
    return ", ".join(amount_text(name, amounts[name]) for name in DIMENSIONS if name in amounts)
