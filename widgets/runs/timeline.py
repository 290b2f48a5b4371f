"""The timeline of runs: a row for each lane or item and a bar for each run, with the waits between them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from msgspec import Struct
from rich.cells import cell_len
from rich.text import Text

from lanes.model.worker_names import is_item_worker, worker_label
from lanes.util.times import start_of_day
from lanes.views.work.timeline import RunRow, WaitPeriod
from widgets.base.canvas import Canvas, align_ends, fit, line, span
from widgets.runs.rows import MAX_LANE_WIDTH, RunAppearance, RunSymbol, appearance_of

TIMELINE_EXTRA_LINES = 2  # lines besides the workers: the axis and the legend
MIN_AXIS_SECONDS = 60  # the fewest seconds that the axis spans

_WAITS = {
    "waiting": RunAppearance("waiting", RunSymbol.WAITING, "┄", "muted", 0),
    "paused": RunAppearance("paused", RunSymbol.PAUSED, "┄", "info", 0),
    "limited": RunAppearance("limited", RunSymbol.LIMITED, "░", "warn", 0),
}
_STEPS = [minutes * 60 for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)]
_DAY = 86400
_OBVIOUS_SYMBOLS = (RunSymbol.LANDED, RunSymbol.FAILED, RunSymbol.RUNNING)


class TimelineData(Struct, frozen=True):
    """What a timeline shows: the workers, their runs and waits, and the time range."""

    workers: Sequence[str]
    runs: Sequence[RunRow]
    waits: Sequence[WaitPeriod]
    start: float
    end: float
    crashed: frozenset[str] = frozenset()


class TimelineView(Canvas):
    """Draws runs and waits as bars on a time axis, and highlights the selected run."""

    def __init__(self) -> None:
        super().__init__()
        self._timeline_data = TimelineData((), (), (), 0, MIN_AXIS_SECONDS)
        self._selected: RunRow | None = None
        self._top = 0

    def show(self, data: TimelineData, selected: RunRow | None) -> None:
        if (data, selected) != (self._timeline_data, self._selected):
            self._timeline_data, self._selected = data, selected
            self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        workers, selected = self._timeline_data.workers, self._selected
        titles = {run.lane: run.title for run in self._timeline_data.runs if run.title and is_item_worker(run.lane)}
        labels = {worker: titles.get(worker) or worker_label(worker) for worker in workers}
        margin = min(max(MAX_LANE_WIDTH, width // 4), max(map(cell_len, ("LANE", *labels.values()))))
        has_legend = height > TIMELINE_EXTRA_LINES
        cells, room = max(1, width - margin - 4), max(1, height - (TIMELINE_EXTRA_LINES if has_legend else 1))
        at = workers.index(selected.lane) if selected and selected.lane in workers else self._top
        self._top = max(0, min(self._top, at, len(workers) - room), at - room + 1)
        runs = defaultdict(list)
        for run in self._timeline_data.runs:
            runs[run.lane].append(run)
        lines, legend = [line(" " * (margin + 3), self._axis(cells))], dict[RunSymbol, RunAppearance]()
        for worker in workers[self._top : self._top + room]:
            name = span(labels[worker], "text.bold" if selected and selected.lane == worker else "muted")
            lines.append(line(" ", fit(name, margin), "  ", self._row(worker, runs[worker], cells, legend)))
        last = min(len(workers), self._top + room)
        position_text = span(
            f" {'rows' if any(map(is_item_worker, workers)) else 'lanes'} {self._top + 1}-{last} of {len(workers)} "
            if len(workers) > room
            else "",
            "muted",
        )
        return [
            *lines,
            align_ends(_legend(list(legend.values()), width - position_text.cell_len), position_text, width),
        ]

    def _cell_at(self, moment: float, cells: int) -> int:
        """Return the index of the cell in which a time falls."""
        start, end = self._timeline_data.start, self._timeline_data.end
        return max(0, min(cells - 1, int((moment - start) / (end - start) * cells)))

    def _extent(self, start: float, end: float | None, cells: int) -> range:
        """Return the cells that a period covers, at least one.

        A period that follows at once begins in the next cell.
        """
        first = self._cell_at(start, cells)
        return range(first, cells if end is None else max(first + 1, self._cell_at(end, cells)))

    def _run_extent(self, run: RunRow, cells: int) -> range:
        has_no_end = not run.verified or run.lane in self._timeline_data.crashed
        return self._extent(run.started, run.ended or (run.started if has_no_end else None), cells)

    def _row(self, worker: str, runs: list[RunRow], cells: int, legend: dict[RunSymbol, RunAppearance]) -> Text:
        """Return a worker's bars, and add each appearance used to `legend`."""
        row = [(" ", "", False)] * cells
        for wait in (each for each in self._timeline_data.waits if each.lane == worker):
            appearance, extent = _WAITS[wait.state], self._extent(wait.start, wait.end, cells)
            legend[appearance.symbol] = appearance
            for cell in extent:
                glyph = appearance.symbol.value if cell == extent[0] else appearance.bar
                row[cell] = glyph, appearance.style, False
        chosen = self._selected.id if self._selected else ""
        bars = [
            (run.id == chosen, appearance_of(run, self._timeline_data.crashed), self._run_extent(run, cells))
            for run in runs
        ]
        for is_chosen, appearance, extent in sorted(bars, key=lambda bar: (bar[0], bar[1].priority)):
            legend.setdefault(appearance.symbol, appearance)
            for cell in extent:
                glyph = appearance.symbol.value if cell == extent[-1] else appearance.bar
                row[cell] = glyph, appearance.style, is_chosen
        text = line()
        for (style, is_chosen), group in groupby(row, key=lambda cell: cell[1:]):
            piece = span("".join(cell[0] for cell in group), style)
            if is_chosen:
                piece.stylize("selection")
                piece.stylize("underline")
            text.append_text(piece)
        return text

    def _axis(self, cells: int) -> Text:
        """Return the time axis, with a mark above the selected run's symbol. A label under the mark is omitted."""
        row, selected, mark = ["─"] * cells, self._selected, None
        if selected:
            mark = self._run_extent(selected, cells)[-1]
        for moment, label in self._ticks(cells):
            cell = self._cell_at(moment, cells)
            row[cell] = "┬"
            if cell + len(label) < cells and not (mark is not None and cell < mark <= cell + len(label)):
                row[cell + 1 : cell + 1 + len(label)] = label
        if selected and mark is not None:
            row[mark] = "←" if (selected.ended or selected.started) < self._timeline_data.start else "┃"
        styles = {"─": "faint", "┬": "faint", "┃": "accent.bold", "←": "accent.bold"}
        runs = groupby(row, key=lambda glyph: styles.get(glyph, "muted"))
        return line(*(span("".join(glyphs), style) for style, glyphs in runs))

    def _ticks(self, cells: int) -> Iterator[tuple[float, str]]:
        start, end = self._timeline_data.start, self._timeline_data.end
        min_step = (end - start) / cells * 9
        step = next((each for each in _STEPS if each >= min_step), (min_step // _DAY + 1) * _DAY)
        moment = start_of_day(start)
        while moment < end:
            if moment >= start:
                time = datetime.fromtimestamp(moment)
                is_a_day = step >= _DAY or (end - start > _DAY and (time.hour, time.minute) == (0, 0))
                yield moment, time.strftime("%b %d" if is_a_day else "%H:%M")
            moment += step


def _legend(appearances: list[RunAppearance], width: int) -> Text:
    """Return the legend for what is drawn. Entries that do not fit are dropped, the most obvious symbols first."""
    used, kept = 0, {}
    for appearance in sorted(appearances, key=lambda each: each.symbol in _OBVIOUS_SYMBOLS):
        symbol, bar = appearance.symbol, appearance.bar
        is_wait = any(symbol is wait.symbol for wait in _WAITS.values())
        shape = symbol.value + bar if is_wait else bar + symbol.value
        word = "failed" if symbol is RunSymbol.FAILED else appearance.word
        entry = line(span(shape, appearance.style), span(f" {word}", "muted"))
        if used + entry.cell_len + 2 <= width:
            used += entry.cell_len + 2
            kept[symbol] = entry
    return line(" ", span("  ").join(kept[symbol] for symbol in RunSymbol if symbol in kept))
