"""Draws costs as bars of block characters: a plot over time, and horizontal bars for comparing lanes."""

import math
import time
from collections.abc import Sequence

from msgspec import Struct
from rich.text import Text

from lanes.model.spending.cost import CostTotal
from lanes.util.text import format_usd
from lanes.util.times import format_duration
from lanes.views.spending import CostPoint
from widgets.base.canvas import fit, line, span

HOUR, DAY = 3600, 86400
PLOT_EXTRA_LINES = 3  # lines besides the bars: the title, the axis and the time labels

_BLOCKS_BY_HEIGHT = " ▁▂▃▄▅▆▇█"
_STEPS = (60, 300, 600, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY)
_SCALE_WIDTH = 9  # cells, for the figures beside the axis
_MAX_BAR_WIDTH = 8


class CostSeries(Struct, frozen=True):
    """The costs to plot, and the time range of the plot."""

    points: tuple[CostPoint, ...]
    since: float
    until: float
    grain: int = 1  # the seconds that a point covers; a bar has a whole number of them


def cost_bar(cost: CostTotal, max_usd: float, width: int) -> Text:
    """Return a horizontal bar for a cost, scaled so that `max_usd` fills `width`."""
    cells = max(1, round(cost.usd / max_usd * width)) if cost.usd > 0 else 0
    return span("▆" * cells, "accent")


def cost_plot(series: CostSeries, width: int, height: int) -> list[Text]:
    """Return the lines of a bar chart of cost over time, with bars `height` lines tall. A run counts when it ended."""
    room = max(1, width - _SCALE_WIDTH - 3)
    start, step, costs = _buckets(series, room)
    pitch = max(1, min(room // len(costs), _MAX_BAR_WIDTH))
    top = _round_up(max(cost.usd for cost in costs))
    eighths = [max(1, round(cost.usd / top * height * 8)) if cost.usd > 0 else 0 for cost in costs]
    figures = {height - 1: top} | ({height // 2 - 1: top * (height // 2) / height} if height >= 6 else {})
    lines = [line(" ", span(f"Cost per {format_duration(step)}", "muted"), *_legend(costs))]
    for level in reversed(range(height if any(eighths) else 0)):
        bars = (
            (_BLOCKS_BY_HEIGHT[max(0, min(each - level * 8, 8))] * max(1, pitch - 1)).ljust(pitch) for each in eighths
        )
        figure = fit(span(format_usd(figures[level]) if level in figures else "", "muted"), _SCALE_WIDTH, right=True)
        lines.append(line(figure, span(" ┤" if level in figures else " │", "faint"), span("".join(bars), "accent")))
    axis = line(" " * _SCALE_WIDTH, span(" └", "faint"), *(_axis_segment(cost, pitch) for cost in costs))
    return [*lines, axis, span(" " * (_SCALE_WIDTH + 2) + _time_labels(start, step, len(costs), pitch, room), "muted")]


def _buckets(series: CostSeries, room: int) -> tuple[float, int, list[CostTotal]]:
    """Sum the points into time buckets that begin at round local times. Return the start, step and sums."""
    length, max_buckets = max(series.until - series.since, 1), max(1, room // 2 - 2)
    fitting = [each for each in _STEPS if length / each <= max_buckets and each % series.grain == 0][:2] or [
        math.ceil(length / max_buckets / DAY) * DAY
    ]
    # Bars are whole cells wide, so the coarser step may fill the line much better.
    spare = [room % (math.ceil(length / each) + 1) for each in fitting]
    step = fitting[-1] if spare[0] > max(room // 5, spare[-1]) else fitting[0]
    start = series.since - (series.since + time.localtime(series.since).tm_gmtoff) % step
    costs = [CostTotal()] * (int(max(0, series.until - start) // step) + 1)
    for point in series.points:
        costs[max(0, min(int((point.at - start) // step), len(costs) - 1))] += point.cost
    return start, step, costs


def _round_up(usd: float) -> float:
    """Return a round amount of at least `usd`, for the top of the axis."""
    unit: float = 10 ** math.floor(math.log10(max(usd, 0.1)))
    return next(each * unit for each in (1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10, 20) if each * unit >= usd)


def _axis_segment(cost: CostTotal, pitch: int) -> Text:
    """Return the piece of the axis under one bar, marked if the cost is estimated or partly unknown."""
    mark = "?" if cost.unpriced_runs else "~" if cost.estimated else ""
    return line(span(mark, "warn"), span("─" * (pitch - len(mark)), "faint"))


def _legend(costs: Sequence[CostTotal]) -> list[Text]:
    marks = []
    if any(cost.estimated for cost in costs):
        marks.append(("~", "estimated"))
    if any(cost.unpriced_runs for cost in costs):
        marks.append(("?", "runs of unknown cost, not in the bar"))
    return [line("   ", span(mark, "warn"), span(f" {meaning}", "muted")) for mark, meaning in marks]


def _time_labels(start: float, step: int, count: int, pitch: int, room: int) -> str:
    """Return the line of time labels under the axis."""
    every = next((each for each in _STEPS if each % step == 0 and each // step * pitch >= 9), step * 5)
    offset, text = time.localtime(start).tm_gmtoff, ""
    for index in range(count):
        moment = start + index * step
        if (moment + offset) % every < 1:
            is_date = every >= DAY or (count * step > 1.5 * DAY and (moment + offset) % DAY < 1)
            label = time.strftime("%b %d" if is_date else "%H:%M", time.localtime(moment))
            if index * pitch + len(label) <= room:
                text = text.ljust(index * pitch) + label
    return text
