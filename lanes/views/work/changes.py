"""Serialisable views of what a piece of work changes, file by file. The diff viewer shows them."""

from typing import Literal

from msgspec import Struct

from lanes.model.review import Review


class FileChange(Struct, frozen=True):
    """One changed file, with its line counts and its patch.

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
    old: str = ""  # the commit before the change; "" before a first commit
    new: str = ""  # the commit after it; "" for a loop file that is not in git
    blobs: tuple[str, ...] = ()  # the ids of its contents before and after; unused if it is "passing"
    heading: str = ""  # its commit's short id and subject, where commits are shown one by one
    is_notes: bool = False  # one of the loop's own notes, which is not why the work is held
    patch: str | None = None  # its hunks, or why they cannot be shown; None if they have not been read


class Changes(Struct, frozen=True, kw_only=True):
    """The commits and files of one piece of work, with what its agent and the operator have said about it."""

    title: str = ""  # says what is shown, or why nothing is
    summary: str = ""  # the agent's last message
    commits: tuple[str, ...] = ()  # each as its short id and subject, oldest first
    files: tuple[FileChange, ...] = ()
    omitted_files: int = 0  # how many more files changed than are listed
    scope: str = ""  # among several pieces of work: says which of its files are shown together with the others'

    # These are set only for work that takes comments.
    state: Literal["held", "landed"] | None = None
    name: str = ""  # its item's title, or its subject
    worker: str = ""
    run: str = ""
    pull_request: int = 0  # the number of the open one, to which a revision would be pushed
    draft: Review = Review()  # what the operator has written and not sent
    earlier_review: Review = Review()  # what they asked for, if this is the revision
    has_since_review: bool = False  # what the revision changed can be shown by itself
    is_since_review: bool = False  # and `files` has only that


class FileToEdit(Struct, frozen=True):
    """A file of a diff, for the operator's editor."""

    text: str  # as the diff has it
    checkout_path: str = ""  # the operator's own copy, if the change is on the branch that they have checked out
    checkout_line: int = 0  # where the line is in that copy
