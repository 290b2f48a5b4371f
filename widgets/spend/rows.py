"""Builds the Spend page's table: a row for each lane and one for all together."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, structs
from rich.text import Text

from lanes.model.spending.budget import DIMENSIONS, USD, BudgetBalance, amount_text
from lanes.model.spending.cost import CostTotal
from lanes.model.worker_names import lane_of
from lanes.util.times import format_clock_time, format_duration
from lanes.views import wording
from lanes.views.snapshot import LaneView, Snapshot
from lanes.views.spending import (
    BudgetForecast,
    ChargeView,
    LaneSpending,
    SpendRate,
    SpendReport,
    WorkCost,
    add_spending,
    forecast_budget,
    spend_rate,
)
from widgets.base.canvas import span
from widgets.base.table import HIDDEN, Cell, Column
from widgets.spend.plot import cost_bar

ALL_LANES = "all lanes"
SOON_SECONDS, FAR_OFF_SECONDS = 8 * 3600, 365 * 86400
WIDE_LAYOUT_MIN_WIDTH = 76

_GENERAL_TITLES = {"planning": "Planning the work", "external": "Runs that another tool made"}
_FORECASTS_BY_URGENCY = ("spent", "runs_out", "unknown", "refills", "still")


class BudgetGauge(Struct, frozen=True):
    """One dimension of one budget, with the rate of spending and a forecast of when it runs out."""

    owner: str  # the lane, or the repository
    balance: BudgetBalance
    dimension: str  # the budget's dimension, such as usd
    rate: SpendRate
    forecast: BudgetForecast
    estimated: bool
    partial: bool


class SpendRow(Struct, frozen=True):
    """The spending of one lane, or of all lanes together."""

    name: str
    lanes: tuple[LaneView, ...]
    spending: LaneSpending
    rate: SpendRate
    gauges: tuple[BudgetGauge, ...]  # for its own budgets
    related_gauges: tuple[BudgetGauge, ...] = ()  # for the other budgets that affect it
    is_total: bool = False  # the row of all lanes

    @property
    def lane(self) -> LaneView | None:
        """The row's lane, or None for the row of all lanes."""
        return None if self.is_total else self.lanes[0]

    @property
    def cost(self) -> CostTotal:
        return self.spending.cost

    @property
    def landings(self) -> int:
        return self.spending.landings

    @property
    def in_flight(self) -> int:
        """The number of runs that hold a lease, whose cost is not yet charged."""
        return sum(run.lease is not None for lane in self.lanes for run in lane.active)


def spend_rows(
    snapshot: Snapshot, all_lanes: Sequence[LaneView], spending_by_prefix: Mapping[str, SpendReport], now: float
) -> list[SpendRow]:
    """Return the row of all lanes, then a row for each lane, the most expensive first.

    `spending_by_prefix` has each repository's spending. Repositories that are not in it are left out.
    """
    rows: list[SpendRow] = []
    repository_gauges: list[BudgetGauge] = []
    removed_lanes: list[LaneSpending] = []  # the total includes what they spent
    for repository in snapshot.repositories:
        if (spending := spending_by_prefix.get(repository.prefix)) is None:
            continue
        by_lane: dict[str, list[ChargeView]] = {}
        for each in spending.recent:
            charge = structs.replace(each, worker=repository.prefix + each.worker)
            by_lane.setdefault(lane_of(charge.worker), []).append(charge)
        lanes = [lane for lane in all_lanes if lane.name.startswith(repository.prefix)]
        rates = {lane.name: spend_rate(lane.workers, by_lane.get(lane.name, []), now) for lane in lanes}
        spent = {repository.prefix + name: each for name, each in spending.lanes.items()}
        own = [_lane_row(lane, repository.prefix, spent.pop(lane.name, LaneSpending()), rates, now) for lane in lanes]
        bounded = [lane for lane in lanes if lane.budget_view.balance("repository")]
        rate = sum((rates[lane.name] for lane in bounded), SpendRate())
        balance = (
            repository.balance if repository.balance and wording.applies_to_any(repository.balance, lanes) else None
        )
        shared = _gauges(repository.prefix.rstrip("/") or "All lanes", [balance], lanes, rate, now)
        rows += (structs.replace(row, related_gauges=shared) if row.lanes[0] in bounded else row for row in own)
        repository_gauges += shared
        removed_lanes += (_with_names(each, name) for name, each in spent.items())
    if not rows:
        return []
    rows.sort(key=lambda row: (-row.cost.usd, -row.cost.unpriced_runs))
    most_urgent = [by_urgency(row.gauges)[0] for row in rows if row.gauges]  # lanes may share a cap
    total_row = SpendRow(
        name=ALL_LANES,
        lanes=tuple(row.lanes[0] for row in rows),
        spending=add_spending([*(row.spending for row in rows), *removed_lanes]),
        rate=sum((row.rate for row in rows), SpendRate()),
        gauges=tuple(repository_gauges),
        related_gauges=tuple({(each.owner, each.balance.cap_id): each for each in most_urgent}.values()),
        is_total=True,
    )
    return [total_row, *rows]


def _with_names(spending: LaneSpending, name: str, lane: LaneView | None = None) -> LaneSpending:
    """Add the lane's name to each entry, and a title to each that has none: its item's, or the task's."""
    titles = {item.id: item.title for item in lane.plan} if lane else {}
    task_title = (lane.task.title if lane and lane.task else "") or name

    def named(work: WorkCost) -> WorkCost:
        general = _GENERAL_TITLES.get(work.result, task_title)
        return structs.replace(work, lane=name, title=work.title or titles.get(work.item) or work.item or general)

    return structs.replace(spending, works=tuple(map(named, spending.works)), wasted=tuple(map(named, spending.wasted)))


def _lane_row(
    lane: LaneView, prefix: str, spending: LaneSpending, rates: Mapping[str, SpendRate], now: float
) -> SpendRow:
    rate, cap = rates[lane.name], lane.budget_view.balance("cap")
    cap_owner = f"{prefix}{len(cap.lanes)} lanes' cap" if cap and len(cap.lanes) > 1 else lane.name
    cap_rate = sum((rates.get(prefix + each, SpendRate()) for each in (cap.lanes if cap else ())), SpendRate())
    return SpendRow(
        name=lane.name,
        lanes=(lane,),
        spending=_with_names(spending, lane.name, lane),
        rate=rate,
        gauges=(
            *_gauges(lane.name, [lane.budget_view.balance("lane")], [lane], rate, now),
            *_gauges(cap_owner, [cap], [lane], cap_rate, now),
        ),
    )


def _gauges(
    owner: str, balances: Sequence[BudgetBalance | None], lanes: Sequence[LaneView], rate: SpendRate, now: float
) -> tuple[BudgetGauge, ...]:
    marks = any(lane.spent.estimated for lane in lanes), any(lane.spent.partial for lane in lanes)
    return tuple(
        BudgetGauge(owner, balance, name, rate, forecast_budget(balance, name, rate, now), *marks)
        for balance in filter(None, balances)
        for name in DIMENSIONS
        if name in balance.budget
    )


def by_urgency(gauges: Sequence[BudgetGauge]) -> list[BudgetGauge]:
    """Sort gauges so that the first is of the budget that is spent already or will run out first."""
    return sorted(gauges, key=lambda each: (_FORECASTS_BY_URGENCY.index(each.forecast.end), each.forecast.at or 0))


def spend_columns(rows: Sequence[SpendRow], width: int, now: float) -> list[Column]:
    columns = [
        Column("LANE", min(max([len(ALL_LANES), *(span(row.name).cell_len for row in rows)]), width // 4)),
        Column("COST", max([6, *(len(_cost_text(row)) for row in rows)]), right=True),
        Column("LANDED", 6, right=True),
        Column(
            "COST/LANDED",
            max([11, *(len(_cost_per_landing_text(row)) for row in rows)]),
            right=True,
            min_table_width=100,
        ),
        Column("NO PROGRESS", max([11, *(len(_wasted_text(row)) for row in rows)]), right=True, min_table_width=70),
        Column("AN HOUR", 9, right=True, min_table_width=106),
        Column("BUDGET", max([6, *(len(_runs_out_cell(row, now)) for row in rows)])),
    ]
    taken = sum(column.width + 2 for column in columns if width >= column.min_table_width)
    is_sole_lane = sum(not row.is_total for row in rows) == 1  # it has nothing to be compared with
    share_width = max(1, width - taken - 2)
    return [*columns, Column("SHARE", share_width, min_table_width=HIDDEN if is_sole_lane else taken + 7)]


def spend_cells(row: SpendRow, max_usd: float, bar_width: int, now: float) -> list[Cell]:
    """Return a row's cells. A cost of `max_usd` fills the bar in the SHARE column."""
    return [
        span(row.name, "" if row.lane else "text.bold"),
        span(_cost_text(row), "" if row.lane else "text.bold"),
        span(str(row.landings or ""), "muted"),
        span(_cost_per_landing_text(row)),
        span(_wasted_text(row), "warn"),
        span(hourly_text(row.rate, USD), "muted"),
        _runs_out_cell(row, now),
        cost_bar(row.cost, max_usd, bar_width) if row.lane else span(""),
    ]


def _cost_text(row: SpendRow) -> str:
    if row.cost == CostTotal():
        return "?" if row.in_flight else ""
    return row.cost.text() + ("+" if row.in_flight and not row.cost.unpriced_runs else "")


def _cost_per_landing_text(row: SpendRow) -> str:
    """Return all the cost divided by the number of landed changes, or "" if there are none."""
    return row.cost.text(divisor=row.landings) if row.landings and row.cost != CostTotal() else ""


def _wasted_text(row: SpendRow) -> str:
    return "" if row.spending.wasted_cost == CostTotal() else row.spending.wasted_cost.text()


def hourly_text(rate: SpendRate, name: str) -> str:
    """Return what is spent of one budget dimension in an hour, or "" if that is nothing."""
    if not rate.hourly.get(name):
        return "?" if rate.is_partial(name) else ""
    return "~" + amount_text(name, rate.hourly[name]) + ("+?" if name == USD and rate.is_partial(name) else "")


def _runs_out_cell(row: SpendRow, now: float) -> Text:
    gauges = (*row.gauges, *row.related_gauges) if row.lane else row.gauges
    if not gauges or (not row.gauges and not row.rate.lanes):  # an idle lane shows no shared budget
        return span("")
    first = by_urgency(gauges)[0]
    end = first.forecast
    if end.end == "runs_out" and end.at:
        when = (
            f"~{format_clock_time(end.at, now)}" if end.at - now < 6 * 86400 else f"in ~{time_left_text(end.at - now)}"
        )
        return span(f"runs out {when}", "warn" if end.at - now < SOON_SECONDS else "")
    words = {
        "spent": "! spent",
        "unknown": "rate unknown",
        "refills": f"lasts the {first.balance.period}",
        "still": "not spending",
    }
    return span(words[end.end], "bad" if end.end == "spent" else "muted")


def time_left_text(seconds: float) -> str:
    return format_duration(seconds) if seconds < FAR_OFF_SECONDS else "years"
