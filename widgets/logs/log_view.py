"""The scrollable view of an activity log."""

import re
from dataclasses import dataclass

from rich.text import Text
from textual.message import Message

from lanes.model.events import EventPage, LogCursor, LogPosition
from widgets.base.canvas import Canvas, align_ends, fit, line, span
from widgets.logs.event_rows import EventRow, RowLayout, highlight, matching_rows, rows_from, search_pattern
from widgets.logs.page_buffer import LogViewEntry, PageBuffer

DEFAULT_PAGE_SIZE = 100

_Position = tuple[int, int]  # an entry's index, and a row of that entry


class LogView(Canvas):
    """Shows a log with a cursor and search highlights, and follows its end until the operator scrolls up.

    It holds a few pages, requests more by posting `PageRequested`, and lays out only the visible entries.
    """

    @dataclass
    class PageRequested(Message):
        """A request for a page of events. The handler passes the page to `receive`.

        With no cursor, it asks for the latest events if `earlier` is set, otherwise for the very first.
        """

        source: str
        raw: bool
        cursor: LogCursor | None
        earlier: bool
        count: int = DEFAULT_PAGE_SIZE

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.raw = self.errors_only = self.has_cursor = False
        self.wrapped = True
        self.lane_width = 0  # the width of the lane column in a merged feed
        self.is_one_lane = False
        self.follow_key, self.errors_only_hint = "f", ""
        self._pattern: re.Pattern[str] | None = None
        self._cursor: tuple[LogViewEntry, int] | None = None
        self._source = self._change_token = ""
        self._buffer = PageBuffer()
        self._top: tuple[LogViewEntry, int] | None = None  # None follows the end
        self._pending_request: LogView.PageRequested | None = None
        self._may_have_later = False  # there may be more after the last page
        self._seen_change_token = ""  # the change token when the view last followed the end
        self._has_first_page = False  # there is nothing before the first page
        self._rewinding = False  # waiting for the log's first entry to arrive

    @property
    def following(self) -> bool:
        return self._top is None

    @property
    def at_cursor(self) -> tuple[LogViewEntry, EventRow] | None:
        """The entry and the row under the cursor, or None if the view is empty."""
        if not self._buffer.entries:
            return None
        index, row = self._cursor_position()
        return self._buffer.entries[index], self._rows(index)[row]

    def show(self, source: str, change_token: str) -> None:
        """Show the log that `source` identifies. `change_token` changes when it has more to show."""
        if source != self._source:
            self._source, self._change_token = source, change_token
            self._reload_latest()
            self.repaint()
        elif change_token != self._change_token:
            self._change_token, self._may_have_later = change_token, True
            self._request_more_if_needed()
            if not self.following:
                self.repaint()

    def toggle_raw(self) -> None:
        self.raw = not self.raw
        self._reload_latest()

    def toggle_errors(self) -> None:
        self.errors_only = not self.errors_only
        self._reload_latest()
        self.repaint()

    def toggle_wrap(self) -> None:
        self.wrapped = not self.wrapped
        self.repaint()

    def highlight(self, text: str) -> None:
        """Highlight the matches of `text`, or nothing if it is empty."""
        self._pattern = search_pattern(text) if text else None
        self.repaint()

    def set_full_text(self, entry: LogViewEntry, full_text: str | None) -> None:
        """Expand an entry to show `full_text`, or collapse it if that is None."""
        if entry in self._buffer.entries:
            index = self._buffer.entries.index(entry)
            self._put_cursor((index, 0))
            entry.full_text = full_text
            # Scroll to show as much of the entry as fits, while keeping its first row visible.
            self._put_cursor((index, max(0, min(len(self._rows(index)), self.size.height - 1) - 1)))
            self._put_cursor((index, 0))

    def contains(self, log_position: LogPosition) -> bool:
        """Return whether the event at this log position is among the entries shown."""
        return any(entry.is_at(log_position) for entry in self._buffer.entries)

    def go_to(self, log_position: LogPosition, pages: tuple[EventPage, EventPage] | None) -> LogViewEntry | None:
        """Move the cursor to the entry at a log position, and return it, or None if it is not found.

        `pages` are the page before that position and the page that starts at it. Pass None if the view `contains` it.
        """
        if pages:
            self._clear()
            self._pending_request, self._may_have_later, self._has_first_page = None, True, not pages[0].more_before
            for page in filter(lambda page: page.end, pages):
                self._buffer.add(page, front=False, keep=None)
        entry = self._buffer.mark_search_hit(log_position)
        self._reanchor()
        if entry:
            self._put_cursor((self._buffer.entries.index(entry), 0), above=self.size.height // 3)
        return entry

    def shows_match(self, entry: LogViewEntry) -> bool:
        """Return whether the entry's rows, as now laid out, contain the highlighted text."""
        return bool(self._matches(self._buffer.entries.index(entry)))

    def go_to_match(self, *, earlier: bool, from_edge: bool = False) -> bool:
        """Move to the next match within the cursor's entry, and return whether there was one.

        With `from_edge`, search from the start or end of the entry instead of from the cursor.
        """
        if not self._buffer.entries:
            return False
        index, row = self._cursor_position()
        rows = [each for each in self._matches(index) if from_edge or (each < row if earlier else each > row)]
        if rows:
            self._put_cursor((index, rows[-1 if earlier else 0]), above=self.size.height // 3)
        return bool(rows)

    def move_cursor(self, lines: int) -> None:
        """Move the cursor by this many rows. Reaching the end of the log resumes following."""
        if self._buffer.entries:
            position = self._move_position(self._cursor_position(), lines)
            if lines > 0 and position == self._end_position() and not self._may_have_later:
                self.follow()
            else:
                self._put_cursor(position)

    def follow(self) -> None:
        """Jump to the end of the log and stay there as it grows."""
        if self._may_have_later:
            self._reload_latest()
        else:
            self._top = self._cursor = None
            self.repaint()

    def rewind(self) -> None:
        """Jump to the beginning of the log's first run."""
        self._clear()
        self._has_first_page = self._rewinding = True
        self._request_page(None, earlier=False)

    def move(self, lines: int) -> None:
        if not self._buffer.entries:
            return
        end = self._max_top_position()
        top = self._move_position(self._top_position(), lines)
        if top >= end and lines > 0 and not self._may_have_later:
            self._top = self._cursor = None
        else:
            index, offset = min(top, end)
            self._top = self._buffer.entries[index], offset
        self._request_more_if_needed()
        self.repaint()

    def receive(self, request: "LogView.PageRequested", page: EventPage) -> None:
        """Add a requested page, unless a newer request has replaced this one, and request more if needed."""
        if request is not self._pending_request:
            return
        self._pending_request = None
        if request.earlier:
            self._has_first_page = not page.more_before
        elif page.more_after and self.following and request.cursor and not self._rewinding:
            self._reload_latest()  # we have fallen behind, and only the end will be seen
            return
        else:
            self._may_have_later |= page.more_after
        if page.end:
            first, last = (self._buffer.pages[end][0] if self._buffer.pages else None for end in (0, -1))
            self._buffer.add(page, front=request.earlier, keep=self._top[0] if self._top else None)
            self._reanchor()
            if request.earlier:
                self._may_have_later |= last is not None and self._buffer.pages[-1][0].end != last.end
            elif first and self._buffer.pages[0][0].start != first.start:
                self._has_first_page = False
            if self._rewinding and self._buffer.entries:
                self._top = self._cursor = self._buffer.entries[0], 0
                self._rewinding = False
        self.repaint()
        self._request_more_if_needed()

    def draw(self, width: int, height: int) -> list[Text]:
        entries = self._buffer.entries
        if not entries:
            empty_text = "No errors in this log." if self._has_first_page else "Looking for errors…"
            return [span(f" {empty_text} {self.errors_only_hint}", "muted")] if self.errors_only else []
        index, offset = self._top_position()
        cursor = self._cursor_position() if self.has_cursor else None
        lines, row_layout = list[Text](), self._row_layout
        while index < len(entries) and len(lines) < height:
            drawn = [row.to_text() for row in rows_from(self._rows(index, row_layout), offset, height - len(lines))]
            if self._pattern:
                highlight(drawn, self._pattern)
            if cursor and cursor[0] == index and 0 <= (at := cursor[1] - offset) < len(drawn):
                drawn[at] = line(span("▌", "accent"), fit(drawn[at][1:], width - 1))
                drawn[at].stylize_before("selection")
                drawn[at].stylize("selection.text")
            lines += drawn
            index, offset = index + 1, 0
        if self.following:
            self._seen_change_token = self._change_token
        elif len(lines) == height:
            new_output_text = "new output · " if self._change_token != self._seen_change_token else ""
            lines[-1] = align_ends(lines[-1], span(f" ↓ {new_output_text}{self.follow_key} follows ", "warn"), width)
        return lines

    def _reload_latest(self) -> None:
        """Drop all pages and request the latest. The old lines stay on the screen until the next repaint."""
        self._clear()
        self._request_page(None, earlier=True)

    def _request_more_if_needed(self) -> None:
        """Request another page if the view is near an end of those it holds, and no request is pending."""
        buffer, height = self._buffer, self.size.height
        if self._pending_request:
            return
        if not buffer.pages:
            if self._may_have_later:
                self._reload_latest()
            return
        index = buffer.entries.index(self._top[0]) if self._top else len(buffer.entries)
        if self._may_have_later and (self.following or len(buffer.entries) - index < 2 * height):
            self._may_have_later = False
            self._request_page(buffer.pages[-1][0].end, earlier=False)
        elif not self._has_first_page and index < (height if self.following else 2 * height):
            self._request_page(buffer.pages[0][0].start, earlier=True)

    def _request_page(self, cursor: LogCursor | None, *, earlier: bool) -> None:
        self._pending_request = self.PageRequested(self._source, self.raw, cursor, earlier)
        self.post_message(self._pending_request)

    def _clear(self) -> None:
        self._buffer, self._top, self._cursor = PageBuffer(self.errors_only), None, None
        self._may_have_later = self._has_first_page = self._rewinding = False

    def _reanchor(self) -> None:
        """Move the top row and the cursor to entries that are still shown, after the entries have changed."""
        self._top, self._cursor = (
            (entry, anchor[1] if entry is anchor[0] else 0)
            if anchor and (entry := self._buffer.nearest_shown(anchor[0]))
            else None
            for anchor in (self._top, self._cursor)
        )

    def _put_cursor(self, position: _Position, *, above: int = 0) -> None:
        """Move the cursor. If the view must scroll, leave `above` rows above the cursor.

        The last row of the view is reserved for the hint about following.
        """
        top, room = self._top_position(), max(0, self.size.height - 2)
        if not top <= position <= self._move_position(top, room):
            top = self._move_position(position, -above if above or position < top else -room)
        top, entries = min(top, self._max_top_position()), self._buffer.entries
        self._top, self._cursor = (entries[top[0]], top[1]), (entries[position[0]], position[1])
        self._request_more_if_needed()
        self.repaint()

    def _cursor_position(self) -> _Position:
        """Return the cursor's position, clamped to the visible rows so that it moves along with scrolling."""
        if self.following:
            return self._end_position()
        top = self._top_position()
        bottom = (
            self._end_position()
            if top == self._max_top_position()
            else self._move_position(top, max(0, self.size.height - 2))
        )
        return max(top, min(self._position_of(self._cursor) or bottom, bottom))

    def _matches(self, index: int) -> list[int]:
        return matching_rows(self._rows(index), self._pattern) if self._pattern else []

    def _rows(self, index: int, row_layout: RowLayout | None = None) -> list[EventRow]:
        """Return an entry's rows. Callers in a loop pass `row_layout`, because reading Textual's size is slow."""
        return self._buffer.entries[index].rows(row_layout or self._row_layout)

    @property
    def _row_layout(self) -> RowLayout:
        return RowLayout(self.size.width, self.wrapped, self.lane_width, self.is_one_lane)

    def _position_of(self, anchor: tuple[LogViewEntry, int] | None) -> _Position | None:
        """Convert an (entry, row) pair to a position, clamping the row to the entry's length."""
        if anchor is None:
            return None
        index = self._buffer.entries.index(anchor[0])
        return index, min(anchor[1], len(self._rows(index)) - 1)

    def _top_position(self) -> _Position:
        top = self._position_of(self._top)
        return min(top, self._max_top_position()) if top else self._max_top_position()

    def _end_position(self) -> _Position:
        return len(self._buffer.entries) - 1, len(self._rows(-1)) - 1

    def _max_top_position(self) -> _Position:
        """Return the top position at which the last row is at the bottom of the view."""
        return self._move_position(self._end_position(), 1 - self.size.height)

    def _move_position(self, position: _Position, lines: int) -> _Position:
        """Return the position this many rows further on, or back if negative, clamped to the entries held."""
        index, offset, row_layout = position[0], position[1] + lines, self._row_layout
        while offset < 0 and index > 0:
            index -= 1
            offset += len(self._rows(index, row_layout))
        while index < len(self._buffer.entries) - 1 and offset >= (length := len(self._rows(index, row_layout))):
            index, offset = index + 1, offset - length
        return index, max(0, min(offset, len(self._rows(index)) - 1))
