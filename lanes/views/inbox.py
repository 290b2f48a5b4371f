"""Builds the inbox: everything that workers need from the operator, without duplicates."""

from collections.abc import Sequence

from msgspec import Struct

from lanes.views.inbox_item import InboxItem
from lanes.views.snapshot import Snapshot, WorkerView


class InboxRow(Struct, frozen=True):
    """One row of the inbox: an item and the worker that it came from."""

    key: str
    worker: WorkerView
    item: InboxItem

    @property
    def is_repository_wide(self) -> bool:
        """Whether the item concerns the whole repository rather than one lane."""
        return self.item.scope == "repository"

    @property
    def owner(self) -> str:
        """The name to show the item under: a worker, a lane or "all lanes"."""
        if self.is_repository_wide:
            return self.worker.name[: self.worker.name.rfind("/") + 1] + "all lanes"
        return self.worker.name if self.item.kind in ("candidate", "crash", "halt") else self.worker.lane

    @property
    def stacked_candidates(self) -> tuple[list[InboxItem], list[InboxItem]]:
        """The earlier candidates that this one is built on, and the later ones that are built on it."""
        candidates = [each for each in self.worker.inbox_items if each.kind == "candidate"]
        index = [each.run for each in candidates].index(self.item.run)
        return candidates[:index], candidates[index + 1 :]


def inbox_rows(snapshot: Snapshot) -> list[InboxRow]:
    """Return the inbox's rows, oldest first. An item that several workers share gets one row."""
    rows: dict[str, InboxRow] = {}
    for worker in snapshot.workers:
        for item in _inbox_items(worker):
            subject = item.summary if item.kind == "question" else item.run
            key = f"{InboxRow('', worker, item).owner} {item.kind} {subject}"
            rows.setdefault(key, InboxRow(key, worker, item))
    return sorted(rows.values(), key=lambda row: row.item.since or 0)


def _inbox_items(worker: WorkerView) -> Sequence[InboxItem]:
    if worker.needs_you and not worker.inbox_items:  # its record cannot be read
        return [InboxItem("halt", worker.reason, worker.since)]
    return worker.inbox_items
