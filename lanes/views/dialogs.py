"""Serialisable data for the dialogs that edit a task, open a workspace or add a lane."""

from msgspec import Struct


class TaskText(Struct, frozen=True):
    """The path and contents of a lane's task file."""

    path: str
    data: bytes


class WorkspaceInfo(Struct, frozen=True):
    """The folder of a lane's workspace, and whether it is in use."""

    folder: str
    used_by: str | None = None  # who is working there, if anyone


class NewLanePreview(Struct, frozen=True):
    """What adding a lane would do, or why none can be added now."""

    taken_names: tuple[str, ...]  # lane names that are in use
    checks: tuple[str, ...]  # those that the new lane gets if it is given none
    moves: str = ""  # describes the existing task file that would have to move
    refusal: str | None = None
