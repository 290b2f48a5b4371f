"""The queries and requests for adding an item to a plan, and for editing one."""

from collections.abc import Callable

from msgspec import structs

from lanes.model.planning.new_item import NewItem
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.views.snapshot import Reply
from runners.api.base import Query, Request
from runners.api.lanes import SendSignal
from runners.commands.plan_edits import PlanChange, PlanEditor, editing_plan


class AddItem(Request, frozen=True):
    """Adds an item to the end of the lane's plan. It gets the next free id."""

    title: str
    details: str = ""
    depends: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    check: str = ""

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        item = NewItem("", self.title, self.details, self.depends, self.paths, self.check)
        return _change_plan(reader, self.lane, now, lambda editor: editor.add([item]))


class GetItem(Query[NewItem], frozen=True):
    """Asks for the fields of one item, as the plan has them now."""

    item: str

    def answer(self, reader: RepoReader, now: float) -> NewItem:
        return PlanEditor(reader, self.lane).fields_of(self.item)


class EditItem(Request, frozen=True):
    """Gives one item the fields of `after`, but for its id. `before` is what GetItem gave."""

    before: NewItem
    after: NewItem

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        return _change_plan(reader, self.lane, now, lambda editor: editor.replace(self.before, self.after))


def _change_plan(reader: RepoReader, name: str, now: float, prepare: Callable[[PlanEditor], PlanChange]) -> list[Reply]:
    lane = lane_of(name)
    with editing_plan(reader, lane) as editor:
        change = prepare(editor)
        if change.signal is None:
            return [Reply(f"{lane}: {change.summary}")]
        replies = SendSignal(lane, change.signal).execute(reader, now)
    return [structs.replace(each, text=f"{lane}: {change.summary}") if each.ok else each for each in replies]
