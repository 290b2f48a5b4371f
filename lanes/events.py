"""The events of a run, in one form for all agents, and positions and pages in a log of them."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, structs

from lanes.pattern import Pattern

Kind = Literal["run", "text", "thinking", "tool", "result", "retry", "note", "lesson", "check", "good", "bad", "raw"]
CALLS = ("tool", "check")

_ALARM = Pattern(
    r'\b(\w*error|\w*exception|fatal|panic|traceback|(?<!\b0 )failed)\b(?!": ?(false|null))', re.IGNORECASE
)


class Event(Struct, frozen=True, omit_defaults=True):
    """One thing that happened in a run, such as a message, a tool call or its result."""

    kind: Kind
    text: str = ""
    at: float | None = None
    name: str = ""  # of the tool
    call: str = ""  # ties a `result` to its `tool` or `check`
    failed: bool = False
    nested: bool = False  # it comes from a sub-agent
    output: str = ""  # the full output that a `result` summarises; left out of pages
    command: str = ""  # a `tool`'s exact command, if its `text` is shortened or joined into one line

    @property
    def is_error(self) -> bool:
        """Whether the event reports a failure. Plain text is judged by its words."""
        worded = self.kind in ("text", "raw") and _ALARM.search(self.text)
        return self.failed or self.kind in ("bad", "retry") or bool(worded)


def with_command(call: Event, command: str) -> Event:
    """Return the tool call with its full command attached, unless its text already shows it."""
    return structs.replace(call, command=command) if command.strip() not in ("", call.text) else call


class Cursor(Struct, frozen=True):
    """A place in a lane's activity to read from: a run, and a byte offset in its output."""

    run: str
    offset: int
    lanes: tuple[tuple[str, "Cursor"], ...] = ()  # in a merged feed there is one for each lane instead


class Spot(Struct, frozen=True):
    """The position of one event in a run's output."""

    run: str
    offset: int  # of its line
    index: int = 0  # among the events of that line
    at: float = 0  # estimated if the event has no time
    cut: bool = False  # the line is too long to read
    lane: str = ""  # in a merged feed

    @property
    def cursor(self) -> Cursor:
        return Cursor(self.run, self.offset)

    @property
    def key(self) -> tuple[str, str, int, int]:
        return self.lane, self.run, self.offset, self.index


Placed = tuple[Event, Spot]


class Page(Struct, frozen=True):
    """A range of events, with the cursors for reading before and after it."""

    events: tuple[Event, ...] = ()
    start: Cursor | None = None
    end: Cursor | None = None
    more_before: bool = False
    more_after: bool = False
    spots: tuple[Spot, ...] = ()  # one for each event

    @property
    def placed(self) -> list[Placed]:
        """Each event paired with its position."""
        return list(zip(self.events, self.spots, strict=True))

    def holding(self, placed: Sequence[Placed]) -> "Page":
        """Return a copy of the page with these events instead of its own."""
        return structs.replace(self, events=tuple(each[0] for each in placed), spots=tuple(each[1] for each in placed))


class Whole(Struct, frozen=True):
    """An event's full text or output, and the file that contains it."""

    text: str
    path: str


class Step(Struct, frozen=True):
    """The progress of a search. With neither `hit` nor `resume`, the search has reached the end."""

    scanned: int  # bytes
    hit: Spot | None = None
    resume: Spot | None = None


def errors_among(placed: Sequence[Placed]) -> list[Placed]:
    """Keep the errors, the runs' headings, and every call that is not known to have succeeded."""
    fine = {(spot.run, event.call) for event, spot in placed if event.kind == "result" and not event.failed}
    return [
        (event, spot)
        for event, spot in placed
        if event.kind == "run" or event.is_error or (event.kind in CALLS and (spot.run, event.call) not in fine)
    ]
