"""The events of a run, in one form for all agents, and positions and pages in a log of them."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, structs

EventKind = Literal[
    "run", "text", "thinking", "tool", "result", "retry", "note", "lesson", "check", "good", "bad", "raw"
]
CALL_KINDS = ("tool", "check")

_ERROR_WORDS = r'(?i)\b(\w*error|\w*exception|fatal|panic|traceback|(?<!\b0 )failed)\b(?!": ?(false|null))'


class Event(Struct, frozen=True, omit_defaults=True):
    """One thing that happened in a run, such as a message, a tool call or its result."""

    kind: EventKind
    text: str = ""
    at: float | None = None
    name: str = ""  # of the tool
    call: str = ""  # ties a `result` to its `tool` or `check`
    failed: bool = False
    nested: bool = False  # it comes from a sub-agent
    output: str = ""  # the full output that a `result` summarises; left out of pages
    command: str = ""  # a `tool`'s exact command, if its `text` is shortened or joined into one line
    is_chunk: bool = False  # a piece of streamed text, which the activity joins with the pieces beside it

    @property
    def is_in_time_order(self) -> bool:
        """Whether its place in the log goes by its time. The prompt's lessons stand after the agent's output."""
        return self.kind != "lesson"

    @property
    def is_error(self) -> bool:
        """Whether the event reports a failure. Plain text is judged by its words."""
        has_error_words = self.kind in ("text", "raw") and re.search(_ERROR_WORDS, self.text)
        return self.failed or self.kind in ("bad", "retry") or bool(has_error_words)


def with_command(call: Event, command: str) -> Event:
    """Return the tool call with its full command attached, unless its text already shows it."""
    return structs.replace(call, command=command) if command.strip() not in ("", call.text) else call


class LogCursor(Struct, frozen=True):
    """A place in a lane's activity to read from: a run, and a byte offset in its output."""

    run: str
    offset: int
    lanes: tuple[tuple[str, "LogCursor"], ...] = ()  # in a merged feed there is one for each lane instead


class LogPosition(Struct, frozen=True):
    """The position of one event in a run's output."""

    run: str
    offset: int  # of its line
    index: int = 0  # among the events of that line
    at: float = 0  # estimated if the event has no time
    is_truncated: bool = False  # the line is too long to read
    lane: str = ""  # in a merged feed

    @property
    def cursor(self) -> LogCursor:
        return LogCursor(self.run, self.offset)

    @property
    def key(self) -> tuple[str, str, int, int]:
        return self.lane, self.run, self.offset, self.index


PositionedEvent = tuple[Event, LogPosition]


class EventPage(Struct, frozen=True):
    """A range of events, with the cursors for reading before and after it."""

    events: tuple[Event, ...] = ()
    start: LogCursor | None = None
    end: LogCursor | None = None
    more_before: bool = False
    more_after: bool = False
    positions: tuple[LogPosition, ...] = ()  # one for each event

    @property
    def positioned(self) -> list[PositionedEvent]:
        """Each event paired with its position."""
        return list(zip(self.events, self.positions, strict=True))

    def with_events(self, positioned: Sequence[PositionedEvent]) -> "EventPage":
        """Return a copy of the page with these events instead of its own."""
        return structs.replace(
            self, events=tuple(each[0] for each in positioned), positions=tuple(each[1] for each in positioned)
        )


class FullEvent(Struct, frozen=True):
    """An event's full text or output, and the file that contains it."""

    text: str
    path: str


class SearchProgress(Struct, frozen=True):
    """The progress of a search. With neither `hit` nor `resume`, the search has reached the end."""

    scanned: int  # bytes
    hit: LogPosition | None = None
    resume: LogPosition | None = None


def filter_errors(positioned: Sequence[PositionedEvent]) -> list[PositionedEvent]:
    """Keep the errors, the runs' headings, and every call that is not known to have succeeded."""
    succeeded = {
        (position.run, event.call) for event, position in positioned if event.kind == "result" and not event.failed
    }
    return [
        (event, position)
        for event, position in positioned
        if event.kind == "run"
        or event.is_error
        or (event.kind in CALL_KINDS and (position.run, event.call) not in succeeded)
    ]
