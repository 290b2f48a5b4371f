"""Builds a worker's row in the table of lanes, and the notes on its host and on what it needs from the operator."""

from collections.abc import Collection, Sequence

from msgspec import structs
from rich.text import Text

from lanes.model.types import WorkerState
from lanes.util.text import clip
from lanes.util.times import format_duration
from lanes.views import wording
from lanes.views.snapshot import WorkerView
from widgets.base.canvas import span
from widgets.base.document import Paragraph, labelled
from widgets.base.table import Cell, Column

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
    "claimed": ("?", "info"),
    "done": ("✓", "good"),
    "stalled": ("!", "warn"),
    "crashed": ("!", "bad"),
    "retired": ("□", "faint"),
    "unreadable": ("!", "bad"),
}
MAX_TITLE_WIDTH, MAX_HOST_WIDTH = 24, 12
_BUSY_STATES = ("running", "verifying")


def _title(worker: WorkerView, has_several_workers: bool) -> str:
    """Return a row's name. If the lane has several workers, name the worker, as the row has only its figures."""
    if not has_several_workers:
        return worker.name
    suffix = f" worker {worker.slot + 1}"
    name = clip(worker.lane, MAX_TITLE_WIDTH - len(suffix))
    return ("└".rjust(len(name)) if worker.slot else name) + suffix


def lane_columns(
    workers: Sequence[WorkerView], multi_worker_lanes: Collection[str], *, show_hosts: bool
) -> list[Column]:
    """Return the lane table's columns, sized to fit these rows.

    `multi_worker_lanes` are the lanes that have several workers. `show_hosts` adds a HOST column, for when names do not
    show the host.
    """

    def widest(title: str, texts: Sequence[str]) -> int:
        return max(map(len, (title, *texts)))

    name = Column(
        "LANE",
        min(MAX_TITLE_WIDTH, widest("LANE", [_title(worker, worker.lane in multi_worker_lanes) for worker in workers])),
    )
    host = (
        [Column("HOST", min(MAX_HOST_WIDTH, widest("", [worker.host for worker in workers])) + len(" 59s"))]
        if show_hosts
        else []
    )
    state = Column("STATE", max(11, 2 + widest("", [worker.state for worker in workers])))
    age = Column("FOR", 6, right=True)
    run = Column(
        "RUN",
        max(5, widest("", [wording.run_count_text(worker) for worker in workers])),
        right=True,
        min_table_width=66,
    )
    items = Column(
        "ITEMS", widest("ITEMS", [wording.items_text(worker) for worker in workers]), right=True, min_table_width=74
    )
    cost = Column("COST", max(5, widest("", [wording.cost_text(worker) for worker in workers])), right=True)
    if any(worker.host or worker.cut_off for worker in workers):
        # Drop ITEMS, then RUN, then FOR as the table narrows, so that a row can always say that it is cut off.
        min_width = 2 + sum(column.width + 2 for column in (name, *host, state, cost)) + len("cut off · seen 5h50m ago")
        age = structs.replace(age, min_table_width=min_width + age.width + 2)
        run = structs.replace(run, min_table_width=age.min_table_width + run.width + 2)
        items = structs.replace(items, min_table_width=run.min_table_width + items.width + 2)
    return [name, *host, state, age, run, items, cost, Column("NOW")]


def lane_cells(
    worker: WorkerView, now: float, *, marked: bool, has_several_workers: bool, show_hosts: bool
) -> list[Cell]:
    def part(text: str, style: str = "") -> Text:
        return span(text, "faint" if worker.cut_off else style)

    symbol, style = STATE_MARKS[worker.state]
    if worker.needs_you:
        symbol, style = "!", "bad.bold" if style == "bad" else "warn.bold"
    doing, time = wording.activity_text(worker, now)
    title = _title(worker, has_several_workers)
    name_style = "text.bold" if worker.needs_you else "muted" if worker.state == "retired" else ""
    doing_style = "warn" if worker.cut_off else "" if worker.needs_you or worker.state in _BUSY_STATES else "muted"
    shows_host_age = worker.host and worker.known_at is not None and not worker.cut_off
    host_age = f" {format_duration(now - (worker.known_at or now))}" if shows_host_age else ""
    return [
        span(f"* {title}", "accent.bold") if marked else part(title, name_style),
        *([(part(worker.host), part(host_age, "muted"))] if show_hosts else []),
        part(f"{symbol} {worker.state}", style),
        part(wording.age_text(worker, now), "muted"),
        part(wording.run_count_text(worker), "muted"),
        part(wording.items_text(worker)),
        part(wording.cost_text(worker)),
        (span(doing, doing_style), span(time and f" · {time}", "muted")),
    ]


def host_note(worker: WorkerView, now: float) -> list[Paragraph]:
    """Return the Host note that is shown above the details of a worker that we cannot see live."""
    if not (worker.cut_off or (worker.host and worker.known_at is not None)):
        return []
    return [Paragraph(wording.host_text(worker, now), "warn" if worker.cut_off else "muted", "Host")]


def needs_you_note(worker: WorkerView) -> list[Paragraph]:
    """Return the full question or reason, which the row has no room for, if the operator must act on the worker."""
    if worker.state == "blocked" and worker.question:
        paragraphs = [Paragraph(worker.question, "text.bold", "Question", label_style="warn")]
        paragraphs += labelled("Best guess", [worker.guess])
    elif worker.needs_you:
        paragraphs = [
            Paragraph(worker.reason, "text.bold", worker.state.capitalize(), label_style=STATE_MARKS[worker.state][1])
        ]
    else:
        return []
    return [*paragraphs, *labelled("Unlanded", [worker.unlanded and f"{worker.unlanded} on {worker.branch}"])]
