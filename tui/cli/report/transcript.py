"""Formats a lane's activity as lines of plain text, for `logs` and for `run` or `tick` in the foreground."""

import time
from collections.abc import Callable, Iterable, Iterator

from lanes.model.events import Event, LogCursor
from lanes.model.worker_names import is_item_worker, item_label, lane_of
from lanes.reader.repo_state import RepoState
from lanes.record.facts import RunStarted
from lanes.record.run import Run
from lanes.record.store import Record
from lanes.util.text import first_line
from lanes.util.times import format_exact_duration
from runners.logs.activity import MAX_LINE_BYTES, MAX_TEXT_LENGTH, ActivityReader, cursor_at_start
from runners.logs.external_runs import ExternalRuns

_MARKS = {
    "run": "── ",
    "thinking": "… ",
    "retry": "! ",
    "note": "· ",
    "good": "✓ ",
    "bad": "✗ ",
    "check": "$ ",
    "lesson": "★ ",
}


class WorkerTranscript:
    """Reads one worker's events from a cursor onwards, and formats them as text."""

    def __init__(
        self,
        record: Record,
        worker: str,
        cursor: LogCursor | None,
        *,
        raw: bool = False,
        load_external_runs: Callable[[], ExternalRuns] = ExternalRuns,
    ) -> None:
        self.worker, self.cursor = worker, cursor
        self.has_more = True
        self.run: Run | None = None  # the latest of ours whose heading has been passed to `track`
        # Raw lines are piped into other programs, which need them whole.
        self._activity = ActivityReader(record, worker, raw=raw, max_length=MAX_LINE_BYTES if raw else MAX_TEXT_LENGTH)
        self._load_external_runs = load_external_runs
        self._calls: dict[str, Event] = {}

    @property
    def item(self) -> str:
        """The id of the item that it is about, or "" if there is none."""
        return item_label(self.worker, self.run.item if self.run else "")

    def track(self, event: Event) -> None:
        """Note the run that begins with this event, if one does."""
        if event.kind == "run":
            self.run = self._activity.record.run(event.call)

    def read(self) -> tuple[Event, ...]:
        """Return the next page of events. `has_more` then says whether another page is ready."""
        self._activity.external_runs = self._load_external_runs()
        page = self._activity.page_after(self.cursor)
        self.cursor, self.has_more = page.end or self.cursor, page.more_after
        return page.events

    def format_event(self, event: Event) -> list[str]:
        """Return an event's lines, the first with its time. Pass events in order, so that a result finds its call."""
        if event.kind == "raw":
            return [event.text]
        if event.kind in ("tool", "check"):
            self._calls[event.call] = event
        text = f"{_MARKS.get(event.kind, '')}{event.name + '  ' if event.name else ''}{event.text}"
        if event.kind == "result":
            call = self._calls.pop(event.call, Event("tool"))
            took = f" ({format_exact_duration(max(0, event.at - call.at))})" if event.at and call.at else ""
            text = f"  {'✗' if event.failed else '✓'} {call.name} {first_line(event.text, 160)}".rstrip() + took
        first, *rest = (("  ↳ " if event.nested else "") + line for line in text.split("\n"))
        return [
            f"{time_of_day(event.at if event.is_in_time_order else None)}  {first}",
            *(f"{time_of_day(None)}  {line}" for line in rest),
        ]


class LaneTranscript:
    """Reads the events of a lane's own runs and of its items', also of items that start later."""

    def __init__(
        self, record: Record, lane: str, transcripts: Iterable[WorkerTranscript], *, raw: bool = False
    ) -> None:
        """Follow the `transcripts`. Any other item is followed from its first run that begins after this call."""
        self.lane, self._record, self._raw = lane, record, raw
        self._last_sequence = record.last_sequence()
        self._transcripts = {each.worker: each for each in transcripts}
        self._polled = dict(self._transcripts)  # an item at rest is left out, until the record names it again

    @classmethod
    def from_now(cls, record: Record, repo_state: RepoState, lane: str) -> "LaneTranscript":
        """Return a transcript of all that the lane does from now on."""
        ends = {each: ActivityReader(record, each).page_before(None, 1).end for each in repo_state.worker_names(lane)}
        return cls(record, lane_of(lane), (WorkerTranscript(record, worker, end) for worker, end in ends.items()))

    @classmethod
    def from_start(cls, record: Record, lane: str) -> "LaneTranscript":
        """Return a transcript of all that the lane has done, and will do."""
        workers = dict.fromkeys([lane, *(name for name in record.histories() if lane_of(name) == lane)])
        return cls(record, lane, (WorkerTranscript(record, worker, None) for worker in workers))

    @property
    def has_more(self) -> bool:
        """Whether `read` has more to give at once."""
        return any(each.has_more for each in self._polled.values())

    def read(self) -> Iterator[tuple[WorkerTranscript, Event]]:
        """Yield the next page of each worker's events, each with its transcript. The lane's own come last."""
        self._find_items()
        for worker, transcript in sorted(self._polled.items(), key=lambda pair: pair[0] == self.lane):
            # Asked before reading, so that an item's last lines are not missed.
            is_at_rest = is_item_worker(worker) and not self._record.history(worker).supervisor
            for event in transcript.read():
                transcript.track(event)
                yield transcript, event
            if is_at_rest and not transcript.has_more:
                del self._polled[worker]

    def _find_items(self) -> None:
        before, self._last_sequence = self._last_sequence, self._record.last_sequence()
        for stored in self._record.facts_where("seq > ? AND seq <= ?", before, self._last_sequence):
            worker = stored.lane
            if lane_of(worker) != self.lane:
                continue
            if worker not in self._transcripts and isinstance(stored.fact, RunStarted):
                start = cursor_at_start(stored.fact.run)
                self._transcripts[worker] = WorkerTranscript(self._record, worker, start, raw=self._raw)
            if worker in self._transcripts:
                self._polled[worker] = self._transcripts[worker]


def time_of_day(moment: float | None) -> str:
    """Return the local time as HH:MM:SS, or as many spaces for None."""
    return " " * 8 if moment is None else time.strftime("%H:%M:%S", time.localtime(moment))
