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
MAX_GAP = 5  # unchanged cells within a range, which cost no more to send than to skip
MIN_SCROLLED_LINES = 3  # lines


class CellStyle(NamedTuple):
    """The style of one cell, as SGR parameters."""

    attributes: str = ""
    colour: str = "39"
    background: str = "49"

    def sequence_from(self, previous: "CellStyle") -> str:
        """Return the escape sequence that switches from the previous style to this one."""
        parts = ["0", self.attributes] if self.attributes != previous.attributes else []
        previous = CellStyle() if parts else previous
        parts += [ours for ours, theirs in zip(self[1:], previous[1:], strict=True) if ours != theirs]
        return f"\x1b[{';'.join(filter(None, parts))}m" if parts else ""


class ScreenLine(NamedTuple):
    """The text and styles of one terminal row."""

    text: str
    styles: tuple[CellStyle, ...]  # one for each character


class ScreenDiffer:
    """Turns new screen rows into the escape sequences that draw just their differences."""

    def __init__(self, colours: ColorSystem) -> None:
        self._colours = colours
        self._shown: dict[int, ScreenLine] = {}  # by row; one that is missing may show anything

    def invalidate(self, rows: Iterable[int] | None = None) -> None:
        """Mark these rows, or all rows, as unknown because something else has written to them."""
        for row in list(self._shown) if rows is None else rows:
            self._shown.pop(row, None)

    def update(self, rows: Mapping[int, Iterable[Segment]]) -> str:
        """Return the output that makes the terminal show these complete rows, and remember them as shown."""
        wanted = self._shown | {row: self._to_line(segments) for row, segments in rows.items()}
        parts, style = [self._scroll(wanted)], CellStyle()
        for row, line in sorted(wanted.items()):
            cursor = None
            for start, stop in _changed_ranges(self._shown.get(row), line):
                parts.append(f"\x1b[{row + 1};{start + 1}H" if cursor is None else f"\x1b[{start - cursor}C")
                for next_style, run in groupby(line.styles[start:stop]):
                    cursor = start + len(list(run))
                    parts += next_style.sequence_from(style), line.text[start:cursor]
                    start, style = cursor, next_style
        self._shown = wanted
        return "".join(parts) + (RESET if style != CellStyle() else "")

    def _to_line(self, segments: Iterable[Segment]) -> ScreenLine:
        texts, styles = [], list[CellStyle]()
        for text, style, _ in segments:
            texts.append(text)
            styles += [_cell_style(style, self._colours)] * len(text)
        return ScreenLine("".join(texts), tuple(styles))

    def _scroll(self, wanted: Mapping[int, ScreenLine]) -> str:
        """Return the sequence that scrolls lines already on screen to their new rows, or "" if too few moved.

        The stored copy of the screen is scrolled to match.
        """
        shown = self._shown
        row_by_text = {line.text: row for row, line in shown.items()}
        changed = ((row, line.text) for row, line in wanted.items() if row in shown and line.text != shown[row].text)
        moves = {row: row_by_text[text] - row for row, text in changed if text in row_by_text}
        offset, count = next(iter(Counter(moves.values()).most_common(1)), (0, 0))
        if count < MIN_SCROLLED_LINES:
            return ""
        ends = [end for row, move in moves.items() if move == offset for end in (row, row + offset)]
        region = range(min(ends), max(ends) + 1)
        if any(row not in shown for row in region):
            return ""
        moved = {row: shown[row + offset] for row in region if row + offset in region}
        self.invalidate(region)
        shown |= moved
        edge, step = (region.stop, "\n") if offset > 0 else (region.start + 1, "\x1bM")
        return f"\x1b[{region.start + 1};{region.stop}r\x1b[{edge}H{step * abs(offset)}\x1b[r"


@lru_cache(1024)
def _cell_style(style: Style | None, colours: ColorSystem) -> CellStyle:
    if style is None:
        return CellStyle()
    return CellStyle(
        Strip.render_ansi(style.without_color, colours),
        ";".join(style.color.downgrade(colours).get_ansi_codes()) if style.color else "39",
        ";".join(style.bgcolor.downgrade(colours).get_ansi_codes(foreground=False)) if style.bgcolor else "49",
    )


def _changed_ranges(old: ScreenLine | None, new: ScreenLine) -> Iterator[tuple[int, int]]:
    """Yield the (start, stop) ranges of the cells that must be redrawn.

    Terminals disagree on the width of some characters, so a line with any that is not one cell wide is sent whole.
    """
    if old == new:
        return
    if old is None or len(old.text) != len(new.text) or any(cell_len(each) != 1 for each in {*old.text, *new.text}):
        yield 0, len(new.text)
        return
    pairs = enumerate(zip(old.text, new.text, old.styles, new.styles, strict=True))
    start, *later = (
        cell
        for cell, (old_char, new_char, old_style, new_style) in pairs
        if old_char != new_char or old_style != new_style
    )
    stop = start + 1
    for cell in later:
        if cell - stop > MAX_GAP:
            yield start, stop
            start = cell
        stop = cell + 1
    yield start, stop
