"""The scrollable view of a lane's activity log."""

import re
from dataclasses import dataclass

from rich.text import Text
from textual.message import Message

from lanes.events import Cursor, Page, Spot
from widgets.canvas import Canvas, fit, line, span, spread
from widgets.event_lines import Look, Row, highlight, matching_rows, pattern_for
from widgets.log_window import Entry, Window

FIRST_PAGE = 100

_Position = tuple[int, int]  # an entry's index, and a row of that entry


class LogView(Canvas):
    """Shows a log with a cursor and search highlights, and follows its end until the operator scrolls up.

    It holds a few pages, requests more by posting `Wanted`, and lays out only the visible entries.
    """

    @dataclass
    class Wanted(Message):
        """A request for a page of events. The handler passes the page to `receive`.

        With no cursor, it asks for the latest events if `earlier` is set, otherwise for the very first.
        """

        lane: str
        raw: bool
        cursor: Cursor | None
        earlier: bool
        count: int = FIRST_PAGE

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.raw = self.errors_only = self.has_cursor = False
        self.wrapped = True
        self.lane_width = 0  # the width of the lane column in a merged feed
        self.follow_key, self.way_out_of_errors = "f", ""
        self._pattern: re.Pattern[str] | None = None
        self._cursor: tuple[Entry, int] | None = None
        self._lane = self._mark = ""
        self._window = Window()
        self._top: tuple[Entry, int] | None = None  # None follows the end
        self._asked: LogView.Wanted | None = None
        self._stale = False  # there may be more after the last page
        self._mark_seen = ""  # the change token when the view last followed the end
        self._exhausted = False  # there is nothing before the first page
        self._rewinding = False  # waiting for the log's first entry to arrive

    @property
    def following(self) -> bool:
        return self._top is None

    @property
    def at_cursor(self) -> tuple[Entry, Row] | None:
        """The entry and the row under the cursor, or None if the view is empty."""
        if not self._window.entries:
            return None
        index, row = self._cursor_position()
        return self._window.entries[index], self._rows(index)[row]

    def show(self, lane: str, mark: str) -> None:
        """Show this lane's log. `change_token` changes when the lane has more to show."""
        if lane != self._lane:
            self._lane, self._mark = lane, mark
            self._restart()
            self.repaint()
        elif mark != self._mark:
            self._mark, self._stale = mark, True
            self._ask()
            if not self.following:
                self.repaint()

    def toggle_raw(self) -> None:
        self.raw = not self.raw
        self._restart()

    def toggle_errors(self) -> None:
        self.errors_only = not self.errors_only
        self._restart()
        self.repaint()

    def toggle_wrap(self) -> None:
        self.wrapped = not self.wrapped
        self.repaint()

    def highlight(self, text: str) -> None:
        """Highlight the matches of `text`, or nothing if it is empty."""
        self._pattern = pattern_for(text) if text else None
        self.repaint()

    def unfold(self, entry: Entry, whole: str | None) -> None:
        """Expand an entry to show `full_text`, or collapse it if that is None."""
        if entry in self._window.entries:
            index = self._window.entries.index(entry)
            self._put_cursor((index, 0))
            entry.whole = whole
            # Scroll to show as much of the entry as fits, while keeping its first row visible.
            self._put_cursor((index, max(0, min(len(self._rows(index)), self.size.height - 1) - 1)))
            self._put_cursor((index, 0))

    def holds(self, spot: Spot) -> bool:
        """Return whether the event at this log position is among the entries shown."""
        return any(entry.is_at(spot) for entry in self._window.entries)

    def go_to(self, spot: Spot, pages: tuple[Page, Page] | None) -> Entry | None:
        """Move the cursor to the entry at a log position, and return it, or None if it is not found.

        `pages` are the page before that position and the page that starts at it. Pass None if the view `contains` it.
        """
        if pages:
            self._clear()
            self._asked, self._stale, self._exhausted = None, True, not pages[0].more_before
            for page in filter(lambda page: page.end, pages):
                self._window.add(page, front=False, keep=None)
        entry = self._window.mark_found(spot)
        self._settle()
        if entry:
            self._put_cursor((self._window.entries.index(entry), 0), above=self.size.height // 3)
        return entry

    def shows_match(self, entry: Entry) -> bool:
        """Return whether the entry's rows, as now laid out, contain the highlighted text."""
        return bool(self._matches(self._window.entries.index(entry)))

    def to_match(self, *, earlier: bool, afresh: bool = False) -> bool:
        """Move to the next match within the cursor's entry, and return whether there was one.

        With `from_edge`, search from the start or end of the entry instead of from the cursor.
        """
        if not self._window.entries:
            return False
        index, row = self._cursor_position()
        rows = [each for each in self._matches(index) if afresh or (each < row if earlier else each > row)]
        if rows:
            self._put_cursor((index, rows[-1 if earlier else 0]), above=self.size.height // 3)
        return bool(rows)

    def move_cursor(self, lines: int) -> None:
        """Move the cursor by this many rows. Reaching the end of the log resumes following."""
        if self._window.entries:
            position = self._step(self._cursor_position(), lines)
            self.follow() if lines > 0 and position == self._end() and not self._stale else self._put_cursor(position)

    def follow(self) -> None:
        """Jump to the end of the log and stay there as it grows."""
        if self._stale:
            self._restart()
        else:
            self._top = self._cursor = None
            self.repaint()

    def rewind(self) -> None:
        """Jump to the beginning of the lane's first run."""
        self._clear()
        self._exhausted = self._rewinding = True
        self._send(None, earlier=False)

    def move(self, lines: int) -> None:
        if not self._window.entries:
            return
        end = self._last_top()
        top = self._step(self._first_in_sight(), lines)
        if top >= end and lines > 0 and not self._stale:
            self._top = self._cursor = None
        else:
            index, offset = min(top, end)
            self._top = self._window.entries[index], offset
        self._ask()
        self.repaint()

    def receive(self, wanted: "LogView.Wanted", page: Page) -> None:
        """Add a requested page, unless a newer request has replaced this one, and request more if needed."""
        if wanted is not self._asked:
            return
        self._asked = None
        if wanted.earlier:
            self._exhausted = not page.more_before
        elif page.more_after and self.following and wanted.cursor and not self._rewinding:
            self._restart()  # we have fallen behind, and only the end will be seen
            return
        else:
            self._stale |= page.more_after
        if page.end:
            first, last = (self._window.pages[end][0] if self._window.pages else None for end in (0, -1))
            self._window.add(page, front=wanted.earlier, keep=self._top[0] if self._top else None)
            self._settle()
            if wanted.earlier:
                self._stale |= last is not None and self._window.pages[-1][0].end != last.end
            elif first and self._window.pages[0][0].start != first.start:
                self._exhausted = False
            if self._rewinding and self._window.entries:
                self._top = self._cursor = self._window.entries[0], 0
                self._rewinding = False
        self.repaint()
        self._ask()

    def draw(self, width: int, height: int) -> list[Text]:
        entries = self._window.entries
        if not entries:
            nothing = "No errors in this log." if self._exhausted else "Looking for errors…"
            return [span(f" {nothing} {self.way_out_of_errors}", "muted")] if self.errors_only else []
        index, offset = self._first_in_sight()
        cursor = self._cursor_position() if self.has_cursor else None
        lines, look = list[Text](), self._look
        while index < len(entries) and len(lines) < height:
            drawn = [row.drawn() for row in self._rows(index, look)[offset : offset + height - len(lines)]]
            if self._pattern:
                highlight(drawn, self._pattern)
            if cursor and cursor[0] == index and 0 <= (at := cursor[1] - offset) < len(drawn):
                drawn[at] = line(span("▌", "accent"), fit(drawn[at][1:], width - 1))
                drawn[at].stylize_before("selection")
                drawn[at].stylize("selection.text")
            lines += drawn
            index, offset = index + 1, 0
        if self.following:
            self._mark_seen = self._mark
        elif len(lines) == height:
            news = "new output · " if self._mark != self._mark_seen else ""
            lines[-1] = spread(lines[-1], span(f" ↓ {news}{self.follow_key} follows ", "warn"), width)
        return lines

    def _restart(self) -> None:
        """Drop all pages and request the latest. The old lines stay on the screen until the next repaint."""
        self._clear()
        self._send(None, earlier=True)

    def _ask(self) -> None:
        """Request the next or previous page if the view is near an end of those it holds, and no request is
        pending.
        """
        window, height = self._window, self.size.height
        if self._asked:
            return
        if not window.pages:
            if self._stale:
                self._restart()
            return
        index = window.entries.index(self._top[0]) if self._top else len(window.entries)
        if self._stale and (self.following or len(window.entries) - index < 2 * height):
            self._stale = False
            self._send(window.pages[-1][0].end, earlier=False)
        elif not self._exhausted and index < (height if self.following else 2 * height):
            self._send(window.pages[0][0].start, earlier=True)

    def _send(self, cursor: Cursor | None, *, earlier: bool) -> None:
        self._asked = self.Wanted(self._lane, self.raw, cursor, earlier)
        self.post_message(self._asked)

    def _clear(self) -> None:
        self._window, self._top, self._cursor = Window(self.errors_only), None, None
        self._stale = self._exhausted = self._rewinding = False

    def _settle(self) -> None:
        """Move the top row and the cursor to entries that are still shown, after the entries have changed."""
        self._top, self._cursor = (
            (entry, held[1] if entry is held[0] else 0) if held and (entry := self._window.stand_in(held[0])) else None
            for held in (self._top, self._cursor)
        )

    def _put_cursor(self, position: _Position, *, above: int = 0) -> None:
        """Move the cursor. If the view must scroll, leave `above` rows above the cursor.

        The last row of the view is reserved for the hint about following.
        """
        top, room = self._first_in_sight(), max(0, self.size.height - 2)
        if not top <= position <= self._step(top, room):
            top = self._step(position, -above if above or position < top else -room)
        top, entries = min(top, self._last_top()), self._window.entries
        self._top, self._cursor = (entries[top[0]], top[1]), (entries[position[0]], position[1])
        self._ask()
        self.repaint()

    def _cursor_position(self) -> _Position:
        """Return the cursor's position, clamped to the visible rows so that it moves along with scrolling."""
        if self.following:
            return self._end()
        top = self._first_in_sight()
        bottom = self._end() if top == self._last_top() else self._step(top, max(0, self.size.height - 2))
        return max(top, min(self._position(self._cursor) or bottom, bottom))

    def _matches(self, index: int) -> list[int]:
        return matching_rows(self._rows(index), self._pattern) if self._pattern else []

    def _rows(self, index: int, look: Look | None = None) -> list[Row]:
        """Return an entry's rows. Callers in a loop pass `row_layout`, because reading Textual's size is slow."""
        return self._window.entries[index].rows(look or self._look)

    @property
    def _look(self) -> Look:
        return Look(self.size.width, self.wrapped, self.lane_width)

    def _position(self, held: tuple[Entry, int] | None) -> _Position | None:
        """Convert an (entry, row) pair to a position, clamping the row to the entry's length."""
        if held is None:
            return None
        index = self._window.entries.index(held[0])
        return index, min(held[1], len(self._rows(index)) - 1)

    def _first_in_sight(self) -> _Position:
        top = self._position(self._top)
        return min(top, self._last_top()) if top else self._last_top()

    def _end(self) -> _Position:
        return len(self._window.entries) - 1, len(self._rows(-1)) - 1

    def _last_top(self) -> _Position:
        """Return the top position at which the last row is at the bottom of the view."""
        return self._step(self._end(), 1 - self.size.height)

    def _step(self, position: _Position, lines: int) -> _Position:
        """Return the position this many rows further on, or back if negative, clamped to the entries held."""
        index, offset, look = position[0], position[1] + lines, self._look
        while offset < 0 and index > 0:
            index -= 1
            offset += len(self._rows(index, look))
        while index < len(self._window.entries) - 1 and offset >= (length := len(self._rows(index, look))):
            index, offset = index + 1, offset - length
        return index, max(0, min(offset, len(self._rows(index)) - 1))
