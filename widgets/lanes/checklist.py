"""Shows a task's checklist, as a plain list or in layers by dependency."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from lanes.model.types import Item
from lanes.util.text import format_count, format_names, one_line
from lanes.views.snapshot import WorkerView
from widgets.base.document import Paragraph, labelled, with_label
from widgets.spend.budget_tab import gauge

MAX_ITEMS = 60
MAX_ITEMS_PER_STATE = 25  # so that a long queue of ready items does not crowd out what waits

# When there are too many items to show, those in the earlier states are kept.
_STATE_MARKS = {
    "in hand": ("●", "accent"),
    "offered": ("?", "info"),
    "ready": ("○", "text"),
    "waiting": ("◷", "warn"),
    "done": ("✓", "good"),
}
_DEPENDS = re.compile(r"\s*\((?:depends(?: on)?|deps):[^()]*\)", re.IGNORECASE)


def progress_rows(worker: WorkerView, lane_workers: Sequence[WorkerView]) -> list[Paragraph]:
    """Return the Progress row: a gauge, and how many items are in each state. It is empty without a checklist."""
    if not (worker.task and worker.item_counts):
        return []
    items, counts, assignees = worker.task.items, worker.item_counts, _assignees(lane_workers)
    parts = [f"{counts.done} of {counts.total} done"]
    if _is_graph(items, assignees):
        states = Counter(_item_states(items, assignees))
        is_cut = len(items) - states["done"] < counts.total - counts.done
        states["in hand"] += len(_assigned_but_omitted(worker, assignees))
        parts += [
            f"{states[state]}{'+' if is_cut and state != 'in hand' else ''} {state}"
            for state in _STATE_MARKS
            if states[state] and state != "done"
        ]
    elif counts.candidate:
        parts.append(f"{counts.candidate} offered")
    return [Paragraph(" · ".join(parts), "", "Progress", gauge(counts.done / counts.total), "good")]


def checklist_rows(worker: WorkerView, lane_workers: Sequence[WorkerView]) -> list[Paragraph]:
    """Return the Plan rows: one for each item shown, and a count of those left out."""
    items, assignees = worker.task.items if worker.task else (), _assignees(lane_workers)
    rows = (
        _graph_rows([*_assigned_but_omitted(worker, assignees), *items], assignees)
        if _is_graph(items, assignees)
        else list(map(_checkbox_row, items))
    )
    left_out = worker.item_counts.total - len(rows) if worker.item_counts else 0
    if left_out <= 0:
        return with_label("Plan", rows)
    if not rows:
        return labelled("Plan", [f"{format_count(left_out, 'item')}, all ticked"], "muted")
    return [*with_label("Plan", rows), *labelled("", [f"and {format_count(left_out, 'more item')}"], "muted")]


def _checkbox_row(item: Item) -> Paragraph:
    mark = ("✓", "good") if item.done else ("?", "info") if item.candidate else ("○", "muted")
    return Paragraph(item.text, "muted" if item.done else "", "", *mark)


def _assignees(lane_workers: Sequence[WorkerView]) -> dict[str, str]:
    """Return a label for the worker that has each item, by item id. The label is empty if there is one worker."""
    has_several = len(lane_workers) > 1
    return {each.item: f"worker {each.slot + 1}" if has_several else "" for each in lane_workers if each.item}


def _is_graph(items: Sequence[Item], assignees: Mapping[str, str]) -> bool:
    """Return whether to show layers: some item has dependencies, or items have ids and a worker has one."""
    return any(item.needs for item in items) or bool(assignees and any(item.id for item in items))


def _assigned_but_omitted(worker: WorkerView, assignees: Mapping[str, str]) -> list[Item]:
    """Return placeholders for the items that workers have but the snapshot omits from a long checklist."""
    items = worker.task.items if worker.task else ()
    if worker.item_counts is None or len(items) >= worker.item_counts.total - worker.item_counts.done:
        return []
    return [Item(key, False, id=key) for key in sorted(assignees.keys() - {item.id for item in items})]


def _item_states(items: Sequence[Item], assignees: Mapping[str, str]) -> list[str]:
    """Return each item's state. A dependency missing from `items` counts as open, as the snapshot names no others."""
    done = {item.id for item in items if item.done}

    def state(item: Item) -> str:
        if item.done or item.candidate:
            return "done" if item.done else "offered"
        return "in hand" if item.id in assignees else "ready" if done.issuperset(item.needs) else "waiting"

    return list(map(state, items))


def _layers(items: Sequence[Item]) -> dict[str, int]:
    """Return each item's layer by id: one more than the deepest layer among its dependencies."""
    needs, layers = {item.id: item.needs for item in items}, dict[str, int]()
    try:
        for key in TopologicalSorter(needs).static_order():
            layers[key] = 1 + max((layers[each] for each in needs.get(key, ())), default=0)
    except CycleError:  # the lane reports the cycle as a problem
        return dict.fromkeys(needs, 1)
    return layers


def _graph_rows(items: Sequence[Item], assignees: Mapping[str, str]) -> list[Paragraph]:
    """Return a row for each item, grouped by layer, up to the limits on their number."""
    states, layers, done = _item_states(items, assignees), _layers(items), {item.id for item in items if item.done}
    kept = sorted(range(len(items)), key=lambda at: layers[items[at].id])
    if len(kept) > MAX_ITEMS:
        prioritized = [
            at for state in _STATE_MARKS for at in [at for at in kept if states[at] == state][:MAX_ITEMS_PER_STATE]
        ]
        kept = sorted(prioritized[:MAX_ITEMS], key=lambda at: (layers[items[at].id], at))
    depths = [layers[items[at].id] for at in kept]
    digits, rows = len(str(max(depths))), []
    for index, at in enumerate(kept):
        item, state, depth = items[at], states[at], depths[index]
        is_first, is_last = not index or depths[index - 1] != depth, depths[index + 1 : index + 2] != [depth]
        branch = ("─" if is_last else "┬") if is_first else ("└" if is_last else "├")
        rail = f"{depth if is_first else '':>{digits}} {branch}"
        open_needs = [each for each in item.needs if each not in done]
        met = [each for each in item.needs if each in done]
        parts = [
            one_line(_DEPENDS.sub("", item.text), 160),
            "" if item.done else assignees.get(item.id, ""),
            f"waits on {format_names(open_needs, 5)}" if open_needs and not item.done else "",
            f"after {format_names(met, 5)}" if met else "",
        ]
        glyph, style = _STATE_MARKS[state]
        mark = f"{rail} {glyph} {state:7} "
        rows.append(Paragraph(" · ".join(filter(None, parts)), "muted" if item.done else "", "", mark, style))
    return rows
