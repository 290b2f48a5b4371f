"""Reads pages of activity for the screen: of one run, one lane, or several lanes merged in time order."""

import math
import time
from collections.abc import Iterator, Sequence
from itertools import accumulate

from msgspec import Struct, structs

from lanes.events import Cursor, Page, Placed, Spot, Step, Whole, errors_among
from runners.fleet import Fleet
from runners.log_requests import STEP_SECONDS, Find, SizeOfLog, SpotAt, WholeOf
from runners.run_requests import ActivityOf


class LogSource(Struct, frozen=True):
    """The activity that one log view shows. Its methods block, so call them from a worker thread."""

    fleet: Fleet
    lanes: tuple[str, ...]
    merged: bool = False
    raw: bool = False
    errors_only: bool = False
    run: str = ""  # if set, show only this run of the single lane

    def read(self, cursor: Cursor | None, wanted: int, *, earlier: bool) -> Page:
        """Return the page before the cursor if `earlier`, otherwise the page after it."""
        deadline = time.monotonic() + STEP_SECONDS
        page = self._read(cursor, wanted, earlier)
        # Errors may be far apart, so skip empty pages here: the screen redraws for each page that it gets.
        while earlier and page.more_before and self.errors_only and not page.events and time.monotonic() < deadline:
            page = structs.replace(self._read(page.start, wanted, earlier), end=page.end)
        return page

    def around(self, spot: Spot, wanted: int) -> tuple[Page, Page]:
        """Return the pages just before and just after a position."""
        cursor = spot.cursor
        if self.merged:
            places = ((lane, self._beside(spot, lane)) for lane in self.lanes)
            cursor = Cursor("", 0, tuple((lane, place.cursor) for lane, place in places if place))
        return self.read(cursor, wanted, earlier=True), self.read(cursor, wanted, earlier=False)

    def whole(self, spot: Spot, near: str = "") -> Whole:
        """Return the full text of the event at a position. Of an overlong line, return the part around `near`."""
        return self.fleet.ask(WholeOf(spot.lane or self.lanes[0], spot, self.raw, near))

    def size(self) -> int:
        """Return the total size of the logs in bytes."""
        return sum(self.fleet.ask(SizeOfLog(lane, self.run)) for lane in self.lanes)

    def search(self, text: str, origin: Spot | None, *, earlier: bool) -> Iterator[Step]:
        """Search in short steps, yielding after each. The last step has the nearest match, if there is one.

        A step with `resume` set means that there is more to search.
        """
        hits = []
        for lane in self.lanes:
            step = Step(0, resume=self._beside(origin, lane) if origin else None)
            while True:
                step = self.fleet.ask(Find(lane, text, step.resume, earlier, self.raw, self.errors_only, self.run))
                if step.resume is None:
                    break
                yield step
            if step.hit:
                hits.append(structs.replace(step.hit, lane=lane if self.merged else ""))
            yield Step(step.scanned)
        yield Step(0, (max if earlier else min)(hits, key=lambda hit: (hit.at, hit.lane), default=None))

    def _beside(self, spot: Spot, lane: str) -> Spot | None:
        """Return the position in `lane` that corresponds to a position in any lane.

        Events with the same time are ordered by lane name.
        """
        if spot.lane in ("", lane):
            return spot
        return self.fleet.ask(SpotAt(lane, math.nextafter(spot.at, math.inf) if lane < spot.lane else spot.at))

    def _read(self, cursor: Cursor | None, wanted: int, earlier: bool) -> Page:
        if self.merged:
            cursors = dict(cursor.lanes) if cursor else {}
            lanes = [lane for lane in self.lanes if lane in cursors or not (cursor and earlier)]
            page = _merge({lane: self._page(lane, cursors.get(lane), wanted, earlier) for lane in lanes}, earlier)
        else:
            page = self._page(self.lanes[0], cursor, wanted, earlier)
        return page.holding(errors_among(page.placed)) if self.errors_only else page

    def _page(self, lane: str, cursor: Cursor | None, wanted: int, earlier: bool) -> Page:
        if self.run:
            return self.fleet.ask(ActivityOf(lane, self.run, cursor, earlier, wanted, self.raw))
        if earlier:
            page = self.fleet.read_before(lane, cursor, wanted, raw=self.raw)
        else:
            page = self.fleet.read_after(lane, cursor, raw=self.raw)
        return Page(start=cursor, end=cursor) if self.merged and not page.end else page


def _merge(pages: dict[str, Page], earlier: bool) -> Page:
    """Merge the lanes' pages in time order, as far as every lane has been read.

    Events beyond that are read again with the next page.
    """
    timed = {lane: _in_order(lane, page) for lane, page in pages.items()}
    unfinished = [timed[lane] for lane, page in pages.items() if page.more_before or page.more_after]
    if earlier:
        limit = max((placed[0][1].at if placed else math.inf for placed in unfinished), default=-math.inf)
    else:
        limit = min((placed[-1][1].at if placed else -math.inf for placed in unfinished), default=math.inf)
    taken: list[Placed] = []
    starts, ends = [], []
    for lane, page in pages.items():
        if not (page.start and page.end):
            continue
        placed, start, end = timed[lane], page.start, page.end
        if earlier:
            if left := sum(spot.at < limit for _, spot in placed):
                start = placed[left][1].cursor if left < len(placed) else end
            taken += placed[left:]
        else:
            if (count := sum(spot.at <= limit for _, spot in placed)) < len(placed):
                end = placed[count][1].cursor
            taken += placed[:count]
        starts.append((lane, start))
        ends.append((lane, end))
    taken.sort(key=lambda each: (each[1].at, each[1].lane))
    more = bool(unfinished)
    page = Page((), Cursor("", 0, tuple(starts)), Cursor("", 0, tuple(ends)), more and earlier, more and not earlier)
    return page.holding(taken)


def _in_order(lane: str, page: Page) -> Sequence[Placed]:
    """Return the page's events labelled with their lane, and with times that never decrease.

    This keeps a lane's own order whatever its clocks say, and keeps the events of one line together.
    """
    latest = dict(zip((spot.cursor for spot in page.spots), accumulate((s.at for s in page.spots), max), strict=True))
    return [(event, structs.replace(spot, at=latest[spot.cursor], lane=lane)) for event, spot in page.placed]
