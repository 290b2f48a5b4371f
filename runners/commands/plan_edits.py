"""Changes the items of a lane's plan. Each change is an `edit_task` signal, so it may be made while agents work."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from msgspec import structs

from lanes.backlogs.entries import Backlog
from lanes.backlogs.importing import Import, plan_import
from lanes.backlogs.sources import landed_sources
from lanes.formats.plans.rows import as_new_item, free_ids, validate_fields
from lanes.layouts import LAYOUTS
from lanes.layouts.base import Layout
from lanes.model.planning.new_item import NewItem
from lanes.model.types import Item
from lanes.model.worker_names import item_worker, lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.repo.paths import Repo
from lanes.settings.values import suggestion
from lanes.util.errors import FileError, LoopError, UsageError
from lanes.util.files import decode, edit_text, line_end, with_lf
from lanes.util.locks import Lock
from lanes.util.masking import mask_added, mask_fields
from lanes.util.text import one_line
from runners.commands.issues import record_imported_issues
from runners.signals.task_drafts import TaskEdit, current_task_text


class PlanChange(NamedTuple):
    """A change that is stored, and takes effect when its signal is sent to the lane."""

    signal: Signal | None  # None if there is nothing to change
    summary: str
    ids: tuple[str, ...] = ()  # of the items that it adds or edits


def with_backlog(repo: Repo, layout: Layout, task: bytes, name: str, backlog: Backlog) -> tuple[bytes, Import]:
    """Return the task file `name` with the entries of the backlog that it lacks, and what those are.

    It writes nothing. Raises FileError if the backlog or the plan is not valid.
    """
    if backlog.path == name:
        raise FileError(name, "is the lane's plan already")
    imported = plan_import(backlog, layout.all_rows(task), landed_sources(repo.state_dir))
    return layout.with_valid_items_added(task, imported.items, name) if imported.items else task, imported


class PlanEditor:
    """Prepares one change to a lane's plan, as it is with the edits that are still pending.

    A change that would leave the plan invalid raises LoopError, and stores nothing.
    """

    def __init__(self, reader: RepoReader, lane: str) -> None:
        self._repo, self.worker = reader.repo, reader.read_named_worker(lane_of(lane))
        self._record = reader.record
        self._layout, self.path = LAYOUTS[self.worker.spec.layout], self.worker.spec.paths.task
        if (task := current_task_text(reader.repo, reader.read_repo(), self.worker)) is None:
            raise LoopError(f"{self.worker.name} has no {self.path}; begin a task with `loop-tui init --goal TEXT`")
        self._task = task

    @property
    def rows(self) -> Collection[Item]:
        return self._layout.all_rows(self._task)

    def add(self, items: Sequence[NewItem]) -> PlanChange:
        """Add the items. One whose id is "" gets the next free one, and a dependency may be in any letter case."""
        ids = [row.id for row in self._layout.all_rows(self._task)]
        # An id that a removed item had would bring its attempts and messages with it.
        used = [each.item for each in self.worker.worker_histories]
        free, by_lower = free_ids([*used, *ids, *(item.id for item in items)]), {each.lower(): each for each in ids}

        new = [
            structs.replace(each, id=each.id or next(free), depends=_as_written(each.depends, by_lower))
            for each in items
        ]
        task = self._layout.with_valid_items_added(self._task, new, self.path)
        return self._store(task, f"added {', '.join(item.id for item in new)}", [item.id for item in new])

    def add_backlog(self, backlog: Backlog) -> PlanChange:
        """Add the entries of the backlog that the plan lacks."""
        task, imported = with_backlog(self._repo, self._layout, self._task, self.path, backlog)
        record_imported_issues(self._record, self.worker.name, imported.items)
        return self._store(task, imported.summary, [item.id for item in imported.items])

    def find(self, item_id: str) -> Item:
        """Return the row with this id, in any letter case, even if the plan is not valid. Raises UsageError."""
        rows = {row.id: row for row in self._layout.all_rows(self._task)}
        if found := rows.get(item_id) or next((rows[key] for key in rows if key.lower() == item_id.lower()), None):
            return found
        raise UsageError(f"there is no item `{one_line(item_id, 60)}`; {suggestion(item_id, rows)}")

    def fields_of(self, item_id: str) -> NewItem:
        """Return an item's title, details, dependencies, paths and check."""
        row = self.find(item_id)
        items = self._layout.parse_items(decode(self._task), self.path)
        return as_new_item(next((item for item in items if item.id == row.id), row))

    def replace(self, before: NewItem, after: NewItem) -> PlanChange:
        """Give an item the fields of `after`. `before` is what `fields_of` gave."""
        if mask_fields(self.fields_of(before.id)) != mask_fields(before):
            raise LoopError(f"{one_line(before.id, 60)} has been edited meanwhile")
        ids = {row.id.lower(): row.id for row in self._layout.all_rows(self._task)}
        after = structs.replace(after, id=before.id, depends=_as_written(after.depends, ids))
        if after == before:
            return PlanChange(None, "nothing changed")
        validate_fields(after, set(ids.values()), self.path)
        return self._store_edit(before.id, self._layout.with_items_replaced(self._task, {before.id: after}))

    def text_of(self, item_id: str) -> str:
        """Return an item as the plan has it, for the operator to edit."""
        text = decode(self._task)
        return text[self._layout.item_span(text, self.find(item_id).id)].rstrip("\n") + "\n"

    def edit(self, item_id: str, before: str, after: str) -> PlanChange:
        """Replace an item's text `before`, which `text_of` gave, with `after`. Its mark stays as it is by now."""
        item, layout = self.find(item_id), self._layout
        marks = layout.item_marks(self._task)

        def with_text(text: str) -> bytes:
            return layout.with_item_marks(edit_text(self._task, self._replacer(item.id, text)), marks)

        if not after.strip():
            raise LoopError(f"an item cannot be empty; `item skip {one_line(item.id, 60)}` leaves it out")
        if decode(with_text(before)).rstrip() != decode(with_text(self.text_of(item.id))).rstrip():
            raise LoopError(f"{one_line(item.id, 60)} has been edited meanwhile")
        return self._store_edit(item.id, with_text(after))

    def _store_edit(self, item_id: str, task: bytes) -> PlanChange:
        self._layout.parse_items(decode(task), self.path)
        ids, name = {row.id for row in self._layout.all_rows(task)}, one_line(item_id, 60)
        history = self.worker.histories.get(item_worker(self.worker.name, item_id))
        if item_id not in ids and history and history.runs:
            raise LoopError(f"`{name}` must keep that id, which ties it to its runs")
        if item_id not in ids and len(ids) < len(self._layout.item_marks(self._task)):
            raise LoopError(f"`{name}` would no longer be an item; `item skip` leaves one out")
        return self._store(task, f"edited {name}" if task != self._task else "nothing changed", [item_id])

    def _replacer(self, item_id: str, new: str) -> Callable[[str], str]:
        def replace(text: str) -> str:
            span = self._layout.item_span(text, item_id)
            ending = text[span][len(text[span].rstrip("\r\n")) :]
            return (
                text[: span.start] + with_lf(new).strip("\n").replace("\n", line_end(text)) + ending + text[span.stop :]
            )

        return replace

    def _store(self, task: bytes, summary: str, ids: Sequence[str]) -> PlanChange:
        if task == self._task:
            return PlanChange(None, summary)
        claim = self.worker.files.claim
        if claim and claim.path != self.path:
            summary += "; the lane says that it is done, so nothing runs until `loop-tui reopen`"
        name = TaskEdit(self._task, mask_added(self._task, task)).save(self._repo)
        return PlanChange(Signal("edit_task", edit=name, edits_items=True), summary, tuple(ids))


def plan_lock(repo: Repo) -> AbstractContextManager[object]:
    """Return the lock under which a change to a plan is prepared and sent."""
    repo.make_state_dir()
    return Lock(repo.state_dir / "plan-edit.lock").acquired()


@contextmanager
def editing_plan(reader: RepoReader, lane: str) -> Iterator[PlanEditor]:
    """Yield an editor. Send its signal inside the block, so that two changes at once do not take the same id."""
    reader.read_repo().select_lanes([lane])
    with plan_lock(reader.repo):
        yield PlanEditor(reader, lane)


def _as_written(ids: Sequence[str], by_lower_case: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(by_lower_case.get(each.lower(), each) for each in ids))
