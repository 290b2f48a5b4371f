"""Queries that search, measure and seek in a worker's activity. Each is quick however long the log is."""

import re
import time
from bisect import bisect_left
from collections.abc import Iterator

from lanes.model.events import FullEvent, LogPosition, PositionedEvent, SearchProgress, filter_errors
from lanes.model.worker_names import is_item_worker
from lanes.reader.repo_reader import RepoReader
from lanes.record.run import Run
from lanes.util.errors import LoopError
from lanes.util.text import to_printable
from runners.api.base import Query
from runners.logs.activity import BEFORE_HEADING, MAX_LINE_BYTES, WINDOW, ActivityReader
from runners.logs.external_runs import read_external_runs
from runners.process.logfile import PREVIEW_BYTES, file_size, find_in_line, may_contain, read_bytes

STEP_SECONDS = 0.25
MAX_PARSED_BYTES = 8 * 2**20  # bytes; in a longer log of one run, a search parses only the parts that may match
_BEFORE_ITS_LINE = -1  # as a LogPosition's index: before the first event of the line


class SearchLog(Query[SearchProgress], frozen=True):
    """Performs one time-limited step of a case-insensitive search of the events and the tools' output."""

    text: str
    origin: LogPosition | None  # where to start, exclusive. None searches the whole log
    earlier: bool
    raw: bool = False
    errors_only: bool = False
    only_run: str = ""  # the one run to search

    def answer(self, reader: RepoReader, now: float) -> SearchProgress:
        activity, scanned = _open_activity(reader, self.lane, self.raw, self.only_run), 0
        deadline = time.monotonic() + STEP_SECONDS
        for run, start, stop in self._windows(activity):
            if scanned and time.monotonic() > deadline:
                return SearchProgress(
                    scanned, resume=LogPosition(run.id, stop if self.earlier else start, _BEFORE_ITS_LINE)
                )
            if hit := self._first_hit(activity, run, start, stop):
                return SearchProgress(scanned, hit)
            scanned += stop - start
        return SearchProgress(scanned)

    def _windows(self, activity: ActivityReader) -> Iterator[tuple[Run, int, int]]:
        origin = self.origin
        for run in _iter_runs(activity, origin.run if origin else None, earlier=self.earlier):
            start, stop = BEFORE_HEADING, activity.size(run)
            if origin and origin.run == run.id:
                start, stop = (start, min(stop, origin.offset + 1)) if self.earlier else (origin.offset, stop)
            if self.earlier:
                yield from ((run, max(start, end - WINDOW), end) for end in range(stop, start, -WINDOW))
            else:
                yield from ((run, begin, min(stop, begin + WINDOW)) for begin in range(start, stop, WINDOW))

    def _first_hit(self, activity: ActivityReader, run: Run, start: int, stop: int) -> LogPosition | None:
        text, log = self.text.lower(), activity.log_path(run)
        size = file_size(log)
        # Parsing is slow, so skip a window whose bytes lack the longest word. In a long structured log, this
        # misses words that only the parser adds, as in `21 lines`.
        if (self.raw or run.dialect == "text" or size > MAX_PARSED_BYTES) and start >= 0 and stop < size:
            word = max(re.findall(r"[a-z0-9_]+", text), key=len, default="")
            if not may_contain(log, start, stop, word.encode()):
                return None
        events = activity.read(run, start, stop)[0]
        events = filter_errors(events) if self.errors_only else events
        for event, position in reversed(events) if self.earlier else events:
            if self._is_ahead(position) and (
                text in f"{event.name} {event.text}\n{event.output}".lower()
                or (
                    position.is_truncated
                    and find_in_line(log, position.offset, text.encode(errors="replace")) is not None
                )
            ):
                return position
        return None

    def _is_ahead(self, position: LogPosition) -> bool:
        if self.origin is None or self.origin.run != position.run:
            return True
        here, origin = (position.offset, position.index), (self.origin.offset, self.origin.index)
        return here < origin if self.earlier else here > origin


class GetLogSize(Query[int], frozen=True):
    """Asks for the size in bytes of a worker's logs."""

    only_run: str = ""  # the one run to measure

    def answer(self, reader: RepoReader, now: float) -> int:
        activity = _open_activity(reader, self.lane, raw=False, only_run=self.only_run)
        return sum(map(activity.size, _iter_runs(activity, None, earlier=False)))


class GetLogPosition(Query[LogPosition | None], frozen=True):
    """Asks for the position that divides the events before a given time from the rest."""

    moment: float

    def answer(self, reader: RepoReader, now: float) -> LogPosition | None:
        activity, position = _open_activity(reader, self.lane, raw=False), None
        for run in _iter_runs(activity, None, earlier=True):
            if run.started < self.moment:
                return LogPosition(run.id, self._offset(activity, run), _BEFORE_ITS_LINE)
            position = LogPosition(run.id, BEFORE_HEADING, _BEFORE_ITS_LINE)
        return position

    def _offset(self, activity: ActivityReader, run: Run) -> int:
        size = activity.size(run)

        def later_offsets(start: int) -> list[int]:
            events, reached = activity.read(run, start, min(size, start + WINDOW))
            offsets = [position.offset for _, position in events if position.at >= self.moment]
            if offsets:
                return offsets
            return [reached] if not events or start + WINDOW >= size else []

        if not size:
            return 0
        starts = range(0, size, WINDOW)
        index = bisect_left(starts, True, hi=len(starts) - 1, key=lambda at: bool(later_offsets(at)))
        return later_offsets(starts[index])[0]


class GetFullEvent(Query[FullEvent], frozen=True):
    """Asks for the full text of one event, and the file that holds it."""

    position: LogPosition
    raw: bool = False
    near: str = ""  # if the line is too long to read, return the part around this text

    def answer(self, reader: RepoReader, now: float) -> FullEvent:
        activity, position = _open_activity(reader, self.lane, self.raw), self.position
        run = activity.find_run(position.run)
        events: list[PositionedEvent] = activity.read(run, position.offset, position.offset + 1)[0] if run else []
        if run is None or position.index >= len(events):
            raise LoopError("that part of the log has been removed")
        event = events[position.index][0]
        path = activity.source_file(run, event, position)
        if not position.is_truncated:
            return FullEvent((event.output or event.command or event.text).rstrip(), str(path))
        found = self.near and find_in_line(path, position.offset, self.near.lower().encode(errors="replace"))
        start = max(position.offset, (found or 0) - PREVIEW_BYTES)
        part = read_bytes(path, start, 2 * PREVIEW_BYTES if found else MAX_LINE_BYTES).partition(b"\n")[0]
        return FullEvent(
            f"{to_printable(part.decode('utf-8', 'replace'), keep_tabs=True)}\n… the whole line is in {path}", str(path)
        )


def _open_activity(reader: RepoReader, worker: str, raw: bool, only_run: str = "") -> ActivityReader:
    external_runs = None if is_item_worker(worker) else read_external_runs(reader, reader.read_repo(), worker)
    return ActivityReader(
        reader.record, worker, external_runs, raw=raw, max_length=MAX_LINE_BYTES, with_outputs=True, only_run=only_run
    )


def _iter_runs(activity: ActivityReader, first: str | None, *, earlier: bool) -> Iterator[Run]:
    run = activity.find_run(first or activity.adjacent_run(None, earlier=earlier))
    while run:
        yield run
        run = activity.find_run(activity.adjacent_run(run.id, earlier=earlier))
