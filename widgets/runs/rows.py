"""Chooses how a run's result is shown, and builds the table rows for runs and for saved work."""

from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

from rich.text import Text

from lanes.model.review import READY_FOR_REVIEW
from lanes.model.types import OUTAGE_OUTCOMES
from lanes.model.worker_names import lane_of
from lanes.record.run import IMPLEMENT
from lanes.util.text import format_count, format_usd
from lanes.util.times import format_clock_time, format_duration
from lanes.views.work.change_text import VERDICT_WORDS, joined, run_title
from lanes.views.work.pull_requests import IN_PULL_REQUEST
from lanes.views.work.runs import DiffSize, SavedRef
from lanes.views.work.timeline import RunRow
from widgets.base.canvas import dotted, line, span
from widgets.base.table import HIDDEN, Cell, Column, widest
from widgets.pull_requests import pull_request_style

MAX_LANE_WIDTH = 24
WIDE = 130  # columns, from which the size, the proof and the reason each have a column


class RunSymbol(Enum):
    """The symbol for each kind of result or wait, in the order in which the timeline's legend lists them."""

    LANDED = "✓"
    HELD = "!"
    PULL_REQUEST = "◆"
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
    "accepted": RunAppearance(VERDICT_WORDS["accepted"], RunSymbol.LANDED, "▇", "good", 4),
    "candidate": RunAppearance(VERDICT_WORDS["candidate"], RunSymbol.HELD, "▅", "warn", 8),
    "failed_checks": RunAppearance(VERDICT_WORDS["failed_checks"], RunSymbol.FAILED, "▃", "bad", 7),
    "conflict": RunAppearance(VERDICT_WORDS["conflict"], RunSymbol.FAILED, "▃", "bad", 7),
    "rejected": RunAppearance(VERDICT_WORDS["rejected"], RunSymbol.DISCARDED, "▃", "muted", 5),
    "undone": RunAppearance(VERDICT_WORDS["undone"], RunSymbol.UNDONE, "▃", "info", 6),
}
_IN_PULL_REQUEST = RunAppearance(IN_PULL_REQUEST, RunSymbol.PULL_REQUEST, "▅", "info", 5)
_FAILING_CI = RunAppearance("CI fails", RunSymbol.FAILED, "▃", "bad", 8)
_RUNNING = RunAppearance("running", RunSymbol.RUNNING, "▒", "accent", 9)
_LOST = RunAppearance("crashed", RunSymbol.FAILED, "▃", "bad", 9)
_UNCHANGED = RunAppearance(VERDICT_WORDS["unchanged"], RunSymbol.UNCHANGED, "▁", "muted", 2)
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
    if run.verdict == "candidate" and run.pull_request:
        return _FAILING_CI if run.pull_request.needs_you else _IN_PULL_REQUEST
    if run.verdict == "candidate" and run.is_held_by_gate:
        return _VERDICTS["candidate"]._replace(word="held")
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
    if run.verdict is None:  # only work that has passed its checks gets a proof
        return _UNCHANGED._replace(word="sent back" if run.proof else "unchecked")
    return _UNCHANGED


def _title(run: RunRow) -> str:
    return run_title(run.role, run.number, run.title, is_conversation=run.is_conversation)


def run_columns(runs: Collection[RunRow], now: float, width: int, *, shows_rewards: bool) -> list[Column]:
    """Return the columns of a table of this width. In a narrow one, the first has all that is said of the work."""

    def if_wide(is_wanted: object = True) -> int:
        return WIDE if is_wanted else HIDDEN

    oldest, is_wide = min((run.started for run in runs), default=now), width >= WIDE
    sizes, proofs = {run.size for run in runs}, {run.short_proof for run in runs}
    lanes = {_lane_text(run, is_wide) for run in runs}
    has_several = len(lanes) > 1
    return [
        Column("WORK", widest("WORK", set(map(_title, runs)), width * 3 // 10) if is_wide else 0),
        Column("SIZE", widest("SIZE", sizes, 16), min_table_width=if_wide(any(sizes))),
        Column("PROOF", widest("PROOF", proofs, 20), min_table_width=if_wide(any(proofs))),
        Column("RESULT", 12),
        Column(
            "LANE",
            widest("LANE", lanes, MAX_LANE_WIDTH if is_wide else 12),
            min_table_width=0 if has_several else WIDE,
        ),
        Column("RUN", max([3, *(len(str(run.number)) for run in runs)]), right=True, min_table_width=WIDE),
        Column("STARTED", max(7, len(format_clock_time(oldest, now)))),
        Column("TOOK", 5, right=True, min_table_width=110),
        Column("COST", 6 + any(run.estimated for run in runs), right=True, min_table_width=90 if has_several else 76),
        Column("REWARD", 9, min_table_width=120 if shows_rewards else HIDDEN),
        Column("DETAILS", min_table_width=WIDE),
    ]


def _lane_text(run: RunRow, is_wide: bool) -> str:
    return run.label if is_wide else lane_of(run.lane)


def run_cells(run: RunRow, now: float, crashed: Collection[str], *, is_wide: bool, shows_reward: bool) -> list[Cell]:
    appearance = appearance_of(run, crashed)
    end = run.ended or (now if appearance.symbol is RunSymbol.RUNNING else None)
    title = span(_title(run), "" if run.title else "muted")
    reason = span(_details_text(run, now), "" if appearance.priority > 5 else "muted")
    size, proof = span(run.size, "muted"), span(run.short_proof, "muted")
    return [
        title if is_wide else _work_cell(run, title, reason),
        size,
        proof,
        span(f"{appearance.symbol.value} {appearance.word}", appearance.style),
        span(_lane_text(run, is_wide), "muted"),
        span(str(run.number or ""), "muted"),
        span(format_clock_time(run.started, now), "muted"),
        span("" if end is None else format_duration(end - run.started), "muted"),
        span("" if run.usd is None else format_usd(run.usd, estimated=run.estimated)),
        span((shows_reward and run.reward) or "", "muted"),
        reason,
    ]


def _details_text(run: RunRow, now: float) -> str:
    """Return what adds to the result. That includes when the work landed, which may be long after its bar ends."""
    if run.has_landed and run.settled and run.change:
        return joined(run.result_text, f"at {format_clock_time(run.settled, now)}")
    return "" if run.result_text == READY_FOR_REVIEW else run.result_text


def _work_cell(run: RunRow, title: Text, reason: Text) -> Cell:
    """Return the title, the size and the proof, and then the reason unless the result says as much."""
    if run.pull_request:
        return title, span(f" · {run.pull_request.text}", pull_request_style(run.pull_request))
    is_plain = run.change is not None and (run.has_landed or (run.verdict == "candidate" and not run.is_held_by_gate))
    parts = [title, span(joined(run.size, run.short_proof), "muted"), None if is_plain else reason]
    return dotted(*parts)


def saved_work_columns(lanes: Collection[str]) -> list[Column]:
    return [
        Column("LANE", widest("LANE", lanes, MAX_LANE_WIDTH)),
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
            format_count(size.files, "file"), span(f" +{size.added}", "good"), span(f" −{size.removed}", "bad")
        )
    return [
        span(saved.lane),
        span(format_duration(now - saved.committed_at), "muted"),
        size_text,
        span(str(size.commits or "undone") if size else "", "muted"),
        span(saved.commit[:12], "muted"),
        line(span(saved.reason and f"{saved.reason} · "), span(saved.subject, "muted" if saved.reason else "")),
    ]
