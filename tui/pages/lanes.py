"""The Lanes screen."""

from msgspec import structs
from textual.app import ComposeResult

from lanes.views import wording
from lanes.views.snapshot import LaneView, Snapshot, WorkerView
from lanes.views.work.items import ItemView
from lanes.views.workers import group_by_lane, listed_workers, work_in_diff, workers_with_activity
from runners.api.work.changes import GetWorkerChanges
from tui.actions.base import ActionContext
from tui.keymap import key_hint
from tui.pages.activity import ActivityPage
from tui.pages.base import PageHost
from tui.pages.diff import work_heading
from widgets.base.bar import DIVIDER_PADDING, tab_title
from widgets.base.canvas import line, span
from widgets.base.document import Document, Paragraph
from widgets.base.table import Cell, Table
from widgets.diffs.diff_view import DiffView
from widgets.lanes.checks_tab import checks_tab
from widgets.lanes.rows import host_note, lane_cells, lane_columns, lock_warning, needs_you_note
from widgets.lanes.tabs import signals_tab, task_tab
from widgets.logs.log_view import LogView
from widgets.plan.details import item_details
from widgets.spend.budget_tab import budget_tab

TABS = ("activity", "task", "checks", "budget", "diff", "signals")


class LanesPage(ActivityPage):
    """Lists the lanes and their workers, with tabs for the selected one's details."""

    def __init__(self, host: PageHost) -> None:
        super().__init__(host, id="lanes")
        self.table: Table[WorkerView] = Table(self._cells)
        self.tab = TABS[0]
        self.marked: set[str] = set()
        self._attention_note = Document(id="needs")
        self._shown = ("", "")
        self._rows: list[WorkerView] = []  # those that pass the filter
        self._lanes_by_name: dict[str, LaneView] = {}
        self._items: dict[str, ItemView] = {}  # of the rows, by worker
        self._shows_hosts = False  # whether a lane runs on a host other than its repository's
        self._how_to_start = "" if host.repos.read_only else f" Press {key_hint('start')} to start."

    def compose(self) -> ComposeResult:
        yield from (
            self.table,
            self.rule,
            self._attention_note,
            self.log_view,
            self.diff_view,
            self.text,
            self.search_field,
        )

    @property
    def detail(self) -> Document | LogView | DiffView:
        return next((view for view in (self.log_view, self.diff_view) if view.display), self.text)

    def add_selection(self, context: ActionContext) -> ActionContext:
        return structs.replace(
            context,
            modes=self.log_modes,
            worker=self.table.selected,
            tab=self.tab,
            marked=frozenset(self.marked & {row.lane for row in self._rows}),
        )

    def do_mark(self) -> None:
        if row := self.table.selected:
            self.marked ^= {row.lane}
            self.move(1)

    def back(self) -> bool:
        if self.marked and not self.zoomed:
            self.marked.clear()
            return True
        return super().back()

    def switch_tab(self, step: int) -> None:
        self.leave()
        self.tab = TABS[(TABS.index(self.tab) + step) % len(TABS)]
        self.fill_detail()

    def fill_table(self, snapshot: Snapshot) -> None:
        self._lanes_by_name = {lane.name: lane for lane in wording.sort_lanes(group_by_lane(snapshot.workers))}
        rows_by_lane = [listed_workers(lane) for lane in self._lanes_by_name.values()]
        matching = (
            lane_rows
            for lane_rows in rows_by_lane
            if self.matches_filter(
                *(
                    text
                    for row in lane_rows
                    for text in (row.label, row.item_title, row.state, wording.state_word(row), row.host)
                )
            )
        )
        empty = (
            "No lane matches the filter." if snapshot.workers else wording.no_lanes_text(snapshot, self._how_to_start)
        )
        if not (snapshot.workers or len(snapshot.reachable_prefixes) == len(snapshot.repositories)):
            empty = "No lane is known yet."
        self._shows_hosts = any(each.host != snapshot.repository_of(each.name).host for each in snapshot.workers)
        listed, width = [row for lane_rows in rows_by_lane for row in lane_rows], self.size.width or self.app.size.width
        columns = lane_columns(listed, width, show_hosts=self._shows_hosts, marked=self.marked)
        self._rows = [row for lane_rows in matching for row in lane_rows]
        names = {row.name for row in self._rows if row.is_item}
        plans = (lane.plan for lane in self._lanes_by_name.values() if names)
        self._items = {item.worker: item for plan in plans for item in plan if item.worker in names}
        before = self.table.selected
        self.table.show(columns, {row.name: row for row in self._rows}, empty=empty)
        # Otherwise the next key would go to whichever item took the place of one that has left the table.
        if before and before.is_item and before.name not in names and before.lane in {row.name for row in self._rows}:
            self.table.select(before.lane)

    def _cells(self, worker: WorkerView) -> list[Cell]:
        marked, item = worker.lane in self.marked, self._items.get(worker.name)
        return lane_cells(
            worker,
            self.now(),
            marked=marked,
            show_hosts=self._shows_hosts,
            now_width=self.table.flexible_width,
            item=item,
        )

    def fill_detail(self) -> None:
        worker, now = self.table.selected, self.now()
        merged = self.merged and self.tab == "activity"
        readable = (row for row in self._rows if self.snapshot and not self.snapshot.repository_of(row.name).outage)
        shown = (
            each
            for row in (readable if merged else filter(None, [worker] if self.tab == "activity" else []))
            for each in (workers_with_activity(row) if isinstance(row, LaneView) else [row])
        )
        log_tokens = {each.name: token for each in shown if (token := each.activity_token)}
        has_log = worker is not None and self.tab == "activity" and bool(log_tokens)
        self.rule.display, self.log_view.display = worker is not None, has_log
        self.diff_view.display = worker is not None and self.tab == "diff"
        self.text.display = worker is not None and not (has_log or self.diff_view.display)
        free_lines = self.size.height - (0 if self.zoomed else self._table_height) - 1
        note = []
        if worker and free_lines >= 6 and not merged:
            is_in_tab = self.tab == "task" and worker.name in self._items  # an item's details begin with its needs
            shows_needs = self.tab not in ("checks", "budget", "diff") and not is_in_tab
            note = [*host_note(worker, now), *(needs_you_note(worker) if shows_needs else ())]
        self._attention_note.display = bool(note)
        self._attention_note.styles.max_height = max(3, free_lines // 2)
        self._attention_note.show([*note, Paragraph()] if note else [])
        if worker is None:
            return

        names = {tab: tab.capitalize() + (" (raw)" if tab == "activity" and self.log_view.raw else "") for tab in TABS}
        tabs = (tab_title(name, current=tab == self.tab) for tab, name in names.items())
        merged_title = "matching lanes" if self.filter else "all lanes"
        title_start = line(span(merged_title if merged else worker.label, "text.bold"), span(" ─ ", "faint"))
        title, modes = line(title_start, span("  ").join(tabs)), self.log_status() if has_log else line()
        if modes and title.cell_len + max(9, modes.cell_len) + DIVIDER_PADDING > self.size.width:
            title = line(title_start, tab_title(names[self.tab], current=True))
        free_width = self.size.width - title.cell_len - DIVIDER_PADDING
        self.rule.show(title, modes if modes or merged or worker.is_item else lock_warning(worker, now, free_width))

        if has_log:
            self.show_log(log_tokens)
        elif self.tab == "diff":
            self.show_diff(
                GetWorkerChanges(worker.name),
                f"{worker.diff_token} {worker.candidates}",
                work_heading(work_in_diff(worker)),
            )
        else:
            self.text.show(self._tab_text(worker, now), rewind=self._shown != (worker.name, self.tab))
        self._shown = worker.name, self.tab

    def _tab_text(self, worker: WorkerView, now: float) -> list[Paragraph]:
        if self.tab == "task":
            root = self.snapshot.repository_of(worker.name).path if self.snapshot else ""
            if item := self._items.get(worker.name):
                return item_details(item, worker, self._lanes_by_name[worker.lane], now)
            return task_tab(worker, now, root=root)
        if worker.is_watched:
            return [Paragraph("This lane is only watched. The Task tab shows what its file says.", "muted")]
        if self.tab == "checks":
            return checks_tab(worker)
        if self.tab == "budget":
            estimated = any(each.spent.estimated for each in self._lanes_by_name.values())
            return budget_tab(self._lanes_by_name[worker.lane], now, any_estimated=estimated)
        if self.tab == "signals":
            return signals_tab(worker, now)
        return [Paragraph("No run yet." + (self._how_to_start if worker.state == "idle" else ""), "muted")]
