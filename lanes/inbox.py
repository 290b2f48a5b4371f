"""The inbox: what all workers wait for, each thing once, and the time that the operator gives to it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from lanes.matters import Matter
from lanes.views import LaneView, Snapshot

IDLE_CAP = 120.0  # seconds that count after a key. Whoever presses none for longer has left the desk
LEAST_BOOKED = 2.0  # seconds; less is the cursor passing by, and waits for more


class Entry(Struct, frozen=True):
    key: str
    worker: LaneView
    matter: Matter

    @property
    def is_shared(self) -> bool:
        """It is about the repository, and no one lane."""
        return self.matter.scope == "repository"

    @property
    def owner(self) -> str:
        if self.is_shared:
            return self.worker.name[: self.worker.name.rfind("/") + 1] + "all lanes"
        return self.worker.name if self.matter.kind in ("candidate", "crash", "halt") else self.worker.lane

    @property
    def stack(self) -> tuple[list[Matter], list[Matter]]:
        """The candidates that this one is built on, and those that are built on it."""
        candidates = [each for each in self.worker.matters if each.kind == "candidate"]
        place = [each.run for each in candidates].index(self.matter.run)
        return candidates[:place], candidates[place + 1 :]


def inbox_of(snapshot: Snapshot) -> list[Entry]:
    """Oldest first. What several workers of a lane wait for is one entry."""
    entries: dict[str, Entry] = {}
    for worker in snapshot.lanes:
        for matter in _matters(worker):
            subject = matter.summary if matter.kind == "question" else matter.run
            key = f"{Entry('', worker, matter).owner} {matter.kind} {subject}"
            entries.setdefault(key, Entry(key, worker, matter))
    return sorted(entries.values(), key=lambda entry: entry.matter.since or 0)


def _matters(worker: LaneView) -> Sequence[Matter]:
    if worker.needs_you and not worker.matters:  # its record cannot be read
        return [Matter("halt", worker.reason, worker.since)]
    return worker.matters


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


Account = tuple[str, str]  # the worker, and the run if the entry is about one


class Stopwatch:
    """Counts the seconds in front of each entry."""

    def __init__(self) -> None:
        self._account: Account | None = None
        self._counted_to = self._attended_until = 0.0
        self._owed: dict[Account, float] = {}

    def touch(self, now: float) -> None:
        self._count(now)
        self._attended_until = now + IDLE_CAP

    def turn_to(self, account: Account | None, now: float) -> dict[Account, float]:
        """Returns the minutes that are now to be booked."""
        if account == self._account:
            return {}
        self._count(now)
        self._account = account
        due = [each for each, seconds in self._owed.items() if seconds >= LEAST_BOOKED]
        return {each: round(self._owed.pop(each) / 60, 3) for each in due}

    def _count(self, now: float) -> None:
        if self._account:
            seconds = max(0, min(now, self._attended_until) - self._counted_to)
            self._owed[self._account] = self._owed.get(self._account, 0) + seconds
        self._counted_to = now
