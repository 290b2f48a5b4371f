"""The summary lines at the top of the screen: the present state, and what has happened recently."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from lanes.util.text import format_count
from lanes.views import wording
from lanes.views.period.summary import Summary, leftovers_text, limited_text, result_counts, spent_text
from lanes.views.snapshot import LaneView, Snapshot
from widgets.base.canvas import Canvas, dotted, fit, line, span, text_key
from widgets.spend.budget_tab import gauge, spent_share

LABEL_WIDTH = 13
MIN_HEIGHT_TO_WRAP = 20  # on a screen with fewer lines, nothing is wrapped


class _Phrase(NamedTuple):
    """One phrase of the summary, with its priority."""

    text: Text
    priority: int  # when room is short, parts with a lower number are kept


_LANDED, _BAD, _WARNING, _SPENT, _LIMITS, _REST = range(6)


def headline(summary: Summary, snapshot: Snapshot, lanes: Sequence[LaneView], width: int) -> Text:
    """Return one line on the present state: what needs the operator, what is running and what is spent."""
    if not lanes:
        return line()
    needs_you_count = len(summary.needs_you)
    parts = [
        span(wording.needs_you_text(needs_you_count), "warn.bold")
        if needs_you_count
        else span("nothing needs you", "good")
    ]
    cut_off = {lane.name for lane in lanes if lane.cut_off}
    state_counts = wording.active_counts_text(summary.active)
    parts += [span(text, "accent") for text in state_counts]
    if cut_off:
        parts.append(span(f"{len(cut_off)} cut off", "warn"))
    elif not state_counts:
        parts.append(span("none running", "muted"))
    if wording.unconfined_lanes([worker for lane in lanes for worker in lane.workers]):
        parts.append(span("no sandbox", "warn"))
    totals, bar = [span(text) for text in wording.spending_parts(snapshot)], line()
    bounds = wording.caps_of(lanes)
    if summary.envelope and wording.applies_to_any(summary.envelope, lanes):
        bounds.append(summary.envelope)
    if bounds:  # the gauge is of the one that is nearest to its limit
        share, style = max(spent_share(each, wording.main_dimension(each)) for each in bounds)
        bar = line(" ", span(gauge(share), style))
    else:
        totals.append(span("bounded by runs" if summary.envelope else "no budget", "muted"))
    text = dotted(*parts, *totals)
    return line(text, bar) if text.cell_len + bar.cell_len <= width else text


class SummaryLines(Canvas):
    """Shows what happened in the summary's time window, and what is left over."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[tuple[str, list[_Phrase]]] = []
        self._shown: object = None

    def show(self, summary: Summary | None, now: float) -> None:
        self._rows = []
        if summary:
            self._rows.append((wording.period_text(summary.since, now), _summary_phrases(summary)))
            if leftovers := leftovers_text(summary):
                self._rows.append(("left over", [_Phrase(span(text, "warn"), _WARNING) for text in leftovers]))
        shown = self.app.size, [(label, [text_key(part.text) for part in parts]) for label, parts in self._rows]
        if shown != self._shown:
            self._shown = shown
            self.styles.height = len(self.draw(self.app.size.width, 0))
            self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        margin = max([LABEL_WIDTH, *(len(label) + 2 for label, _ in self._rows)])
        room, max_lines = width - margin - 2, 1 if self.app.size.height < MIN_HEIGHT_TO_WRAP else 2
        return [
            line(" ", fit(span("" if index else label, "muted"), margin), fit(text, room))
            for label, parts in self._rows
            for index, text in enumerate(_fit_phrases(parts, room, max_lines))
        ]


def _summary_phrases(summary: Summary) -> list[_Phrase]:
    if summary.runs:
        parts = [_Phrase(span(format_count(summary.runs, "run")), _REST)]
    else:
        parts = [_Phrase(span("no run of ours" if summary.unverified else "no run", "muted"), _LANDED)]
    for count in result_counts(summary):
        priority = _LANDED if count.is_landings else {"bad": _BAD, "warn": _WARNING}.get(count.role, _REST)
        parts.append(_Phrase(span(count.text, count.role), priority))
    if summary.runs or summary.usd:
        parts.append(_Phrase(span(spent_text(summary)), _SPENT))
    return parts + [_Phrase(span(text, "warn"), _LIMITS) for text in filter(None, [limited_text(summary)])]


def _fit_phrases(parts: Sequence[_Phrase], width: int, max_lines: int) -> list[Text]:
    """Wrap the parts into at most `max_lines` lines, dropping the least important ones and showing how many."""
    by_priority = sorted(range(len(parts)), key=lambda index: parts[index].priority)
    for count in range(len(parts), 0, -1):
        more = [span(f"+{len(parts) - count} more", "muted")] if count < len(parts) else []
        rows = _wrap_phrases([*(parts[index].text for index in sorted(by_priority[:count])), *more], width, max_lines)
        if rows[-1].cell_len <= width:
            break
    return rows


def _wrap_phrases(parts: Sequence[Text], width: int, max_lines: int) -> list[Text]:
    rows: list[list[Text]] = [[]]
    for part in parts:
        if rows[-1] and len(rows) < max_lines and dotted(*rows[-1], part).cell_len > width:
            rows.append([])
        rows[-1].append(part)
    return [dotted(*row) for row in rows]
