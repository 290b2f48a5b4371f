"""How a lane looks: its row in the table, the line that sums all up, and the note on what it needs."""

from collections.abc import Collection, Sequence

from lanes import wording
from lanes.model import State
from lanes.text import clip
from lanes.views import LaneView
from widgets.canvas import span
from widgets.document import Paragraph, labelled
from widgets.table import Cell, Column

# Every state has a word and a sign as well as a colour.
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
WIDEST_TITLE = 24
_MOVING = ("running", "verifying")


def _title(lane: LaneView, in_crew: bool) -> str:
    """A worker's row has that worker's figures alone, so none may pass for the whole lane's."""
    if not in_crew:
        return lane.name
    worker = f" worker {lane.slot + 1}"
    name = clip(lane.lane, WIDEST_TITLE - len(worker))
    return ("└".rjust(len(name)) if lane.slot else name) + worker


def lane_columns(lanes: Sequence[LaneView], crews: Collection[str]) -> list[Column]:
    """`crews` are the lanes that have several workers."""

    def widest(title: str, texts: Sequence[str]) -> int:
        return max(map(len, (title, *texts)))

    return [
        Column("LANE", min(WIDEST_TITLE, widest("LANE", [_title(lane, lane.lane in crews) for lane in lanes]))),
        Column("STATE", max(11, 2 + widest("", [lane.state for lane in lanes]))),
        Column("FOR", 6, right=True),
        Column("RUN", max(5, widest("", [wording.run_budget(lane) for lane in lanes])), right=True, needs=66),
        Column("ITEMS", widest("ITEMS", [wording.items(lane) for lane in lanes]), right=True, needs=74),
        Column("COST", max(5, widest("", [wording.cost(lane) for lane in lanes])), right=True),
        Column("NOW"),
    ]


def lane_cells(lane: LaneView, now: float, *, marked: bool, in_crew: bool) -> list[Cell]:
    sign, style = LOOKS[lane.state]
    if lane.needs_you:
        sign, style = "!", "bad.bold" if style == "bad" else "warn.bold"
    doing, time = wording.now_text(lane, now)
    title = _title(lane, in_crew)
    name_style = "text.bold" if lane.needs_you else "muted" if lane.state == "retired" else ""
    return [
        span(f"* {title}", "accent.bold") if marked else span(title, name_style),
        span(f"{sign} {lane.state}", style),
        span(wording.age(lane, now), "muted"),
        span(wording.run_budget(lane), "muted"),
        span(wording.items(lane)),
        span(wording.cost(lane)),
        (span(doing, "" if lane.needs_you or lane.state in _MOVING else "muted"), span(time and f" · {time}", "muted")),
    ]


def needs(lane: LaneView) -> list[Paragraph]:
    """What the row had no room for, where the operator must act on it."""
    if lane.state == "blocked" and lane.question:
        paragraphs = [Paragraph(lane.question, "text.bold", "Question", label_style="warn")]
        paragraphs += labelled("Best guess", [lane.guess])
    elif lane.needs_you:
        paragraphs = [Paragraph(lane.reason, "text.bold", lane.state.capitalize(), label_style=LOOKS[lane.state][1])]
    else:
        return []
    return [*paragraphs, *labelled("Unlanded", [lane.unlanded and f"{lane.unlanded} on {lane.branch}"])]
