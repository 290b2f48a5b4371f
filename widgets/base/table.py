"""A table widget that builds only its visible rows."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from msgspec import Struct, structs
from rich.cells import cell_len
from rich.text import Text
from textual.events import Click
from textual.message import Message

from widgets.base.canvas import Canvas, align_ends, fit, line, span, text_key

RowT = TypeVar("RowT")

HIDDEN = 10**6  # as a column's `min_table_width`: no table is so wide
_GAP = span("  ")


class Column(Struct, frozen=True):
    """The title, width and alignment of a table column."""

    title: str
    width: int = 0  # 0 takes what the others leave
    right: bool = False  # for figures; such a column grows rather than cut one
    min_table_width: int = 0  # the column is hidden if the table is narrower than this


Cell = Text | tuple[Text, Text]  # in a pair, the first text is cut so that the second stays whole


def widest(title: str, texts: Iterable[str], limit: int) -> int:
    """Return the width of a column that has room for its title and these texts, up to `limit`."""
    return min(limit, max(map(cell_len, (title, *texts))))


class Table(Canvas, Generic[RowT]):
    """A table with one selected row. When the rows change, the selection stays on the row with the same key."""

    class Picked(Message):
        """Posted when a click or the mouse wheel moves the selection."""

    def __init__(self, cells: Callable[[RowT], Sequence[Cell]], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._cells = cells
        self._columns: Sequence[Column] = ()
        self._rows: Mapping[str, RowT] = {}
        self._keys: list[str] = []
        self._index = self._top = 0
        self._empty = ""
        self._line_cache: dict[Hashable, Text] = {}  # cached from the last draw

    @property
    def selected(self) -> RowT | None:
        return self._rows[self._keys[self._index]] if self._keys else None

    @property
    def full_height(self) -> int:
        """The height that would show the header and all rows."""
        return self._header_lines + max(1, len(self._keys))

    @property
    def flexible_width(self) -> int:
        """The width of the column that takes what the others leave."""
        return self._rest_of(self.size.width)

    def _rest_of(self, width: int) -> int:
        return width - sum(column.width + 2 for column in self._columns if width >= column.min_table_width)

    @property
    def _header_lines(self) -> int:
        return int(any(column.title for column in self._columns))

    def show(self, columns: Sequence[Column], rows: Mapping[str, RowT], *, empty: str = "") -> None:
        """Replace the columns and the rows, which are given by key. `empty` is the text to show if there are none."""
        key = self._keys[self._index] if self._keys else None
        self._columns, self._rows, self._keys, self._empty = columns, rows, list(rows), empty
        self._index = self._keys.index(key) if key is not None and key in rows else self._index
        self.move(0)

    def move(self, rows: int) -> None:
        """Move the selection by this many rows."""
        self._index = max(0, min(self._index + rows, len(self._keys) - 1))
        self.repaint()

    def select(self, key: str) -> None:
        """Move the selection to the row with this key."""
        self.move(self._keys.index(key) - self._index)

    def handle_wheel(self, notches: int) -> None:
        self.move(notches)
        self.post_message(self.Picked())

    def on_click(self, event: Click) -> None:
        at = event.get_content_offset(self)
        if at is not None and self._header_lines <= at.y < self._header_lines + len(self._keys) - self._top:
            self.handle_wheel(self._top + at.y - self._header_lines - self._index)

    def draw(self, width: int, height: int) -> list[Text]:
        cached, self._line_cache = self._line_cache, {}
        room = max(1, height - self._header_lines)
        self._top = max(0, min(self._top, self._index, len(self._keys) - room), self._index - room + 1)
        rows = [self._cells(self._rows[key]) for key in self._keys[self._top : self._top + room]]
        self._columns = [_grown_to_fit(each, (row[at] for row in rows)) for at, each in enumerate(self._columns)]

        def laid_out(cells: Sequence[Cell], *, selected: bool = False) -> Text:
            texts = (text for cell in cells for text in (cell if isinstance(cell, tuple) else [cell]))
            key = (width, selected, *self._columns, *map(text_key, texts))
            self._line_cache[key] = cached[key] if key in cached else self._lay_out_row(cells, width, selected=selected)
            return self._line_cache[key].copy()

        position = span(_hidden_rows_text(self._top, len(self._keys) - self._top - room), "muted")
        # The count of hidden rows goes into the title of the flexible column, or at the line's end if that is last.
        ends_with_room = not any([column.width for column in self._columns if width >= column.min_table_width][-1:])
        titles = [
            span(column.title if column.width or ends_with_room else f"{column.title} {position.plain}", "muted")
            for column in self._columns
        ]
        lines = [laid_out(titles)] if self._header_lines else []
        if not self._keys:
            return [*lines, span(f" {self._empty}", "muted")]
        if lines and position and (ends_with_room or all(column.width for column in self._columns)):
            lines[0].rstrip()
            lines[0] = align_ends(lines[0], position, width)
        return [
            *lines,
            *(laid_out(cells, selected=index == self._index) for index, cells in enumerate(rows, self._top)),
        ]

    def _lay_out_row(self, cells: Sequence[Cell], width: int, *, selected: bool) -> Text:
        shown = [
            (column, cell) for column, cell in zip(self._columns, cells, strict=True) if width >= column.min_table_width
        ]
        rest = self._rest_of(width)
        parts = [span("▌" if selected else " ", "accent")]
        for column, cell in shown:
            parts += fit(_cell_text(cell, column.width or rest), column.width or rest, right=column.right), _GAP
        text = fit(line(*parts[:-1]), width)
        if selected:
            text.stylize_before("selection")
            text.stylize("selection.text")
        return text


def _grown_to_fit(column: Column, cells: Iterable[Cell]) -> Column:
    """Return a column of figures with room for these cells. Any other column is returned as it is."""
    width = max((cell.cell_len for cell in cells if isinstance(cell, Text)), default=0) if column.right else 0
    return structs.replace(column, width=width) if width > column.width else column


def _hidden_rows_text(above: int, below: int) -> str:
    counts = [f"{arrow} {count}" for arrow, count in (("↑", above), ("↓", below)) if count > 0]
    return f" {' '.join(counts)} {'row' if max(above, 0) + max(below, 0) == 1 else 'rows'} " if counts else ""


def _cell_text(cell: Cell, width: int) -> Text:
    if isinstance(cell, Text):
        return cell
    body, suffix = cell
    return line(fit(body, min(body.cell_len, width - suffix.cell_len)), suffix)
