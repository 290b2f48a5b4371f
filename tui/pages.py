"""The screens of the control room. Each is a table above the detail of its selected row."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from lanes import wording
from lanes.crew_views import rows_of, whole_lanes
from lanes.model import Lesson
from lanes.views import LaneView, Snapshot
from widgets.bar import AROUND_A_RULE, Rule, tab_title
from widgets.budget import budget_tab
from widgets.canvas import line, span
from widgets.diff_view import DiffView
from widgets.document import Document, Paragraph
from widgets.evidence import checks_tab
from widgets.lanes import lane_cells, lane_columns, needs
from widgets.lessons import lesson_cells, lesson_columns, lesson_in_full
from widgets.log_view import LogView
from widgets.table import Table
from widgets.tabs import signals_tab, task_tab

FAR = 10**6
LEAST_DETAIL = 5  # lines, with its rule
AIRY_DETAIL = 14  # with this many, one is spared to set the table apart
TABS = ("activity", "task", "checks", "budget", "diff", "signals")


class Page(Vertical):
    table: Table[Any]

    def __init__(self, now: Callable[[], float], *, id: str) -> None:
        super().__init__(id=id)
        self.now = now
        self.snapshot: Snapshot | None = None
        self.rule = Rule()
        self.text = Document(classes="detail")
        self.zoomed = False
        self.filter = ""
        self._table_height = 0

    @property
    def detail(self) -> Document | LogView | DiffView:
        return self.text

    def show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.redraw()

    def redraw(self) -> None:
        if self.snapshot:
            self.fill_table(self.snapshot)
            self.table.display = not self.zoomed
            wanted = self.table.lines_wanted
            self._table_height = min(wanted + (self.size.height - wanted >= AIRY_DETAIL), max(3, self.most_rows()))
            self.table.styles.height = self._table_height
            self.fill_detail()

    @abstractmethod
    def fill_table(self, snapshot: Snapshot) -> None: ...

    @abstractmethod
    def fill_detail(self) -> None: ...

    def most_rows(self) -> int:
        return self.size.height - LEAST_DETAIL

    def on_resize(self) -> None:
        self.redraw()

    def move(self, steps: int) -> None:
        if self.zoomed:
            self.detail.move(steps)
        else:
            self.table.move(steps)
            self.fill_detail()

    def zoom(self, zoomed: bool) -> None:
        self.zoomed = zoomed and self.table.selected is not None
        self.redraw()

    def passes(self, *texts: str) -> bool:
        wanted = self.filter.removeprefix("!").casefold()
        return not wanted or any(wanted in text.casefold() for text in texts) != self.filter.startswith("!")


class LanesPage(Page):
    def __init__(self, now: Callable[[], float], *, read_only: bool) -> None:
        super().__init__(now, id="lanes")
        self.table: Table[LaneView] = Table(lambda lane: lane_cells(lane, now()))
        self.tab = TABS[0]
        self.log_view = LogView(classes="detail")
        self.diff_view = DiffView(classes="detail")
        self._needs = Document(id="needs")
        self._shown = ("", "")
        self._whole: dict[str, LaneView] = {}
        self._how_to_start = "" if read_only else " Press s to start."

    def compose(self) -> ComposeResult:
        yield from (self.table, self.rule, self._needs, self.log_view, self.diff_view, self.text)

    @property
    def detail(self) -> Document | LogView | DiffView:
        return next((view for view in (self.log_view, self.diff_view) if view.display), self.text)

    def turn_tab(self, step: int) -> None:
        self.tab = TABS[(TABS.index(self.tab) + step) % len(TABS)]
        self.fill_detail()

    def fill_table(self, snapshot: Snapshot) -> None:
        self._whole = {lane.name: lane for lane in wording.in_order(whole_lanes(snapshot.lanes))}
        crews = [rows_of(lane) for lane in self._whole.values()]
        passing = (crew for crew in crews if self.passes(*(text for row in crew for text in (row.name, row.state))))
        empty = "No lane matches the filter." if snapshot.lanes else "There is no loop here yet." + self._how_to_start
        columns = lane_columns([row for crew in crews for row in crew])
        self.table.show(columns, {row.name: row for crew in passing for row in crew}, empty=empty)

    def fill_detail(self) -> None:
        lane, now = self.table.selected, self.now()
        has_log = lane is not None and self.tab == "activity" and bool(lane.activity_mark)
        self.rule.display, self.log_view.display = lane is not None, has_log
        self.diff_view.display = lane is not None and self.tab == "diff"
        self.text.display = lane is not None and not (has_log or self.diff_view.display)
        room = self.size.height - (0 if self.zoomed else self._table_height) - 1
        note = needs(lane) if lane and room >= 6 and self.tab not in ("checks", "budget", "diff") else []
        self._needs.display = bool(note)
        self._needs.styles.max_height = max(3, room // 2)
        self._needs.show([*note, Paragraph()] if note else [])
        if lane is None:
            return

        names = {tab: tab.capitalize() + " (raw)" * (tab == "activity" and self.log_view.raw) for tab in TABS}
        tabs = (tab_title(name, current=tab == self.tab) for tab, name in names.items())
        title = line(span(lane.name, "text.bold"), span(" ─ ", "faint"), span("  ").join(tabs))
        self.rule.show(title, self._lock(lane, now, self.size.width - title.cell_len - AROUND_A_RULE))

        if has_log:
            self.log_view.show(lane.name, lane.activity_mark)
        elif self.tab == "diff":
            self.diff_view.show(lane.name, lane.diff_mark)
        else:
            self.text.show(self._tab_text(lane, now), rewind=self._shown != (lane.name, self.tab))
        self._shown = lane.name, self.tab

    def _lock(self, lane: LaneView, now: float, room: int) -> Text:
        """As much as fits. The holder is the last to go."""
        text, stale = wording.lock_text(lane, now, brief=self.size.width < 100), lane.lock and lane.lock.stale
        holder = ("stale, " if stale else "") + (text.partition(", ")[2] or text)
        fitting = next((each for each in (f"lock: {text}", text) if len(each) <= room), holder)
        return span(fitting, "warn" if stale else "muted")

    def _tab_text(self, lane: LaneView, now: float) -> list[Paragraph]:
        if self.tab == "task":
            return task_tab(lane, now, root=self.snapshot.path if self.snapshot else "")
        if self.tab == "checks":
            return checks_tab(lane)
        if self.tab == "budget":
            estimated = any(each.spent.estimated for each in self._whole.values())
            return budget_tab(self._whole[lane.lane], now, any_estimated=estimated)
        if self.tab == "signals":
            return signals_tab(lane, now)
        return [Paragraph("No run yet." + self._how_to_start * (lane.state == "idle"), "muted")]


class KnowledgePage(Page):
    def __init__(self, now: Callable[[], float]) -> None:
        super().__init__(now, id="knowledge")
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
