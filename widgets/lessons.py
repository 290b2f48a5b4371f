"""How a lesson looks: its row in the table, and in full."""

from collections.abc import Sequence

from lanes.model import Lesson
from widgets.canvas import span
from widgets.document import Paragraph, labelled
from widgets.table import Cell, Column


def lesson_columns(lessons: Sequence[Lesson], width: int) -> list[Column]:
    return [
        Column("ID", max([6, *(len(lesson.id) for lesson in lessons)])),
        Column("STATUS", 12),
        Column("FIRED", 5, right=True, needs=100),
        Column("HELPED", 6, right=True, needs=100),
        Column("TRIGGER", max(16, width // 5), needs=70),
        Column("LESSON"),
    ]


def lesson_cells(lesson: Lesson) -> list[Cell]:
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
        for count in (lesson.fired, lesson.helped)
    ]
    return [span(lesson.id), status, *counts, span(lesson.trigger, "muted"), span(lesson.summary)]


def lesson_in_full(lesson: Lesson) -> list[Paragraph]:
    if lesson.problem:
        return [Paragraph(lesson.problem, "bad")]
    if not lesson.path:
        return [Paragraph(lesson.summary), Paragraph(), Paragraph("The index lists it, but it has no entry.", "muted")]
    triggers = [
        each for kind, words in lesson.triggers.items() for each in labelled(kind.capitalize()[:12], [", ".join(words)])
    ]
    return [
        Paragraph(lesson.text),
        Paragraph(),
        *triggers,
        *labelled("Evidence", [lesson.evidence]),
        *labelled("Learned", [lesson.created]),
        *labelled("Type", [lesson.type]),
        *labelled("Used", [f"fired {lesson.fired}, helped {lesson.helped}"]),
        *labelled("File", [lesson.path], "muted"),
    ]
