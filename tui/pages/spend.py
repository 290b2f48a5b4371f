"""The Spend screen."""

from msgspec import structs
from textual.app import ComposeResult

from lanes.crew_views import whole_lanes
from lanes.spending import Spending
from lanes.times import clock_time
from lanes.views import Snapshot
from runners.spend_queries import SpendingSince
from tui.actions.base import Context
from tui.keymap import key_hint
from tui.pages.base import Host, Page
from widgets.asking import Asking
from widgets.bar import tab_title
from widgets.canvas import line, span
from widgets.document import Paragraph
from widgets.plot import DAY, HOUR, Series
from widgets.spend import SpendDetail, SpendRow, spend_cells, spend_columns, spend_in_full, spend_rows
from widgets.table import Cell, Table

NIGHT = "night"
STRETCHES = {"24 hours": DAY, "7 days": 7 * DAY, "30 days": 30 * DAY}
TABS = (NIGHT, *STRETCHES)


class SpendPage(Page):
    """Lists what each lane has spent in a chosen period, with a chart for the selected row."""

    text: SpendDetail

    def __init__(self, host: Host) -> None:
        super().__init__(host, id="spend")
        self.table: Table[SpendRow] = Table(self._cells)
        self.text = SpendDetail()
        self.tab = NIGHT
        self._spending = Asking[Spending](self, host.redraw)
        self._rows: list[SpendRow] = []
        self._basis: object = None
        self._minute = self._most = 0.0
        self._bar_width = 0
        self._shown = ""

    def compose(self) -> ComposeResult:
        yield from (self.table, self.rule, self.text)

    def situate(self, context: Context) -> Context:
        lane = self.table.selected and self.table.selected.lane
        return structs.replace(super().situate(context), row=lane.workers[0] if lane else None, tab=self.tab)

    def most_rows(self) -> int:
        return self.size.height // 2 - 1

    def turn_tab(self, step: int) -> None:
        self.tab = TABS[(TABS.index(self.tab) + step) % len(TABS)]

    def fill_table(self, snapshot: Snapshot) -> None:
        self._ask(snapshot)
        now = self.now()
        if (basis := (snapshot, self._spending.answers, now // 60)) != self._basis:
            self._basis, self._minute = basis, now
            self._rows = spend_rows(snapshot, whole_lanes(snapshot.lanes), self._spending.answers, now)
        columns = spend_columns(self._rows, self.size.width, self._minute)
        self._most = max((row.cost.usd for row in self._rows if row.lane), default=0)
        self._bar_width = columns[-1].width
        rows = {row.name: row for row in self._rows if self.passes(row.name)}
        self.table.show(columns, rows, empty=self._why_empty(snapshot))

    def fill_detail(self) -> None:
        row, now = self.table.selected, self._minute
        self.rule.display = self.text.display = row is not None
        if row is None or self.snapshot is None:
            return
        names = {tab: tab for tab in TABS} | {NIGHT: f"Since {clock_time(self._night(self.snapshot), now)}"}
        tabs = span("  ").join(tab_title(name, current=tab == self.tab) for tab, name in names.items())
        self.rule.show(line(span(row.name, "text.bold"), span(" ─ ", "faint"), tabs))
        has_runs = bool(row.cost.priced or row.cost.unpriced)
        since = min((each.since for each in self._spending.answers.values()), default=now)
        if self.tab == NIGHT:  # skip the time before the first run, which would only squeeze the bars
            since = max(since, min([now - HOUR, *(each.started for each in self._rows[0].charges)]))
        further = f" Press {key_hint('next_tab')} to look further back." if self.tab != TABS[-1] else ""
        notes = [Paragraph(f"Left out: {text}", "bad") for text in self._spending.problems]
        notes += [] if has_runs else [Paragraph(f"No run has ended in this time.{further}", "muted"), Paragraph()]
        self.text.show_series(Series(row.charges, since, now) if has_runs else None)
        self.text.show([*notes, *spend_in_full(row, now, self.size.width)], rewind=self._shown != row.name)
        self._shown = row.name

    def _ask(self, snapshot: Snapshot) -> None:
        """Reload the spending in the background if the period or any lane's totals have changed."""
        since = self._night(snapshot) if self.tab == NIGHT else (self.now() - STRETCHES[self.tab]) // 600 * 600
        marks = [
            (lane.name, lane.spent, lane.runs, lane.landings, lane.unverified_runs, lane.economy)
            for lane in snapshot.lanes
        ]
        prefixes = [part.prefix for part in snapshot.repositories]
        self._spending.want(
            (since, marks, snapshot.problems),
            prefixes,
            lambda prefix: self.host.fleet.ask(SpendingSince(prefix, since)),
        )

    def _night(self, snapshot: Snapshot) -> float:
        """Return the start of the summarised period, or of the current hour if it is not known yet."""
        return snapshot.night.since if snapshot.night else self.now() // HOUR * HOUR

    def _cells(self, row: SpendRow) -> list[Cell]:
        return spend_cells(row, self._most, self._bar_width, self._minute)

    def _why_empty(self, snapshot: Snapshot) -> str:
        if self._rows:
            return f"No lane matches the filter. {key_hint('back')} clears it."
        if not snapshot.lanes:
            return f"Nothing is spent, as there is no loop yet. Start one on screen {key_hint('lanes')}."
        return next(iter(self._spending.problems), "Reading the record…")
