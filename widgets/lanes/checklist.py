"""Shows a task's checklist, as a plain list or in layers by dependency."""

from collections.abc import Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from lanes.model.types import Item, ItemState
from lanes.util.text import format_count, format_names, one_line
from lanes.views.snapshot import WorkerView
from lanes.views.work.change_text import joined
from lanes.views.work.items import ItemView, ShownState, state_counts, title_of
from widgets.base.document import Paragraph, labelled, with_label
from widgets.spend.budget_tab import gauge

MAX_ITEMS = 60
MAX_ITEMS_PER_STATE = 25  # so that the waiting items are shown even if many are ready

# The symbol and style of each state. When there are too many items to show, those in the earlier states are kept.
ITEM_MARKS: dict[ShownState, tuple[str, str]] = {
    "running": ("●", "accent"),
    "verifying": ("◐", "info"),
    "blocked": ("!", "warn.bold"),
    "CI fails": ("✗", "bad.bold"),
    "review": ("!", "warn.bold"),
    "PR open": ("◷", "info"),
    "ready": ("○", "text"),
    "waiting": ("◷", "muted"),
    "landed": ("✓", "good"),
    "skipped": ("×", "muted"),
}


def item_mark(item: ItemView) -> tuple[str, str]:
    """Return the symbol and the style for the item's state."""
    symbol, style = ITEM_MARKS[item.shown_state]
    return "?" if item.has_question else symbol, style


def progress_rows(worker: WorkerView) -> list[Paragraph]:
    """Return the Progress row: a gauge, and how many items are in each state. It is empty without a checklist."""
    if not (worker.task and worker.item_counts):
        return []
    counts, graph = worker.item_counts, _graph_items(worker)
    parts = [f"{counts.done} of {counts.total} {'landed' if worker.plan else 'done'}"]
    if graph:
        is_cut = sum(item.state != "landed" for item in graph) < counts.total - counts.done
        parts += [text.replace(" ", "+ ", 1) if is_cut else text for text in state_counts(graph).values()]
    elif counts.candidate:
        parts.append(f"{counts.candidate} marked as finished")
    return [Paragraph(" · ".join(parts), "", "Progress", gauge(counts.done / counts.total), "good")]


def checklist_rows(worker: WorkerView) -> list[Paragraph]:
    """Return the Plan rows: one for each item shown, and a count of those left out."""
    graph = _graph_items(worker)
    rows = list(_graph_rows(graph)) if graph else list(map(_checkbox_row, worker.task.items if worker.task else ()))
    left_out = worker.item_counts.total - len(rows) if worker.item_counts else 0
    if left_out <= 0:
        return with_label("Plan", rows)
    if not rows:
        return labelled("Plan", [f"{format_count(left_out, 'item')}, all ticked"], "muted")
    return [*with_label("Plan", rows), *labelled("", [f"and {format_count(left_out, 'more item')}"], "muted")]


def _checkbox_row(item: Item) -> Paragraph:
    mark = ("✓", "good") if item.done else ("?", "info") if item.candidate else ("○", "muted")
    return Paragraph(item.text, "muted" if item.done else "", "", *mark)


def _graph_items(worker: WorkerView) -> tuple[ItemView, ...]:
    """Return the items to show in layers: the lane's own, or those of another tool's list that has dependencies.

    A dependency that such a list lacks counts as open, since the snapshot leaves out only those that are done.
    """
    items = worker.task.items if worker.task else ()
    if not any(item.needs for item in items):
        return worker.plan
    done = {item.id for item in items if item.done}

    def state(item: Item) -> ItemState:
        return "landed" if item.done else "ready" if done.issuperset(item.needs) else "waiting"

    return tuple(
        ItemView(id=item.id, title=title_of(item), state=state(item), worker="", depends=item.needs) for item in items
    )


def _layers(items: Sequence[ItemView]) -> dict[str, int]:
    """Return each item's layer by id: one more than the deepest layer among its dependencies."""
    needs, layers = {item.id: item.depends for item in items}, dict[str, int]()
    try:
        for key in TopologicalSorter(needs).static_order():
            layers[key] = 1 + max((layers[each] for each in needs.get(key, ())), default=0)
    except CycleError:  # the lane reports the cycle as a problem
        return dict.fromkeys(needs, 1)
    return layers


@lru_cache(maxsize=1)  # the screen draws the same plan at every key
def _graph_rows(items: tuple[ItemView, ...]) -> tuple[Paragraph, ...]:
    """Return a row for each item, grouped by layer, up to the limits on their number."""
    layers, closed = _layers(items), {item.id for item in items if item.is_closed}
    kept = sorted(items, key=lambda item: layers[item.id])
    if len(kept) > MAX_ITEMS:
        by_state = (
            [item.id for item in kept if item.shown_state == state][:MAX_ITEMS_PER_STATE] for state in ITEM_MARKS
        )
        prioritized = set([key for keys in by_state for key in keys][:MAX_ITEMS])
        kept = [item for item in kept if item.id in prioritized]
    depths = [layers[item.id] for item in kept]
    digits, state_width, rows = len(str(max(depths))), max(7, *(len(item.state_word) for item in kept)), []
    for index, (item, depth) in enumerate(zip(kept, depths, strict=True)):
        is_first, is_last = not index or depths[index - 1] != depth, depths[index + 1 : index + 2] != [depth]
        branch = ("─" if is_last else "┬") if is_first else ("└" if is_last else "├")
        rail = f"{depth if is_first else '':>{digits}} {branch}"
        open_needs = [each for each in item.depends if each not in closed]
        met = [each for each in item.depends if each in closed]
        parts = [
            one_line(f"{item.id}: {item.title}", 160),
            item.pull_request.text if item.pull_request else "",
            item.figures,
            f"waits on {format_names(open_needs, 5)}" if open_needs and not item.is_closed else "",
            f"after {format_names(met, 5)}" if met else "",
        ]
        glyph, style = item_mark(item)
        mark = f"{rail} {glyph} {item.state_word:{state_width}} "
        rows.append(Paragraph(joined(*parts), "muted" if item.is_closed else "", "", mark, style))
    return tuple(rows)
