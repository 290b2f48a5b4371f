"""The inbox: what all workers wait for, each thing once."""

from collections.abc import Sequence

from msgspec import Struct

from lanes.matters import Matter
from lanes.views import LaneView, Snapshot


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
