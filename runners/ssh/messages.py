"""The messages between the viewer and the server on the remote host. The server sends the first."""

import re
from functools import cache
from importlib import import_module
from typing import Any, get_type_hints

from msgspec import Struct, convert, to_builtins

from lanes.model.events import EventPage, LogCursor
from lanes.views.snapshot import Reply
from runners.api.base import Query, Request


class Greeting(Struct, tag=True):
    """The server's first message, which gives its version.

    Its name, fields and framing must never change, so that any two versions can detect that they differ.
    """

    version: str


class OpenRepo(Struct, tag=True):
    """Tells the server which repository to open."""

    path: str
    read_only: bool


class Ping(Struct, tag=True):
    """Checks that the server is alive, and asks for its time."""

    sent: float


class Pong(Struct, tag=True):
    """Answers a ping with the time at which that was sent and the server's own time."""

    sent: float
    clock: float


class Subscribe(Struct, tag=True):
    """Asks the server to send snapshots, with a timeline that starts at `since`."""

    since: float | None
    wall_clock_offset: float  # seconds by which the operator's wall clock is ahead of the remote host's UTC


class SnapshotPatch(Struct, tag=True):
    """Delivers a new snapshot as a patch to the previous one."""

    patch: Any


class SnapshotError(Struct, tag=True):
    """Says why the server could not take a new snapshot."""

    text: str


class RpcCall(Struct, tag=True):
    """Asks the server to run an operation. `kind` is its class, as `module:name`."""

    id: int
    kind: str
    fields: Any


class RpcResult(Struct, tag=True):
    """The value or the error of the call with the same id."""

    id: int
    value: Any = None
    error: str | None = None


ClientMessage = OpenRepo | Ping | Subscribe | RpcCall
ServerMessage = Greeting | Pong | SnapshotPatch | SnapshotError | RpcResult


class ReadActivity(Struct, frozen=True):
    """Asks for one page of a worker's activity."""

    worker: str
    cursor: LogCursor | None
    before: int | None  # how many events to read before the cursor; None reads forwards from it
    raw: bool


Operation = Query[Any] | Request | ReadActivity


@cache
def own_version() -> str:
    from importlib.metadata import version

    return version("loop-tui")


def encode_call(id: int, operation: Operation) -> RpcCall:
    """Encode an operation as a call."""
    return RpcCall(id, f"{type(operation).__module__}:{type(operation).__name__}", to_builtins(operation))


def decode_call(call: RpcCall) -> Operation:
    """Decode a call's operation. Raises ValueError for anything but one of our own operation classes."""
    module, _, name = call.kind.partition(":")
    try:
        kind = getattr(import_module(module), name) if re.fullmatch(r"runners(\.[a-z_]+){1,3}", module) else None
    except (ImportError, AttributeError):
        kind = None
    if not (isinstance(kind, type) and issubclass(kind, Query | Request | ReadActivity)):
        raise ValueError(f"it does not know {call.kind}")
    operation: Operation = convert(call.fields, kind)
    return operation


def answer_type(operation: Operation) -> Any:
    """Return the type to which the operation's result is decoded."""
    if isinstance(operation, Query):
        return get_type_hints(operation.answer)["return"]
    return EventPage if isinstance(operation, ReadActivity) else list[Reply]
