"""The one model of what happens in a run, whichever agent produced it."""

from typing import Literal

from msgspec import Struct

Kind = Literal["run", "text", "thinking", "tool", "result", "retry", "note", "lesson", "check", "good", "bad", "raw"]


class Event(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    text: str = ""
    at: float | None = None
    name: str = ""  # of the tool
    call: str = ""  # ties a `result` to its `tool` or `check`
    failed: bool = False
    nested: bool = False  # a sub-agent's


class Cursor(Struct, frozen=True):
    """A place in a lane's activity: a run, and a byte offset in its output."""

    run: str
    offset: int


class Page(Struct, frozen=True):
    events: tuple[Event, ...] = ()
    start: Cursor | None = None
    end: Cursor | None = None
    more_before: bool = False
    more_after: bool = False
