"""Chooses how a run's result is shown, and builds the table rows for runs and for saved work."""

from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

from rich.cells import cell_len

from lanes.model.types import OUTAGE_OUTCOMES
from lanes.record.run import IMPLEMENT
from lanes.util.text import format_count, format_usd
from lanes.util.times import format_clock_time, format_duration
from lanes.views.runs import DiffSize, SavedRef
from lanes.views.timeline import RunRow
from widgets.base.canvas import line, span
from widgets.base.table import Cell, Column

MAX_LANE_WIDTH = 24


class RunSymbol(Enum):
    """The symbol for each kind of result or wait, in the order in which the timeline's legend lists them."""

    LANDED = "✓"
    HELD = "!"
    FAILED = "✗"
    DISCARDED = "×"
    UNDONE = "↻"
    UNCHANGED = "○"
    UNVERIFIED = "?"
    REVIEW = "◐"
    RUNNING = "●"
    LIMITED = "◷"
    PAUSED = "‖"
    WAITING = "┄"


class RunAppearance(NamedTuple):
    """How a run's result is shown. A word, a symbol and a bar height make it readable without colour."""

    word: str
    symbol: RunSymbol
    bar: str
    style: str
    priority: int  # where runs share a cell of the timeline, the highest is shown


_VERDICTS = {
    "accepted": RunAppearance("landed", RunSymbol.LANDED, "▇", "good", 4),
    "candidate": RunAppearance("held", RunSymbol.HELD, "▅", "warn", 8),
    "failed_checks": RunAppearance("failed", RunSymbol.FAILED, "▃", "bad", 7),
    "conflict": RunAppearance("conflict", RunSymbol.FAILED, "▃", "bad", 7),
    "rejected": RunAppearance("rejected", RunSymbol.DISCARDED, "▃", "muted", 5),
    "undone": RunAppearance("undone", RunSymbol.UNDONE, "▃", "info", 6),
}
_RUNNING = RunAppearance("running", RunSymbol.RUNNING, "▒", "accent", 9)
_LOST = RunAppearance("crashed", RunSymbol.FAILED, "▃", "bad", 9)
_UNCHANGED = RunAppearance("no change", RunSymbol.UNCHANGED, "▁", "muted", 2)
_UNVERIFIED = RunAppearance("unverified", RunSymbol.UNVERIFIED, "▂", "info", 3)


def appearance_of(run: RunRow, crashed: Collection[str] = ()) -> RunAppearance:
    """Return how to show the run's result. `crashed` names the workers whose supervisor has died."""
    if not run.verified:
        return _UNVERIFIED
    if run.ended is None:
        return _LOST if run.lane in crashed else _RUNNING
    if run.role != IMPLEMENT and run.outcome == "success":
        return RunAppearance(run.role, RunSymbol.REVIEW, "▁", "info", 1)
    if run.awaits_checks:
        return RunAppearance("to recheck", RunSymbol.WAITING, "▁", "info", 3)
    if run.verdict == "accepted" and not run.has_landed:
        return _UNCHANGED._replace(word="accepted")
    if run.verdict in _VERDICTS:
        return _VERDICTS[run.verdict]
    if run.outcome in ("usage_limit", *OUTAGE_OUTCOMES):
        return RunAppearance("limited" if run.outcome != "api_error" else "outage", RunSymbol.LIMITED, "░", "warn", 3)
    if run.outcome == "cancelled":
        return RunAppearance("cancelled", RunSymbol.DISCARDED, "▃", "muted", 5)
    if run.outcome != "success":
        return _LOST._replace(
            word={"timeout": "timeout", "lost": "crashed"}.get(run.outcome or "", "error"), priority=7
        )
    if run.verdict is None and not run.reason:
        return _LOST if run.lane in crashed else _RUNNING._replace(word="checking")
    return _UNCHANGED if run.verdict else _UNCHANGED._replace(word="unchecked")


def run_columns(runs: Collection[RunRow], now: float) -> list[Column]:
    oldest, has_items = min((run.started for run in runs), default=now), any(run.item for run in runs)
    return [
        Column("STARTED", max(7, len(format_clock_time(oldest, now)))),
        Column("LANE, ITEM" if has_items else "LANE", max(10 * has_items, lane_width({run.label for run in runs}))),
        Column("RUN", max([3, *(len(str(run.number)) for run in runs)]), right=True, min_table_width=70),
        Column("RESULT", 12),
        Column("TOOK", 5, right=True, min_table_width=70),
        Column("COST", 7, right=True, min_table_width=76),
        Column("REWARD", 9, min_table_width=120),
        Column("WHAT CAME OF IT"),
    ]


def lane_width(lanes: Collection[str]) -> int:
    return min(MAX_LANE_WIDTH, max(map(cell_len, ("LANE", *lanes))))


def run_cells(run: RunRow, now: float, crashed: Collection[str]) -> list[Cell]:
    appearance = appearance_of(run, crashed)
    end = run.ended or (now if appearance.symbol is RunSymbol.RUNNING else None)
    return [
        span(format_clock_time(run.started, now), "muted"),
        span(run.label),
        span(str(run.number or ""), "muted"),
        span(f"{appearance.symbol.value} {appearance.word}", appearance.style),
        span("" if end is None else format_duration(end - run.started), "muted"),
        span("" if run.usd is None else format_usd(run.usd, estimated=run.estimated)),
        span(run.reward or "", "muted"),
        span(run.reason, "" if appearance.priority > 5 else "muted"),
    ]


def saved_work_columns(lanes: Collection[str]) -> list[Column]:
    return [
        Column("LANE", lane_width(lanes)),
        Column("AGE", 6, right=True),
        Column("SIZE", 19),
        Column("COMMITS", 7, right=True, min_table_width=100),
        Column("ID", 12, min_table_width=120),
        Column("WHY, AND ITS LAST COMMIT"),
    ]


def saved_work_cells(saved: SavedRef, size: DiffSize | None, now: float) -> list[Cell]:
    """Return the cells of a piece of saved work. `size` is None until it has been measured."""
    size_text = span("…", "faint")
    if size:
        size_text = line(
            format_count(size.files, "file"), span(f" +{size.added}", "good"), span(f" -{size.removed}", "bad")
        )
    return [
        span(saved.lane),
        span(format_duration(now - saved.committed_at), "muted"),
        size_text,
        span(str(size.commits or "undone") if size else "", "muted"),
        span(saved.commit[:12], "muted"),
        line(span(saved.reason and f"{saved.reason} · "), span(saved.subject, "muted" if saved.reason else "")),
    ]
