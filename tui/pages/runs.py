"""The Runs screen: a timeline of recent runs above the run history, or the list of saved work."""

import asyncio
from collections.abc import Hashable
from itertools import islice

from msgspec import structs
from textual.app import ComposeResult

from lanes.model.worker_names import is_item_worker, lane_of
from lanes.record.run import PLAN, REVIEW
from lanes.util.errors import HostUnreachable, LoopError
from lanes.util.text import format_count
from lanes.util.times import format_clock_time
from lanes.views.snapshot import Reply, Snapshot
from lanes.views.work.runs import DiffSize, RunDetail, RunPage, SavedRef
from lanes.views.work.timeline import RunRow, RunTimeline
from runners.api.base import Answer, Query
from runners.api.work.changes import GetRunChanges, GetSavedChanges
from runners.api.work.runs import GetRunDetail
from runners.api.work.saved_work import GetSavedSizes, ListSavedWork, RestoreSavedWork
from runners.client.multi_repo import local_name, repo_prefix
from tui.actions.base import ActionContext
from tui.dialogs.base import FormDialog, FormField
from tui.keymap import key_hint
from tui.pages.activity import ActivityPage
from tui.pages.base import PageHost
from tui.run_history import RunHistory, run_key
from widgets.base.bar import DIVIDER_PADDING, Divider, tab_title
from widgets.base.canvas import line, span
from widgets.base.document import Document, Paragraph
from widgets.base.table import Cell, Table
from widgets.diffs.diff_view import DiffView
from widgets.logs.log_view import LogView
from widgets.runs.rows import WIDE, appearance_of, run_cells, run_columns, saved_work_cells, saved_work_columns
from widgets.runs.tabs import run_heading, run_tab
from widgets.runs.timeline import MIN_AXIS_SECONDS, TIMELINE_EXTRA_LINES, TimelineData, TimelineView

TABS = ("prompt", "activity", "checks", "diff", "evidence", "cost")
MIN_HEIGHT_FOR_DETAIL = 32  # from this height on, the selected run is shown below the history
PRELOAD_ROWS = 30  # the next page is loaded when the selection is within this many rows of the end


class RunsPage(ActivityPage):
    """Lists past runs or saved work, shows the selected one, and undoes a run or restores work."""

    def __init__(self, host: PageHost) -> None:
        super().__init__(host, id="runs")
        self._runs_table: Table[RunRow] = Table(self._run_cells)
        self._saved_table: Table[SavedRef] = Table(
            lambda each: saved_work_cells(each, self._sizes.get(each.commit), self.now())
        )
        self.table = self._runs_table
        self.tab = "activity"
        self._timeline, self._title, self._heading = TimelineView(), Divider(), Document()
        self._history: RunHistory | None = None
        self._rows: dict[str, RunRow] = {}  # those that pass the filter
        self._recent_runs: list[RunRow] = []
        self._filtered: tuple[dict[str, RunRow], str, int] | None = None
        self._reward_lanes: set[str] = set()  # those whose layout speaks of rewards
        self._crashed: frozenset[str] = frozenset()
        self._saved_work: list[SavedRef] | None = None
        self._sizes: dict[str, DiffSize | None] = {}  # by commit; None while the size is being loaded
        self._is_paging = False
        self._requested_run: RunRow | None = None
        self._run_detail: RunDetail | None = None
        self._shown: Hashable = None

    def compose(self) -> ComposeResult:
        yield from (self._timeline, self._title, self._runs_table, self._saved_table, self.rule, self._heading)
        yield from (self.log_view, self.diff_view, self.text, self.search_field)

    @property
    def detail(self) -> Document | LogView | DiffView:
        return next((view for view in (self.log_view, self.diff_view) if view.display), self.text)

    @property
    def _has_detail(self) -> bool:
        return self.table.selected is not None and (self.zoomed or self.size.height >= MIN_HEIGHT_FOR_DETAIL)

    def add_selection(self, context: ActionContext) -> ActionContext:
        run = self._runs_table.selected if self.table is self._runs_table else None
        workers = self.snapshot.workers if self.snapshot and run else ()
        return structs.replace(
            context,
            selection=self.table.selected,
            worker=next((worker for worker in workers if run and worker.name == lane_of(run.lane)), None),
            tab=self.tab if run and self._has_detail else "",
            modes=self.log_modes | {"history" if self.table is self._runs_table else "saved"},
        )

    def enter(self) -> None:
        if self.table is self._saved_table:
            self.run_worker(self._load_saved_work())

    def back(self) -> bool:
        if self.table is self._saved_table and not (self.zoomed or self.filter):
            self.do_saved_work()
            return True
        return super().back()

    def switch_tab(self, step: int) -> None:
        self.leave()
        self.tab = TABS[(TABS.index(self.tab) + step) % len(TABS)]
        self.fill_detail()

    def move(self, steps: int) -> None:
        super().move(steps)
        run, keys = self._runs_table.selected, islice(reversed(self._rows), PRELOAD_ROWS)
        if steps > 0 and self.table is self._runs_table and not self.zoomed and (run is None or run_key(run) in keys):
            self._load_earlier_runs()

    def do_page_down(self) -> None:
        if self._has_detail:
            super().do_page_down()
        else:
            self.move(self.table.size.height - 1)

    def do_page_up(self) -> None:
        if self._has_detail:
            super().do_page_up()
        else:
            self.move(1 - self.table.size.height)

    def do_saved_work(self) -> None:
        """Switch between the run history and the saved work."""
        self.table = self._saved_table if self.table is self._runs_table else self._runs_table
        self.zoomed, self.filter = False, ""
        self.enter()

    async def do_undo(self) -> None:
        run = self._runs_table.selected
        assert run
        await self.host.handlers.undo_run(run.lane, run.id)

    async def do_restore(self) -> None:
        saved = self._saved_table.selected
        assert saved
        text = [Paragraph(each, "text.bold") for each in (saved.reason, saved.subject) if each]
        text.append(Paragraph("A new branch is made, and not checked out.", "muted"))
        field = FormField("Branch", value=f"saved/{local_name(saved.lane)}-{saved.commit[:7]}")
        form = FormDialog(
            f"Restore work of {saved.lane}", "restore", text, [field], parse=lambda values: values[0].strip()
        )
        if branch := await self.app.push_screen_wait(form):
            await self.host.handlers.request([RestoreSavedWork(saved.lane, saved.ref, branch)])

    # The lists.

    def redraw(self) -> None:
        (self._saved_table if self.table is self._runs_table else self._runs_table).display = False
        super().redraw()

    def max_table_height(self) -> int:
        free_lines = self.size.height - self._timeline_height() - 1
        return free_lines * 2 // 5 if self._has_detail else free_lines

    def fill_table(self, snapshot: Snapshot) -> None:
        self._title.display = not self.zoomed
        if self.table is self._saved_table:
            self._fill_saved()
        else:
            self._fill_history(snapshot, snapshot.timeline or RunTimeline(self.now()))

    def _fill_history(self, snapshot: Snapshot, timeline: RunTimeline) -> None:
        now = self.now()
        if self._history is None or (self._history.since, self._history.prefixes) != (
            timeline.since,
            snapshot.reachable_prefixes,
        ):
            self._history = RunHistory(timeline.since, snapshot.reachable_prefixes)
            self._is_paging, self._requested_run = False, None
            self._load_earlier_runs()
        self._crashed = frozenset(worker.name for worker in snapshot.workers if worker.state == "crashed")
        runs, is_complete = self._history.runs(timeline), self._history.is_complete
        further = f"{key_hint('last')} reaches further back"
        self._reward_lanes = {worker.name for worker in snapshot.workers if worker.budget_view.shows_roi}
        width = self.size.width or self.app.size.width  # the page has no size until it is first laid out
        if self._filtered is None or self._filtered[0] is not runs or self._filtered[1:] != (self.filter, width):
            self._filtered = runs, self.filter, width
            self._recent_runs = [
                run for run in runs.values() if (run.ended or (now if run.verified else run.started)) >= timeline.since
            ]
            self._rows = {
                key: run
                for key, run in runs.items()
                if not self.filter or self.matches_filter(*self._filter_texts(run))
            }
            start = "" if self.host.repos.read_only else f" Start a lane on the Lanes screen ({key_hint('lanes')})."
            nothing = f"No run yet.{start}" if is_complete else "Reading…"
            nothing = nothing if snapshot.reachable_prefixes else "No run is known yet."
            no_match = f"No run matches. {key_hint('back')} clears the filter" + (
                "." if is_complete else f"; {further}."
            )
            self._runs_table.show(
                run_columns(self._rows.values(), now, width, shows_rewards=bool(self._reward_lanes)),
                self._rows,
                empty=no_match if runs else nothing,
            )
        else:
            self._runs_table.repaint()
        count = (f"{len(self._rows)} of " if self.filter else "") + ("" if is_complete else "the latest ")
        reviews, plans = (sum(run.role == role for run in runs.values()) for role in (REVIEW, PLAN))
        count += format_count(len(runs) - reviews - plans, "run")
        for number, noun in ((reviews, "review"), (plans, "plan")):
            count += f" and {format_count(number, noun)}" if number else ""
        self._title.show(
            line(span("History", "text.bold"), span(f" · {count}", "muted")),
            span("" if is_complete else further, "muted"),
        )

    def _run_cells(self, run: RunRow) -> list[Cell]:
        is_wide, shows_reward = self.size.width >= WIDE, lane_of(run.lane) in self._reward_lanes
        return run_cells(run, self.now(), self._crashed, is_wide=is_wide, shows_reward=shows_reward)

    def _filter_texts(self, run: RunRow) -> list[str]:
        """Return the run's texts that the filter is matched against."""
        details = (run.title, run.verdict, run.outcome, run.reward, run.item, run.result_text)
        return [run.label, run.id, appearance_of(run, self._crashed).word, *filter(None, details), *run.lessons]

    def _load_earlier_runs(self) -> None:
        if self._history and not (self._is_paging or self._history.is_complete):
            self._is_paging = True
            self.run_worker(self._read_pages(self._history))

    async def _read_pages(self, history: RunHistory) -> None:
        for query in history.next_pages():
            history.add(query, await self._ask(query) or RunPage((), None))
        if history is self._history:
            self._is_paging = False
            self._redraw_if_shown()

    def _fill_saved(self) -> None:
        saved_work = self._saved_work or []
        rows = {
            f"{each.lane} {each.ref}": each
            for each in saved_work
            if self.matches_filter(each.reason, each.subject, each.lane, each.ref)
        }
        way_back = f"{key_hint('back')} goes back"
        nothing = f"No saved work is missing from the base. Rejected or cancelled work shows here; {way_back}."
        empty = "Reading…" if self._saved_work is None else "Nothing matches the filter." if saved_work else nothing
        self._saved_table.show(saved_work_columns({each.lane for each in saved_work}), rows, empty=empty)
        self._title.show(
            line(span("Saved work", "text.bold"), span(f" · {len(saved_work)} that the base lacks", "muted")),
            span(way_back, "muted"),
        )
        listed, margin = list(rows.values()), self.size.height
        at = listed.index(self._saved_table.selected) if self._saved_table.selected else 0
        if unmeasured := [each for each in listed[max(0, at - margin) : at + margin] if each.commit not in self._sizes]:
            self._sizes |= dict.fromkeys(each.commit for each in unmeasured)
            self.run_worker(self._load_sizes(unmeasured))

    async def _load_saved_work(self) -> None:
        saved_work = []
        for repository in self.snapshot.repositories if self.snapshot else ():
            found = await self._ask(ListSavedWork(repository.prefix)) or ()
            saved_work += [structs.replace(each, lane=repository.prefix + each.lane) for each in found]
        self._saved_work, self._sizes = sorted(saved_work, key=lambda each: -each.committed_at), {}
        self._redraw_if_shown()

    async def _load_sizes(self, saved_work: list[SavedRef]) -> None:
        for prefix in {repo_prefix(each.lane) for each in saved_work}:
            commits = tuple(each.commit for each in saved_work if repo_prefix(each.lane) == prefix)
            self._sizes.update(await self._ask(GetSavedSizes(prefix, commits)) or {})
        self._saved_table.repaint()

    # The timeline.

    def _timeline_data(self) -> TimelineData | None:
        """Return the data for the timeline, or None if the timeline is hidden or empty."""
        timeline, now = self.snapshot.timeline if self.snapshot else None, self.now()
        if timeline is None or self.table is self._saved_table or self.zoomed:
            return None
        runs = self._recent_runs
        starts = [*(run.started for run in runs), *(wait.start for wait in timeline.waits)]
        if not starts:
            return None
        start = max(timeline.since, min(starts))
        grain = max(1, (now - start) // 500)  # rounding the end avoids redraws; a step is less than a cell
        # Below a lane come its items, in the order in which they began.
        names = dict.fromkeys([*(run.lane for run in reversed(runs)), *(wait.lane for wait in timeline.waits)])
        workers = sorted(names, key=lambda name: (lane_of(name), is_item_worker(name)))
        end = max(start + MIN_AXIS_SECONDS, (now // grain + 1) * grain)
        return TimelineData(workers, runs, timeline.waits, start, end, self._crashed)

    def _timeline_height(self) -> int:
        timeline_data = self._timeline_data()
        return (
            min(len(timeline_data.workers) + TIMELINE_EXTRA_LINES, max(3, self.size.height * 2 // 5))
            if timeline_data
            else 0
        )

    # The selected run.

    def fill_detail(self) -> None:
        timeline_data = self._timeline_data()
        self._timeline.display = timeline_data is not None
        if timeline_data:
            self._timeline.styles.height = self._timeline_height()
            self._timeline.show(timeline_data, self._runs_table.selected)
        subject = self.table.selected if self._has_detail else None
        tab = "" if subject is None else "diff" if isinstance(subject, SavedRef) else self.tab
        self.rule.display, self._heading.display = bool(tab), isinstance(subject, RunRow)
        self.log_view.display, self.diff_view.display = tab == "activity", tab == "diff"
        self.text.display = tab not in ("", "activity", "diff")
        if isinstance(subject, SavedRef):
            self.rule.show(span(subject.ref, "text.bold"))
            self.show_diff(GetSavedChanges(subject.lane, subject.commit), "")
        elif subject:
            self._fill_run(subject)

    def _fill_run(self, run: RunRow) -> None:
        if run != self._requested_run:
            self._requested_run = run
            self.run_worker(self._load_run_detail(run))
        key, detail = run_key(run), self._run_detail if self._run_detail and self._run_detail.run.id == run.id else None
        tabs = span("  ").join(tab_title(tab.capitalize(), current=tab == self.tab) for tab in TABS)
        name = span(f"{run.label}{', run' if run.item else ''} {run.number or ''}".strip(), "text.bold")
        modes = self.log_status() if self.tab == "activity" else line()
        if modes and name.cell_len + 3 + tabs.cell_len + max(9, modes.cell_len) + DIVIDER_PADDING > self.size.width:
            tabs = tab_title("Activity", current=True)
        beside = modes or span(format_clock_time(run.started, self.now()), "muted")
        self.rule.show(line(name, span(" ─ ", "faint"), tabs), beside)
        self._heading.styles.max_height = max(2, self.size.height // 5)
        self._heading.show(
            run_heading(run, appearance_of(run, self._crashed), detail),
            rewind=self._shown != (key, self.tab),
        )
        # The outage is part of the change tokens below, so that the log and the diff are reloaded when it ends.
        outage = self.snapshot.repository_of(run.lane).outage if self.snapshot else None
        if self.tab == "activity":
            workers = self.snapshot.workers if self.snapshot and run.verdict is None else ()
            token = next((worker.activity_token for worker in workers if worker.name == run.lane), run.reason)
            self.show_log({run.lane: f"{token} {outage}"}, run.id)
        elif self.tab == "diff":
            self.show_diff(GetRunChanges(run.lane, run.id), f"{run.ended} {run.verdict} {run.commits} {outage}")
        else:
            text = run_tab(self.tab, detail, shows_reward=lane_of(run.lane) in self._reward_lanes) if detail else []
            self.text.show(text, rewind=self._shown != (key, self.tab))
        self._shown = key, self.tab

    async def _load_run_detail(self, run: RunRow) -> None:
        detail = await self._ask(GetRunDetail(run.lane, run.id))
        if run == self._requested_run:
            self._run_detail = detail
            self._redraw_if_shown()

    async def _ask(self, query: Query[Answer]) -> Answer | None:
        """Return the query's answer, or None if it fails. The failure is shown to the operator."""
        try:
            return await asyncio.to_thread(self.host.repos.query, query)
        except HostUnreachable:  # the banner says so
            return None
        except (LoopError, OSError) as error:
            self.host.show_replies([Reply(str(error), ok=False)])
            return None

    def _redraw_if_shown(self) -> None:
        if self.display:
            self.host.redraw()
