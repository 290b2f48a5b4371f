"""Changes to a plan that wait for the operator's approval."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, structs

from lanes.model.planning.new_item import NewItem
from lanes.util.text import format_count

# Who proposes: the planner, for a lane without items or with them; an item's agent; or the lane's last run.
ProposalOrigin = Literal["first_plan", "replan", "item", "last_run"]


class PlanChanges(Struct, frozen=True):
    """Items to add, new texts for open items, and the ids of open items to remove."""

    added: tuple[NewItem, ...] = ()
    changed: tuple[NewItem, ...] = ()
    removed: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.added) + len(self.changed) + len(self.removed)

    @property
    def items(self) -> tuple[NewItem, ...]:
        return *self.changed, *self.added

    @property
    def affected_ids(self) -> tuple[str, ...]:
        """The ids of the items of the present plan that it changes or removes."""
        return *(item.id for item in self.changed), *self.removed

    def describe(self) -> str:
        """Return the counts, as in "2 items added, 1 removed"."""
        counts = {"added": len(self.added), "changed": len(self.changed), "removed": len(self.removed)}
        (verb, count), *others = [each for each in counts.items() if each[1]] or [("changed", 0)]
        return ", ".join([f"{format_count(count, 'item')} {verb}", *(f"{count} {verb}" for verb, count in others)])

    def with_added_renamed(self, new_ids: Mapping[str, str]) -> "PlanChanges":
        """Return the changes with other ids for these added items, also where an item depends on one."""

        def renamed(item: NewItem) -> NewItem:
            depends = tuple(new_ids.get(each, each) for each in item.depends)
            return structs.replace(item, id=new_ids.get(item.id, item.id), depends=depends)

        return PlanChanges(tuple(map(renamed, self.added)), tuple(map(renamed, self.changed)), self.removed)
