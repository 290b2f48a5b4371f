"""Keeps a copy of what the terminal shows, so that only changed cells are sent and the terminal scrolls logs itself.

Textual sends each changed line whole, and repeats both colours for every word.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

RESET = "\x1b[0m"
LONGEST_GAP = 5  # unchanged cells within a range, which cost no more to send than to skip
LEAST_SCROLLED = 3  # lines


class Pen(NamedTuple):
    """The style of one cell, as SGR parameters."""

    attributes: str = ""
    colour: str = "39"
    background: str = "49"

    def after(self, last: "Pen") -> str:
        """Return the escape sequence that switches from the previous style to this one."""
        parts = ["0", self.attributes] if self.attributes != last.attributes else []
        last = Pen() if parts else last
        parts += [ours for ours, theirs in zip(self[1:], last[1:], strict=True) if ours != theirs]
        return f"\x1b[{';'.join(filter(None, parts))}m" if parts else ""


class Line(NamedTuple):
    """The text and styles of one terminal row."""

    text: str
    pens: tuple[Pen, ...]  # one for each character


class Mirror:
    """Turns new screen rows into the escape sequences that draw just their differences."""

    def __init__(self, colours: ColorSystem) -> None:
        self._colours = colours
        self._shown: dict[int, Line] = {}  # by row; one that is missing may show anything

    def forget(self, rows: Iterable[int] | None = None) -> None:
        """Mark these rows, or all rows, as unknown because something else has written to them."""
        for row in list(self._shown) if rows is None else rows:
            self._shown.pop(row, None)

    def update(self, rows: Mapping[int, Iterable[Segment]]) -> str:
        """Return the output that makes the terminal show these complete rows, and remember them as shown."""
        wanted = self._shown | {row: self._line(segments) for row, segments in rows.items()}
        parts, pen = [self._scroll(wanted)], Pen()
        for row, line in sorted(wanted.items()):
            reached = None
            for start, stop in _differences(self._shown.get(row), line):
                parts.append(f"\x1b[{row + 1};{start + 1}H" if reached is None else f"\x1b[{start - reached}C")
                for next_pen, run in groupby(line.pens[start:stop]):
                    reached = start + len(list(run))
                    parts += next_pen.after(pen), line.text[start:reached]
                    start, pen = reached, next_pen
        self._shown = wanted
        return "".join(parts) + (RESET if pen != Pen() else "")

    def _line(self, segments: Iterable[Segment]) -> Line:
        texts, pens = [], list[Pen]()
        for text, style, _ in segments:
            texts.append(text)
            pens += [_pen(style, self._colours)] * len(text)
        return Line("".join(texts), tuple(pens))

    def _scroll(self, wanted: Mapping[int, Line]) -> str:
        """Return the sequence that scrolls lines already on screen to their new rows, or "" if too few moved.

        The stored copy of the screen is scrolled to match.
        """
        shown = self._shown
        places = {line.text: row for row, line in shown.items()}
        changed = ((row, line.text) for row, line in wanted.items() if row in shown and line.text != shown[row].text)
        moves = {row: places[text] - row for row, text in changed if text in places}
        up, count = next(iter(Counter(moves.values()).most_common(1)), (0, 0))
        if count < LEAST_SCROLLED:
            return ""
        ends = [end for row, move in moves.items() if move == up for end in (row, row + up)]
        region = range(min(ends), max(ends) + 1)
        if any(row not in shown for row in region):
            return ""
        moved = {row: shown[row + up] for row in region if row + up in region}
        self.forget(region)
        shown |= moved
        edge, step = (region.stop, "\n") if up > 0 else (region.start + 1, "\x1bM")
        return f"\x1b[{region.start + 1};{region.stop}r\x1b[{edge}H{step * abs(up)}\x1b[r"


@lru_cache(1024)
def _pen(style: Style | None, colours: ColorSystem) -> Pen:
    if style is None:
        return Pen()
    return Pen(
        Strip.render_ansi(style.without_color, colours),
        ";".join(style.color.downgrade(colours).get_ansi_codes()) if style.color else "39",
        ";".join(style.bgcolor.downgrade(colours).get_ansi_codes(foreground=False)) if style.bgcolor else "49",
    )


def _differences(old: Line | None, new: Line) -> Iterator[tuple[int, int]]:
    """Yield the (start, stop) ranges of the cells that must be redrawn.

    Terminals disagree on the width of some characters, so a line with any that is not one cell wide is sent whole.
    """
    if old == new:
        return
    if old is None or len(old.text) != len(new.text) or any(cell_len(each) != 1 for each in {*old.text, *new.text}):
        yield 0, len(new.text)
        return
    pairs = enumerate(zip(old.text, new.text, old.pens, new.pens, strict=True))
    start, *later = (cell for cell, (was, now, was_pen, pen) in pairs if was != now or was_pen != pen)
    stop = start + 1
    for cell in later:
        if cell - stop > LONGEST_GAP:
            yield start, stop
            start = cell
        stop = cell + 1
    yield start, stop
