"""Builds the Plan screen's table, and the lines above it that sum up a lane's plan."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from lanes.model.review import READY_FOR_REVIEW
from lanes.util.text import clip, format_names
from lanes.views import wording
from lanes.views.snapshot import LaneView, WorkerView
from lanes.views.work.change_text import joined
from lanes.views.work.items import ItemView, ShownState, state_counts
from widgets.base.canvas import dotted, line, span
from widgets.base.table import HIDDEN, Cell, Column, widest
from widgets.lanes.checklist import item_mark
from widgets.lanes.rows import state_text
from widgets.pull_requests import pull_request_style

CHAIN_MARK = "◆"
MAX_LANE_WIDTH, MAX_ID_WIDTH, MAX_AGENT_WIDTH = 20, 16, 24
LANE_TITLE_WIDTH = 40  # for the task of a lane without items
WIDE = 110  # columns, from which the table has room for every figure
_COUNT_STYLES: dict[ShownState, str] = {
    "blocked": "warn.bold",
    "CI fails": "bad.bold",
    "PR open": "info",
    "review": "warn.bold",
    "running": "accent",
}


class PlanRow(NamedTuple):
    """One row of the table: an item, or a lane that has no items of its own."""

    lane: str
    item: ItemView | None
    is_on_chain: bool = False

    @property
    def key(self) -> str:
        return f"{self.lane} {self.item.id}" if self.item else self.lane


def plan_columns(rows: Sequence[PlanRow], width: int) -> list[Column]:
    """Return the columns of a table of this width, sized to fit these rows."""

    items, lanes, is_wide = [row.item for row in rows if row.item], {row.lane for row in rows}, width >= WIDE
    # A lane without items is named in its title too, so a narrow table needs the column only for several plans.
    shows_lanes = len(lanes if is_wide else {row.lane for row in rows if row.item}) > 1
    lane = widest("LANE", lanes, MAX_LANE_WIDTH if is_wide else 10)
    ids = widest("ITEM", {item.id for item in items}, MAX_ID_WIDTH if is_wide else 10)
    agents = {_agent_text(each, is_wide) for each in {item.agent for item in items}}
    agent = widest("AGENT", agents, MAX_AGENT_WIDTH if is_wide else 8)
    shows_agents = bool(items) if is_wide else len(agents - {""}) > 1  # the details name it too
    columns = [
        Column("LANE", lane, min_table_width=0 if shows_lanes else HIDDEN),
        Column("  ITEM", ids + 2, min_table_width=0 if items else HIDDEN),
        Column("TITLE", 1),
        Column("STATE", 11),
        Column("AGENT", agent, min_table_width=72 if shows_agents else HIDDEN),
        Column("RUNS", 4, right=True, min_table_width=WIDE),
        Column("COST", 6, right=True),
        Column("DETAILS"),
    ]
    room = width - sum(column.width + 2 for column in columns if width >= column.min_table_width) + 1
    longest = max([0 if len(items) == len(rows) else LANE_TITLE_WIDTH, *(len(item.title) for item in items)])
    columns[2] = Column("TITLE", max(5, min(longest, room * 3 // 5)))
    return columns


def item_cells(row: PlanRow, worker: WorkerView | None, now: float, *, is_wide: bool, cut_off: bool) -> list[Cell]:
    """Return an item's cells. `worker` is its worker's view, if the snapshot lists one."""
    item = row.item
    assert item
    symbol, style = item_mark(item)
    needs_you = item.shown_state in ("review", "blocked", "CI fails") or (worker is not None and worker.needs_you)
    plain = "faint" if cut_off else "muted" if item.is_closed else ""
    doing, time = ("cut off", "") if cut_off and item.is_at_work else now_text(item, worker, now)
    if item.state in ("review", "landed") or (item.state == "waiting" and worker and worker.candidates):
        doing = joined(item.figures, doing)
    details = span(
        doing, "warn" if needs_you and item.shown_state == item.state else "" if item.is_at_work else "muted"
    )
    if pull := item.pull_request:
        details = line(span(pull.text, plain or pull_request_style(pull)), span(doing and " · ", "muted"), details)
    return [
        span(row.lane, "muted"),
        line(span(f"{CHAIN_MARK if row.is_on_chain else ' '} ", "info"), span(item.id, plain or "muted")),
        span(item.title, plain or ("text.bold" if needs_you else "")),
        span(f"{symbol} {item.state_word}", "faint" if cut_off else style),
        span(_agent_text(item.agent, is_wide), "" if item.is_at_work or item.model else "muted"),
        span(str(item.runs or ""), "muted"),
        span(item.cost_text, plain),
        (details, span(time and f" · {time}", "muted")),
    ]


def whole_lane_cells(lane: LaneView, now: float, details_width: int) -> list[Cell]:
    """Return the cells of a lane that has no items of its own, and so is one piece of work."""
    doing, time = wording.row_text(lane, now, details_width)
    return [
        span(lane.name),
        span(""),
        line(span(f"{lane.name}: ", "text.bold"), lane.task.title if lane.task else "no task"),
        span(*state_text(lane)),
        span(""),
        span(str(lane.runs or ""), "muted"),
        span(wording.cost_text(lane)),
        (span(doing, "muted"), span(time and f" · {time}", "muted")),
    ]


def now_text(item: ItemView, worker: WorkerView | None, now: float) -> tuple[str, str]:
    """Return what the item is doing or waits for and, separately, a time that must stay visible."""
    if item.is_at_work and worker and (doing := wording.activity_text(worker, now, marks_log=True))[0]:
        return doing
    if item.shown_state != item.state:  # the line about its pull request says the rest
        return f"merge it after {format_names(item.waits_for)}" if item.waits_for else "", ""
    if item.state == "review" and item.waits_for:
        return f"review it after {format_names(item.waits_for)}", ""
    if item.state == "ready":
        return "moved up" if item.is_moved_up else "", ""
    if item.is_closed or item.reason == READY_FOR_REVIEW:  # the state says so
        return "", ""
    return item.reason, wording.next_run_text(item.until, now)


def _agent_text(agent: str, is_wide: bool) -> str:
    """Return the agent with its model, or on a narrow screen only the last of those."""
    return agent if is_wide else agent.rpartition(" ")[2].removeprefix("claude-")


def progress_line(lane: LaneView, *, with_name: bool) -> Text:
    """Return how many of the lane's items have landed, and how many are in each other state."""
    landed = sum(item.state == "landed" for item in lane.plan)
    counts = (span(text, _COUNT_STYLES.get(state, "muted")) for state, text in state_counts(lane.plan).items())
    parts = dotted(span(f"{landed} of {len(lane.plan)} landed", "good" if landed else ""), *counts)
    return line(span(f"{lane.name}  " if with_name else "", "text.bold"), parts)


def chain_line(chain: Sequence[ItemView], width: int) -> Text:
    """Return the chain that decides when the plan is finished, without its middle if that does not fit."""
    if len(chain) < 2:
        return span("No open item waits for another." if chain else "No item is left.", "muted")
    head = line(
        span(f"{CHAIN_MARK} ", "info"),
        span(f"Longest chain left, {len(chain)} items: ", "muted"),
    )
    ids = [clip(item.id, MAX_ID_WIDTH) for item in chain]
    shown = ids
    for count in range(min(len(ids) - 2, width // 4), 0, -1):
        if head.cell_len + cell_len(" → ".join(shown)) <= width:
            break
        shown = [*ids[:count], "…", ids[-1]]
    return line(head, " → ".join(shown))
