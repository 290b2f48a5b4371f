"""Formats a worker's activity as lines of plain text, for `logs` and for `run` or `tick` in the foreground."""

import time
from collections.abc import Callable

from lanes.model.events import Event, LogCursor
from lanes.record.store import Record
from lanes.util.text import first_line
from lanes.util.times import format_exact_duration
from runners.logs.activity import MAX_LINE_BYTES, MAX_TEXT_LENGTH, ActivityReader
from runners.logs.external_runs import ExternalRuns

_MARKS = {
    "run": "── ",
    "thinking": "… ",
    "retry": "! ",
    "note": "· ",
    "good": "✓ ",
    "bad": "✗ ",
    "check": "$ ",
    "lesson": "◆ ",
}


class Transcript:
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
        # Raw lines are piped into other programs, which need them whole.
        self._activity = ActivityReader(record, worker, raw=raw, max_length=MAX_LINE_BYTES if raw else MAX_TEXT_LENGTH)
        self._load_external_runs = load_external_runs
        self._calls: dict[str, Event] = {}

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
        return [f"{time_of_day(event.at)}  {first}", *(f"{time_of_day(None)}  {line}" for line in rest)]


def time_of_day(moment: float | None) -> str:
    """Return the local time as HH:MM:SS, or as many spaces for None."""
    return " " * 8 if moment is None else time.strftime("%H:%M:%S", time.localtime(moment))
