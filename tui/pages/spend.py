"""The Spend screen."""

import time

from msgspec import structs
from textual.app import ComposeResult

from lanes.model.spending.cost import CostTotal
from lanes.views import wording
from lanes.views.snapshot import Snapshot
from lanes.views.spending import SpendReport
from lanes.views.workers import group_by_lane
from runners.api.spend import GetSpendReport
from tui.actions.base import ActionContext
from tui.keymap import key_hint
from tui.pages.base import Page, PageHost
from widgets.base.background_query import BackgroundQuery
from widgets.base.bar import tab_title
from widgets.base.canvas import line, span
from widgets.base.document import Paragraph
from widgets.base.table import Cell, Table
from widgets.spend.detail import SpendContent, SpendDetail
from widgets.spend.plot import DAY, HOUR, CostSeries
from widgets.spend.rows import SpendRow, spend_cells, spend_columns, spend_rows

SUMMARY_TAB = "night"
PERIODS = {"24 hours": DAY, "7 days": 7 * DAY, "30 days": 30 * DAY}
TABS = (SUMMARY_TAB, *PERIODS)


class SpendPage(Page):
    """Lists what each lane has spent in a chosen period, and for the selected row on what."""

    text: SpendDetail

    def __init__(self, host: PageHost) -> None:
        super().__init__(host, id="spend")
        self.table: Table[SpendRow] = Table(self._cells)
        self.text = SpendDetail()
        self.tab = SUMMARY_TAB
        self._queries = {tab: BackgroundQuery[SpendReport](self, host.redraw) for tab in TABS}
        self._tabs_to_load = list(TABS)
        self._rows: list[SpendRow] = []
        self._cache_key: object = None
        self._computed_at = self._max_usd = 0.0
        self._bar_width = 0
        self._selected_name = ""

    def compose(self) -> ComposeResult:
        yield from (self.table, self.rule, self.text)

    @property
    def _spending(self) -> BackgroundQuery[SpendReport]:
        return self._queries[self.tab]

    def leave(self) -> None:
        self._tabs_to_load = list(TABS)

    def add_selection(self, context: ActionContext) -> ActionContext:
        lane = self.table.selected and self.table.selected.lane
        return structs.replace(super().add_selection(context), worker=lane.workers[0] if lane else None, tab=self.tab)

    def max_table_height(self) -> int:
        return max(4, self.size.height // 3)

    def switch_tab(self, step: int) -> None:
        tabs = list(self._tab_names())
        self.tab = tabs[(tabs.index(self.tab) + step) % len(tabs)]

    def _tab_names(self) -> dict[str, str]:
        """Return the name of each tab, without the one that only repeats the summary's period."""
        period = wording.period_text(self._summary_start(self.snapshot), self.now()) if self.snapshot else ""
        others = {tab: tab for tab in PERIODS if tab == self.tab or f"last {tab}" != period}
        return {SUMMARY_TAB: period[:1].upper() + period[1:], **others}

    def fill_table(self, snapshot: Snapshot) -> None:
        self._refresh_spending(snapshot)
        now = self.now()
        if (cache_key := (snapshot, self._spending.results, now // 60)) != self._cache_key:
            self._cache_key, self._computed_at = cache_key, now
            self._rows = spend_rows(snapshot, group_by_lane(snapshot.workers), self._spending.results, now)
        columns = spend_columns(self._rows, self.size.width, self._computed_at)
        self._max_usd = max((row.cost.usd for row in self._rows if row.lane), default=0)
        self._bar_width = columns[-1].width
        # A sole lane's row is the total too, unless a removed lane has spent something.
        is_total_redundant = len(self._rows) == 2 and self._rows[0].cost == self._rows[1].cost
        rows = {row.name: row for row in self._rows[is_total_redundant:] if self.matches_filter(row.name)}
        self._selected_name = self.table.selected.name if self.table.selected else self._selected_name
        was_empty = self.table.selected is None
        self.table.show(columns, rows, empty=self._empty_text(snapshot))
        if was_empty and self._selected_name in rows:  # the table has no rows while a tab's figures are loading
            self.table.select(self._selected_name)

    def fill_detail(self) -> None:
        row, now = self.table.selected, self._computed_at
        self.rule.display = self.text.display = row is not None
        if row is None or self.snapshot is None:
            return
        tabs = span("  ").join(tab_title(name, current=tab == self.tab) for tab, name in self._tab_names().items())
        self.rule.show(line(span(row.name, "text.bold"), span(" ─ ", "faint"), tabs))
        reports = self._spending.results.values()
        since = min((each.since for each in reports), default=now)
        # Skip the time before the first run, which would only squeeze the bars.
        since = max(since, min([now - HOUR, *(each.started for each in reports)]))
        series = CostSeries(row.spending.over_time, since, now, max((each.grain for each in reports), default=1))
        further = f" Press {key_hint('next_tab')} to look further back." if self.tab != TABS[-1] else ""
        notes = [Paragraph(f"Left out: {text}", "bad") for text in self._spending.problems]
        if row.cost == CostTotal():
            notes += [Paragraph(f"No run has ended in this time.{further}", "muted"), Paragraph()]
        self.text.show_content(SpendContent(row, series, tuple(notes), now, self.zoomed))

    def _refresh_spending(self, snapshot: Snapshot) -> None:
        """Reload the tab's spending if it has changed. Then load each other tab's once a visit, to have it ready."""
        self._request(self.tab, snapshot)
        while self._tabs_to_load and not any(query.is_busy for query in self._queries.values()):
            self._request(self._tabs_to_load.pop(0), snapshot)

    def _request(self, tab: str, snapshot: Snapshot) -> None:
        """Load a tab's spending in the background, unless its period and every lane's totals are as before."""
        since = self._summary_start(snapshot) if tab == SUMMARY_TAB else (self.now() - PERIODS[tab]) // 600 * 600
        totals = [
            (worker.name, worker.spent, worker.runs, worker.landings, worker.unverified_runs, worker.budget_view)
            for worker in snapshot.workers
        ]
        prefixes = [part.prefix for part in snapshot.repositories]
        self._queries[tab].request(
            (since, totals, snapshot.problems, [part.outage for part in snapshot.repositories]),
            prefixes,
            lambda prefix: self.host.repos.query(GetSpendReport(prefix, since, time.localtime(since).tm_gmtoff)),
        )

    def _summary_start(self, snapshot: Snapshot) -> float:
        """Return the start of the summarised period, or of the current hour if it is not known yet."""
        return snapshot.timeline.since if snapshot.timeline else self.now() // HOUR * HOUR

    def _cells(self, row: SpendRow) -> list[Cell]:
        return spend_cells(row, self._max_usd, self._bar_width, self._computed_at)

    def _empty_text(self, snapshot: Snapshot) -> str:
        if self._rows:
            return f"No lane matches the filter. {key_hint('back')} clears it."
        if snapshot.has_unreadable_files and not snapshot.workers:
            return wording.no_lanes_text(snapshot, "")
        if not snapshot.workers:
            return f"Nothing is spent, as there is no loop yet. Start one on screen {key_hint('lanes')}."
        return next(iter(self._spending.problems), "Reading the record…")
