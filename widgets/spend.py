"""Builds the Spend page: a table row for each lane and for all together, and the selected row's plot and gauges."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, structs
from rich.text import Text

from lanes import wording
from lanes.budget import DIMENSIONS, USD, Envelope, amount_text
from lanes.crew import lane_of
from lanes.spending import Charge, Cost, Drought, Forecast, Rate, Spending, forecast, rate_of, total
from lanes.text import counted
from lanes.times import clock_time
from lanes.times import span as time_span
from lanes.views import LaneView, Snapshot
from widgets.budget import SCOPES, drought_gauges, fullness, gauge, metric_row, purchase_rows, roi_text
from widgets.canvas import span
from widgets.document import Document, Paragraph, labelled, under
from widgets.plot import AROUND_A_PLOT, Series, bar, plot
from widgets.table import Cell, Column

ALL = "all lanes"
SOON, FAR_OFF = 8 * 3600, 365 * 86400
LOWEST_PLOT, TALLEST_PLOT = 4, 24
WIDE = 76

_URGENCY = ("spent", "runs_out", "unknown", "refills", "still")


class Gauge(Struct, frozen=True):
    """One dimension of one budget, with the rate of spending and a forecast of when it runs out."""

    owner: str  # the lane, or the repository
    envelope: Envelope
    name: str  # the budget's dimension, such as usd
    rate: Rate
    forecast: Forecast
    estimated: bool
    partial: bool


class SpendRow(Struct, frozen=True):
    """The spending of one lane, or of all lanes together."""

    name: str
    lanes: tuple[LaneView, ...]
    charges: tuple[Charge, ...]
    cost: Cost
    landings: int
    drought: Drought
    rate: Rate
    gauges: tuple[Gauge, ...]  # for its own budgets
    shared: tuple[Gauge, ...] = ()  # for the other budgets that affect it

    @property
    def lane(self) -> LaneView | None:
        """The row's lane, or None for the row of all lanes."""
        return None if self.name == ALL else self.lanes[0]

    @property
    def in_flight(self) -> int:
        """The number of runs that hold a lease, whose cost is not yet charged."""
        return sum(run.lease is not None for lane in self.lanes for run in lane.active)


def spend_rows(
    snapshot: Snapshot, whole: Sequence[LaneView], answers: Mapping[str, Spending], now: float
) -> list[SpendRow]:
    """Return the row of all lanes, then a row for each lane, the most expensive first.

    `spending_by_prefix` has each repository's spending. Repositories that are not in it are left out.
    """
    rows: list[SpendRow] = []
    common: list[Gauge] = []
    gone: list[Charge] = []
    gone_landings = 0
    for part in snapshot.repositories:
        if (spending := answers.get(part.prefix)) is None:
            continue
        by_lane: dict[str, list[Charge]] = {}
        for each in spending.charges:
            charge = structs.replace(each, worker=part.prefix + each.worker)
            by_lane.setdefault(lane_of(charge.worker), []).append(charge)
        lanes = [lane for lane in whole if lane.name.startswith(part.prefix)]
        own = [_row(lane, part.prefix, by_lane.pop(lane.name, []), spending, now) for lane in lanes]
        rate = sum((row.rate for row in own), Rate())
        shared = _gauges(part.prefix.rstrip("/") or "All lanes", [part.envelope], lanes, rate, now)
        rows += (structs.replace(row, shared=shared) for row in own)
        common += shared
        # The total includes what removed lanes spent.
        gone += (each for charges in by_lane.values() for each in charges if each.at >= spending.since)
        gone_landings += sum(spending.landings.values()) - sum(row.landings for row in own)
    if not rows:
        return []
    rows.sort(key=lambda row: (-row.cost.usd, -row.cost.unpriced))
    charges = (*gone, *(each for row in rows for each in row.charges))
    together = SpendRow(
        name=ALL,
        lanes=tuple(row.lanes[0] for row in rows),
        charges=charges,
        cost=total(each.cost for each in charges),
        landings=gone_landings + sum(row.landings for row in rows),
        drought=Drought(None, total(row.drought.cost for row in rows)),
        rate=sum((row.rate for row in rows), Rate()),
        gauges=tuple(common),
        shared=tuple(_soonest(row.gauges) for row in rows if row.gauges),
    )
    return [together, *rows]


def _row(lane: LaneView, prefix: str, charges: list[Charge], spending: Spending, now: float) -> SpendRow:
    name, rate = lane.name.removeprefix(prefix), sum((rate_of(each, charges, now) for each in lane.workers), Rate())
    within = tuple(each for each in charges if each.at >= spending.since)
    envelopes = [each for each in lane.economy.envelopes if each.scope != "repository"]
    return SpendRow(
        name=lane.name,
        lanes=(lane,),
        charges=within,
        cost=total(each.cost for each in within),
        landings=spending.landings.get(name, 0),
        drought=spending.droughts.get(name) or Drought(None, Cost()),
        rate=rate,
        gauges=_gauges(lane.name, envelopes, [lane], rate, now),
    )


def _gauges(
    owner: str, envelopes: Sequence[Envelope | None], lanes: Sequence[LaneView], rate: Rate, now: float
) -> tuple[Gauge, ...]:
    marks = any(lane.spent.estimated for lane in lanes), any(lane.spent.partial for lane in lanes)
    return tuple(
        Gauge(owner, envelope, name, rate, forecast(envelope, name, rate, now), *marks)
        for envelope in filter(None, envelopes)
        for name in DIMENSIONS
        if name in envelope.budget
    )


def _soonest(gauges: Sequence[Gauge]) -> Gauge:
    """Return the gauge of the budget that is spent already or will run out first."""
    return min(gauges, key=lambda each: (_URGENCY.index(each.forecast.end), each.forecast.at or 0))


def spend_columns(rows: Sequence[SpendRow], width: int, now: float) -> list[Column]:
    columns = [
        Column("LANE", min(max([len(ALL), *(span(row.name).cell_len for row in rows)]), width // 4)),
        Column("COST", max([6, *(len(_cost(row)) for row in rows)]), right=True),
        Column("LANDED", 6, right=True, needs=WIDE),
        Column(
            "EACH" if width >= WIDE else "A CHANGE",
            max([4 if width >= WIDE else 8, *(len(_each(row)) for row in rows)]),
            right=True,
        ),
        Column("NO REWARD", max([9, *(len(_unrewarded(row)) for row in rows)]), right=True, needs=70),
        Column("ROI", max([3, *(len(_roi(row)) for row in rows)]), right=True, needs=WIDE),
        Column("AN HOUR", 9, right=True, needs=100),
        Column("RUNS OUT", max([8, *(len(_runs_out(row, now)) for row in rows)])),
    ]
    taken = sum(column.width + 2 for column in columns if width >= column.needs)
    return [*columns, Column("SHARE", max(1, width - taken - 2), needs=taken + 7)]


def spend_cells(row: SpendRow, most: float, bar_width: int, now: float) -> list[Cell]:
    """Return a row's cells. A cost of `max_usd` fills the bar in the SHARE column."""
    return [
        span(row.name, "" if row.lane else "text.bold"),
        span(_cost(row), "" if row.lane else "text.bold"),
        span(str(row.landings or ""), "muted"),
        span(_each(row)),
        span(_unrewarded(row), "muted"),
        _roi(row),
        span(_hourly(row.rate, USD), "muted"),
        _runs_out(row, now),
        bar(row.cost, most, bar_width) if row.lane else span(""),
    ]


def _cost(row: SpendRow) -> str:
    if row.cost == Cost():
        return "?" if row.in_flight else ""
    return row.cost.text() + ("+" if row.in_flight and not row.cost.unpriced else "")


def _each(row: SpendRow) -> str:
    """Return the average cost of a landed change as text, or "" if there is none."""
    return row.cost.text(shared_by=row.landings) if row.landings and row.cost != Cost() else ""


def _unrewarded(row: SpendRow) -> str:
    return "" if row.drought.cost == Cost() else row.drought.cost.text()


def _hourly(rate: Rate, name: str) -> str:
    if not rate.hourly.get(name):
        return "?" if rate.is_partial(name) else ""
    return "~" + amount_text(name, rate.hourly[name]) + ("+?" if name == USD and rate.is_partial(name) else "")


def _roi(row: SpendRow) -> Text:
    appraisal = row.lane.economy.appraisal if row.lane else None
    return span(f"{appraisal.roi:.2f}", "bad" if appraisal.roi < 0 else "") if appraisal else span("")


def _runs_out(row: SpendRow, now: float) -> Text:
    if not row.gauges:
        return span("")
    end = _soonest(row.gauges).forecast
    if end.end == "runs_out" and end.at:
        when = f"~{clock_time(end.at, now)}" if end.at - now < 6 * 86400 else f"in ~{_ahead(end.at - now)}"
        return span(when, "warn" if end.at - now < SOON else "")
    words = {"spent": "! spent", "unknown": "?", "refills": "refills first", "still": "not spending"}
    return span(words[end.end], "bad" if end.end == "spent" else "muted")


def _ahead(seconds: float) -> str:
    return time_span(seconds) if seconds < FAR_OFF else "years"


def spend_in_full(row: SpendRow, now: float, width: int) -> list[Paragraph]:
    """Return a row's details: its budget gauges, spending, rate, rewards and metrics."""
    lane = row.lane
    gauges = [*row.gauges, *row.shared]
    labels = [SCOPES[each.envelope.scope] if lane else each.owner for each in gauges]
    shares = list(map(_share, gauges))
    widest = max(map(len, shares), default=0)
    budgets = [
        Paragraph(
            f"{share:{widest}}  {_outlook(each, now, brief=width < WIDE)}",
            label="" if index and labels[index - 1] == labels[index] else labels[index],
            mark=gauge(fullness(each.envelope, each.name)[0]),
            mark_style=fullness(each.envelope, each.name)[1],
        )
        for index, (each, share) in enumerate(zip(gauges, shares, strict=True))
    ]
    metrics = [
        structs.replace(shown, text=shown.text if lane else f"{each.name} {shown.text}")
        for each in row.lanes
        for shown in map(metric_row, each.economy.metrics)
    ]
    return [
        *(budgets or labelled("Budget", ["none; `budget:` in the settings sets one"], "muted")),
        *labelled("Spent", [_spent(row)]),
        *labelled("Rate", [_rate(row.rate)]),
        *labelled("Landed", [f"{counted(row.landings, 'change')}, {_each(row)} each" if _each(row) else ""]),
        *labelled("No reward", [_since_reward(row, now)]),
        *(under("", [each for each in drought_gauges(lane.economy) if not each.style]) if lane else ()),
        *labelled("ROI", [roi_text(lane.economy) if lane else ""]),
        *under("Metrics", metrics),
        *(under("Bought", purchase_rows(lane.economy.purchases, len(lane.workers) > 1)) if lane else ()),
    ]


def _share(shown: Gauge) -> str:
    """Return the amount spent and the limit as text, marked if the amount is estimated or incomplete."""
    envelope, name = shown.envelope, shown.name
    used, _, limit = wording.share_text(name, envelope.spent.get(name, 0), envelope.budget[name]).partition(" ")
    if name == USD and shown.partial:
        used = f"{used}+?" if envelope.spent.get(name) else "?"
    mark = "~" if shown.estimated and name == USD else ""
    period = f"/{envelope.period}" if envelope.period else ""
    return f"{mark}{used} {limit}{period}"


def _outlook(shown: Gauge, now: float, *, brief: bool) -> str:
    """Return when the budget runs out or refills, as text."""
    end, at, refill = shown.forecast.end, shown.forecast.at or now, wording.refill_text(shown.envelope, now)
    if end == "runs_out":
        is_latest = shown.rate.is_partial(shown.name)
        if at - now >= 6 * 86400:
            return f"runs out {'within' if is_latest else 'in'} ~{_ahead(at - now)}"
        text = f"runs out {'by ' if is_latest else ''}~{clock_time(at, now)}"
        return text if brief else f"{text}, in {_ahead(at - now)}"
    if end == "refills":
        return "refills first" if brief else f"refills first, {clock_time(at, now)}"
    text = {"spent": "spent", "unknown": "rate unknown", "still": "not spending"}[end]
    return text if brief else f"{text} · {refill}"


def _spent(row: SpendRow) -> str:
    cost = row.cost
    runs = cost.priced + cost.unpriced
    label = " API-equivalent" if any(each.spent.subscription for each in row.lanes) else ""
    parts = [
        f"{cost.text()}{label} in {counted(runs, 'run')}" if runs else "no run has ended",
        f"{cost.unpriced} of unknown cost" if cost.unpriced else "",
        f"{row.in_flight} in flight" if row.in_flight else "",
    ]
    return " · ".join(filter(None, parts))


def _rate(rate: Rate) -> str:
    known = f"{_hourly(rate, USD)} an hour" if rate.hourly.get(USD) else "unknown" if rate.is_partial(USD) else ""
    if rate.unmeasured:
        return f"{known} · without {counted(rate.unmeasured, 'worker')} that ended no run lately"
    return known


def _since_reward(row: SpendRow, now: float) -> str:
    cost, at = row.drought.cost, row.drought.rewarded_at
    spent = f"{cost.text()} in {counted(cost.priced + cost.unpriced, 'run')}" if cost != Cost() else ""
    if row.lane is None:
        return spent and f"{spent} since each lane's last reward"
    if at is None:
        return spent and f"{spent}, and no reward yet"
    return f"{spent or 'nothing spent'} since the last reward, at {clock_time(at, now)}"


class SpendDetail(Document):
    """Shows a row's details with a plot of its cost, which takes the lines that the text leaves free."""

    def __init__(self) -> None:
        super().__init__(classes="detail")
        self._series: Series | None = None
        self._height = 0

    def show_series(self, series: Series | None) -> None:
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
        bars = max(LOWEST_PLOT, min(height - len(text) - AROUND_A_PLOT - len(gap), TALLEST_PLOT))
        if height < LOWEST_PLOT + AROUND_A_PLOT + 2:  # the gauges matter more
            return [*text, *plot(self._series, width, LOWEST_PLOT)]
        return [*plot(self._series, width, bars), *gap, *text]
