"""What the screen needs to know before the operator takes a hand in a lane."""

from msgspec import Struct


class TaskText(Struct, frozen=True):
    path: str
    data: bytes


class Whereabouts(Struct, frozen=True):
    """A lane's workspace."""

    folder: str
    busy: str = ""  # who is at work there


class Prospect(Struct, frozen=True):
    """What adding a lane would do."""

    taken: tuple[str, ...]
    checks: tuple[str, ...]  # that it has without one of its own
    moves: str = ""
    refusal: str = ""
