"""The Knowledge screen."""

from textual.app import ComposeResult

from lanes.model import Lesson
from lanes.views import Snapshot
from tui.pages.base import Host, Page
from widgets.canvas import span
from widgets.lessons import lesson_cells, lesson_columns, lesson_in_full
from widgets.table import Table


class KnowledgePage(Page):
    def __init__(self, host: Host) -> None:
        super().__init__(host, id="knowledge")
        self.table: Table[Lesson] = Table(lesson_cells)
        self._shown = ""

    def compose(self) -> ComposeResult:
        yield from (self.table, self.rule, self.text)

    def most_rows(self) -> int:
        return self.size.height // 2

    def fill_table(self, snapshot: Snapshot) -> None:
        lessons = {lesson.id: lesson for lesson in snapshot.lessons if self.passes(*_searched(lesson))}
        nothing = "Nothing is learned yet. Agents add entries to .ai/knowledge/ as they finish tasks."
        empty = "No entry matches the filter." if snapshot.lessons else nothing
        self.table.show(lesson_columns(snapshot.lessons, self.size.width), lessons, empty=empty)

    def fill_detail(self) -> None:
        lesson = self.table.selected
        self.rule.display = self.text.display = lesson is not None
        if lesson:
            self.rule.show(span(lesson.id, "text.bold"))
            self.text.show(lesson_in_full(lesson), rewind=self._shown != lesson.id)
            self._shown = lesson.id


def _searched(lesson: Lesson) -> list[str]:
    triggers = [word for words in lesson.triggers.values() for word in words]
    return [lesson.id, lesson.status, lesson.summary, lesson.trigger, lesson.text, *triggers]
