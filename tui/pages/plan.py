"""The Plan screen: every item of every lane, with the selected one's details, log and diff."""

from msgspec import structs
from textual.app import ComposeResult
from textual.containers import Horizontal

from lanes.views import wording
from lanes.views.snapshot import LaneView, Snapshot, WorkerView
from lanes.views.work.items import ItemView, deciding_chain
from lanes.views.workers import group_by_lane, worker_of_item
from runners.api.work.changes import GetWorkerChanges
from tui.actions.base import ActionContext
from tui.actions.plan import suited_actions
from tui.keymap import key_hint
from tui.pages.activity import ActivityPage
from tui.pages.base import PageHost
from tui.pages.diff import work_heading
from widgets.base.bar import Bar, tab_title
from widgets.base.canvas import line, span
from widgets.base.document import Document, Paragraph
from widgets.base.table import Cell, Table
from widgets.diffs.diff_view import DiffView
from widgets.lanes.rows import host_note
from widgets.logs.log_view import LogView
from widgets.plan.details import item_details, whole_lane_details
from widgets.plan.rows import WIDE, PlanRow, chain_line, item_cells, plan_columns, progress_line, whole_lane_cells

TABS = ("details", "activity", "diff")
SUMMARY_LINES = 2
MIN_DETAIL_LINES = 7  # including its rule
MIN_WIDTH_FOR_LOG = 140  # from this width on, the log is shown beside the details


class PlanPage(ActivityPage):
    """Lists the items in the order of their plans. A lane that has none gets one row."""

    def __init__(self, host: PageHost) -> None:
        super().__init__(host, id="plan")
        self.table: Table[PlanRow] = Table(self._cells)
        self.tab = TABS[0]
        self._progress_bar, self._chain_bar = Bar(), Bar()
        self._panes = Horizontal(self.text, self.log_view, self.diff_view, id="panes")
        self._lanes: dict[str, LaneView] = {}
        self._listed_workers: dict[str, WorkerView] = {}  # those that the snapshot lists
        self._chains: dict[str, list[ItemView]] = {}  # by lane
        self._listed: object = None  # what the table's rows were made from
        self._shown = ("", "")

    def compose(self) -> ComposeResult:
        yield from (
            self._progress_bar,
            self._chain_bar,
            self.table,
            self.rule,
            self._panes,
            self.search_field,
        )

    @property
    def detail(self) -> Document | LogView | DiffView:
        return next((view for view in (self.text, self.log_view) if view.display), self.diff_view)

    def _worker_of(self, row: PlanRow) -> WorkerView:
        lane = self._lanes[row.lane]
        return worker_of_item(lane, row.item) if row.item else lane

    def add_selection(self, context: ActionContext) -> ActionContext:
        if (row := self.table.selected) is None:
            return context
        worker = self._worker_of(row)
        modes = self.log_modes or suited_actions(self._lanes[row.lane], row.item, worker)
        is_on_forge = "accept" in modes and worker.pull_request_to_merge
        hints = {"accept": "merge", "reject": "close", "copy_address": "copy URL"} if is_on_forge else {}
        return structs.replace(context, worker=worker, selection=row, tab=self.tab, modes=modes, hints=hints)

    def max_table_height(self) -> int:
        free_lines = self.size.height - SUMMARY_LINES
        return free_lines - max(MIN_DETAIL_LINES, free_lines // 3)

    def switch_tab(self, step: int) -> None:
        self.leave()
        self.tab = TABS[(TABS.index(self.tab) + step) % len(TABS)]
        self.fill_detail()

    def zoom(self, zoomed: bool) -> None:
        if self.zoomed and not zoomed:  # so that moving through the table reads no log or diff on the way
            self.tab = TABS[0]
        super().zoom(zoomed)

    def do_show_log(self) -> None:
        self.tab = "activity"
        self.zoom(True)

    def do_show_diff(self) -> None:
        self.tab = "diff"
        self.zoom(True)

    def do_page_down(self) -> None:
        if self._pages_table:
            self.move(self.table.size.height - 1)
        else:
            super().do_page_down()

    def do_page_up(self) -> None:
        if self._pages_table:
            self.move(1 - self.table.size.height)
        else:
            super().do_page_up()

    @property
    def _pages_table(self) -> bool:
        return not self.zoomed and self.tab == "details" and self.table.full_height > self.table.size.height

    def fill_table(self, snapshot: Snapshot) -> None:
        lanes = sorted(group_by_lane(snapshot.workers), key=lambda lane: not lane.plan)
        self._lanes = {lane.name: lane for lane in lanes}
        self._listed_workers = {worker.name: worker for worker in snapshot.workers}
        # A plan may have thousands of items, and most keys and most snapshots change none of them.
        unplanned = [(lane.state, lane.task and lane.task.title) for lane in lanes if not lane.plan]
        width = self.size.width or self.app.size.width  # the page has no size until it is first laid out
        listed = [(lane.name, lane.plan) for lane in lanes], unplanned, self.filter, width, snapshot.outage
        if listed == self._listed:
            self.table.repaint()
        else:
            self._list_rows(snapshot, lanes, width)
        self._listed = listed

    def _list_rows(self, snapshot: Snapshot, lanes: list[LaneView], width: int) -> None:
        self._chains = {lane.name: deciding_chain(lane.plan) for lane in lanes}
        rows: list[PlanRow] = []
        for lane in lanes:
            on_chain = {item.id for item in chain} if len(chain := self._chains[lane.name]) > 1 else set()
            rows += [PlanRow(lane.name, item, item.id in on_chain) for item in lane.plan] or [PlanRow(lane.name, None)]
        matching = {row.key: row for row in rows if not self.filter or self.matches_filter(*self._filter_texts(row))}
        empty = f"No item matches the filter. {key_hint('back')} clears it."
        if not rows:
            is_known = len(snapshot.reachable_prefixes) == len(snapshot.repositories)
            empty = (
                f"There is no loop here yet; see screen {key_hint('lanes')}." if is_known else "No plan is known yet."
            )
        is_first = self.table.selected is None
        self.table.show(plan_columns(rows, width) if rows else [], matching, empty=empty)
        if is_first and (
            first_open := next((row for row in matching.values() if not (row.item and row.item.is_closed)), None)
        ):
            self.table.select(first_open.key)

    def _filter_texts(self, row: PlanRow) -> tuple[str, ...]:
        lane, item = self._lanes[row.lane], row.item
        if item:
            return (
                lane.name,
                item.id,
                item.title,
                item.shown_state,
                item.state_word,
                item.agent,
                item.pull_request.text if item.pull_request else "",
            )
        return lane.name, lane.state, lane.task.title if lane.task else ""

    def _cells(self, row: PlanRow) -> list[Cell]:
        lane = self._lanes[row.lane]
        if row.item is None:
            return whole_lane_cells(lane, self.now(), self.table.flexible_width)
        worker = self._listed_workers.get(row.item.worker)
        return item_cells(row, worker, self.now(), is_wide=self.size.width >= WIDE, cut_off=lane.cut_off)

    def fill_detail(self) -> None:
        row, now = self.table.selected, self.now()
        self._show_summary(self._lanes[row.lane] if row else None)
        self.rule.display = self._panes.display = row is not None
        if row is None:
            return
        lane, worker = self._lanes[row.lane], self._worker_of(row)
        token = worker.activity_token
        has_room_for_log = self.tab == "details" and self.size.width >= MIN_WIDTH_FOR_LOG and not self.zoomed
        self.log_view.display = token is not None and (self.tab == "activity" or has_room_for_log)
        self.diff_view.display = self.tab == "diff"
        self.text.display = self.tab == "details" or not (self.log_view.display or self.diff_view.display)

        tabs = span("  ").join(tab_title(tab.capitalize(), current=tab == self.tab) for tab in TABS)
        modes = self.log_status() if self.tab == "activity" else None
        self.rule.show(line(span(worker.label, "text.bold"), span(" ─ ", "faint"), tabs), modes)
        if token and self.log_view.display:
            self.show_log({worker.name: token})
        if self.diff_view.display:
            self.show_diff(
                GetWorkerChanges(worker.name), worker.diff_token, work_heading(row.item.work if row.item else lane.work)
            )
        if self.text.display:
            text = [Paragraph("It has had no run yet.", "muted")]
            if self.tab == "details":
                text = item_details(row.item, worker, lane, now) if row.item else whole_lane_details(lane)
            self.text.show([*host_note(lane, now), *text], rewind=self._shown != (row.key, self.tab))
        self._shown = row.key, self.tab

    def _show_summary(self, lane: LaneView | None) -> None:
        """Sum up the plan of the selected row's lane. The lines stay if it has none, so the table keeps still."""
        has_plans = any(each.plan for each in self._lanes.values())
        self._progress_bar.display = self._chain_bar.display = has_plans and not self.zoomed
        if lane and lane.plan:
            own = lane.workers[0]
            is_news = own.state != "waiting" and not (own.state == "idle" and lane.supervisor_pid)
            state = "not running" if own.state == "idle" else own.state
            style = "warn" if own.needs_you else "muted"
            proposed = span("changes are proposed" if lane.proposals else "", "warn.bold")
            self._progress_bar.show(progress_line(lane, with_name=len(self._lanes) > 1), proposed)
            note = span(f"lane {state}" if is_news else "", style)
            self._chain_bar.show(chain_line(self._chains[lane.name], self.size.width - note.cell_len - 4), note)
        else:
            items = wording.items_text(lane) if lane else ""
            self._progress_bar.show(
                line(span(f"{lane.name}  ", "text.bold"), items and f"{items} ticked") if lane else line()
            )
            self._chain_bar.show(line())
