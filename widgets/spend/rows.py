"""Builds the Spend page: a table row for each lane and for all together, and the selected row's plot and gauges."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, structs
from rich.text import Text

from lanes.model.budget import DIMENSIONS, USD, BudgetBalance, amount_text
from lanes.model.cost import CostTotal, sum_costs
from lanes.model.worker_names import lane_of
from lanes.util.text import format_count
from lanes.util.times import format_clock_time, format_duration
from lanes.views import wording
from lanes.views.snapshot import LaneView, Snapshot
from lanes.views.spending import (
    BudgetForecast,
    ChargeView,
    SpendRate,
    SpendReport,
    SpendSinceReward,
    forecast_budget,
    spend_rate,
)
from widgets.base.canvas import span
from widgets.base.document import Document, Paragraph, labelled, with_label
from widgets.base.table import Cell, Column
from widgets.spend.budget_tab import (
    SCOPE_LABELS,
    gauge,
    metric_row,
    no_reward_gauges,
    roi_text,
    run_cost_rows,
    spent_share,
)
from widgets.spend.plot import PLOT_EXTRA_LINES, CostSeries, cost_bar, cost_plot

ALL_LANES = "all lanes"
SOON_SECONDS, FAR_OFF_SECONDS = 8 * 3600, 365 * 86400
MIN_PLOT_HEIGHT, MAX_PLOT_HEIGHT = 4, 24
WIDE_LAYOUT_MIN_WIDTH = 76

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
    charges: tuple[ChargeView, ...]
    cost: CostTotal
    landings: int
    since_reward: SpendSinceReward
    rate: SpendRate
    gauges: tuple[BudgetGauge, ...]  # for its own budgets
    related_gauges: tuple[BudgetGauge, ...] = ()  # for the other budgets that affect it
    is_total: bool = False  # the row of all lanes

    @property
    def lane(self) -> LaneView | None:
        """The row's lane, or None for the row of all lanes."""
        return None if self.is_total else self.lanes[0]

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
    removed_lane_charges: list[ChargeView] = []
    removed_lane_landings = 0
    for repository in snapshot.repositories:
        if (spending := spending_by_prefix.get(repository.prefix)) is None:
            continue
        by_lane: dict[str, list[ChargeView]] = {}
        for each in spending.charges:
            charge = structs.replace(each, worker=repository.prefix + each.worker)
            by_lane.setdefault(lane_of(charge.worker), []).append(charge)
        lanes = [lane for lane in all_lanes if lane.name.startswith(repository.prefix)]
        rates = {lane.name: spend_rate(lane.workers, by_lane.get(lane.name, []), now) for lane in lanes}
        own = [_lane_row(lane, repository.prefix, by_lane.pop(lane.name, []), spending, rates, now) for lane in lanes]
        bounded = [lane for lane in lanes if lane.budget_view.balance("repository")]
        rate = sum((rates[lane.name] for lane in bounded), SpendRate())
        balance = (
            repository.balance if repository.balance and wording.applies_to_any(repository.balance, lanes) else None
        )
        shared = _gauges(repository.prefix.rstrip("/") or "All lanes", [balance], lanes, rate, now)
        rows += (structs.replace(row, related_gauges=shared) if row.lanes[0] in bounded else row for row in own)
        repository_gauges += shared
        # The total includes what removed lanes spent.
        removed_lane_charges += (each for charges in by_lane.values() for each in charges if each.at >= spending.since)
        removed_lane_landings += sum(spending.landings.values()) - sum(row.landings for row in own)
    if not rows:
        return []
    rows.sort(key=lambda row: (-row.cost.usd, -row.cost.unpriced_runs))
    charges = (*removed_lane_charges, *(each for row in rows for each in row.charges))
    most_urgent = [_most_urgent(row.gauges) for row in rows if row.gauges]  # lanes may share a cap
    total_row = SpendRow(
        name=ALL_LANES,
        lanes=tuple(row.lanes[0] for row in rows),
        charges=charges,
        cost=sum_costs(each.cost for each in charges),
        landings=removed_lane_landings + sum(row.landings for row in rows),
        since_reward=SpendSinceReward(None, sum_costs(row.since_reward.cost for row in rows)),
        rate=sum((row.rate for row in rows), SpendRate()),
        gauges=tuple(repository_gauges),
        related_gauges=tuple({(each.owner, each.balance.cap_id): each for each in most_urgent}.values()),
        is_total=True,
    )
    return [total_row, *rows]


def _lane_row(
    lane: LaneView,
    prefix: str,
    charges: list[ChargeView],
    spending: SpendReport,
    rates: Mapping[str, SpendRate],
    now: float,
) -> SpendRow:
    name = lane.name.removeprefix(prefix)
    rate, cap = rates[lane.name], lane.budget_view.balance("cap")
    cap_owner = f"{prefix}{len(cap.lanes)} lanes' cap" if cap and len(cap.lanes) > 1 else lane.name
    cap_rate = sum((rates.get(prefix + each, SpendRate()) for each in (cap.lanes if cap else ())), SpendRate())
    charges_in_window = tuple(each for each in charges if each.at >= spending.since)
    return SpendRow(
        name=lane.name,
        lanes=(lane,),
        charges=charges_in_window,
        cost=sum_costs(each.cost for each in charges_in_window),
        landings=spending.landings.get(name, 0),
        since_reward=spending.since_reward.get(name) or SpendSinceReward(None, CostTotal()),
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


def _most_urgent(gauges: Sequence[BudgetGauge]) -> BudgetGauge:
    """Return the gauge of the budget that is spent already or will run out first."""
    return min(gauges, key=lambda each: (_FORECASTS_BY_URGENCY.index(each.forecast.end), each.forecast.at or 0))


def spend_columns(rows: Sequence[SpendRow], width: int, now: float) -> list[Column]:
    columns = [
        Column("LANE", min(max([len(ALL_LANES), *(span(row.name).cell_len for row in rows)]), width // 4)),
        Column("COST", max([6, *(len(_cost_text(row)) for row in rows)]), right=True),
        Column("LANDED", 6, right=True, min_table_width=WIDE_LAYOUT_MIN_WIDTH),
        Column(
            "EACH" if width >= WIDE_LAYOUT_MIN_WIDTH else "A CHANGE",
            max([4 if width >= WIDE_LAYOUT_MIN_WIDTH else 8, *(len(_cost_per_landing_text(row)) for row in rows)]),
            right=True,
        ),
        Column(
            "NO REWARD", max([9, *(len(_no_reward_cost_text(row)) for row in rows)]), right=True, min_table_width=70
        ),
        Column(
            "ROI", max([3, *(len(_roi_cell(row)) for row in rows)]), right=True, min_table_width=WIDE_LAYOUT_MIN_WIDTH
        ),
        Column("AN HOUR", 9, right=True, min_table_width=100),
        Column("RUNS OUT", max([8, *(len(_runs_out_cell(row, now)) for row in rows)])),
    ]
    taken = sum(column.width + 2 for column in columns if width >= column.min_table_width)
    return [*columns, Column("SHARE", max(1, width - taken - 2), min_table_width=taken + 7)]


def spend_cells(row: SpendRow, max_usd: float, bar_width: int, now: float) -> list[Cell]:
    """Return a row's cells. A cost of `max_usd` fills the bar in the SHARE column."""
    return [
        span(row.name, "" if row.lane else "text.bold"),
        span(_cost_text(row), "" if row.lane else "text.bold"),
        span(str(row.landings or ""), "muted"),
        span(_cost_per_landing_text(row)),
        span(_no_reward_cost_text(row), "muted"),
        _roi_cell(row),
        span(_hourly_text(row.rate, USD), "muted"),
        _runs_out_cell(row, now),
        cost_bar(row.cost, max_usd, bar_width) if row.lane else span(""),
    ]


def _cost_text(row: SpendRow) -> str:
    if row.cost == CostTotal():
        return "?" if row.in_flight else ""
    return row.cost.text() + ("+" if row.in_flight and not row.cost.unpriced_runs else "")


def _cost_per_landing_text(row: SpendRow) -> str:
    """Return the average cost of a landed change as text, or "" if there is none."""
    return row.cost.text(divisor=row.landings) if row.landings and row.cost != CostTotal() else ""


def _no_reward_cost_text(row: SpendRow) -> str:
    return "" if row.since_reward.cost == CostTotal() else row.since_reward.cost.text()


def _hourly_text(rate: SpendRate, name: str) -> str:
    if not rate.hourly.get(name):
        return "?" if rate.is_partial(name) else ""
    return "~" + amount_text(name, rate.hourly[name]) + ("+?" if name == USD and rate.is_partial(name) else "")


def _roi_cell(row: SpendRow) -> Text:
    roi = row.lane.budget_view.roi if row.lane else None
    return span(f"{roi.roi:.2f}", "bad" if roi.roi < 0 else "") if roi else span("")


def _runs_out_cell(row: SpendRow, now: float) -> Text:
    if not row.gauges:
        return span("")
    end = _most_urgent(row.gauges).forecast
    if end.end == "runs_out" and end.at:
        when = (
            f"~{format_clock_time(end.at, now)}" if end.at - now < 6 * 86400 else f"in ~{_time_left_text(end.at - now)}"
        )
        return span(when, "warn" if end.at - now < SOON_SECONDS else "")
    words = {"spent": "! spent", "unknown": "?", "refills": "refills first", "still": "not spending"}
    return span(words[end.end], "bad" if end.end == "spent" else "muted")


def _time_left_text(seconds: float) -> str:
    return format_duration(seconds) if seconds < FAR_OFF_SECONDS else "years"


def spend_details(row: SpendRow, now: float, width: int) -> list[Paragraph]:
    """Return a row's details: its budget gauges, spending, rate, rewards and metrics."""
    lane = row.lane
    gauges = [*row.gauges, *row.related_gauges]
    labels = [SCOPE_LABELS[each.balance.scope] if lane else each.owner for each in gauges]
    shares = list(map(_share_text, gauges))
    widest = max(map(len, shares), default=0)
    budgets = [
        Paragraph(
            f"{share:{widest}}  {_forecast_text(each, now, brief=width < WIDE_LAYOUT_MIN_WIDTH)}",
            label="" if index and labels[index - 1] == labels[index] else labels[index],
            mark=gauge(spent_share(each.balance, each.dimension)[0]),
            mark_style=spent_share(each.balance, each.dimension)[1],
        )
        for index, (each, share) in enumerate(zip(gauges, shares, strict=True))
    ]
    metrics = [
        structs.replace(shown, text=shown.text if lane else f"{each.name} {shown.text}")
        for each in row.lanes
        for shown in map(metric_row, each.budget_view.metrics)
    ]
    return [
        *(budgets or labelled("Budget", ["none; `budget:` in the settings sets one"], "muted")),
        *labelled("Spent", [_spent_text(row)]),
        *labelled("Rate", [_rate_text(row.rate)]),
        *labelled(
            "Landed",
            [
                f"{format_count(row.landings, 'change')}, {_cost_per_landing_text(row)} each"
                if _cost_per_landing_text(row)
                else ""
            ],
        ),
        *labelled("No reward", [_since_reward_text(row, now)]),
        *(with_label("", no_reward_gauges(lane.budget_view, only_used=True)) if lane else ()),
        *labelled("ROI", [roi_text(lane.budget_view) if lane else ""]),
        *with_label("Metrics", metrics),
        *(with_label("Bought", run_cost_rows(lane.budget_view.run_costs)) if lane else ()),
    ]


def _share_text(budget_gauge: BudgetGauge) -> str:
    """Return the amount spent and the limit as text, marked if the amount is estimated or incomplete."""
    balance, name = budget_gauge.balance, budget_gauge.dimension
    used, limit = wording.usage_parts(name, balance.spent.get(name, 0), balance.budget[name])
    if name == USD and budget_gauge.partial:
        used = f"{used}+?" if balance.spent.get(name) else "?"
    mark = "~" if budget_gauge.estimated and name == USD else ""
    period = f"/{balance.period}" if balance.period else ""
    return f"{mark}{used} of {limit}{period}"


def _forecast_text(budget_gauge: BudgetGauge, now: float, *, brief: bool) -> str:
    """Return when the budget runs out or refills, as text."""
    end = budget_gauge.forecast.end
    at = budget_gauge.forecast.at or now
    refill = wording.refill_text(budget_gauge.balance, now)
    if end == "runs_out":
        is_upper_bound = budget_gauge.rate.is_partial(budget_gauge.dimension)
        if at - now >= 6 * 86400:
            return f"runs out {'within' if is_upper_bound else 'in'} ~{_time_left_text(at - now)}"
        text = f"runs out {'by ' if is_upper_bound else ''}~{format_clock_time(at, now)}"
        return text if brief else f"{text}, in {_time_left_text(at - now)}"
    if end == "refills":
        return "refills first" if brief else f"refills first, {format_clock_time(at, now)}"
    text = {"spent": "spent", "unknown": "rate unknown", "still": "not spending"}[end]
    return text if brief else f"{text} · {refill}"


def _spent_text(row: SpendRow) -> str:
    cost = row.cost
    runs = cost.priced_runs + cost.unpriced_runs
    label = " API-equivalent" if any(each.spent.subscription for each in row.lanes) else ""
    parts = [
        f"{cost.text()}{label} in {format_count(runs, 'run')}" if runs else "no run has ended",
        f"{cost.unpriced_runs} of unknown cost" if cost.unpriced_runs else "",
        f"{row.in_flight} in flight" if row.in_flight else "",
    ]
    return " · ".join(filter(None, parts))


def _rate_text(rate: SpendRate) -> str:
    known = f"{_hourly_text(rate, USD)} an hour" if rate.hourly.get(USD) else "unknown" if rate.is_partial(USD) else ""
    if rate.unmeasured_lanes:
        return f"{known} · without {format_count(rate.unmeasured_lanes, 'lane')} that ended no run lately"
    return known


def _since_reward_text(row: SpendRow, now: float) -> str:
    cost, at = row.since_reward.cost, row.since_reward.rewarded_at
    spent = (
        f"{cost.text()} in {format_count(cost.priced_runs + cost.unpriced_runs, 'run')}" if cost != CostTotal() else ""
    )
    if row.lane is None:
        return spent and f"{spent} since each lane's last reward"
    if at is None:
        return spent and f"{spent}, and no reward yet"
    return f"{spent or 'nothing spent'} since the last reward, at {format_clock_time(at, now)}"


class SpendDetail(Document):
    """Shows a row's details with a plot of its cost, which takes the lines that the text leaves free."""

    def __init__(self) -> None:
        super().__init__(classes="detail")
        self._series: CostSeries | None = None
        self._height = 0

    def show_series(self, series: CostSeries | None) -> None:
        if series != self._series:
            self._series, self._laid_out = series, None
            self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        if height != self._height:
            self._height, self._laid_out = height, None
        return super().draw(width, height)

    def lay_out(self, width: int) -> list[Text]:
        text, height = super().lay_out(width), self._height
        if self._series is None:
            return text
        gap = [span("")] if height >= 16 else []
        bars = max(MIN_PLOT_HEIGHT, min(height - len(text) - PLOT_EXTRA_LINES - len(gap), MAX_PLOT_HEIGHT))
        if height < MIN_PLOT_HEIGHT + PLOT_EXTRA_LINES + 2:  # the gauges matter more
            return [*text, *cost_plot(self._series, width, MIN_PLOT_HEIGHT)]
        return [*cost_plot(self._series, width, bars), *gap, *text]
