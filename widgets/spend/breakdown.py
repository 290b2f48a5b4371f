"""Draws the lists that say where the money went: by item or change, by agent, by result, and what made no progress."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from lanes.model.spending.cost import CostTotal, sum_costs
from lanes.util.text import format_count
from lanes.views.spending import WorkCost, WorkResult
from lanes.views.work.change_text import QUESTION, TO_REVIEW, joined
from widgets.base.canvas import align_ends, fit, line, span
from widgets.spend.plot import cost_bar
from widgets.spend.rows import SpendRow

MIN_TITLE_WIDTH = 20
MAX_LANE_WIDTH = 16
OTHER_COLUMNS_WIDTH = 34  # about, for an entry's lane, runs and cost
MAX_AGENTS = 6
BAR_WIDTH = 10
UNKNOWN_AGENT = "unknown agent"

_RESULT_LOOKS: dict[WorkResult, tuple[str, str]] = {  # the words and the style
    "landed": ("landed", "good"),
    "review": (TO_REVIEW, "warn"),
    "open": ("not landed yet", "muted"),
    "question": (QUESTION, "warn"),
    "planning": ("planning", "muted"),
    "external": ("not checked", "muted"),
    "no_progress": ("no progress", "warn"),
}


def heading(title: str, width: int, note: str = "") -> Text:
    """Return the line above a list, with `note` at its right end."""
    return align_ends(span(f" {title}", "text.bold"), span(f"{note} ", "muted"), width)


def percent_text(part: CostTotal, whole: CostTotal) -> str:
    """Return the part's share of the known dollars, or "" if it has none."""
    return f"{max(1, round(100 * part.usd / whole.usd))}%" if part.usd > 0 and whole.usd > 0 else ""


def work_list(row: SpendRow, width: int, max_rows: int) -> list[Text]:
    """Return a heading, and up to `max_rows` lines for the costliest items and changes."""
    spending = row.spending
    works = _fitting(spending.works, spending.work_count, max_rows)
    states = {(lane.name, item.id): item.state_word for lane in row.lanes for item in lane.plan}

    def result(work: WorkCost) -> Text:
        state = states.get((work.lane, work.item), "")
        if state in ("running", "blocked", QUESTION, "skipped"):  # this says more than its last verdict does
            return span(state, "warn" if state in ("blocked", QUESTION) else "muted")
        return span(*_RESULT_LOOKS[work.result])

    results = list(map(result, works))
    lines = _work_lines(row, works, results, max((each.cell_len for each in results), default=0), width, has_bars=True)
    rest = _rest_line(works, spending.work_count, spending.cost, width)
    return [heading("Spent on", width), *lines, *rest]


def wasted_list(row: SpendRow, width: int, max_rows: int) -> list[Text]:
    """Return a heading, and up to `max_rows` lines for the runs that made no progress, each with the reason."""
    spending = row.spending
    if not spending.wasted:
        return [line(span(" Of that, made no progress  ", "text.bold"), span("no run", "muted"))]
    works = _fitting(spending.wasted, spending.wasted_count, max_rows)
    reasons = [span(each.reason, "warn") for each in works]
    room = max(width // 3, width - max(span(each.title).cell_len for each in works) - OTHER_COLUMNS_WIDTH)
    lines = _work_lines(row, works, reasons, min(max(each.cell_len for each in reasons), room), width)
    share = percent_text(spending.wasted_cost, spending.cost)
    title = joined(spending.wasted_cost.text(), share and f"{share} of the cost")
    rest = _rest_line(works, spending.wasted_count, spending.wasted_cost, width) if max_rows > 1 else []
    return [heading("Of that, made no progress", width, title), *lines, *rest]


def _fitting(works: Sequence[WorkCost], count: int, max_rows: int) -> Sequence[WorkCost]:
    """Return the entries to show, leaving a line for the sum of the others if there are any."""
    return works if len(works) == count <= max_rows else works[: max(1, max_rows - 1)]


def _rest_line(shown: Sequence[WorkCost], count: int, total: CostTotal, width: int) -> list[Text]:
    if count <= len(shown):
        return []
    cost = total - sum_costs(each.cost for each in shown)
    return [align_ends(span(f"   and {count - len(shown):,} more", "muted"), span(f"{cost.text()} ", "muted"), width)]


def _work_lines(
    row: SpendRow,
    works: Sequence[WorkCost],
    notes: Sequence[Text],
    note_width: int,
    width: int,
    *,
    has_bars: bool = False,
) -> list[Text]:
    """Return a line for each entry: its title, its lane among several, its runs, its note and its cost."""
    if not works:
        return []
    has_several_lanes = len({each.lane for each in (*row.spending.works, *works)}) > 1
    lanes = [span(each.lane if has_several_lanes else "", "muted") for each in works]
    runs = [span("" if each.result == "planning" else format_count(each.runs, "run"), "muted") for each in works]
    costs = [span(each.cost.text()) for each in works]
    lane_width = min(max(each.cell_len for each in lanes), MAX_LANE_WIDTH)
    runs_width, cost_width = (max(each.cell_len for each in column) for column in (runs, costs))
    room = width - 4 - sum(each + 2 for each in (runs_width, note_width, cost_width) if each)
    lane_width = lane_width if room - lane_width - 2 >= MIN_TITLE_WIDTH else 0
    room -= lane_width and lane_width + 2
    # Bars get only room that the titles do not need.
    longest = max(span(each.title).cell_len for each in row.spending.works)
    bar_width = BAR_WIDTH if has_bars and room - BAR_WIDTH - 2 >= longest else 0
    title_width, top = room - (bar_width and bar_width + 2), row.spending.works[0].cost.usd
    lines = []
    for work, lane, run_count, note, cost in zip(works, lanes, runs, notes, costs, strict=True):
        cells = [
            fit(span(work.title), title_width),
            fit(lane, lane_width),
            fit(run_count, runs_width, right=True),
            fit(note, note_width),
            fit(cost_bar(work.cost, top, bar_width), bar_width),
            fit(cost, cost_width, right=True),
        ]
        lines.append(line("   ", span("  ").join(each for each in cells if each.cell_len)))
    return lines


def agents_text(row: SpendRow) -> str:
    """Return each agent's cost as one line, the costliest first."""
    return " · ".join(f"{name} {cost.text()}" for name, cost in _agent_costs(row).items())


def agent_list(row: SpendRow, width: int) -> list[Text]:
    """Return a heading and a bar for each agent. Reviews and nested runs count for the agent that made them."""
    return [heading("By agent", width), *_share_lines(_agent_costs(row), row.cost, width)]


def result_list(row: SpendRow, width: int) -> list[Text]:
    """Return a heading and a bar for each thing that came of the runs."""
    by_result = row.spending.by_result
    costs = {words: by_result[result] for result, (words, _) in _RESULT_LOOKS.items() if result in by_result}
    return [heading("By result", width), *_share_lines(costs, row.cost, width)]


def _agent_costs(row: SpendRow) -> dict[str, CostTotal]:
    agents = sorted(row.spending.by_agent.items(), key=lambda each: -each[1].usd)
    if len(agents) > MAX_AGENTS:
        others = agents[MAX_AGENTS - 1 :]
        agents[MAX_AGENTS - 1 :] = [(f"{len(others)} others", sum_costs(cost for _, cost in others))]
    return {name or UNKNOWN_AGENT: cost for name, cost in agents}


def _share_lines(costs: Mapping[str, CostTotal], total: CostTotal, width: int) -> list[Text]:
    name_width, cost_width = width * 2 // 5, max(8, len(total.text()))
    bar_width = max(1, width - name_width - cost_width - 13)
    return [
        line(
            "   ",
            fit(span(name), name_width),
            "  ",
            fit(cost_bar(cost, total.usd, bar_width), bar_width),
            fit(span(percent_text(cost, total), "muted"), 5, right=True),
            fit(span(cost.text()), cost_width + 2, right=True),
        )
        for name, cost in costs.items()
    ]
