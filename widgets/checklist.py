"""Shows a task's checklist, as a plain list or in layers by dependency."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from lanes.model import Item
from lanes.text import counted, listed, one_line
from lanes.views import LaneView
from widgets.budget import gauge
from widgets.document import Paragraph, labelled, under

MOST_NODES = 60
MOST_OF_A_STATE = 25  # so that a long queue of ready items does not crowd out what waits

# When there are too many items to show, those in the earlier states are kept.
_STATES = {
    "in hand": ("●", "accent"),
    "offered": ("?", "info"),
    "ready": ("○", "text"),
    "waiting": ("◷", "warn"),
    "done": ("✓", "good"),
}
_DEPENDS = re.compile(r"\s*\((?:depends(?: on)?|deps):[^()]*\)", re.IGNORECASE)


def progress(lane: LaneView, crew: Sequence[LaneView]) -> list[Paragraph]:
    """Return the Progress row: a gauge, and how many items are in each state. It is empty without a checklist."""
    if not (lane.task and lane.boxes):
        return []
    items, boxes, holders = lane.task.items, lane.boxes, _holders(crew)
    parts = [f"{boxes.done} of {boxes.total} done"]
    if _is_graph(items, holders):
        states = Counter(_states(items, holders))
        is_cut = len(items) - states["done"] < boxes.total - boxes.done
        states["in hand"] += len(_unlisted(lane, holders))
        parts += [
            f"{states[state]}{'+' if is_cut and state != 'in hand' else ''} {state}"
            for state in _STATES
            if states[state] and state != "done"
        ]
    elif boxes.candidate:
        parts.append(f"{boxes.candidate} offered")
    return [Paragraph(" · ".join(parts), "", "Progress", gauge(boxes.done / boxes.total), "good")]


def checklist_rows(lane: LaneView, crew: Sequence[LaneView]) -> list[Paragraph]:
    """Return the Plan rows: one for each item shown, and a count of those left out."""
    items, holders = lane.task.items if lane.task else (), _holders(crew)
    rows = _graph([*_unlisted(lane, holders), *items], holders) if _is_graph(items, holders) else list(map(_box, items))
    left_out = lane.boxes.total - len(rows) if lane.boxes else 0
    if left_out <= 0:
        return under("Plan", rows)
    if not rows:
        return labelled("Plan", [f"{counted(left_out, 'item')}, all ticked"], "muted")
    return [*under("Plan", rows), *labelled("", [f"and {counted(left_out, 'more item')}"], "muted")]


def _box(item: Item) -> Paragraph:
    mark = ("✓", "good") if item.done else ("?", "info") if item.candidate else ("○", "muted")
    return Paragraph(item.text, "muted" if item.done else "", "", *mark)


def _holders(crew: Sequence[LaneView]) -> dict[str, str]:
    """Return a label for the worker that has each item, by item id. The label is empty if there is one worker."""
    return {worker.item: f"worker {worker.slot + 1}" if len(crew) > 1 else "" for worker in crew if worker.item}


def _is_graph(items: Sequence[Item], holders: Mapping[str, str]) -> bool:
    """Return whether to show layers: some item has dependencies, or items have ids and a worker has one."""
    return any(item.needs for item in items) or bool(holders and any(item.id for item in items))


def _unlisted(lane: LaneView, holders: Mapping[str, str]) -> list[Item]:
    """Return placeholders for the items that workers have but the snapshot omits from a long checklist."""
    items = lane.task.items if lane.task else ()
    if lane.boxes is None or len(items) >= lane.boxes.total - lane.boxes.done:
        return []
    return [Item(key, False, id=key) for key in sorted(holders.keys() - {item.id for item in items})]


def _states(items: Sequence[Item], holders: Mapping[str, str]) -> list[str]:
    """Return each item's state. A dependency missing from `items` counts as open, as the snapshot names no others."""
    done = {item.id for item in items if item.done}

    def state(item: Item) -> str:
        if item.done or item.candidate:
            return "done" if item.done else "offered"
        return "in hand" if item.id in holders else "ready" if done.issuperset(item.needs) else "waiting"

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


def _graph(items: Sequence[Item], holders: Mapping[str, str]) -> list[Paragraph]:
    """Return a row for each item, grouped by layer, up to the limits on their number."""
    states, layers, done = _states(items, holders), _layers(items), {item.id for item in items if item.done}
    kept = sorted(range(len(items)), key=lambda at: layers[items[at].id])
    if len(kept) > MOST_NODES:
        firsts = [at for state in _STATES for at in [at for at in kept if states[at] == state][:MOST_OF_A_STATE]]
        kept = sorted(firsts[:MOST_NODES], key=lambda at: (layers[items[at].id], at))
    depths = [layers[items[at].id] for at in kept]
    digits, rows = len(str(max(depths))), []
    for index, at in enumerate(kept):
        item, state, depth = items[at], states[at], depths[index]
        is_first, is_last = not index or depths[index - 1] != depth, depths[index + 1 : index + 2] != [depth]
        rail = f"{depth if is_first else '':>{digits}} " + ("─┬" if is_first else "└├")[not is_last]
        open_needs = [each for each in item.needs if each not in done]
        met = [each for each in item.needs if each in done]
        parts = [
            one_line(_DEPENDS.sub("", item.text), 160),
            "" if item.done else holders.get(item.id, ""),
            f"waits on {listed(open_needs, 5)}" if open_needs and not item.done else "",
            f"after {listed(met, 5)}" if met else "",
        ]
        glyph, style = _STATES[state]
        mark = f"{rail} {glyph} {state:7} "
        rows.append(Paragraph(" · ".join(filter(None, parts)), "muted" if item.done else "", "", mark, style))
    return rows
