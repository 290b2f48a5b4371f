"""Judges proposed changes against a lane's plan as it is now, and applies them to its text."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from graphlib import TopologicalSorter

from msgspec import structs

from lanes.formats.plans.checklist import describe_cycle, describe_unknown, find_cycle
from lanes.formats.plans.rows import as_new_item, free_ids
from lanes.layouts import LAYOUTS
from lanes.model.planning.new_item import NewItem
from lanes.model.planning.plan_changes import PlanChanges
from lanes.model.types import Item
from lanes.reader.repo_reader import RepoReader
from lanes.state.planning import waiting_proposals
from lanes.state.worker import Worker
from lanes.util.errors import FileError
from lanes.util.files import decode
from lanes.util.text import one_line, to_printable
from runners.admission.plan import Plan, PlannedItem
from runners.planning.answer import InvalidPlan
from runners.signals.task_drafts import current_task_text

MAX_PROPOSED = 200  # items in one proposal
MAX_TITLE_CHARS, MAX_DETAILS_CHARS, MAX_CHECK_CHARS, MAX_PATHS = 200, 8000, 500, 40


class CurrentPlan:
    """A lane's plan at one moment. `lane` is the lane's own worker, and `text` its task file."""

    def __init__(self, lane: Worker, text: bytes, now: float) -> None:
        self.lane, self.text, self._layout = lane, text, LAYOUTS[lane.spec.layout]
        self.items = {item.id: item for item in self._parse(text)}
        # An id that an earlier item had would bring its attempts and messages with it.
        in_record = (name.partition("@")[2] for name in lane.histories)
        self._used_ids = [*filter(None, in_record), *(row.id for row in self._layout.all_rows(text))]
        self.rows: dict[str, PlannedItem] = {row.item.id: row for row in Plan(lane, now).rows}

    @classmethod
    def read(cls, reader: RepoReader, lane: str, now: float) -> "CurrentPlan":
        worker = reader.read_named_worker(lane)
        return cls(worker, current_task_text(reader.repo, reader.read_repo(), worker) or b"", now)

    def why_fixed(self, item_id: str) -> str | None:
        """Return why a proposal may not change or remove this item of the plan, or None if it may."""
        row, scope = self.rows.get(item_id), self.lane.spec.paths.scope
        if self.items[item_id].done:
            return "has landed"
        if item_id in self.lane.items_taken or (scope is not None and item_id not in scope):
            return "is another lane's"
        if row and row.status.state in ("running", "verifying"):
            return "has an agent at work on it"
        return "is finished and ready for review" if row and row.history.has_finished_item else None

    def free_ids(self, taken: Collection[str] = ()) -> Iterator[str]:
        """Yield new ids in the plan's own style, after all that the plan, the record or a proposal has used."""
        proposed = (item.id for each in waiting_proposals(self.lane) for item in each.fact.changes.added)
        return free_ids([*self._used_ids, *proposed, *taken])

    def changes_for(self, items: Sequence[NewItem], removed: Sequence[str]) -> PlanChanges:
        """Return the changes that these items make. One whose id is in the plan replaces that item.

        An item that equals the plan's is no change. Raises InvalidPlan.
        """
        if len(items) > MAX_PROPOSED:
            raise InvalidPlan(f"it has {len(items):,} items, and at most {MAX_PROPOSED} can be proposed at once")
        items, removed = [*map(_tidied, items)], [*dict.fromkeys(each.strip() for each in removed)]
        if not (items or self.items):
            raise InvalidPlan("it has no items")
        ids = Counter(each.lower() for each in (*(item.id for item in items), *removed))
        if repeated := next((item.id for item in items if ids[item.id.lower()] > 1), None):
            raise InvalidPlan(f"the id {_quoted(repeated)} is used twice")
        added = tuple(item for item in items if item.id not in self.items)
        changed = tuple(item for item in items if item.id in self.items and self._differs(item))
        changes = self.with_free_ids(PlanChanges(added, changed, tuple(removed)))
        self.apply(changes)
        return changes

    def with_free_ids(self, changes: PlanChanges) -> PlanChanges:
        """Return the changes with a new id for each added item whose id the plan or the record has used."""
        used = {each.lower() for each in self._used_ids}
        clashing = [item.id for item in changes.added if item.id.lower() in used]
        free = self.free_ids([item.id for item in changes.added])
        return changes.with_added_renamed(dict(zip(clashing, free, strict=False)))

    def has(self, changes: PlanChanges) -> bool:
        """Return whether the plan has all of these changes already."""
        by_title = {item.title for item in self.items.values()}
        return (
            all(item.title in by_title and item.id in self.items for item in changes.added)
            and all(item.id in self.items and not self._differs(item) for item in changes.changed)
            and self.items.keys().isdisjoint(changes.removed)
        )

    def apply(self, changes: PlanChanges) -> bytes:
        """Return the task file with the changes made. Raises InvalidPlan if they do not fit the plan."""
        for item in changes.items:
            _require_valid(item)
        for item_id in changes.affected_ids:
            if item_id not in self.items:
                raise InvalidPlan(f"the plan has no item {_quoted(item_id)} to change or remove")
            if reason := self.why_fixed(item_id):
                raise InvalidPlan(f"{_quoted(item_id)} {reason}, so it cannot be changed or removed")
        self.steps_after(changes)
        replaced: dict[str, NewItem | None] = {**dict.fromkeys(changes.removed), **{x.id: x for x in changes.changed}}
        try:
            text = self._layout.with_valid_items_added(self.text, changes.added, self.lane.spec.paths.task)
            text = self._layout.with_items_replaced(text, replaced) if replaced else text
            written = {item.id: item for item in self._parse(text)}
        except FileError as error:
            raise InvalidPlan(error.cause) from None
        for item in changes.items:
            _require_same(item, written.get(item.id))
        return text

    def steps_after(self, changes: PlanChanges) -> dict[str, int]:
        """Return each item's step once the changes are made: 1 if it needs no open item, and 0 if it is closed.

        Raises InvalidPlan for an unknown dependency or a cycle.
        """
        needs = {key: item.needs for key, item in self.items.items() if key not in changes.removed}
        needs |= {item.id: item.depends for item in changes.items}
        for key, needed in needs.items():
            if (unknown := next((each for each in needed if each not in needs), None)) is not None:
                is_removed = f"{_quoted(key)} depends on {_quoted(unknown)}, which is removed"
                raise InvalidPlan(is_removed if unknown in changes.removed else describe_unknown(key, unknown))
        if cycle := find_cycle(needs):
            raise InvalidPlan(describe_cycle(cycle))
        closed = {key for key, item in self.items.items() if item.done}
        closed |= {key for key, row in self.rows.items() if row.status.state == "skipped"} - {*changes.affected_ids}
        steps: dict[str, int] = {}
        for key in TopologicalSorter(needs).static_order():
            steps[key] = 0 if key in closed else 1 + max((steps[each] for each in needs[key]), default=0)
        return steps

    def _parse(self, text: bytes) -> Iterable[Item]:
        return self._layout.parse_items(decode(text), self.lane.spec.paths.task)

    def _differs(self, item: NewItem) -> bool:
        known = self.items[item.id]
        if known.done and known.title == item.title:  # a model may repeat the whole plan, with less detail
            return False
        return _words(_tidied(as_new_item(known))) != _words(item)


def _words(item: NewItem) -> NewItem:
    return structs.replace(item, details=" ".join(item.details.split()))


def _tidied(item: NewItem) -> NewItem:
    """Return the item as it will be written, so that the operator approves the very text."""
    paths = (" ".join(to_printable(each).split()) for each in item.paths)
    return NewItem(
        item.id.strip(),
        " ".join(to_printable(item.title).split()),
        to_printable(item.details).strip(),
        tuple(dict.fromkeys(each.strip() for each in item.depends)),
        tuple(dict.fromkeys(filter(None, paths))),
        to_printable(item.check).strip(),
    )


def _require_valid(item: NewItem) -> None:
    name = _quoted(item.id)
    if not item.title:
        raise InvalidPlan(f"{name} has no title")
    if "\n" in item.check:
        raise InvalidPlan(f"the check of {name} has several lines; it must be one shell line")
    sizes = (
        ("title", len(item.title), MAX_TITLE_CHARS, "characters"),
        ("details", len(item.details), MAX_DETAILS_CHARS, "characters"),
        ("check", len(item.check), MAX_CHECK_CHARS, "characters"),
        ("paths", len(item.paths), MAX_PATHS, "entries"),
        ("paths", sum(map(len, item.paths)), MAX_DETAILS_CHARS, "characters"),
    )
    for field, size, limit, unit in sizes:
        if size > limit:
            raise InvalidPlan(f"`{field}` of {name} has {size:,} {unit}, and may have {limit:,}")


def _require_same(item: NewItem, written: Item | None) -> None:
    """Raise InvalidPlan unless the plan would hold the item as it is shown. Above all, no other command may run."""
    name = _quoted(item.id)
    if written is None:
        raise InvalidPlan(f"{name} would not be read back from the plan; give it a plain title and an id such as W-1")
    if set(written.needs) != set(item.depends):
        raise InvalidPlan(f"the text of {name} reads as a `Depends:` line; name its dependencies only in that field")
    if written.checks != [*filter(None, [item.check])]:
        raise InvalidPlan(f"{name} would have another check than the one given; name a plain one, only in that field")


def _quoted(item_id: str) -> str:
    return f"`{one_line(item_id, 60)}`"
