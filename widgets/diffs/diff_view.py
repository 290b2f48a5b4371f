"""The diff viewer: all files in one scroll, with a line cursor. Only the visible lines are drawn."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

from rich.text import Text
from textual.events import Click
from textual.message import Message

from lanes.model.review import LineComment, Review
from widgets.base.canvas import WHEEL_LINES, Canvas, fit, line
from widgets.base.document import Paragraph, with_more_below
from widgets.diffs import drawing
from widgets.diffs.document import ShownChanges, ShownFile
from widgets.diffs.rows import MIN_WIDTH_FOR_SIDES, CodeRow, CommentRow, FileRow, Row, RowBuilder, TextRow

FILE_LIST_WIDTH = 32
MIN_WIDTH_FOR_FILE_LIST = MIN_WIDTH_FOR_SIDES + FILE_LIST_WIDTH
MIN_LISTED_FILES = 4  # not counting notes; with fewer, the room is better spent on long lines
SCROLL_MARGIN = 2  # lines that stay in view beyond the cursor
LINES_AROUND_VIEW = 8  # about what the bars take of the screen when the viewer has all the rest


class DiffView(Canvas):
    """Shows pieces of work below an introduction, with the operator's comments between their lines.

    The cursor is drawn only with `has_cursor`. Without it, it keeps to the lines in view.
    """

    class Picked(Message):
        """Posted when a click or the mouse wheel has moved the cursor."""

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.works: Sequence[ShownChanges] = ()
        self.keys: Mapping[str, str] = {}  # by action, for the texts that say what to press
        self.has_cursor = False
        self._intro: Sequence[Paragraph] = ()
        self._drafts: Mapping[str, Review] = {}
        self._wants_sides: bool | None = None
        self._prefer_old = False  # side by side, the cursor is on the left
        self._rows: list[Row] = []
        self._starts = [0]  # the first screen line of each row, and then the number of lines
        self._laid_out_for: int | None = None  # a width
        self._top = self._cursor = 0  # a screen line, and a row
        self._range_start: int | None = None

    # What is shown

    def show(self, works: Sequence[ShownChanges], *, rewind: bool = False) -> None:
        """Replace the work. Without `rewind`, the cursor stays on its line."""
        if rewind:
            self._rows, self._top, self._cursor = [], 0, 0
        is_first, self.works = not self.works or rewind, works
        self.lay_out_again()
        if is_first:
            self._cursor_to_first_change()

    def show_around(self, intro: Sequence[Paragraph], drafts: Mapping[str, Review], *, has_cursor: bool) -> None:
        """Set the text above the work, the drafts by run, and whether the cursor is drawn."""
        if (intro, drafts) != (self._intro, self._drafts):
            self._intro, self._drafts = intro, drafts
            self.lay_out_again()
        if has_cursor != self.has_cursor:
            self.has_cursor, self._range_start = has_cursor, None
            self._cursor_to_first_change()

    def lay_out_again(self) -> None:
        """Show the effect of a change to the work, such as a file that is unfolded."""
        self._laid_out_for = None
        self.repaint()

    def toggle_sides(self) -> None:
        self._wants_sides = not any(isinstance(row, CodeRow) and row.is_split for row in self._layout())
        self.lay_out_again()

    # The cursor

    @property
    def files(self) -> list[ShownFile]:
        return [file for work in self.works for file in work.files]

    @property
    def row(self) -> Row | None:
        """The row that the cursor is on."""
        return rows[self._cursor] if (rows := self._layout()) else None

    @property
    def work(self) -> ShownChanges | None:
        """The piece of work that the cursor is in."""
        return (self.row and self.row.work) or next(iter(self.works), None)

    @property
    def file(self) -> ShownFile | None:
        """The file that the cursor is in, or the next one below it."""
        return next((row.file for row in self._layout()[self._cursor :] if row.file), None)

    @property
    def is_selecting(self) -> bool:
        return self._range_start is not None

    @property
    def is_cursor_in_lower_half(self) -> bool:
        return self._starts[self._cursor] - self._top > self._height // 2

    def nearest_code(self) -> CodeRow | None:
        """Return the cursor's row of code, or the nearest one in its file."""
        rows, file = self._layout(), self.file
        above, below = rows[: self._cursor + 1][::-1], rows[self._cursor :]
        order = (*above, *below) if isinstance(self.row, CommentRow) else (*below, *above)
        return next((row for row in order if isinstance(row, CodeRow) and row.file is file), None)

    def selection(self) -> LineComment | None:
        """Return an empty comment on the selected lines, or None if no code is selected.

        It is about the removed lines if there are no others, or if the cursor is on their side.
        """
        rows = [row for row in self._layout()[self._selected_rows()] if isinstance(row, CodeRow)]
        if not (rows and rows[0].file):
            return None
        chosen = [row.line(prefer_old=self._prefer_old and row.is_split) for row in rows]
        is_removed = {each.sign for each in chosen} in ({"-"}, {"-", " "})
        lines = [each for each in chosen if each.sign != ("+" if is_removed else "-")]
        first, last = (each.old if is_removed else each.new for each in (lines[0], lines[-1]))
        code = "\n".join(each.source for each in lines)
        return LineComment(rows[0].file.change.path, first, "", last if last > first else 0, is_removed, code)

    def select_range(self, is_on: bool) -> None:
        """Begin a range at the cursor, or drop it."""
        self._range_start = self._cursor if is_on else None
        self.repaint()

    def leave_range(self) -> None:
        """Drop the range, with the cursor on its last row, below which a comment on it stands."""
        self._cursor = self._selected_rows().stop - 1
        self.select_range(False)

    def choose_side(self, *, old: bool) -> None:
        self._prefer_old = old
        self.repaint()

    def move(self, steps: int) -> None:
        """Move the cursor by rows. A row that is taller than the view is first scrolled through."""
        if not (self.has_cursor and self._layout()):
            self.scroll_lines(steps)
            return
        start, end = self._starts[self._cursor : self._cursor + 2]
        if (steps == 1 and end > self._top + self._height) or (steps == -1 and start < self._top):
            self.scroll_lines(steps)
        else:
            self._go_to(self._cursor + steps)

    def scroll_page(self, pages: int) -> None:
        # The first line may lie under the file's heading, and the last under the count of those below.
        self.scroll_lines(pages * max(1, self._height - 2))

    def scroll_lines(self, lines: int) -> None:
        """Scroll, and take the cursor along if it would leave the view."""
        if not self._layout():
            return
        before, self._top = self._top, self._clamped(self._top + lines)
        first = self._row_at(self._top + bool(self._top and self._height > 1))
        last = self._row_at(self._top + self._height - 1)
        wanted = self._cursor if self._top != before else first if lines < 0 else last
        self._cursor = self._within_range(max(first, min(wanted, last)))
        self.repaint()

    def go_to_file(self, step: int) -> None:
        """Bring the next or the previous file to the top."""
        headings = [index for index, row in enumerate(self._layout()) if isinstance(row, FileRow)]
        current = bisect_right(headings, self._cursor) - 1
        if 0 <= (wanted := current + step) < len(headings) or step < 0:
            self._range_start, self._cursor = None, headings[wanted] if wanted >= 0 else 0
            self._top = self._clamped(self._starts[self._cursor])
            self.repaint()

    def go_to_edit(self, step: int) -> None:
        """Move to the next or the previous group of changed lines, or comment."""
        rows = self._layout()

        def is_changed(index: int) -> bool:
            return isinstance(row := rows[index], CodeRow) and row.is_changed

        for index in range(self._cursor + step, len(rows) if step > 0 else 0, step):
            if isinstance(rows[index], CommentRow) or (is_changed(index) and not is_changed(index - 1)):
                self._go_to(index, margin=self._height // 3)
                return

    def go_to_row(self, test: Callable[[Row], bool]) -> None:
        """Move to the first row that passes the test, if there is one."""
        if (index := next((index for index, row in enumerate(self._layout()) if test(row)), None)) is not None:
            self._go_to(index)

    def handle_wheel(self, notches: int) -> None:
        self.scroll_lines(notches * WHEEL_LINES)
        self.post_message(self.Picked())

    def on_click(self, event: Click) -> None:
        if (at := event.get_content_offset(self)) is not None and self._layout() and at.x < self._code_width:
            self._prefer_old = at.x < self._code_width // 2
            self._go_to(self._row_at(self._top + at.y), margin=0)
            self.post_message(self.Picked())

    def _go_to(self, index: int, margin: int = SCROLL_MARGIN) -> None:
        self._cursor = self._within_range(max(0, min(index, len(self._rows) - 1)))
        start, end = self._starts[self._cursor : self._cursor + 2]
        margin = min(margin, (self._height - 1) // 2)
        self._top = self._clamped(min(max(self._top, end + margin - self._height), start - margin))
        self.repaint()

    def _within_range(self, index: int) -> int:
        """Return the nearest row to which the cursor may go. A range stays in its file."""
        if self._range_start is not None:
            file, step = self._rows[self._range_start].file, 1 if index < self._range_start else -1
            while self._rows[index].file is not file:
                index += step
        return index

    def _cursor_to_first_change(self) -> None:
        """Put a cursor that is not on code on the first added line that will be in view, or else on a removed one."""
        if self.has_cursor and (rows := self._layout()) and not isinstance(self.row, CodeRow):
            end = self._row_at(self._top + self.app.size.height - LINES_AROUND_VIEW)
            later = enumerate(rows[self._cursor : end + 1], self._cursor)
            changed = [(index, row) for index, row in later if isinstance(row, CodeRow) and row.is_changed]
            self._cursor = min(changed, key=lambda each: each[1].new is None, default=(self._cursor,))[0]
        self.repaint()

    def _selected_rows(self) -> slice:
        other = self._cursor if self._range_start is None else self._range_start
        return slice(min(other, self._cursor), max(other, self._cursor) + 1)

    # Layout

    @property
    def _height(self) -> int:
        return max(1, self.size.height)

    @property
    def _code_width(self) -> int:
        width = self.size.width or self.app.size.width
        has_list = (
            width >= MIN_WIDTH_FOR_FILE_LIST
            and sum(not each.change.is_notes for each in self.files) >= MIN_LISTED_FILES
        )
        return width - FILE_LIST_WIDTH if has_list else width

    def _clamped(self, top: int) -> int:
        return max(0, min(top, self._starts[-1] - self._height))

    def _row_at(self, screen_line: int) -> int:
        return min(bisect_right(self._starts, screen_line), len(self._rows)) - 1

    def _layout(self) -> list[Row]:
        """Return the rows. If they have to be built again, the cursor keeps its line and its place on the screen."""
        if (width := self._code_width) != self._laid_out_for:
            before, offset = self._rows[: self._cursor + 1], self._starts[self._cursor] - self._top
            self._rows = RowBuilder(width, self._drafts, self.keys, self._wants_sides).build(self._intro, self.works)
            self._starts = [0, *accumulate(row.height for row in self._rows)]
            self._laid_out_for, self._range_start = width, None
            self._cursor = _same_place(before, self._rows)
            if self._top or self._starts[self._cursor] >= self._height > offset:
                self._top = max(0, self._starts[self._cursor] - offset)
        return self._rows

    def draw(self, width: int, height: int) -> list[Text]:
        if not (rows := self._layout()):
            return []
        self._top = self._clamped(self._top)
        code_width = self._code_width
        selected = range(len(rows))[self._selected_rows()] if self.has_cursor else range(0)
        lines = []
        for screen_line in range(self._top, min(self._top + height, self._starts[-1])):
            index = self._row_at(screen_line)
            row, piece = rows[index], screen_line - self._starts[index]
            if screen_line == self._top and row.file and index not in selected and height > SCROLL_MARGIN:
                row = FileRow(row.work, row.file, 1)  # the heading stays in view
            lines.append(self._line_of(row, piece, code_width, is_selected=index in selected))
        lines = with_more_below(lines, self._starts[-1] - self._top - height, code_width)
        if code_width == width:
            return lines
        lines += [line()] * (height - len(lines))
        beside = drawing.file_list(self.works, self.file, FILE_LIST_WIDTH, height)
        return [line(fit(left, code_width), right) for left, right in zip(lines, beside, strict=True)]

    def _line_of(self, row: Row, piece: int, width: int, *, is_selected: bool) -> Text:
        if isinstance(row, CodeRow):
            return drawing.code_line(row, piece, width, is_selected=is_selected, prefer_old=self._prefer_old)
        if isinstance(row, TextRow | CommentRow):
            text = row.text if isinstance(row, TextRow) else row.lines[piece]
        else:
            assert row.file
            text = drawing.file_heading(row.file, width, self.keys.get("fold", ""))
        return drawing.with_cursor(text, width) if is_selected else text


def _same_place(before: Sequence[Row], rows: Sequence[Row]) -> int:
    """Return the index of the row that best stands for the last of `before`, in a new layout."""
    if not (before and rows):
        return 0
    last = before[-1]
    run, key = last.work.changes.run if last.work else "", last.file.key if last.file else None
    own = [
        (index, row)
        for index, row in enumerate(rows)
        if row.file and row.work and row.file.key == key and row.work.changes.run == run
    ]
    if not own:
        return min(len(before), len(rows)) - 1
    code = next((row for row in reversed(before) if isinstance(row, CodeRow) and row.file is last.file), None)
    if code is None:
        return own[0][0]
    wanted = code.line()
    same = (index for index, row in own if isinstance(row, CodeRow) and wanted in (row.old, row.new))
    near = (index for index, row in own if isinstance(row, CodeRow) and row.line().new >= wanted.new)
    return next(same, None) or next(near, own[-1][0])
