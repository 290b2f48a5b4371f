"""The summary lines at the top of the screen: the present state, and what has happened recently."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from lanes import wording
from lanes.morning import Morning, leftovers_text, limited_text, results, spent_text
from lanes.text import counted
from lanes.times import clock_time
from lanes.views import LaneView
from widgets.budget import fullness, gauge
from widgets.canvas import Canvas, fit, line, looks, span

MARGIN = 13
SHORT = 20  # on a screen with fewer lines, nothing is wrapped


class _Part(NamedTuple):
    """One phrase of the summary, with its priority."""

    text: Text
    rank: int  # when room is short, parts with a lower number are kept


_LANDED, _BAD, _WARNING, _SPENT, _LIMITS, _REST = range(6)


def headline(morning: Morning, lanes: Sequence[LaneView], width: int) -> Text:
    """Return one line on the present state: what needs the operator, what is running and what is spent.

    `lanes` are whole lanes, not single workers.
    """
    if not lanes:
        return line()
    needy = len(morning.needs_you)
    parts = [span(wording.needing(needy), "warn.bold") if needy else span("nothing needs you", "good")]
    cut_off = {lane.name for lane in lanes if lane.cut_off}
    going = wording.going([each.state for each in morning.moving if each.lane not in cut_off])
    parts += [span(text, "accent") for text in going]
    if cut_off:
        parts.append(span(f"{len(cut_off)} cut off", "warn"))
    elif not going:
        parts.append(span("none running", "muted"))
    totals, bar = [span(text) for text in wording.spending(lanes, morning.envelope)], line()
    if morning.envelope:
        share, style = fullness(morning.envelope, wording.gauged(morning.envelope))
        bar = line(" ", span(gauge(share), style))
    else:
        totals.append(span("no budget", "muted"))
    text = _dotted([*parts, *totals])
    return line(text, bar) if text.cell_len + bar.cell_len <= width else text


class NightLines(Canvas):
    """Shows what happened in the summary's time window, and what is left over."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[tuple[str, list[_Part]]] = []
        self._shown: object = None

    def show(self, morning: Morning | None, now: float) -> None:
        self._rows = []
        if morning:
            self._rows.append((f"since {clock_time(morning.since, now)}", _night_parts(morning)))
            if left := leftovers_text(morning):
                self._rows.append(("left over", [_Part(span(text, "warn"), _WARNING) for text in left]))
        shown = self.app.size, [(label, [looks(part.text) for part in parts]) for label, parts in self._rows]
        if shown != self._shown:
            self._shown = shown
            self.styles.height = len(self.draw(self.app.size.width, 0))
            self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        margin = max([MARGIN, *(len(label) + 2 for label, _ in self._rows)])
        room, most = width - margin - 2, 1 if self.app.size.height < SHORT else 2
        return [
            line(" ", fit(span("" if index else label, "muted"), margin), fit(text, room))
            for label, parts in self._rows
            for index, text in enumerate(_shortened(parts, room, most))
        ]


def _night_parts(morning: Morning) -> list[_Part]:
    if morning.runs:
        parts = [_Part(span(counted(morning.runs, "run")), _REST)]
    else:
        parts = [_Part(span("no run of ours" if morning.unverified else "no run", "muted"), _LANDED)]
    for text, role in results(morning):
        rank = _LANDED if text.endswith("landed") else {"bad": _BAD, "warn": _WARNING}.get(role, _REST)
        parts.append(_Part(span(text, role), rank))
    if morning.runs:
        parts.append(_Part(span(spent_text(morning)), _SPENT))
    return parts + [_Part(span(text, "warn"), _LIMITS) for text in filter(None, [limited_text(morning)])]


def _shortened(parts: Sequence[_Part], width: int, most: int) -> list[Text]:
    """Wrap the parts into at most `max_lines` lines, dropping the least important ones and showing how many."""
    by_rank = sorted(range(len(parts)), key=lambda index: parts[index].rank)
    for count in range(len(parts), 0, -1):
        more = [span(f"+{len(parts) - count} more", "muted")] if count < len(parts) else []
        rows = _wrapped([*(parts[index].text for index in sorted(by_rank[:count])), *more], width, most)
        if rows[-1].cell_len <= width:
            break
    return rows


def _dotted(parts: Sequence[Text]) -> Text:
    return line(span(" · ", "faint")).join(parts)


def _wrapped(parts: Sequence[Text], width: int, most: int) -> list[Text]:
    rows: list[list[Text]] = [[]]
    for part in parts:
        if rows[-1] and len(rows) < most and _dotted([*rows[-1], part]).cell_len > width:
            rows.append([])
        rows[-1].append(part)
    return list(map(_dotted, rows))
