"""Serialisable views for the Runs screen: pages of earlier runs, one run in full, and saved work."""

from msgspec import Struct

from lanes.record.run import Run
from lanes.views.work.timeline import RunRow


class RunPage(Struct, frozen=True):
    """One page of the run history."""

    runs: tuple[RunRow, ...]
    next_before: float | None  # the next page holds runs that started before this time; None on the last page


class RunDetail(Struct, frozen=True):
    """One run with its prompt and commits."""

    run: Run
    source: str = ""  # for an unverified run, the file that describes it, or "git"
    prompt: str = ""
    trim_note: str | None = None  # says which of its files have been trimmed or removed
    commits: tuple[str, ...] = ()  # each as its short id and subject


class SavedRef(Struct, frozen=True):
    """Work that is kept in a ref under refs/loop/saved/."""

    ref: str
    lane: str
    commit: str
    committed_at: float
    subject: str
    reason: str = ""  # why it was saved, if the record shows that


class DiffSize(Struct, frozen=True):
    """The number of commits, files and changed lines in a piece of saved work."""

    commits: int  # those that are not on the base
    files: int
    added: int
    removed: int
