"""Holds the few pages of a log that a view has loaded, as entries in which each call is paired with its result."""

from collections import deque
from itertools import zip_longest

from msgspec import Struct, field, structs

from lanes.model.events import CALL_KINDS, Event, EventPage, LogPosition
from widgets.logs.event_rows import EventRow, RowLayout, event_rows

MAX_EVENTS, MAX_EVENTS_WHILE_FOLLOWING = 2000, 250


class LogViewEntry(Struct, eq=False):
    """One event in a log view. A call also holds the entry of its result."""

    event: Event
    position: LogPosition | None
    result: "LogViewEntry | None" = None
    full_text: str | None = None  # its full text, while it is expanded
    is_search_hit: bool = False  # the current search hit, which is shown and wrapped in every mode
    _laid_out: tuple[object, list[EventRow]] | None = None

    @property
    def worker(self) -> str:
        return self.position.lane if self.position else ""

    @property
    def is_error(self) -> bool:
        return (self.result or self).event.is_error

    def is_at(self, position: LogPosition) -> bool:
        """Return whether this event or its result is at the log position."""
        return any(each and each.position and each.position.key == position.key for each in (self, self.result))

    def rows(self, row_layout: RowLayout) -> list[EventRow]:
        """Return the entry's screen rows, cached until the layout or the entry changes."""
        key = row_layout, self.result, self.full_text, self.is_search_hit
        if self._laid_out is None or self._laid_out[0] != key:
            row_layout = row_layout._replace(wrapped=row_layout.wrapped or self.is_search_hit)
            result = self.result.event if self.result else None
            self._laid_out = (
                key,
                event_rows(self.event, result, row_layout, worker=self.worker, full_text=self.full_text),
            )
        return self._laid_out[1]


class PageBuffer(Struct):
    """Consecutive pages of a log, and the entries of them that are shown."""

    errors_only: bool = False
    pages: deque[tuple[EventPage, list[LogViewEntry]]] = field(default_factory=deque)
    entries: list[LogViewEntry] = []  # those that are shown

    def add(self, page: EventPage, *, front: bool, keep: LogViewEntry | None) -> None:
        """Add a page at the front or the back, and drop pages from the other end while there are too many events.

        The page that has the entry `keep` is never dropped.
        """
        positions = page.positions if len(page.positions) == len(page.events) else ()
        item = page, [LogViewEntry(event, position) for event, position in zip_longest(page.events, positions)]
        if self.pages and not page.events:
            edge, entries = self.pages.popleft() if front else self.pages.pop()
            item = structs.replace(edge, start=page.start) if front else structs.replace(edge, end=page.end), entries
        if front:
            self.pages.appendleft(item)
        else:
            self.pages.append(item)
        max_events = MAX_EVENTS if keep or front else MAX_EVENTS_WHILE_FOLLOWING
        while len(self.pages) > 2 and sum(len(entries) for _, entries in self.pages) > max_events:
            far_entries = self.pages[-1 if front else 0][1]
            # With no entry to keep, the view is following the end, so the last page must stay.
            if keep in far_entries or (front and keep is None):
                break
            if front:
                self.pages.pop()
            else:
                self.pages.popleft()
        self._rebuild_entries()

    def mark_search_hit(self, position: LogPosition) -> LogViewEntry | None:
        """Mark the entry at this log position as the only search hit, and return it."""
        for entry in self._all_entries():
            entry.is_search_hit = entry.is_at(position)
        self._rebuild_entries()
        return next((entry for entry in self.entries if entry.is_search_hit), None)

    def nearest_shown(self, entry: LogViewEntry) -> LogViewEntry | None:
        """Return the entry if it is shown, or else the call whose result it is, or else the next entry shown."""
        if entry in self.entries:
            return entry
        if call := next((each for each in self.entries if each.result is entry), None):
            return call
        all_entries, shown = self._all_entries(), set(self.entries)
        return (
            next((each for each in all_entries[all_entries.index(entry) :] if each in shown), None)
            if entry in all_entries
            else None
        )

    def _all_entries(self) -> list[LogViewEntry]:
        return [entry for _, entries in self.pages for entry in entries]

    def _rebuild_entries(self) -> None:
        """Rebuild the shown entries from the pages: attach each result to its call, and apply the errors filter."""
        calls: dict[tuple[str, str], LogViewEntry] = {}
        entries = []
        for entry in self._all_entries():
            key = entry.worker, entry.event.call
            if entry.event.kind != "result":
                entries.append(entry)
                if entry.event.kind in CALL_KINDS:
                    calls[key] = entry
            elif entry.event.call and (call := calls.pop(key, None)):
                call.result = entry
            elif entry.is_search_hit or self.errors_only:
                entries.append(entry)
        self.entries = _errors_under_headings(entries) if self.errors_only else entries


def _errors_under_headings(entries: list[LogViewEntry]) -> list[LogViewEntry]:
    """Return only the errors and the search hit, each with the heading of its run."""
    shown, headings = set(), {}
    for entry in entries:
        if entry.event.kind == "run":
            headings[entry.worker] = entry
        if entry.is_error or entry.is_search_hit:
            shown |= {entry, headings.get(entry.worker, entry)}
    return [entry for entry in entries if entry in shown]
