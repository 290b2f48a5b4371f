"""The Knowledge screen."""

from msgspec import structs
from textual.app import ComposeResult

from lanes.views import wording
from lanes.views.lessons import LessonFiring, LessonUpdate, lesson_matches
from lanes.views.snapshot import Snapshot
from runners.api.lessons import GetLessonFirings, GetLessonUpdates
from runners.client.multi_repo import local_name, repo_prefix
from tui.keymap import key_hint
from tui.pages.base import Page, PageHost
from widgets.base.background_query import BackgroundQuery
from widgets.base.canvas import span
from widgets.base.document import Paragraph
from widgets.base.table import Table
from widgets.lessons import LessonRow, lesson_cells, lesson_columns, lesson_details

FIRINGS_REFRESH_SECONDS = 10  # seconds, while an agent is writing


class KnowledgePage(Page):
    """Lists the lessons, with what is new and when each has fired."""

    def __init__(self, host: PageHost) -> None:
        super().__init__(host, id="knowledge")
        self.table: Table[LessonRow] = Table(lambda row: lesson_cells(row, self.now()))
        self._updates = BackgroundQuery[dict[str, LessonUpdate]](self, host.redraw)
        self._firings = BackgroundQuery[dict[str, tuple[LessonFiring, ...]]](self, host.redraw)
        self._rows: list[LessonRow] = []
        self._matching_rows: dict[str, LessonRow] = {}
        self._cache_key: object = None
        self._has_moved = False
        self._shown_id = ""

    def compose(self) -> ComposeResult:
        yield from (self.table, self.rule, self.text)

    def max_table_height(self) -> int:
        return self.size.height // 2

    def move(self, steps: int) -> None:
        self._has_moved = True
        super().move(steps)

    def fill_table(self, snapshot: Snapshot) -> None:
        self._refresh_queries(snapshot)
        if (
            cache_key := (snapshot.lessons, self._updates.results, self._firings.results, self.filter)
        ) != self._cache_key:
            self._cache_key, self._rows = cache_key, self._sorted_rows(snapshot)
            self._matching_rows = {row.lesson.id: row for row in self._rows if self._row_matches(row)}
        nothing = "No lessons yet. Agents add them as they work; so does `loop-tui knowledge add`."
        empty = f"No entry matches the filter. {key_hint('back')} clears it." if self._rows else nothing
        self.table.show(lesson_columns(self._rows, self.size.width), self._matching_rows, empty=empty)
        if not (self._has_moved or self.zoomed):  # the updates arrive after the rows, and go to the top
            self.table.move(-len(self._matching_rows))

    def fill_detail(self) -> None:
        row = self.table.selected
        self.rule.display = self.text.display = row is not None
        if row:
            problems = dict.fromkeys([*self._updates.problems, *self._firings.problems])
            notes = [
                Paragraph(f"What is new, and where lessons were used, may be missing: {text}", "bad")
                for text in problems
            ]
            self.rule.show(span(row.lesson.id, "text.bold"), span(self._updates_summary(), "muted"))
            self.text.show([*notes, *lesson_details(row, self.now())], rewind=self._shown_id != row.lesson.id)
            self._shown_id = row.lesson.id

    def _refresh_queries(self, snapshot: Snapshot) -> None:
        """Reload the updates and the firings in the background if the snapshot suggests that they changed."""
        ask, lessons = self.host.repos.query, snapshot.lessons
        prefixes = [part.prefix for part in snapshot.repositories if part.lessons]
        if snapshot.timeline:
            since, tips = snapshot.timeline.since, [worker.diff_token for worker in snapshot.workers]
            self._updates.request((since, lessons, tips), prefixes, lambda prefix: ask(GetLessonUpdates(prefix, since)))
        progress = [
            (worker.active, worker.landings, (worker.output_at or 0) // FIRINGS_REFRESH_SECONDS)
            for worker in snapshot.workers
        ]
        self._firings.request(
            (lessons, progress, snapshot.reachable_prefixes), prefixes, lambda prefix: ask(GetLessonFirings(prefix))
        )

    def _sorted_rows(self, snapshot: Snapshot) -> list[LessonRow]:
        """Return a row for each lesson. Those with an update come first, the latest on top."""
        rows = []
        for lesson in snapshot.lessons:
            prefix, key = repo_prefix(lesson.id), local_name(lesson.id)
            firings = self._firings.results.get(prefix, {}).get(key, ())
            named = tuple(structs.replace(each, worker=prefix + each.worker) for each in firings)
            rows.append(LessonRow(lesson, self._updates.results.get(prefix, {}).get(key), named))
        return sorted(rows, key=lambda row: (False, -(row.update.at or 0)) if row.update else (True, 0))

    def _row_matches(self, row: LessonRow) -> bool:
        query = self.filter.removeprefix("!")
        more = [row.lesson.status, *(each.worker for each in row.firings)]
        more += ["new", row.update.worker] if row.update else []
        return not query.strip() or lesson_matches(row.lesson, query, *more) != self.filter.startswith("!")

    def _updates_summary(self) -> str:
        """Return a line that counts the lessons learned and confirmed in the summarised period."""
        if not (self.snapshot and self.snapshot.timeline and self._updates.results):
            return ""
        kinds = [row.update.kind for row in self._rows if row.update]
        counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in ("learned", "confirmed") if kind in kinds)
        return f"{counts or 'nothing new'} ({wording.period_text(self.snapshot.timeline.since, self.now())})"
