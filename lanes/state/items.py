"""Says which worker each item of a lane's plan has, and whether its dependencies let it start."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import NamedTuple

from lanes.model.types import Item
from lanes.model.worker_names import is_named_after_item, item_worker
from lanes.record.histories.worker import WorkerHistory
from lanes.state.worker import Worker
from lanes.util.text import format_names

MAX_STACK_DEPTH = 3  # how many held items may lie on top of each other below an item


class Dependencies(NamedTuple):
    """The dependencies of one item that have not landed."""

    held: tuple[str, ...] = ()  # those on whose held work it builds, each after its own dependencies
    unmet: tuple[str, ...] = ()  # those that keep it from starting
    reason: str = ""  # says what it waits for, if any is unmet
    depth: int = 0  # of the held items below it


class LaneItems:
    """A lane's items, each with its worker, as one reading of any of the lane's workers shows them."""

    def __init__(self, worker: Worker) -> None:
        self._lane, self._histories, scope = worker.spec.lane, worker.histories, worker.spec.paths.scope
        self.by_id: Mapping[str, Item] = {item.id: item for item in worker.checklist}
        self.own = [item for item in worker.checklist if scope is None or item.id in scope]
        # Only release 0.1 gave an item to a worker that is not named after it.
        self._owners = {
            each.current_item: name for name, each in worker.histories.items() if not is_named_after_item(name)
        }
        self._no_history = WorkerHistory()
        self._dependencies: dict[str, Dependencies] = {}

    def worker_of(self, item_id: str) -> str:
        return self._owners.get(item_id) or item_worker(self._lane, item_id)

    def history_of(self, item_id: str) -> WorkerHistory:
        return self._histories.get(self.worker_of(item_id), self._no_history)

    def is_closed(self, item_id: str) -> bool:
        """Return whether the item has landed or is skipped."""
        return self.by_id[item_id].done or self.history_of(item_id).item_history.is_skipped

    def open_needs(self, item_id: str) -> list[str]:
        """Return the open items that this one depends on. A skipped one stands for those that it depends on itself."""
        needed = list(dict.fromkeys(self.by_id[item_id].needs))
        seen = set(needed)
        for each in needed:  # the list grows meanwhile
            if self.is_closed(each) and not self.by_id[each].done:
                needed += (inherited := [other for other in self.by_id[each].needs if other not in seen])
                seen.update(inherited)
        return [each for each in needed if not self.is_closed(each)]

    def dependencies_of(self, item_id: str) -> Dependencies:
        if item_id not in self._dependencies:
            self._dependencies[item_id] = self._find_dependencies(item_id)
        return self._dependencies[item_id]

    def _find_dependencies(self, item_id: str) -> Dependencies:
        needed = self.open_needs(item_id)
        if unfinished := [each for each in needed if not self._can_be_built_on(each)]:
            return Dependencies(unmet=tuple(unfinished), reason=f"waits for {format_names(unfinished)}")
        below = {each: self.dependencies_of(each) for each in needed}
        for each, its_own in below.items():
            if its_own.unmet:
                return its_own
            if self.history_of(each).has_held_secret:
                return Dependencies(unmet=(each,), reason=f"waits for your decision on {each}, which has a secret")
            if its_own.depth >= MAX_STACK_DEPTH:
                lowest = its_own.held[0]
                reason = f"waits for you to accept {lowest}; it would build on over {MAX_STACK_DEPTH} unreviewed items"
                return Dependencies(unmet=(lowest,), reason=reason)
        held = dict.fromkeys(name for each, its_own in below.items() for name in (*its_own.held, each))
        return Dependencies(tuple(held), depth=max((each.depth + 1 for each in below.values()), default=0))

    def _can_be_built_on(self, item_id: str) -> bool:
        history = self.history_of(item_id)
        return history.has_finished_item and not history.pending_signals("reject", "revise")

    def chain_lengths(self) -> dict[str, int]:
        """Return, for each open item, the length of the longest chain of open items that begins with it."""
        graph = {item_id: self.open_needs(item_id) for item_id in self.by_id if not self.is_closed(item_id)}
        lengths = dict.fromkeys(graph, 1)
        for item_id in reversed(list(TopologicalSorter(graph).static_order())):
            for needed in graph[item_id]:
                lengths[needed] = max(lengths[needed], lengths[item_id] + 1)
        return lengths
