"""Reads pages of activity for the screen: of one run, one worker, or several workers merged in time order."""

import math
import time
from collections.abc import Iterator, Sequence
from itertools import accumulate

from msgspec import Struct, structs

from lanes.model.events import (
    EventPage,
    FullEvent,
    LogCursor,
    LogPosition,
    PositionedEvent,
    SearchProgress,
    filter_errors,
)
from runners.api.work.logs import STEP_SECONDS, GetFullEvent, GetLogPosition, GetLogSize, SearchLog
from runners.api.work.runs import GetRunActivity
from runners.client.multi_repo import MultiRepo


class LogSource(Struct, frozen=True):
    """The activity that one log view shows. Its methods block, so call them from a worker thread."""

    repos: MultiRepo
    workers: tuple[str, ...]
    merged: bool = False
    raw: bool = False
    errors_only: bool = False
    run: str = ""  # if set, show only this run of the single worker

    def read(self, cursor: LogCursor | None, count: int, *, earlier: bool) -> EventPage:
        """Return the page before the cursor if `earlier`, otherwise the page after it."""
        deadline = time.monotonic() + STEP_SECONDS
        page = self._read(cursor, count, earlier)
        # Errors may be far apart, so skip empty pages here: the screen redraws for each page that it gets.
        while earlier and page.more_before and self.errors_only and not page.events and time.monotonic() < deadline:
            page = structs.replace(self._read(page.start, count, earlier), end=page.end)
        return page

    def read_around(self, position: LogPosition, count: int) -> tuple[EventPage, EventPage]:
        """Return the pages just before and just after a position."""
        cursor = position.cursor
        if self.merged:
            positions = ((worker, self._position_in_worker(position, worker)) for worker in self.workers)
            cursor = LogCursor(
                "", 0, tuple((worker, own_position.cursor) for worker, own_position in positions if own_position)
            )
        return self.read(cursor, count, earlier=True), self.read(cursor, count, earlier=False)

    def full_event(self, position: LogPosition, near: str = "") -> FullEvent:
        """Return the full text of the event at a position. Of an overlong line, return the part around `near`."""
        return self.repos.query(GetFullEvent(position.lane or self.workers[0], position, self.raw, near))

    def size(self) -> int:
        """Return the total size of the logs in bytes."""
        return sum(self.repos.query(GetLogSize(worker, self.run)) for worker in self.workers)

    def search(self, text: str, origin: LogPosition | None, *, earlier: bool) -> Iterator[SearchProgress]:
        """Search in short steps, yielding after each. The last step has the nearest match, if there is one.

        A step with `resume` set means that there is more to search.
        """
        hits = []
        for worker in self.workers:
            step = SearchProgress(0, resume=self._position_in_worker(origin, worker) if origin else None)
            while True:
                step = self.repos.query(
                    SearchLog(worker, text, step.resume, earlier, self.raw, self.errors_only, self.run)
                )
                if step.resume is None:
                    break
                yield step
            if step.hit:
                hits.append(structs.replace(step.hit, lane=worker if self.merged else ""))
            yield SearchProgress(step.scanned)
        yield SearchProgress(0, (max if earlier else min)(hits, key=lambda hit: (hit.at, hit.lane), default=None))

    def _position_in_worker(self, position: LogPosition, worker: str) -> LogPosition | None:
        """Return the position in the worker's log that corresponds to a position in any worker's.

        Events with the same time are ordered by worker name.
        """
        if position.lane in ("", worker):
            return position
        return self.repos.query(
            GetLogPosition(worker, math.nextafter(position.at, math.inf) if worker < position.lane else position.at)
        )

    def _read(self, cursor: LogCursor | None, count: int, earlier: bool) -> EventPage:
        if self.merged:
            cursors = dict(cursor.lanes) if cursor else {}
            workers = [worker for worker in self.workers if worker in cursors or not (cursor and earlier)]
            page = _merge_pages(
                {worker: self._read_worker_page(worker, cursors.get(worker), count, earlier) for worker in workers},
                earlier,
            )
        else:
            page = self._read_worker_page(self.workers[0], cursor, count, earlier)
        return page.with_events(filter_errors(page.positioned)) if self.errors_only else page

    def _read_worker_page(self, worker: str, cursor: LogCursor | None, count: int, earlier: bool) -> EventPage:
        if self.run:
            return self.repos.query(GetRunActivity(worker, self.run, cursor, earlier, count, self.raw))
        if earlier:
            page = self.repos.read_before(worker, cursor, count, raw=self.raw)
        else:
            page = self.repos.read_after(worker, cursor, raw=self.raw)
        return EventPage(start=cursor, end=cursor) if self.merged and not page.end else page


def _merge_pages(pages: dict[str, EventPage], earlier: bool) -> EventPage:
    """Merge the workers' pages in time order, as far as every worker's log has been read.

    Events beyond that are read again with the next page.
    """
    by_worker = {worker: _with_ordered_times(worker, page) for worker, page in pages.items()}
    unfinished = [by_worker[worker] for worker, page in pages.items() if page.more_before or page.more_after]
    if earlier:
        limit = max((events[0][1].at if events else math.inf for events in unfinished), default=-math.inf)
    else:
        limit = min((events[-1][1].at if events else -math.inf for events in unfinished), default=math.inf)
    merged: list[PositionedEvent] = []
    starts, ends = [], []
    for worker, page in pages.items():
        if not (page.start and page.end):
            continue
        events, start, end = by_worker[worker], page.start, page.end
        if earlier:
            if left := sum(position.at < limit for _, position in events):
                start = events[left][1].cursor if left < len(events) else end
            merged += events[left:]
        else:
            if (count := sum(position.at <= limit for _, position in events)) < len(events):
                end = events[count][1].cursor
            merged += events[:count]
        starts.append((worker, start))
        ends.append((worker, end))
    merged.sort(key=lambda each: (each[1].at, each[1].lane))
    more = bool(unfinished)
    page = EventPage(
        (), LogCursor("", 0, tuple(starts)), LogCursor("", 0, tuple(ends)), more and earlier, more and not earlier
    )
    return page.with_events(merged)


def _with_ordered_times(worker: str, page: EventPage) -> Sequence[PositionedEvent]:
    """Return the page's events labelled with their worker, and with times that never decrease.

    This keeps a worker's own order whatever its clocks say, and keeps the events of one line together.
    """
    latest = dict(
        zip(
            (position.cursor for position in page.positions),
            accumulate((s.at for s in page.positions), max),
            strict=True,
        )
    )
    return [
        (event, structs.replace(position, at=latest[position.cursor], lane=worker))
        for event, position in page.positioned
    ]
