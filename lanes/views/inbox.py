"""Builds the inbox: everything that workers need from the operator, without duplicates."""

from collections.abc import Sequence

from msgspec import Struct, structs

from lanes.views.inbox_item import InboxItem
from lanes.views.snapshot import Snapshot, WorkerView
from lanes.views.work.change_text import title_text
from lanes.views.work.items import ItemView


class InboxRow(Struct, frozen=True):
    """One row of the inbox: an item and the worker that it came from."""

    key: str
    worker: WorkerView
    item: InboxItem
    plan_item: ItemView | None = None  # of its worker

    @property
    def is_repository_wide(self) -> bool:
        """Whether the item concerns the whole repository rather than one lane."""
        return self.item.scope == "repository"

    @property
    def owner(self) -> str:
        """The name to show the row under: a lane, a lane's item or "all lanes"."""
        if self.is_repository_wide:
            return self.worker.name[: self.worker.name.rfind("/") + 1] + "all lanes"
        return self.worker.label

    @property
    def title(self) -> str:
        """What the row leads with: its item's title or its change's subject, or else its lane."""
        known = title_text(self.worker.item_title if self.worker.is_item else "", self.item.change)
        return known or (f"{self.owner} run {self.item.number}" if self.item.number else self.owner)

    @property
    def first_run(self) -> str:
        """The earliest run whose work the row stands for. An item's row and a pull request's stand for all of it."""
        return self.worker.candidates[0].run if self.worker.is_item or self.item.pull_request else self.item.run

    @property
    def stacked_candidates(self) -> tuple[list[InboxItem], list[InboxItem]]:
        """The earlier candidates that are accepted with this one, and the later ones that are built on it."""
        candidates = [each for each in self.worker.inbox_items if each.kind == "candidate"]
        index = [each.run for each in candidates].index(self.item.run)
        return [each for each in candidates[:index] if not each.pull_request], candidates[index + 1 :]


def inbox_rows(snapshot: Snapshot) -> list[InboxRow]:
    """Return the inbox's rows, oldest first, and pull requests last. What several lanes share gets one row."""
    rows: dict[str, InboxRow] = {}
    names = {each.name for each in snapshot.workers if each.is_item and each.inbox_items}
    plans = {item.worker: item for each in snapshot.workers if names for item in each.plan if item.worker in names}
    for worker in snapshot.workers:
        for item in _inbox_items(worker):
            subject = item.summary if item.kind == "question" else item.proposal or item.run
            key = f"{InboxRow('', worker, item).owner} {item.kind} {subject}"
            rows.setdefault(key, InboxRow(key, _with_whole_lane(worker, snapshot), item, plans.get(worker.name)))
    return sorted(rows.values(), key=lambda row: (not row.item.needs_you, row.item.since or 0))


def in_dependency_order(rows: Sequence[InboxRow]) -> list[InboxRow]:
    """Return the rows of held work with each after those that it needs, which have a longer chain than it has."""
    return sorted(rows, key=lambda row: (-row.plan_item.chain_length if row.plan_item else 0, len(row.worker.built_on)))


def _with_whole_lane(worker: WorkerView, snapshot: Snapshot) -> WorkerView:
    """Add the runs and landings of a lane's items to its own view, since its crash or its pause affects them too."""
    if worker.is_item or not worker.agents:
        return worker
    workers = [each for each in snapshot.workers if each.lane == worker.name]
    active = tuple(run for each in workers for run in each.active)
    return structs.replace(worker, active=active, landings=sum(each.landings for each in workers))


def _inbox_items(worker: WorkerView) -> Sequence[InboxItem]:
    if worker.needs_you and not worker.inbox_items:  # its record cannot be read
        return [InboxItem("halt", worker.reason, worker.since)]
    return worker.inbox_items
