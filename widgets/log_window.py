"""Holds the few pages of a log that a view has loaded, as entries in which each call is paired with its result."""

from collections import deque
from itertools import zip_longest

from msgspec import Struct, field, structs

from lanes.events import CALLS, Event, Page, Spot
from widgets.event_lines import Look, Row, event_rows

MOST_EVENTS, MOST_AT_THE_END = 2000, 250


class Entry(Struct, eq=False):
    """One event in a log view. A call also holds the entry of its result."""

    event: Event
    spot: Spot | None
    result: "Entry | None" = None
    whole: str | None = None  # its full text, while it is expanded
    found: bool = False  # the current search hit, which is shown and wrapped in every mode
    _laid_out: tuple[object, list[Row]] | None = None

    @property
    def lane(self) -> str:
        return self.spot.lane if self.spot else ""

    @property
    def is_error(self) -> bool:
        return (self.result or self).event.is_error

    def is_at(self, spot: Spot) -> bool:
        """Return whether this event or its result is at the log position."""
        return any(each and each.spot and each.spot.key == spot.key for each in (self, self.result))

    def rows(self, look: Look) -> list[Row]:
        """Return the entry's screen rows, cached until the layout or the entry changes."""
        key = look, self.result, self.whole, self.found
        if self._laid_out is None or self._laid_out[0] != key:
            look, result = look._replace(wrapped=look.wrapped or self.found), self.result.event if self.result else None
            self._laid_out = key, event_rows(self.event, result, look, lane=self.lane, whole=self.whole)
        return self._laid_out[1]


class Window(Struct):
    """Consecutive pages of a log, and the entries of them that are shown."""

    errors_only: bool = False
    pages: deque[tuple[Page, list[Entry]]] = field(default_factory=deque)
    entries: list[Entry] = []  # those that are shown

    def add(self, page: Page, *, front: bool, keep: Entry | None) -> None:
        """Add a page at the front or the back, and drop pages from the other end while there are too many events.

        The page that has the entry `keep` is never dropped.
        """
        spots = page.spots if len(page.spots) == len(page.events) else ()
        item = page, [Entry(event, spot) for event, spot in zip_longest(page.events, spots)]
        if self.pages and not page.events:
            edge, entries = self.pages.popleft() if front else self.pages.pop()
            item = structs.replace(edge, start=page.start) if front else structs.replace(edge, end=page.end), entries
        self.pages.appendleft(item) if front else self.pages.append(item)
        most = MOST_EVENTS if keep or front else MOST_AT_THE_END
        while len(self.pages) > 2 and sum(len(entries) for _, entries in self.pages) > most:
            far = self.pages[-1 if front else 0][1]
            # With no entry to keep, the view is following the end, so the last page must stay.
            if keep in far or (front and keep is None):
                break
            self.pages.pop() if front else self.pages.popleft()
        self._pair()

    def mark_found(self, spot: Spot) -> Entry | None:
        """Mark the entry at this log position as the only search hit, and return it."""
        for entry in self._all():
            entry.found = entry.is_at(spot)
        self._pair()
        return next((entry for entry in self.entries if entry.found), None)

    def stand_in(self, entry: Entry) -> Entry | None:
        """Return the entry if it is shown, or else the call whose result it is, or else the next entry shown."""
        if entry in self.entries:
            return entry
        if call := next((each for each in self.entries if each.result is entry), None):
            return call
        held, shown = self._all(), set(self.entries)
        return next((each for each in held[held.index(entry) :] if each in shown), None) if entry in held else None

    def _all(self) -> list[Entry]:
        return [entry for _, entries in self.pages for entry in entries]

    def _pair(self) -> None:
        """Rebuild the shown entries from the pages: attach each result to its call, and apply the errors filter."""
        calls: dict[tuple[str, str], Entry] = {}
        entries = []
        for entry in self._all():
            key = entry.lane, entry.event.call
            if entry.event.kind != "result":
                entries.append(entry)
                if entry.event.kind in CALLS:
                    calls[key] = entry
            elif entry.event.call and (call := calls.pop(key, None)):
                call.result = entry
            elif entry.found or self.errors_only:
                entries.append(entry)
        self.entries = _errors_under_headings(entries) if self.errors_only else entries


def _errors_under_headings(entries: list[Entry]) -> list[Entry]:
    """Return only the errors and the search hit, each with the heading of its run."""
    shown, headings = set(), {}
    for entry in entries:
        if entry.event.kind == "run":
            headings[entry.lane] = entry
        if entry.is_error or entry.found:
            shown |= {entry, headings.get(entry.lane, entry)}
    return [entry for entry in entries if entry in shown]
