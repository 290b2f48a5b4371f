"""A window on a lane's activity. It holds a few pages, asks for more by offset, and lays out only what is in sight."""

from collections import deque
from dataclasses import dataclass, field

from rich.text import Text
from textual.message import Message

from lanes.events import Cursor, Event, Page
from widgets.canvas import Canvas, span, spread
from widgets.event_lines import event_lines

MOST_EVENTS = 2000
FIRST_PAGE = 100


@dataclass(eq=False)
class _Entry:
    event: Event
    result: Event | None = None
    laid_out: tuple[int, Event | None, list[Text]] | None = None

    def lines(self, width: int) -> list[Text]:
        if self.laid_out is None or self.laid_out[:2] != (width, self.result):
            self.laid_out = width, self.result, event_lines(self.event, self.result, width)
        return self.laid_out[2]


@dataclass
class _Window:
    """Pages that adjoin."""

    pages: deque[tuple[Page, list[_Entry]]] = field(default_factory=deque)
    entries: list[_Entry] = field(default_factory=list)  # without results, which join their calls

    def add(self, page: Page, *, front: bool, keep: _Entry | None) -> None:
        item = page, [_Entry(event) for event in page.events]
        if not front and self.pages and not page.events:
            last, entries = self.pages.pop()
            item = Page(last.events, last.start, page.end, last.more_before), entries
        self.pages.appendleft(item) if front else self.pages.append(item)
        while len(self.pages) > 2 and sum(len(entries) for _, entries in self.pages) > MOST_EVENTS:
            if keep in self.pages[-1 if front else 0][1]:
                break
            self.pages.pop() if front else self.pages.popleft()
        self._pair()

    def _pair(self) -> None:
        calls: dict[str, _Entry] = {}
        self.entries = []
        for entry in (entry for _, entries in self.pages for entry in entries):
            if entry.event.kind != "result":
                self.entries.append(entry)
                calls[entry.event.call] = entry
            elif entry.event.call and (call := calls.pop(entry.event.call, None)):
                call.result = entry.event


class LogView(Canvas):
    @dataclass
    class Wanted(Message):
        """Answer with `receive`. No cursor means the latest events, or the very first."""

        lane: str
        raw: bool
        cursor: Cursor | None
        earlier: bool
        count: int = FIRST_PAGE

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.raw = False
        self._lane = self._mark = ""
        self._window = _Window()
        self._top: tuple[_Entry, int] | None = None  # None follows the end
        self._asked: LogView.Wanted | None = None
        self._stale = False  # there may be more after the last page
        self._mark_seen = ""  # when the view last followed
        self._exhausted = False  # there is nothing before the first

    @property
    def following(self) -> bool:
        return self._top is None

    def show(self, lane: str, mark: str) -> None:
        """`mark` changes when the lane has more to show."""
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

    def follow(self) -> None:
        if self._stale:
            self._restart()
        else:
            self._top = None
            self.repaint()

    def rewind(self) -> None:
        """To the beginning of the lane's first run."""
        self._window, self._top, self._stale, self._exhausted = _Window(), None, False, True
        self._send(None, earlier=False)

    def move(self, lines: int) -> None:
        width, height = self.size
        if not self._window.entries:
            return
        end = self._last_top(width, height)
        top = self._step(self._position() or end, lines, width)
        if top >= end and lines > 0 and not self._stale:
            self._top = None
        else:
            index, offset = min(top, end)
            self._top = self._window.entries[index], offset
        self._ask()
        self.repaint()

    def receive(self, wanted: "LogView.Wanted", page: Page) -> None:
        if wanted is not self._asked:
            return
        self._asked = None
        if wanted.earlier:
            self._exhausted = not page.more_before
        elif page.more_after and self.following and wanted.cursor:
            self._restart()  # we have fallen behind, and only the end will be seen
            return
        else:
            self._stale |= page.more_after
        if page.end:
            first, last = (self._window.pages[end][0] if self._window.pages else None for end in (0, -1))
            self._window.add(page, front=wanted.earlier, keep=self._top[0] if self._top else None)
            if wanted.earlier:
                self._stale |= last is not None and self._window.pages[-1][0] is not last
            elif first and self._window.pages[0][0].start != first.start:
                self._exhausted = False
            if not (wanted.earlier or wanted.cursor) and self._window.entries:
                self._top = self._window.entries[0], 0
        self.repaint()
        self._ask()

    def draw(self, width: int, height: int) -> list[Text]:
        entries = self._window.entries
        if not entries:
            return []
        index, offset = self._position() or self._last_top(width, height)
        lines: list[Text] = []
        while index < len(entries) and len(lines) < offset + height:
            lines += entries[index].lines(width)
            index += 1
        lines = lines[offset : offset + height]
        if self.following:
            self._mark_seen = self._mark
        elif len(lines) == height:
            news = "new output · " * (self._mark != self._mark_seen)
            lines[-1] = spread(lines[-1], span(f" ↓ {news}f follows ", "warn"), width)
        return lines

    def _restart(self) -> None:
        """What is on the screen stays there until the new page has come."""
        self._window, self._top, self._stale, self._exhausted = _Window(), None, False, False
        self._send(None, earlier=True)

    def _ask(self) -> None:
        window, height = self._window, self.size.height
        if self._asked:
            return
        if not window.pages:
            if self._stale:
                self._restart()
            return
        index = (self._position() or (len(window.entries), 0))[0]
        if self._stale and (self.following or len(window.entries) - index < 2 * height):
            self._stale = False
            self._send(window.pages[-1][0].end, earlier=False)
        elif not self._exhausted and not self.following and index < 2 * height:
            self._send(window.pages[0][0].start, earlier=True)

    def _send(self, cursor: Cursor | None, *, earlier: bool) -> None:
        self._asked = self.Wanted(self._lane, self.raw, cursor, earlier)
        self.post_message(self._asked)

    def _position(self) -> tuple[int, int] | None:
        return (self._window.entries.index(self._top[0]), self._top[1]) if self._top else None

    def _last_top(self, width: int, height: int) -> tuple[int, int]:
        """The position at which the last line is at the bottom."""
        last = len(self._window.entries) - 1
        return self._step((last, len(self._window.entries[last].lines(width)) - 1), 1 - height, width)

    def _step(self, position: tuple[int, int], lines: int, width: int) -> tuple[int, int]:
        entries, index, offset = self._window.entries, position[0], position[1] + lines
        while offset < 0 and index > 0:
            index -= 1
            offset += len(entries[index].lines(width))
        while index < len(entries) - 1 and offset >= (length := len(entries[index].lines(width))):
            index, offset = index + 1, offset - length
        return index, max(0, offset)
