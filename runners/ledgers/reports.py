"""Renders the ROI report and the bridge report as Markdown that is safe to commit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from lanes.budget import ATTEMPTS, MINUTES, REVIEW_MINUTES, TOKENS, USD
from lanes.lane import Lane
from lanes.literal import literal
from lanes.privacy import sanitised
from lanes.text import clip, money, plain
from runners.ledgers.catalogue import JOURNALS
from runners.ledgers.sources import Sources

LONGEST_CELL = 200
LATEST_DELTAS = 200


class Figure(str):
    """A cell that we formatted from numbers, so it needs no masking or escaping. Any other string may be free text."""


Table = tuple[str, Sequence[str], Iterable[Sequence[object]]]  # its title, its columns and its rows


class Report(Struct, frozen=True):
    """A Markdown report that consists of tables."""

    name: str
    file: str
    about: str
    title: str
    tables: Callable[[Sources], Iterator[Table]]

    def text(self, sources: Sources) -> str:
        """Return the report as Markdown, with free text masked and escaped."""
        root, lines = sources.survey.repo.root, [f"# {self.title}"]
        known: dict[str, str] = {}

        def cell(value: object) -> str:
            if value is None or isinstance(value, Figure | int | float):
                return "-" if value is None else value if isinstance(value, Figure) else f"{round(value, 3):,.10g}"
            if (text := str(value)) not in known:
                known[text] = _harmless(text, root)
            return known[text]

        for title, columns, rows in self.tables(sources):
            body = [f"| {' | '.join(map(cell, row))} |" for row in rows]
            head = [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
            lines += ["", f"## {title}", "", *(head + body if body else ["None."])]
        return "\n".join(lines) + "\n"


def _harmless(text: str, root: Path) -> str:
    """Return the text as one masked, clipped and escaped line.

    Masking comes first, because clipping or escaping could hide a secret from it. It is repeated after the lines are
    joined.
    """
    line = sanitised(" ".join(sanitised(plain(text), root).split()), root)
    return literal(clip(line, LONGEST_CELL))


def _rows(sources: Sources, name: str) -> list[dict[str, Any]]:
    return next(journal for journal in JOURNALS if journal.name == name).rows(sources)


def _lanes(sources: Sources) -> list[Lane]:
    site = sources.site
    return [sources.survey.lane(site, spec) for name, spec in site.specs.items() if sources.covers(name)]


def _dollars(usd: float, lane: Lane | None) -> Figure:
    crew = lane.crew if lane else ()
    is_estimate, is_partial = any(each.estimated for each in crew), any(each.unpriced_runs for each in crew)
    amount = money(usd, partial=is_partial)
    return Figure(f"~{amount}" if is_estimate else amount)


def _roi_tables(sources: Sources) -> Iterator[Table]:
    lanes = {sources.loop_id(lane.name): lane for lane in _lanes(sources)}
    classes = ("primary", "secondary", "weak", "negative")
    yield (
        "Return by week",
        ("Loop", "Week", "Cost", "Runs", "Tokens", "Minutes", "Review", *map(str.title, classes), "ROI", "Decision"),
        (
            (
                *(row["loop_id"], row["period"], _dollars(row["spent"][USD], lanes.get(row["loop_id"]))),
                *(round(row["spent"][name], 1) for name in (ATTEMPTS, TOKENS, MINUTES, REVIEW_MINUTES)),
                *(len(row["rewards"][name]) for name in classes),
                *(row["roi_score"], row["decision"]),
            )
            for row in _rows(sources, "roi")
        ),
    )
    yield (
        "Spent since the last reward",
        ("Loop", "Runs", "Cost", "Minutes"),
        (
            (name, spent.get(ATTEMPTS, 0), _dollars(spent.get(USD, 0), lane), round(spent.get(MINUTES, 0), 1))
            for name, lane in lanes.items()
            if (spent := lane.account.drought)
        ),
    )
    yield (
        "Pauses and resumes",
        ("Loop", "When", "Status", "Reason", "New strategy"),
        (
            (
                *(row["loop_id"], Figure(row["created_at"][:16] + "Z"), row["status"], row["reason"]),
                "; ".join(row.get("required_strategy_change", ())) or None,
            )
            for row in _rows(sources, "pause")
        ),
    )


def _bridge_tables(sources: Sources) -> Iterator[Table]:
    lanes, deltas = {sources.loop_id(lane.name): lane for lane in _lanes(sources)}, _rows(sources, "deltas")
    states = ("accepted", "pending", "rejected")
    found = [(row["loop_id"], row["surface_id"], row["master_status"]) for row in deltas]
    yield (
        "Surfaces",
        ("Loop", "Surface", "Level", "Goal", *map(str.title, states)),
        (
            (loop, name, surface.level, surface.goal or None, *(found.count((loop, name, each)) for each in states))
            for loop, lane in lanes.items()
            for name, surface in lane.surfaces.items()
        ),
    )
    yield "Metrics", ("Loop", "Metric", "Value", "Target", "Better", "Gap"), _metric_rows(lanes)
    fields = ("loop_id", "surface_id", "before_ref", "after_ref", "master_status", "attempt_id")
    yield (
        "Deltas" if len(deltas) <= LATEST_DELTAS else f"The latest {LATEST_DELTAS} of {len(deltas)} deltas",
        ("Loop", "Surface", "Before", "After", "Status", "Attempt"),
        ([row[name] for name in fields] for row in deltas[-LATEST_DELTAS:]),
    )


def _metric_rows(lanes: dict[str, Lane]) -> Iterator[Sequence[object]]:
    for loop, lane in lanes.items():
        for name, metric in lane.metrics.items():
            value = lane.account.measured.values.get(name) if lane.account.measured else None
            yield loop, name, value, metric.target, metric.better, None if value is None else metric.gap(value)


REPORTS = (
    Report("roi-report", "ROI_REPORT.md", "the returns and pauses, safe to commit", "ROI report", _roi_tables),
    Report(
        "bridge-report", "BRIDGE_REPORT.md", "surfaces, metrics and deltas, likewise", "Bridge report", _bridge_tables
    ),
)
