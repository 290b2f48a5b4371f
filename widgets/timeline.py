"""The timeline of runs: a row for each lane and a bar for each run, with the waits between them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from msgspec import Struct
from rich.text import Text

from lanes.night import RunRow, Wait
from lanes.times import start_of_day
from widgets.canvas import Canvas, fit, line, span, spread
from widgets.runs import Look, lane_width, look_of

AROUND_THE_LANES = 2  # lines besides the lanes: the axis and the legend
SHORTEST = 60  # the fewest seconds that the axis spans

_WAITS = {
    "waiting": Look("waiting", "┄", "┄", "muted", 0),
    "paused": Look("paused", "‖", "┄", "info", 0),
    "limited": Look("limited", "◷", "░", "warn", 0),
}
_STEPS = [minutes * 60 for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)]
_DAY = 86400
_LEGEND = "✓!✗×↻○?◐●◷‖┄"  # the symbols in the order in which the legend lists them


class Stretch(Struct, frozen=True):
    """What a timeline shows: the lanes, their runs and waits, and the time range."""

    lanes: Sequence[str]
    runs: Sequence[RunRow]
    waits: Sequence[Wait]
    start: float
    end: float
    crashed: frozenset[str] = frozenset()


class Timeline(Canvas):
    """Draws runs and waits as bars on a time axis, and highlights the selected run."""

    def __init__(self) -> None:
        super().__init__()
        self._stretch = Stretch((), (), (), 0, SHORTEST)
        self._selected: RunRow | None = None
        self._top = 0

    def show(self, stretch: Stretch, selected: RunRow | None) -> None:
        if (stretch, selected) != (self._stretch, self._selected):
            self._stretch, self._selected = stretch, selected
            self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        lanes, selected = self._stretch.lanes, self._selected
        margin, has_legend = lane_width(lanes), height > AROUND_THE_LANES
        cells, room = max(1, width - margin - 4), max(1, height - 1 - has_legend)
        at = lanes.index(selected.lane) if selected and selected.lane in lanes else self._top
        self._top = max(0, min(self._top, at, len(lanes) - room), at - room + 1)
        runs = defaultdict(list)
        for run in self._stretch.runs:
            runs[run.lane].append(run)
        lines, seen = [line(" " * (margin + 3), self._axis(cells))], dict[str, Look]()
        for lane in lanes[self._top : self._top + room]:
            name = span(lane, "text.bold" if selected and selected.lane == lane else "muted")
            lines.append(line(" ", fit(name, margin), "  ", self._row(lane, runs[lane], cells, seen)))
        last = min(len(lanes), self._top + room)
        place = span(f" lanes {self._top + 1}-{last} of {len(lanes)} " if len(lanes) > room else "", "muted")
        return [*lines, spread(_legend(list(seen.values()), width - place.cell_len), place, width)]

    def _cell(self, moment: float, cells: int) -> int:
        """Return the index of the cell in which a time falls."""
        start, end = self._stretch.start, self._stretch.end
        return max(0, min(cells - 1, int((moment - start) / (end - start) * cells)))

    def _extent(self, start: float, end: float | None, cells: int) -> range:
        """Return the cells that a period covers, at least one. A period that follows at once begins in the next
        cell.
        """
        first = self._cell(start, cells)
        return range(first, cells if end is None else max(first + 1, self._cell(end, cells)))

    def _run_extent(self, run: RunRow, cells: int) -> range:
        has_no_end = not run.verified or run.lane in self._stretch.crashed
        return self._extent(run.started, run.ended or (run.started if has_no_end else None), cells)

    def _row(self, lane: str, runs: list[RunRow], cells: int, seen: dict[str, Look]) -> Text:
        """Return a lane's bars, and add each appearance used to `legend`."""
        row = [(" ", "", False)] * cells
        for wait in (each for each in self._stretch.waits if each.lane == lane):
            look, extent = _WAITS[wait.state], self._extent(wait.start, wait.end, cells)
            seen[look.sign] = look
            for cell in extent:
                row[cell] = look.sign if cell == extent[0] else look.bar, look.style, False
        chosen = self._selected.id if self._selected else ""
        bars = [(run.id == chosen, look_of(run, self._stretch.crashed), self._run_extent(run, cells)) for run in runs]
        for is_chosen, look, extent in sorted(bars, key=lambda bar: (bar[0], bar[1].weight)):
            seen.setdefault(look.sign, look)
            for cell in extent:
                row[cell] = look.sign if cell == extent[-1] else look.bar, look.style, is_chosen
        text = line()
        for (style, is_chosen), group in groupby(row, key=lambda cell: cell[1:]):
            piece = span("".join(cell[0] for cell in group), style)
            if is_chosen:
                piece.stylize("selection")
                piece.stylize("underline")
            text.append_text(piece)
        return text

    def _axis(self, cells: int) -> Text:
        """Return the time axis, with an arrow above the selected run's symbol. A label under the arrow is omitted."""
        row, selected, mark = ["─"] * cells, self._selected, None
        if selected:
            mark = self._run_extent(selected, cells)[-1]
        for moment, label in self._ticks(cells):
            cell = self._cell(moment, cells)
            row[cell] = "┬"
            if cell + len(label) < cells and not (mark is not None and cell < mark <= cell + len(label)):
                row[cell + 1 : cell + 1 + len(label)] = label
        if selected and mark is not None:
            row[mark] = "←" if (selected.ended or selected.started) < self._stretch.start else "↓"
        styles = {"─": "faint", "┬": "faint", "↓": "accent.bold", "←": "accent.bold"}
        runs = groupby(row, key=lambda glyph: styles.get(glyph, "muted"))
        return line(*(span("".join(glyphs), style) for style, glyphs in runs))

    def _ticks(self, cells: int) -> Iterator[tuple[float, str]]:
        start, end = self._stretch.start, self._stretch.end
        least = (end - start) / cells * 9
        step = next((each for each in _STEPS if each >= least), (least // _DAY + 1) * _DAY)
        moment = start_of_day(start)
        while moment < end:
            if moment >= start:
                time = datetime.fromtimestamp(moment)
                is_a_day = step >= _DAY or (end - start > _DAY and (time.hour, time.minute) == (0, 0))
                yield moment, time.strftime("%b %d" if is_a_day else "%H:%M")
            moment += step


def _legend(looks: list[Look], width: int) -> Text:
    """Return the legend for what is drawn. Entries that do not fit are dropped, the most obvious symbols first."""
    looks = sorted(looks, key=lambda look: look.sign in "✓✗●")
    used, kept = 0, []
    for look in looks:
        shape = look.sign + look.bar if look.weight == 0 or look.sign == "◷" else look.bar + look.sign
        entry = line(span(shape, look.style), span(f" {'failed' if look.sign == '✗' else look.word}", "muted"))
        if used + entry.cell_len + 2 <= width:
            used += entry.cell_len + 2
            kept.append((_LEGEND.index(look.sign), entry))
    return line(" ", span("  ").join(entry for _, entry in sorted(kept, key=lambda each: each[0])))
