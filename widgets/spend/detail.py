"""Lays out the Spend page's detail pane: what the selected row cost, on what, and when its budgets end."""

from collections.abc import Sequence
from itertools import zip_longest

from msgspec import Struct, structs
from rich.text import Text

from lanes.model.spending.budget import USD
from lanes.model.spending.cost import CostTotal
from lanes.util.text import format_count
from lanes.util.times import format_clock_time
from lanes.views import wording
from lanes.views.spending import MAX_LISTED
from lanes.views.work.change_text import joined
from widgets.base.canvas import fit, line, span
from widgets.base.document import Document, Paragraph, labelled, lay_out_paragraphs, with_label
from widgets.spend.breakdown import agent_list, agents_text, heading, result_list, wasted_list, work_list
from widgets.spend.budget_tab import NO_BUDGET, SCOPE_LABELS, gauge, metric_row, no_reward_gauges, roi_text, spent_share
from widgets.spend.plot import PLOT_EXTRA_LINES, CostSeries, cost_plot
from widgets.spend.rows import (
    WIDE_LAYOUT_MIN_WIDTH,
    BudgetGauge,
    SpendRow,
    by_urgency,
    hourly_text,
    time_left_text,
)

TWO_COLUMNS_MIN_WIDTH = 130
SIDE_WIDTH = 62
MIN_PLOT_HEIGHT, MAX_PLOT_HEIGHT = 4, 14
TOP_GAUGES, SIDE_GAUGES = 2, 5  # the less urgent ones come last, below the plot
MIN_LIST_ROWS = 4  # of both lists together
HEIGHT_FOR_GAPS = 16


class SpendContent(Struct, frozen=True):
    """All that the detail pane shows."""

    row: SpendRow
    series: CostSeries
    notes: tuple[Paragraph, ...]  # shown above the rest
    now: float
    is_zoomed: bool  # the lists are not cut to the pane's height


class SpendDetail(Document):
    """Shows a row's figures first, then its lists in the height that is left. The plot takes only spare lines."""

    def __init__(self) -> None:
        super().__init__(classes="detail")
        self._content: SpendContent | None = None
        self._height = 0

    def show_content(self, content: SpendContent) -> None:
        """Replace what is shown, and scroll to the top if it is another row's."""
        if content != self._content:
            if self._content is None or content.row.name != self._content.row.name:
                self._top = 0
            self._content, self._laid_out = content, None
            self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        if height != self._height:
            self._height, self._laid_out = height, None
        return super().draw(width, height)

    def lay_out(self, width: int) -> list[Text]:
        return [] if self._content is None else lay_out_spending(self._content, width, self._height)


def lay_out_spending(content: SpendContent, width: int, height: int) -> list[Text]:
    """Return the pane's lines. The first `height` of them have the cost, its uses and the most urgent budgets."""
    row, has_runs = content.row, content.row.cost != CostTotal()
    is_wide = has_runs and width >= TWO_COLUMNS_MIN_WIDTH
    gap = [span("")] if height >= HEIGHT_FOR_GAPS else []
    gauges = by_urgency([*row.gauges, *row.related_gauges])
    shown = SIDE_GAUGES if is_wide else TOP_GAUGES if has_runs and not content.is_zoomed else len(gauges)
    figures = [*content.notes, *labelled("Spent", [_spent_text(row, brief=not is_wide)])]
    rest = [*_gauge_rows(content, gauges[shown:], width), *_progress_rows(row)]
    if not is_wide:
        figures += _gauge_rows(content, gauges[:shown], width) or labelled("Budget", [NO_BUDGET], "muted")
        figures += labelled("Agents", [agents_text(row)])
        rest = [*labelled("Rate", [_rate_text(row)]), *rest]
    if not has_runs:
        return lay_out_paragraphs([*figures, *rest], width)
    top, bottom = [*lay_out_paragraphs(figures, width), *gap], lay_out_paragraphs(rest, width)
    if is_wide:
        list_width = width - SIDE_WIDTH - 2
        side = [*_budget_list(content, gauges[:shown]), *gap, *agent_list(row, SIDE_WIDTH)]
        side += [*gap, *result_list(row, SIDE_WIDTH)]
        room = max(len(side), height - len(top) - MIN_PLOT_HEIGHT - PLOT_EXTRA_LINES - len(gap))
        pairs = zip_longest(_lists(content, list_width, room, gap), side, fillvalue=span(""))
        body = [line(fit(left, list_width), span(" │", "faint"), right) for left, right in pairs]
    else:
        body = _lists(content, width, height - len(top) - 1, gap)  # the last line's end says that there is more
    spare = height - len(top) - len(body) - len(bottom) - PLOT_EXTRA_LINES - len(gap)
    bars = max(MIN_PLOT_HEIGHT, min(spare // 2 * 2, MAX_PLOT_HEIGHT))  # even, so that the middle figure is round
    plot = cost_plot(content.series, width, bars)
    return [*top, *body, *gap, *((*plot, *bottom) if spare >= MIN_PLOT_HEIGHT else (*bottom, *plot))]


def _lists(content: SpendContent, width: int, height: int, gap: list[Text]) -> list[Text]:
    """Return the list of work and that of what made no progress, which share `height` lines."""
    row = content.row
    if content.is_zoomed:
        return [*work_list(row, width, MAX_LISTED + 1), *gap, *wasted_list(row, width, MAX_LISTED + 1)]
    room = max(height - 2 - len(gap), MIN_LIST_ROWS)
    wasted = wasted_list(row, width, max(room // 3, room - row.spending.work_count))
    return [*work_list(row, width, room - len(wasted) + 1), *gap, *wasted]


def _budget_list(content: SpendContent, gauges: Sequence[BudgetGauge]) -> list[Text]:
    """Return a heading and two lines for each gauge, to fit the side column."""
    lines = [heading("Budget", SIDE_WIDTH)]
    for each in gauges:
        share, style = spent_share(each.balance, each.dimension)
        label, end = fit(span(_gauge_label(content.row, each)), 14), each.forecast.end
        forecast = _forecast_text(each, content.now, brief=False)
        lines.append(line("   ", label, "  ", span(gauge(share), style), f" {_share_text(each)}"))
        lines.append(line(" " * 19, span(forecast, {"spent": "bad", "runs_out": ""}.get(end, "muted"))))
    return lines if gauges else [*lines, span(f"   {NO_BUDGET}", "muted")]


def _gauge_label(row: SpendRow, budget_gauge: BudgetGauge) -> str:
    return SCOPE_LABELS[budget_gauge.balance.scope] if row.lane else budget_gauge.owner


def _gauge_rows(content: SpendContent, gauges: Sequence[BudgetGauge], width: int) -> list[Paragraph]:
    shares = list(map(_share_text, gauges))
    widest = max(map(len, shares), default=0)
    return [
        Paragraph(
            f"{share:{widest}}  {_forecast_text(each, content.now, brief=width < WIDE_LAYOUT_MIN_WIDTH)}",
            label=_gauge_label(content.row, each),
            mark=gauge(spent_share(each.balance, each.dimension)[0]),
            mark_style=spent_share(each.balance, each.dimension)[1],
        )
        for each, share in zip(gauges, shares, strict=True)
    ]


def _progress_rows(row: SpendRow) -> list[Paragraph]:
    """Return how near the lane is to a pause for lack of progress, any ROI, and the metrics."""
    lane = row.lane
    metrics = [
        structs.replace(shown, text=shown.text if lane else f"{each.name} {shown.text}")
        for each in row.lanes
        for shown in map(metric_row, each.budget_view.metrics)
    ]
    return [
        *(with_label("Progress", no_reward_gauges(lane.budget_view, only_used=True)) if lane else ()),
        *labelled("ROI", [roi_text(lane.budget_view) if lane else ""]),
        *with_label("Metrics", metrics),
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
            return f"runs out {'within' if is_upper_bound else 'in'} ~{time_left_text(at - now)}"
        text = f"runs out {'by ' if is_upper_bound else ''}~{format_clock_time(at, now)}"
        return text if brief else f"{text}, in {time_left_text(at - now)}"
    if end == "refills":
        lasts = f"lasts the {budget_gauge.balance.period}"
        return lasts if brief else f"{lasts}; {refill}"
    text = {"spent": "spent", "unknown": "rate unknown", "still": "not spending"}[end]
    return text if brief else f"{text} · {refill}"


def _spent_text(row: SpendRow, *, brief: bool) -> str:
    """Return the cost with its runs. `brief` leaves out what the table above has too."""
    cost, runs = row.cost, row.spending.runs
    label = " API-equivalent" if any(lane.spent.subscription for lane in row.lanes) else ""
    spent = f"{cost.text()}{label}" + (f" in {format_count(runs, 'run')}" if runs else "")
    parts = [
        spent if cost != CostTotal() else "no run has ended",
        f"{cost.unpriced_runs} of unknown cost" if cost.unpriced_runs else "",
        f"{row.in_flight} more running" if row.in_flight else "",
    ]
    if not brief:
        parts += [f"{row.landings} landed" if row.landings else "", _rate_text(row)]
    return joined(*parts)


def _rate_text(row: SpendRow) -> str:
    rate = row.rate
    if not rate.hourly.get(USD):
        return "the hourly cost is not known yet" if rate.is_partial(USD) else ""
    unmeasured = f", without {format_count(rate.unmeasured_lanes, 'lane')} that ended no run lately"
    return f"{hourly_text(rate, USD)} an hour now" + (unmeasured if rate.unmeasured_lanes else "")
