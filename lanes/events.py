"""The one model of what happens in a run, whichever agent produced it."""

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
    kind: Kind
    text: str = ""
    at: float | None = None
    name: str = ""  # of the tool
    call: str = ""  # ties a `result` to its `tool` or `check`
    failed: bool = False
    nested: bool = False  # a sub-agent's
    output: str = ""  # all that a `result` sums up. Pages go without it
    command: str = ""  # of a `tool`, as it ran, where its `text` is shorter or on one line

    @property
    def is_error(self) -> bool:
        """Plain text has only its words to go by."""
        worded = self.kind in ("text", "raw") and _ALARM.search(self.text)
        return self.failed or self.kind in ("bad", "retry") or bool(worded)


def with_command(call: Event, command: str) -> Event:
    return structs.replace(call, command=command) if command.strip() not in ("", call.text) else call


class Cursor(Struct, frozen=True):
    """A place in a lane's activity: a run, and a byte offset in its output."""

    run: str
    offset: int
    lanes: tuple[tuple[str, "Cursor"], ...] = ()  # in a merged feed there is one for each lane instead


class Spot(Struct, frozen=True):
    """Where an event is."""

    run: str
    offset: int  # of its line
    index: int = 0  # among the events of that line
    at: float = 0  # estimated, if the event does not say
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
    events: tuple[Event, ...] = ()
    start: Cursor | None = None
    end: Cursor | None = None
    more_before: bool = False
    more_after: bool = False
    spots: tuple[Spot, ...] = ()  # one for each event

    @property
    def placed(self) -> list[Placed]:
        return list(zip(self.events, self.spots, strict=True))

    def holding(self, placed: Sequence[Placed]) -> "Page":
        return structs.replace(self, events=tuple(each[0] for each in placed), spots=tuple(each[1] for each in placed))


class Whole(Struct, frozen=True):
    """All of an event's text or output, and the file that has it."""

    text: str
    path: str


class Step(Struct, frozen=True):
    """How far a search has come. With neither `hit` nor `resume` it has reached the end."""

    scanned: int  # bytes
    hit: Spot | None = None
    resume: Spot | None = None


def errors_among(placed: Sequence[Placed]) -> list[Placed]:
    """With their runs' headings, and with every call that is not known to have gone well."""
    fine = {(spot.run, event.call) for event, spot in placed if event.kind == "result" and not event.failed}
    return [
        (event, spot)
        for event, spot in placed
        if event.kind == "run" or event.is_error or (event.kind in CALLS and (spot.run, event.call) not in fine)
    ]
