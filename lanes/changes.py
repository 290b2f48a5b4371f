"""What a candidate changes, file by file. All of it can be sent as JSON."""

from typing import Literal

from msgspec import Struct


class FileChange(Struct, frozen=True):
    path: str
    change: Literal["added", "modified", "deleted", "renamed", "passing"]  # the last: only in commits on the way
    added: int = 0
    removed: int = 0
    size: int = 0  # in bytes, of the larger side
    binary: bool = False
    old_path: str = ""


class Changes(Struct, frozen=True):
    """What accepting a candidate would bring to the base."""

    old: str = ""
    new: str = ""
    commits: tuple[str, ...] = ()  # each as its short id and subject, oldest first
    files: tuple[FileChange, ...] = ()
    left_out: int = 0  # files
    problem: str = ""
