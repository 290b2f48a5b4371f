"""Builds a lesson's table row and its details."""

from collections.abc import Sequence

from msgspec import Struct

from lanes.model.types import Lesson
from lanes.model.worker_names import worker_label
from lanes.util.text import format_count
from lanes.util.times import format_clock_time
from lanes.views.lessons import LessonFiring, LessonUpdate
from lanes.views.work.change_text import joined
from widgets.base.canvas import span
from widgets.base.document import Paragraph, labelled, with_label
from widgets.base.table import HIDDEN, Cell, Column

_RESULT_MARKS = {
    "helped": ("✓", "good", "helped"),
    "recurred": ("✗", "bad", "the error came again"),
    "not_landed": ("·", "muted", "the run has not landed"),
    "in_flight": ("●", "accent", "running now"),
    "untold": ("·", "muted", ""),
}


class LessonRow(Struct, frozen=True):
    """A lesson, with what is new about it and the runs in which it fired."""

    lesson: Lesson
    update: LessonUpdate | None = None
    firings: tuple[LessonFiring, ...] = ()


def lesson_columns(rows: Sequence[LessonRow], width: int) -> list[Column]:
    return [
        Column("ID", max([6, *(span(row.lesson.id).cell_len for row in rows)])),
        Column("NEW", 5, min_table_width=0 if any(row.update for row in rows) else HIDDEN),
        Column("STATUS", 12),
        Column("USED", 5, right=True, min_table_width=70),
        Column("HELPED", 6, right=True, min_table_width=70 if any(row.lesson.helped for row in rows) else HIDDEN),
        Column("LAST USED", 22, min_table_width=140),
        Column("TRIGGER", max(16, width // 5), min_table_width=100),
        Column("LESSON"),
    ]


def lesson_cells(row: LessonRow, now: float) -> list[Cell]:
    lesson = row.lesson
    if lesson.problem:
        status = span("! unreadable", "bad")
    elif not lesson.path:
        status = span("○ index only", "muted")
    elif lesson.status == "confirmed":
        status = span("✓ confirmed", "good")
    else:
        status = span(f"? {lesson.status or 'unmarked'}", "warn")
    counts = [
        span(str(count) if lesson.path and not lesson.problem else "", "muted")
        for count in (lesson.fired, lesson.helped or "")
    ]
    last = "".join(f"{format_clock_time(each.at, now)} {worker_label(each.worker)}" for each in row.firings[:1])
    return [
        span(lesson.id, "text.bold" if row.update else ""),
        span(("◆ new" if row.update.kind == "learned" else "◆ now") if row.update else "", "info"),
        status,
        *counts,
        span(last, "muted"),
        span(lesson.trigger, "muted"),
        span(lesson.summary),
    ]


def lesson_details(row: LessonRow, now: float) -> list[Paragraph]:
    """Return the lesson's text, usage, triggers and metadata."""
    lesson = row.lesson
    if lesson.problem:
        return [Paragraph(lesson.problem, "bad")]
    if not lesson.path:
        return [Paragraph(lesson.summary), Paragraph(), Paragraph("The index lists it, but it has no entry.", "muted")]
    triggers = [
        each for kind, words in lesson.triggers.items() for each in labelled(f"For {kind}"[:12], [", ".join(words)])
    ]
    return [
        Paragraph(lesson.text),
        Paragraph(),
        *labelled("New", [_update_text(row.update, now) if row.update else ""], "info"),
        *labelled("Used", [_use_text(row)]),
        *with_label("Runs", _firing_rows(row.firings, now)),
        *labelled("Runs", ["none in this clone's record"] if lesson.fired and not row.firings else [], "muted"),
        *triggers,
        *labelled("Evidence", [lesson.evidence]),
        *labelled("Created", [lesson.created]),
        *labelled("Type", [lesson.type]),
        *labelled("Saved in", [lesson.path], "muted"),
    ]


def _use_text(row: LessonRow) -> str:
    """Say how often the lesson was used. Its own count has only the runs that have ended."""
    lesson, running = row.lesson, sum(each.result == "in_flight" for each in row.firings)
    text = f"in {format_count(lesson.fired, 'run')}" + (f", and in {running} more running now" if running else "")
    return text + (f"; it helped in {lesson.helped}" if lesson.helped else "")


def _update_text(update: LessonUpdate, now: float) -> str:
    when = f" at {format_clock_time(update.at, now)}" if update.at else ""
    return f"{update.kind}{when}" + (f" by {worker_label(update.worker)}" if update.worker else "")


def _firing_rows(firings: Sequence[LessonFiring], now: float) -> list[Paragraph]:
    heads = [(format_clock_time(each.at, now), worker_label(each.worker), f"run {each.number}") for each in firings]
    widths = [max(map(len, column)) for column in zip(*heads, strict=True)]
    rows = []
    for firing, head in zip(firings, heads, strict=True):
        mark, style, result = _RESULT_MARKS[firing.result]
        columns = "  ".join(word.ljust(width) for word, width in zip(head, widths, strict=True))
        outcome = joined(firing.cause and f"matched {firing.cause}", result)
        rows.append(Paragraph(outcome, "", "", f"{mark} {columns} ", style))
    return rows
