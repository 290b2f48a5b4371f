"""Queries that search, measure and seek in a lane's activity. Each is quick however long the log is."""

import re
import time
from bisect import bisect_left
from collections.abc import Iterator

from lanes.errors import LoopError
from lanes.events import Placed, Spot, Step, Whole, errors_among
from lanes.run import Run
from lanes.survey import Survey
from lanes.text import plain
from runners.activity import BEFORE_HEADING, LONGEST_LINE, WINDOW, Activity
from runners.logfile import PREVIEW, find_in_line, may_mention, read_bytes, size_of
from runners.past_runs import past_of
from runners.requests import Query

STEP_SECONDS = 0.25
MOST_PARSED = 8 * 2**20  # bytes; in a longer log of one run, a search parses only the parts that may match
_BEFORE_ITS_LINE = -1  # as a LogPosition's index: before the first event of the line


class Find(Query[Step], frozen=True):
    """Performs one time-limited step of a case-insensitive search of the events and the tools' output."""

    text: str
    origin: Spot | None  # where to start, exclusive. None searches the whole log
    earlier: bool
    raw: bool = False
    errors_only: bool = False
    only: str = ""  # the one run to search

    def answer(self, survey: Survey, now: float) -> Step:
        activity, scanned = _activity(survey, self.lane, self.raw, self.only), 0
        deadline = time.monotonic() + STEP_SECONDS
        for run, start, stop in self._windows(activity):
            if scanned and time.monotonic() > deadline:
                return Step(scanned, resume=Spot(run.id, stop if self.earlier else start, _BEFORE_ITS_LINE))
            if hit := self._first_hit(activity, run, start, stop):
                return Step(scanned, hit)
            scanned += stop - start
        return Step(scanned)

    def _windows(self, activity: Activity) -> Iterator[tuple[Run, int, int]]:
        origin = self.origin
        for run in _runs(activity, origin.run if origin else None, earlier=self.earlier):
            start, stop = BEFORE_HEADING, activity.size(run)
            if origin and origin.run == run.id:
                start, stop = (start, min(stop, origin.offset + 1)) if self.earlier else (origin.offset, stop)
            if self.earlier:
                yield from ((run, max(start, end - WINDOW), end) for end in range(stop, start, -WINDOW))
            else:
                yield from ((run, begin, min(stop, begin + WINDOW)) for begin in range(start, stop, WINDOW))

    def _first_hit(self, activity: Activity, run: Run, start: int, stop: int) -> Spot | None:
        text, log = self.text.lower(), activity.log_of(run)
        size = size_of(log)
        # Parsing is slow, so skip a window whose bytes lack the longest word. In a long structured log, this
        # misses words that only the parser adds, as in `21 lines`.
        if (self.raw or run.dialect == "text" or size > MOST_PARSED) and start >= 0 and stop < size:
            word = max(re.findall(r"[a-z0-9_]+", text), key=len, default="")
            if not may_mention(log, start, stop, word.encode()):
                return None
        placed = activity.read(run, start, stop)[0]
        placed = errors_among(placed) if self.errors_only else placed
        for event, spot in reversed(placed) if self.earlier else placed:
            if self._is_ahead(spot) and (
                text in f"{event.name} {event.text}\n{event.output}".lower()
                or (spot.cut and find_in_line(log, spot.offset, text.encode(errors="replace")) is not None)
            ):
                return spot
        return None

    def _is_ahead(self, spot: Spot) -> bool:
        if self.origin is None or self.origin.run != spot.run:
            return True
        here, origin = (spot.offset, spot.index), (self.origin.offset, self.origin.index)
        return here < origin if self.earlier else here > origin


class SizeOfLog(Query[int], frozen=True):
    """Asks for the size in bytes of a lane's logs."""

    only: str = ""  # the one run to measure

    def answer(self, survey: Survey, now: float) -> int:
        activity = _activity(survey, self.lane, raw=False, only=self.only)
        return sum(map(activity.size, _runs(activity, None, earlier=False)))


class SpotAt(Query[Spot | None], frozen=True):
    """Asks for the position that divides the events before a given time from the rest."""

    moment: float

    def answer(self, survey: Survey, now: float) -> Spot | None:
        activity, spot = _activity(survey, self.lane, raw=False), None
        for run in _runs(activity, None, earlier=True):
            if run.started < self.moment:
                return Spot(run.id, self._offset(activity, run), _BEFORE_ITS_LINE)
            spot = Spot(run.id, BEFORE_HEADING, _BEFORE_ITS_LINE)
        return spot

    def _offset(self, activity: Activity, run: Run) -> int:
        size = activity.size(run)

        def later(start: int) -> list[int]:
            placed, reached = activity.read(run, start, min(size, start + WINDOW))
            offsets = [spot.offset for _, spot in placed if spot.at >= self.moment]
            if offsets:
                return offsets
            return [reached] if not placed or start + WINDOW >= size else []

        starts = range(0, size, WINDOW)
        return (
            later(starts[bisect_left(starts, True, hi=len(starts) - 1, key=lambda at: bool(later(at)))])[0]
            if size
            else 0
        )


class WholeOf(Query[Whole], frozen=True):
    """Asks for the full text of one event, and the file that holds it."""

    spot: Spot
    raw: bool = False
    near: str = ""  # if the line is too long to read, return the part around this text

    def answer(self, survey: Survey, now: float) -> Whole:
        activity, spot = _activity(survey, self.lane, self.raw), self.spot
        run = activity.run(spot.run)
        placed: list[Placed] = activity.read(run, spot.offset, spot.offset + 1)[0] if run else []
        if run is None or spot.index >= len(placed):
            raise LoopError("that part of the log has been removed")
        event = placed[spot.index][0]
        path = activity.file_with(run, event, spot)
        if not spot.cut:
            return Whole((event.output or event.command or event.text).rstrip(), str(path))
        found = self.near and find_in_line(path, spot.offset, self.near.lower().encode(errors="replace"))
        start = max(spot.offset, (found or 0) - PREVIEW)
        part = read_bytes(path, start, 2 * PREVIEW if found else LONGEST_LINE).partition(b"\n")[0]
        return Whole(f"{plain(part.decode('utf-8', 'replace'), tabs=True)}\n… the whole line is in {path}", str(path))


def _activity(survey: Survey, lane: str, raw: bool, only: str = "") -> Activity:
    past = past_of(survey, survey.site(), lane)
    return Activity(survey.record, lane, past, raw=raw, longest=LONGEST_LINE, outputs=True, only=only)


def _runs(activity: Activity, first: str | None, *, earlier: bool) -> Iterator[Run]:
    run = activity.run(first or activity.neighbour(None, earlier=earlier))
    while run:
        yield run
        run = activity.run(activity.neighbour(run.id, earlier=earlier))
