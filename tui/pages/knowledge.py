"""The Knowledge screen."""

from msgspec import structs
from textual.app import ComposeResult

from lanes.learning import Firing, News, answers
from lanes.times import clock_time
from lanes.views import Snapshot
from runners.fleet import local, prefix_of
from runners.lesson_queries import Firings, NewsSince
from tui.keymap import key_hint
from tui.pages.base import Host, Page
from widgets.asking import Asking
from widgets.canvas import span
from widgets.document import Paragraph
from widgets.lessons import LessonRow, lesson_cells, lesson_columns, lesson_in_full
from widgets.table import Table

FIRINGS_EVERY = 10  # seconds, while an agent is writing


class KnowledgePage(Page):
    """Lists the lessons, with what is new and when each has fired."""

    def __init__(self, host: Host) -> None:
        super().__init__(host, id="knowledge")
        self.table: Table[LessonRow] = Table(lambda row: lesson_cells(row, self.now()))
        self._news = Asking[dict[str, News]](self, host.redraw)
        self._firings = Asking[dict[str, tuple[Firing, ...]]](self, host.redraw)
        self._rows: list[LessonRow] = []
        self._found: dict[str, LessonRow] = {}
        self._basis: object = None
        self._has_moved = False
        self._shown = ""

    def compose(self) -> ComposeResult:
        yield from (self.table, self.rule, self.text)

    def most_rows(self) -> int:
        return self.size.height // 2

    def move(self, steps: int) -> None:
        self._has_moved = True
        super().move(steps)

    def fill_table(self, snapshot: Snapshot) -> None:
        self._ask(snapshot)
        if (basis := (snapshot.lessons, self._news.answers, self._firings.answers, self.filter)) != self._basis:
            self._basis, self._rows = basis, self._in_order(snapshot)
            self._found = {row.lesson.id: row for row in self._rows if self._is_wanted(row)}
        nothing = "Nothing is learned yet. Agents add entries; so does `loop-tui knowledge add`."
        empty = f"No entry matches the filter. {key_hint('back')} clears it." if self._rows else nothing
        self.table.show(lesson_columns(self._rows, self.size.width), self._found, empty=empty)
        if not (self._has_moved or self.zoomed):  # the news arrive after the rows, and go to the top
            self.table.move(-len(self._found))

    def fill_detail(self) -> None:
        row = self.table.selected
        self.rule.display = self.text.display = row is not None
        if row:
            problems = dict.fromkeys([*self._news.problems, *self._firings.problems])
            notes = [Paragraph(f"What is new or has fired may be missing: {text}", "bad") for text in problems]
            self.rule.show(span(row.lesson.id, "text.bold"), span(self._overnight(), "muted"))
            self.text.show([*notes, *lesson_in_full(row, self.now())], rewind=self._shown != row.lesson.id)
            self._shown = row.lesson.id

    def _ask(self, snapshot: Snapshot) -> None:
        """Reload the news and the firings in the background if the snapshot suggests that they changed."""
        ask, lessons = self.host.fleet.ask, snapshot.lessons
        prefixes = [part.prefix for part in snapshot.repositories if part.lessons]
        if snapshot.night:
            since, tips = snapshot.night.since, [lane.diff_mark for lane in snapshot.lanes]
            self._news.want((since, lessons, tips), prefixes, lambda prefix: ask(NewsSince(prefix, since)))
        marks = [(lane.active, lane.landings, (lane.output_at or 0) // FIRINGS_EVERY) for lane in snapshot.lanes]
        self._firings.want((lessons, marks, snapshot.reachable), prefixes, lambda prefix: ask(Firings(prefix)))

    def _in_order(self, snapshot: Snapshot) -> list[LessonRow]:
        """Return a row for each lesson. Those with news come first, the latest on top."""
        rows = []
        for lesson in snapshot.lessons:
            prefix, key = prefix_of(lesson.id), local(lesson.id)
            firings = self._firings.answers.get(prefix, {}).get(key, ())
            named = tuple(structs.replace(each, worker=prefix + each.worker) for each in firings)
            rows.append(LessonRow(lesson, self._news.answers.get(prefix, {}).get(key), named))
        return sorted(rows, key=lambda row: (False, -(row.news.at or 0)) if row.news else (True, 0))

    def _is_wanted(self, row: LessonRow) -> bool:
        query = self.filter.removeprefix("!")
        more = [row.lesson.status, *(each.worker for each in row.firings)]
        more += ["new", row.news.lane] if row.news else []
        return not query.strip() or answers(row.lesson, query, *more) != self.filter.startswith("!")

    def _overnight(self) -> str:
        """Return a line that counts the lessons learned and confirmed in the summarised period."""
        if not (self.snapshot and self.snapshot.night and self._news.answers):
            return ""
        kinds = [row.news.what for row in self._rows if row.news]
        counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in ("learned", "confirmed") if kind in kinds)
        return f"{counts or 'nothing new'} since {clock_time(self.snapshot.night.since, self.now())}"
