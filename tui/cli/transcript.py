"""Formats a worker's activity as lines of plain text, for `logs` and for `run` or `tick` in the foreground."""

import time
from collections.abc import Callable

from lanes.events import Cursor, Event
from lanes.record import Record
from lanes.text import first_line
from lanes.times import exact_span
from runners.activity import LONGEST_LINE, LONGEST_TEXT, Activity
from runners.past_runs import Past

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
        self, record: Record, lane: str, cursor: Cursor | None, *, raw: bool = False, past: Callable[[], Past] = Past
    ) -> None:
        self.lane, self.cursor = lane, cursor
        self.behind = True
        # Raw lines are piped into other programs, which need them whole.
        self._activity = Activity(record, lane, raw=raw, longest=LONGEST_LINE if raw else LONGEST_TEXT)
        self._past = past
        self._calls: dict[str, Event] = {}

    def read(self) -> tuple[Event, ...]:
        """Return the next page of events. `has_more` then says whether another page is ready."""
        self._activity.past = self._past()
        page = self._activity.after(self.cursor)
        self.cursor, self.behind = page.end or self.cursor, page.more_after
        return page.events

    def lines(self, event: Event) -> list[str]:
        """Return an event's lines, the first with its time. Pass events in order, so that a result finds its call."""
        if event.kind == "raw":
            return [event.text]
        if event.kind in ("tool", "check"):
            self._calls[event.call] = event
        text = f"{_MARKS.get(event.kind, '')}{event.name + '  ' if event.name else ''}{event.text}"
        if event.kind == "result":
            call = self._calls.pop(event.call, Event("tool"))
            took = f" ({exact_span(max(0, event.at - call.at))})" if event.at and call.at else ""
            text = f"  {'✗' if event.failed else '✓'} {call.name} {first_line(event.text, 160)}".rstrip() + took
        first, *rest = (("  ↳ " if event.nested else "") + line for line in text.split("\n"))
        return [f"{time_of_day(event.at)}  {first}", *(f"{time_of_day(None)}  {line}" for line in rest)]


def time_of_day(moment: float | None) -> str:
    """Return the local time as HH:MM:SS, or as many spaces for None."""
    return " " * 8 if moment is None else time.strftime("%H:%M:%S", time.localtime(moment))
