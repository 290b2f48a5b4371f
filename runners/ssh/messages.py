"""What the two ends say to each other. The far one speaks first."""

import re
from functools import cache
from importlib import import_module
from typing import Any, get_type_hints

from msgspec import Struct, convert, to_builtins

from lanes.events import Cursor, Page
from lanes.views import Reply
from runners.requests import Query, Request


class Greeting(Struct, tag=True):
    """This one and its frame must never change, so that any two versions can tell that they differ."""

    version: str


class Open(Struct, tag=True):
    path: str
    read_only: bool


class Ping(Struct, tag=True):
    sent: float


class Pong(Struct, tag=True):
    sent: float
    clock: float


class Watch(Struct, tag=True):
    since: float | None
    lead: float  # of the operator's wall clock over the far machine's UTC


class Change(Struct, tag=True):
    patch: Any  # to the last snapshot


class Trouble(Struct, tag=True):
    """Why there is no new snapshot."""

    text: str


class Call(Struct, tag=True):
    id: int
    kind: str
    fields: Any


class Result(Struct, tag=True):
    id: int
    value: Any = None
    error: str = ""


FromNear = Open | Ping | Watch | Call
FromFar = Greeting | Pong | Change | Trouble | Result


class Read(Struct, frozen=True):
    lane: str
    cursor: Cursor | None
    before: int | None  # how many events; None reads on from the cursor
    raw: bool


Errand = Query[Any] | Request | Read


@cache
def own_version() -> str:
    from importlib.metadata import version

    return version("loop-tui")


def call_for(id: int, errand: Errand) -> Call:
    return Call(id, f"{type(errand).__module__}:{type(errand).__name__}", to_builtins(errand))


def errand_of(call: Call) -> Errand:
    """Raises ValueError for anything but one of our own errands."""
    module, _, name = call.kind.partition(":")
    try:
        kind = getattr(import_module(module), name) if re.fullmatch(r"runners(\.[a-z_]+){1,3}", module) else None
    except (ImportError, AttributeError):
        kind = None
    if not (isinstance(kind, type) and issubclass(kind, Query | Request | Read)):
        raise ValueError(f"it does not know {call.kind}")
    errand: Errand = convert(call.fields, kind)
    return errand


def answer_type(errand: Errand) -> Any:
    if isinstance(errand, Query):
        return get_type_hints(errand.answer)["return"]
    return Page if isinstance(errand, Read) else list[Reply]
