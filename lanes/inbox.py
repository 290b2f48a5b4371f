"""Builds the inbox: everything that workers need from the operator, without duplicates."""

from collections.abc import Sequence

from msgspec import Struct

from lanes.matters import Matter
from lanes.views import LaneView, Snapshot


class Entry(Struct, frozen=True):
    """One row of the inbox: an item and the worker that it came from."""

    key: str
    worker: LaneView
    matter: Matter

    @property
    def is_shared(self) -> bool:
        """Whether the item concerns the whole repository rather than one lane."""
        return self.matter.scope == "repository"

    @property
    def owner(self) -> str:
        """The name to show the item under: a worker, a lane or "all lanes"."""
        if self.is_shared:
            return self.worker.name[: self.worker.name.rfind("/") + 1] + "all lanes"
        return self.worker.name if self.matter.kind in ("candidate", "crash", "halt") else self.worker.lane

    @property
    def stack(self) -> tuple[list[Matter], list[Matter]]:
        """The earlier candidates that this one is built on, and the later ones that are built on it."""
        candidates = [each for each in self.worker.matters if each.kind == "candidate"]
        place = [each.run for each in candidates].index(self.matter.run)
        return candidates[:place], candidates[place + 1 :]


def inbox_of(snapshot: Snapshot) -> list[Entry]:
    """Return the inbox's rows, oldest first. An item that several workers share gets one row."""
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
