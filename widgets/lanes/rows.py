"""Builds a worker's row in the table of lanes, and the notes on its host and on what it needs from the operator."""

from collections.abc import Collection, Sequence

from msgspec import structs
from rich.cells import cell_len
from rich.text import Text

from lanes.model.review import READY_FOR_REVIEW
from lanes.model.types import WorkerState
from lanes.util.text import clip
from lanes.util.times import format_duration
from lanes.views import wording
from lanes.views.snapshot import LaneView, WorkerView
from lanes.views.work.change_text import QUESTION, joined
from lanes.views.work.items import ItemView
from widgets.base.canvas import span
from widgets.base.document import Paragraph, labelled
from widgets.base.table import Cell, Column, widest

# The symbol and style of each state. With its word, the symbol makes a state readable without colour.
STATE_MARKS: dict[WorkerState, tuple[str, str]] = {
    "idle": ("○", "muted"),
    "running": ("●", "accent"),
    "verifying": ("◐", "info"),
    "stopping": ("◑", "warn"),
    "waiting": ("◷", "muted"),
    "limited": ("◷", "warn"),
    "paused": ("‖", "info"),
    "drained": ("■", "muted"),
    "cancelled": ("×", "muted"),
    "blocked": ("!", "warn"),
    "review": ("!", "warn"),
    "claimed": ("◇", "info"),
    "done": ("✓", "good"),
    "stalled": ("!", "warn"),
    "crashed": ("!", "bad"),
    "retired": ("□", "faint"),
    "unreadable": ("!", "bad"),
}
MAX_TITLE_WIDTH, MAX_HOST_WIDTH, MAX_ID_WIDTH = 24, 12, 10
MIN_NOW_WIDTH = 24  # beside the titles of items
_BUSY_STATES = ("running", "verifying")


def _title(worker: WorkerView) -> str:
    """Return a row's name: a lane's own, or below it the title of an item."""
    return f"└ {worker.item_title or worker.item or worker.name}" if worker.is_item else worker.name


def _items_text(worker: WorkerView) -> str:
    return clip(worker.item, MAX_ID_WIDTH) if worker.is_item else wording.items_text(worker)


def lane_columns(
    workers: Sequence[WorkerView], width: int, *, show_hosts: bool, marked: Collection[str] = ()
) -> list[Column]:
    """Return the columns of a lane table of this width, sized to fit these rows.

    `show_hosts` adds a HOST column, for when names do not show the host.
    """

    names = (f"* {each.name}" if each.name in marked else each.name for each in workers if not each.is_item)
    lane_width = widest("LANE", names, MAX_TITLE_WIDTH)
    item_width = min(width * 2 // 5, max((cell_len(_title(each)) for each in workers if each.is_item), default=0))
    name = Column("LANE", max(lane_width, item_width))
    host = (
        [Column("HOST", widest("", [worker.host for worker in workers], MAX_HOST_WIDTH) + len(" 59s"))]
        if show_hosts
        else []
    )
    state = Column("STATE", max(11, 2 + widest("", [wording.state_word(worker) for worker in workers], width)))
    age = Column("FOR", 6, right=True)
    run = Column(
        "RUN",
        max(5, widest("", [wording.run_count_text(worker) for worker in workers], width)),
        right=True,
        min_table_width=66,
    )
    items = Column(
        "ITEMS", widest("ITEMS", [_items_text(worker) for worker in workers], width), right=True, min_table_width=74
    )
    cost = Column("COST", max(5, widest("", [wording.cost_text(worker) for worker in workers], width)), right=True)
    is_far = any(worker.host or worker.cut_off for worker in workers)
    if is_far or item_width:
        # Drop columns as the table narrows, so that titles stay whole, and NOW still says something.
        # Items keep their ids, by which the log names them.
        now_width = len("cut off · seen 5h50m ago") if is_far else MIN_NOW_WIDTH
        min_width = (
            2 + sum(column.width + 2 for column in (name, *host, state, items if item_width else cost)) + now_width
        )
        if item_width:
            min_width += cost.width + 2
            cost = structs.replace(cost, min_table_width=min_width)
        age = structs.replace(age, min_table_width=min_width + age.width + 2)
        run = structs.replace(run, min_table_width=age.min_table_width + run.width + 2)
        items = structs.replace(items, min_table_width=0 if item_width else run.min_table_width + items.width + 2)
    return [name, *host, state, age, run, items, cost, Column("NOW")]


def state_text(worker: WorkerView) -> tuple[str, str]:
    """Return the worker's state with its symbol, and the style for it."""
    (symbol, style), word = STATE_MARKS[worker.state], wording.state_word(worker)
    if worker.needs_you:
        symbol, style = "?" if word == QUESTION else "!", "bad.bold" if style == "bad" else "warn.bold"
    return f"{symbol} {word}", style


def _worker_for_state(worker: WorkerView) -> WorkerView:
    """Return the worker whose state a row shows. A lane still runs while only some of its items await the operator."""
    if isinstance(worker, LaneView) and worker.state in ("blocked", "review") and not worker.workers[0].needs_you:
        return next((each for each in worker.workers if each.state in _BUSY_STATES), worker)
    return worker


def lane_cells(
    worker: WorkerView,
    now: float,
    *,
    marked: bool,
    show_hosts: bool,
    now_width: int,
    item: ItemView | None = None,
) -> list[Cell]:
    """Return a row's cells. An item's row has the cost of `item`, which leaves out earlier tasks that had its id."""

    def part(text: str, style: str = "") -> Text:
        return span(text, "faint" if worker.cut_off else style)

    shown = _worker_for_state(worker)
    doing, time = wording.row_text(worker, now, now_width)
    title = _title(worker)
    name_style = "text.bold" if worker.needs_you else "muted" if worker.state == "retired" else ""
    doing_style = "warn" if worker.cut_off else "" if worker.needs_you or worker.state in _BUSY_STATES else "muted"
    shows_host_age = worker.host and worker.known_at is not None and not worker.cut_off
    host_age = f" {format_duration(now - (worker.known_at or now))}" if shows_host_age else ""
    return [
        span(f"* {title}", "accent.bold") if marked and not worker.is_item else part(title, name_style),
        *([(part(worker.host), part(host_age, "muted"))] if show_hosts else []),
        part(*state_text(shown)),
        part(wording.age_text(shown, now), "muted"),
        part(wording.run_count_text(worker), "muted"),
        part(_items_text(worker), "muted" if worker.is_item else ""),
        part(item.cost_text if item else wording.cost_text(worker)),
        (span(doing, doing_style), span(time and f" · {time}", "muted")),
    ]


def host_note(worker: WorkerView, now: float) -> list[Paragraph]:
    """Return the Host note that is shown above the details of a worker that we cannot see live."""
    if not (worker.cut_off or (worker.host and worker.known_at is not None)):
        return []
    return [Paragraph(wording.host_text(worker, now), "warn" if worker.cut_off else "muted", "Host")]


def lock_warning(worker: WorkerView, now: float, width: int) -> Text:
    """Return as much as fits about a lock that is stale or another runner's. Any other needs no mention."""
    lock = worker.lock
    if lock is None or (lock.ours and not lock.stale):
        return span("")
    age = format_duration(now - lock.since)
    if lock.stale:
        texts = f"stale lock of {lock.holder}, {age} old", f"stale lock, {age} old", "stale lock"
    else:
        texts = f"in use by {lock.holder} for {age}", f"in use by {lock.holder}", lock.holder
    return span(next((each for each in texts if len(each) <= width), texts[-1]), "warn" if lock.stale else "muted")


def needs_you_note(worker: WorkerView) -> list[Paragraph]:
    """Return the full question or reason, which the row has no room for, if the operator must act on the worker."""
    if worker.state == "blocked" and worker.question:
        askers = (each.item for each in worker.workers if each.question) if isinstance(worker, LaneView) else iter(())
        label = f"{clip(asker, MAX_ID_WIDTH)} asks" if (asker := next(askers, "")) else "Question"
        paragraphs = [Paragraph(worker.question, "text.bold", label, label_style="warn")]
        paragraphs += labelled("Best guess", [worker.guess])
    elif worker.needs_you:
        work = worker.work.text if worker.work and worker.is_about_work else ""
        text = joined(work, "" if work and worker.reason == READY_FOR_REVIEW else worker.reason)
        paragraphs = [
            Paragraph(
                text, "text.bold", wording.state_word(worker).capitalize(), label_style=STATE_MARKS[worker.state][1]
            )
        ]
    else:
        return []
    # Held work is known to be unlanded, and a count of its commits and notes would make it look unfinished.
    is_obvious = worker.state == "review" or (worker.state == "blocked" and bool(worker.plan))
    unlanded = labelled("Not landed", ["" if is_obvious else wording.unlanded_text(worker)])
    return [*paragraphs, *unlanded, *stack_rows(worker)]


def item_heading(worker: WorkerView) -> list[Paragraph]:
    """Return a row with the title of the worker's item, or none if it is a lane's own."""
    return labelled("Item", [worker.item_title if worker.is_item else ""], "text.bold")


def stack_rows(worker: WorkerView) -> list[Paragraph]:
    """Return what an item's held work is built on, and what its rejection sends back."""
    return [
        *labelled("Built on", [wording.built_on_text(worker)], "warn"),
        *labelled("If rejected", [wording.sent_back_text(worker)], "muted"),
    ]
