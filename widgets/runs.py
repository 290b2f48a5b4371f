"""Chooses how a run's result is shown, and builds the table rows for runs and for saved work."""

from collections.abc import Collection
from typing import NamedTuple

from rich.cells import cell_len

from lanes.model import OUTAGE_OUTCOMES
from lanes.night import RunRow
from lanes.run import IMPLEMENT
from lanes.run_views import Saved, Size
from lanes.text import counted, money
from lanes.times import clock_time
from lanes.times import span as time_span
from widgets.canvas import line, span
from widgets.table import Cell, Column

WIDEST_LANE = 24
NEVER = 10**6  # a width that no table has


class Look(NamedTuple):
    """How a run's result is shown. A word, a symbol and a bar height make it readable without colour."""

    word: str
    sign: str
    bar: str
    style: str
    weight: int  # where runs share a cell of the timeline, the highest is shown


_VERDICTS = {
    "accepted": Look("landed", "✓", "▇", "good", 4),
    "candidate": Look("held", "!", "▅", "warn", 8),
    "failed_checks": Look("failed", "✗", "▃", "bad", 7),
    "conflict": Look("conflict", "✗", "▃", "bad", 7),
    "rejected": Look("rejected", "×", "▃", "muted", 5),
    "undone": Look("undone", "↻", "▃", "info", 6),
}
_RUNNING = Look("running", "●", "▒", "accent", 9)
_LOST = Look("crashed", "✗", "▃", "bad", 9)
_UNCHANGED = Look("no change", "○", "▁", "muted", 2)
_UNVERIFIED = Look("unverified", "?", "▂", "info", 3)


def look_of(run: RunRow, crashed: Collection[str] = ()) -> Look:
    """Return how to show the run's result. `crashed` names the workers whose supervisor has died."""
    if not run.verified:
        return _UNVERIFIED
    if run.ended is None:
        return _LOST if run.lane in crashed else _RUNNING
    if run.role != IMPLEMENT and run.outcome == "success":
        return Look(run.role, "◐", "▁", "info", 1)
    if run.verdict in _VERDICTS:
        return _VERDICTS[run.verdict]
    if run.outcome in ("usage_limit", *OUTAGE_OUTCOMES):
        return Look("limited" if run.outcome != "api_error" else "outage", "◷", "░", "warn", 3)
    if run.outcome == "cancelled":
        return Look("cancelled", "×", "▃", "muted", 5)
    if run.outcome != "success":
        return _LOST._replace(word={"timeout": "timeout", "lost": "crashed"}.get(run.outcome or "", "error"), weight=7)
    if run.verdict is None and not run.reason:
        return _LOST if run.lane in crashed else _RUNNING._replace(word="checking")
    return _UNCHANGED if run.verdict else _UNCHANGED._replace(word="unchecked")


def run_columns(runs: Collection[RunRow], now: float) -> list[Column]:
    oldest, item = min((run.started for run in runs), default=now), max((cell_len(run.item) for run in runs), default=0)
    return [
        Column("STARTED", max(7, len(clock_time(oldest, now)))),
        Column("LANE", lane_width({run.lane for run in runs})),
        Column("RUN", max([3, *(len(str(run.number)) for run in runs)]), right=True, needs=70),
        Column("RESULT", 12),
        Column("TOOK", 5, right=True, needs=70),
        Column("COST", 7, right=True, needs=76),
        Column("REWARD", 9, needs=120),
        Column("ITEM", min(16, max(4, item)), needs=140 if item else NEVER),
        Column("WHAT CAME OF IT"),
    ]


def lane_width(lanes: Collection[str]) -> int:
    return min(WIDEST_LANE, max(map(cell_len, ("LANE", *lanes))))


def run_cells(run: RunRow, now: float, crashed: Collection[str]) -> list[Cell]:
    look = look_of(run, crashed)
    end = run.ended or (now if look.word == "running" else None)
    return [
        span(clock_time(run.started, now), "muted"),
        span(run.lane),
        span(str(run.number or ""), "muted"),
        span(f"{look.sign} {look.word}", look.style),
        span("" if end is None else time_span(end - run.started), "muted"),
        span("" if run.usd is None else ("~" if run.estimated else "") + money(run.usd)),
        span(run.reward or "", "muted"),
        span(run.item, "muted"),
        span(run.reason, "" if look.weight > 5 else "muted"),
    ]


def saved_columns(lanes: Collection[str]) -> list[Column]:
    return [
        Column("LANE", lane_width(lanes)),
        Column("AGE", 6, right=True),
        Column("SIZE", 19),
        Column("COMMITS", 7, right=True, needs=100),
        Column("ID", 12, needs=120),
        Column("WHY, AND ITS LAST COMMIT"),
    ]


def saved_cells(saved: Saved, size: Size | None, now: float) -> list[Cell]:
    """Return the cells of a piece of saved work. `size` is None until it has been measured."""
    measure = span("…", "faint")
    if size:
        measure = line(counted(size.files, "file"), span(f" +{size.added}", "good"), span(f" -{size.removed}", "bad"))
    return [
        span(saved.lane),
        span(time_span(now - saved.made), "muted"),
        measure,
        span(str(size.commits or "undone") if size else "", "muted"),
        span(saved.commit[:12], "muted"),
        line(span(saved.why and f"{saved.why} · "), span(saved.subject, "muted" if saved.why else "")),
    ]
