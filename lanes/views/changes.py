"""Serialisable views of what a candidate changes, file by file."""

from typing import Literal

from msgspec import Struct


class FileChange(Struct, frozen=True):
    """One changed file, with its line counts.

    `change` is "passing" for a file that one commit changes and a later commit restores. It is missing from the overall
    diff, but still lands in the history.
    """

    path: str
    change: Literal["added", "modified", "deleted", "renamed", "passing"]
    added: int = 0
    removed: int = 0
    size: int = 0  # in bytes, of the larger side
    binary: bool = False
    old_path: str = ""


class CandidateChanges(Struct, frozen=True):
    """The commits and files that accepting a candidate would add to the base."""

    old: str = ""
    new: str = ""
    commits: tuple[str, ...] = ()  # each as its short id and subject, oldest first
    files: tuple[FileChange, ...] = ()
    omitted_files: int = 0  # how many more files changed than are listed
    problem: str | None = None  # why the changes cannot be shown
