"""Renders the ROI report and the bridge report as Markdown that is safe to commit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from lanes.formats.markdown_escape import escape_markdown
from lanes.model.spending.budget import ATTEMPTS, MINUTES, REVIEW_MINUTES, TOKENS, USD
from lanes.model.spending.cost import sum_costs
from lanes.state.worker import Worker
from lanes.util.private_data import mask_leaks
from lanes.util.text import clip, format_usd, to_printable
from runners.ledgers.catalogue import APPEND_ONLY_LEDGERS
from runners.ledgers.sources import LedgerSources

MAX_CELL_LENGTH = 200
MAX_DELTAS = 200


class NumericCell(str):
    """A cell that we formatted from numbers, so it needs no masking or escaping. Any other string may be free text."""


ReportTable = tuple[str, Sequence[str], Iterable[Sequence[object]]]  # its title, its columns and its rows


class LedgerReport(Struct, frozen=True):
    """A Markdown report that consists of tables."""

    name: str
    file: str
    description: str
    title: str
    tables: Callable[[LedgerSources], Iterator[ReportTable]]

    def render(self, sources: LedgerSources) -> str:
        """Return the report as Markdown, with free text masked and escaped."""
        root, lines = sources.reader.repo.root, [f"# {self.title}"]
        escaped: dict[str, str] = {}

        def cell(value: object) -> str:
            if value is None or isinstance(value, NumericCell | int | float):
                return "-" if value is None else value if isinstance(value, NumericCell) else f"{round(value, 3):,.10g}"
            if (text := str(value)) not in escaped:
                escaped[text] = _safe_cell(text, root)
            return escaped[text]

        for title, columns, rows in self.tables(sources):
            body = [f"| {' | '.join(map(cell, row))} |" for row in rows]
            head = [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
            lines += ["", f"## {title}", "", *(head + body if body else ["None."])]
        return "\n".join(lines) + "\n"


def _safe_cell(text: str, root: Path) -> str:
    """Return the text as one masked, clipped and escaped line.

    Masking comes first, because clipping or escaping could hide a secret from it. It is repeated after the lines are
    joined.
    """
    line = mask_leaks(" ".join(mask_leaks(to_printable(text), root).split()), root)
    return escape_markdown(clip(line, MAX_CELL_LENGTH))


def _ledger_rows(sources: LedgerSources, name: str) -> list[dict[str, Any]]:
    return next(ledger for ledger in APPEND_ONLY_LEDGERS if ledger.name == name).rows(sources)


def _workers_by_loop_id(sources: LedgerSources) -> dict[str, Worker]:
    repo_state = sources.repo_state
    specs = (spec for name, spec in repo_state.specs.items() if sources.covers(name))
    return {sources.loop_id(spec.name): sources.reader.read_worker(repo_state, spec) for spec in specs}


def _dollars(usd: float, worker: Worker | None) -> NumericCell:
    cost = sum_costs(each.cost for each in (worker.worker_histories if worker else ()))
    return NumericCell(format_usd(usd, partial=cost.partial, estimated=cost.estimated))


def _roi_tables(sources: LedgerSources) -> Iterator[ReportTable]:
    workers = _workers_by_loop_id(sources)
    classes = ("primary", "secondary", "weak", "negative")
    yield (
        "Return by week",
        ("Loop", "Week", "Cost", "Runs", "Tokens", "Minutes", "Review", *map(str.title, classes), "ROI", "Decision"),
        (
            (
                *(row["loop_id"], row["period"], _dollars(row["spent"][USD], workers.get(row["loop_id"]))),
                *(round(row["spent"][name], 1) for name in (ATTEMPTS, TOKENS, MINUTES, REVIEW_MINUTES)),
                *(len(row["rewards"][name]) for name in classes),
                *(row["roi_score"], row["decision"]),
            )
            for row in _ledger_rows(sources, "roi")
        ),
    )
    yield (
        "Spent since the last reward",
        ("Loop", "Runs", "Cost", "Minutes"),
        (
            (name, spent.get(ATTEMPTS, 0), _dollars(spent.get(USD, 0), worker), round(spent.get(MINUTES, 0), 1))
            for name, worker in workers.items()
            if (spent := worker.lane_history.spend_since_reward)
        ),
    )
    yield (
        "Pauses and resumes",
        ("Loop", "When", "Status", "Reason", "New strategy"),
        (
            (
                *(row["loop_id"], NumericCell(row["created_at"][:16] + "Z"), row["status"], row["reason"]),
                "; ".join(row.get("required_strategy_change", ())) or None,
            )
            for row in _ledger_rows(sources, "pause")
        ),
    )


def _bridge_tables(sources: LedgerSources) -> Iterator[ReportTable]:
    workers = _workers_by_loop_id(sources)
    deltas = _ledger_rows(sources, "deltas")
    states = ("accepted", "pending", "rejected")
    found = [(row["loop_id"], row["surface_id"], row["master_status"]) for row in deltas]
    yield (
        "Surfaces",
        ("Loop", "Surface", "Level", "Goal", *map(str.title, states)),
        (
            (loop, name, surface.level, surface.goal or None, *(found.count((loop, name, each)) for each in states))
            for loop, worker in workers.items()
            for name, surface in worker.surfaces.items()
        ),
    )
    yield "Metrics", ("Loop", "Metric", "Value", "Target", "Better", "Gap"), _metric_rows(workers)
    fields = ("loop_id", "surface_id", "before_ref", "after_ref", "master_status", "attempt_id")
    yield (
        "Deltas" if len(deltas) <= MAX_DELTAS else f"The latest {MAX_DELTAS} of {len(deltas)} deltas",
        ("Loop", "Surface", "Before", "After", "Status", "Attempt"),
        ([row[name] for name in fields] for row in deltas[-MAX_DELTAS:]),
    )


def _metric_rows(workers: dict[str, Worker]) -> Iterator[Sequence[object]]:
    for loop, worker in workers.items():
        for name, metric in worker.metrics.items():
            value = worker.lane_history.latest_metrics.values.get(name) if worker.lane_history.latest_metrics else None
            yield loop, name, value, metric.target, metric.better, None if value is None else metric.gap(value)


REPORTS = (
    LedgerReport("roi-report", "ROI_REPORT.md", "the returns and pauses, safe to commit", "ROI report", _roi_tables),
    LedgerReport(
        "bridge-report",
        "BRIDGE_REPORT.md",
        "surfaces, metrics and deltas, safe to commit",
        "Bridge report",
        _bridge_tables,
    ),
)
