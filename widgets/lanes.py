"""Builds a lane's table row, and the notes on its host and on what it needs from the operator."""

from collections.abc import Collection, Sequence

from msgspec import structs
from rich.text import Text

from lanes import wording
from lanes.model import State
from lanes.text import clip
from lanes.times import span as time_span
from lanes.views import LaneView
from widgets.canvas import span
from widgets.document import Paragraph, labelled
from widgets.table import Cell, Column

# The symbol and style of each state. With its word, the symbol makes a state readable without colour.
LOOKS: dict[State, tuple[str, str]] = {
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
WIDEST_TITLE, WIDEST_HOST = 24, 12
_MOVING = ("running", "verifying")


def _title(lane: LaneView, in_crew: bool) -> str:
    """Return a row's name. If the lane has several workers, name the worker, as the row has only its figures."""
    if not in_crew:
        return lane.name
    worker = f" worker {lane.slot + 1}"
    name = clip(lane.lane, WIDEST_TITLE - len(worker))
    return ("└".rjust(len(name)) if lane.slot else name) + worker


def lane_columns(lanes: Sequence[LaneView], crews: Collection[str], *, hosts: bool) -> list[Column]:
    """Return the lane table's columns, sized to fit these rows.

    `multi_worker_lanes` are the lanes that have several workers. `show_hosts` adds a HOST column, for when names do not
    show the host.
    """

    def widest(title: str, texts: Sequence[str]) -> int:
        return max(map(len, (title, *texts)))

    name = Column("LANE", min(WIDEST_TITLE, widest("LANE", [_title(lane, lane.lane in crews) for lane in lanes])))
    host = [Column("HOST", min(WIDEST_HOST, widest("", [lane.host for lane in lanes])) + len(" 59s"))] if hosts else []
    state = Column("STATE", max(11, 2 + widest("", [lane.state for lane in lanes])))
    age = Column("FOR", 6, right=True)
    run = Column("RUN", max(5, widest("", [wording.run_budget(lane) for lane in lanes])), right=True, needs=66)
    items = Column("ITEMS", widest("ITEMS", [wording.items(lane) for lane in lanes]), right=True, needs=74)
    cost = Column("COST", max(5, widest("", [wording.cost(lane) for lane in lanes])), right=True)
    if any(lane.host or lane.cut_off for lane in lanes):
        # Drop ITEMS, then RUN, then FOR as the table narrows, so that a row can always say that it is cut off.
        least = 2 + sum(column.width + 2 for column in (name, *host, state, cost)) + len("cut off · seen 5h50m ago")
        age = structs.replace(age, needs=least + age.width + 2)
        run = structs.replace(run, needs=age.needs + run.width + 2)
        items = structs.replace(items, needs=run.needs + items.width + 2)
    return [name, *host, state, age, run, items, cost, Column("NOW")]


def lane_cells(lane: LaneView, now: float, *, marked: bool, in_crew: bool, hosts: bool) -> list[Cell]:
    def part(text: str, style: str = "") -> Text:
        return span(text, "faint" if lane.cut_off else style)

    sign, style = LOOKS[lane.state]
    if lane.needs_you:
        sign, style = "!", "bad.bold" if style == "bad" else "warn.bold"
    doing, time = wording.now_text(lane, now)
    title = _title(lane, in_crew)
    name_style = "text.bold" if lane.needs_you else "muted" if lane.state == "retired" else ""
    doing_style = "warn" if lane.cut_off else "" if lane.needs_you or lane.state in _MOVING else "muted"
    is_aged = lane.host and lane.known_at is not None and not lane.cut_off
    host_age = f" {time_span(now - (lane.known_at or now))}" if is_aged else ""
    return [
        span(f"* {title}", "accent.bold") if marked else part(title, name_style),
        *([(part(lane.host), part(host_age, "muted"))] if hosts else []),
        part(f"{sign} {lane.state}", style),
        part(wording.age(lane, now), "muted"),
        part(wording.run_budget(lane), "muted"),
        part(wording.items(lane)),
        part(wording.cost(lane)),
        (span(doing, doing_style), span(time and f" · {time}", "muted")),
    ]


def whereabouts(lane: LaneView, now: float) -> list[Paragraph]:
    """Return the Host note that is shown above the details of a lane that we cannot see live."""
    if not (lane.cut_off or (lane.host and lane.known_at is not None)):
        return []
    return [Paragraph(wording.host_text(lane, now), "warn" if lane.cut_off else "muted", "Host")]


def needs(lane: LaneView) -> list[Paragraph]:
    """Return the full question or reason, which the row has no room for, if the operator must act on the lane."""
    if lane.state == "blocked" and lane.question:
        paragraphs = [Paragraph(lane.question, "text.bold", "Question", label_style="warn")]
        paragraphs += labelled("Best guess", [lane.guess])
    elif lane.needs_you:
        paragraphs = [Paragraph(lane.reason, "text.bold", lane.state.capitalize(), label_style=LOOKS[lane.state][1])]
    else:
        return []
    return [*paragraphs, *labelled("Unlanded", [lane.unlanded and f"{lane.unlanded} on {lane.branch}"])]
