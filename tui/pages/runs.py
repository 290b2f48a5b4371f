"""The Runs screen: a timeline of recent runs above the run history, or the list of saved work."""

import asyncio
from collections.abc import Hashable
from itertools import islice
from typing import TypeVar

from msgspec import structs
from textual.app import ComposeResult

from lanes.errors import LoopError, Unreachable
from lanes.night import Night, RunRow
from lanes.run_views import RunDetail, RunPage, Saved, Size
from lanes.signal_values import make_signal
from lanes.text import counted
from lanes.times import clock_time
from lanes.views import Reply, Snapshot
from runners.fleet import local, prefix_of
from runners.lane_requests import Send
from runners.requests import Query
from runners.run_requests import ChangesOf, DetailOf
from runners.saved_work import Restore, SavedChanges, SavedWork, SizesOf
from tui.actions.base import Context
from tui.dialogs import Field, Form
from tui.keymap import key_hint
from tui.pages.activity import ActivityPage
from tui.pages.base import Host
from tui.run_history import RunHistory, key_of
from widgets.bar import AROUND_A_RULE, Rule, tab_title
from widgets.canvas import line, span
from widgets.diff_view import DiffView
from widgets.document import Document, Paragraph, labelled
from widgets.log_view import LogView
from widgets.run_tabs import heading, tab_text
from widgets.runs import look_of, run_cells, run_columns, saved_cells, saved_columns
from widgets.table import Table
from widgets.timeline import AROUND_THE_LANES, SHORTEST, Stretch, Timeline

Answer = TypeVar("Answer")

TABS = ("prompt", "activity", "checks", "diff", "evidence", "cost")
ROOMY = 32  # from this height on, the selected run is shown below the history
NEAR_THE_END = 30  # the next page is loaded when the selection is within this many rows of the end
MOST_COMMITS_ASKED = 6


class RunsPage(ActivityPage):
    """Lists past runs or saved work, shows the selected one, and undoes a run or restores work."""

    def __init__(self, host: Host) -> None:
        super().__init__(host, id="runs")
        self._runs: Table[RunRow] = Table(lambda run: run_cells(run, self.now(), self._crashed))
        self._saved: Table[Saved] = Table(lambda each: saved_cells(each, self._sizes.get(each.commit), self.now()))
        self.table = self._runs
        self.tab = "activity"
        self.diff_view = DiffView(classes="detail")
        self._timeline, self._title, self._heading = Timeline(), Rule(), Document()
        self._history: RunHistory | None = None
        self._rows: dict[str, RunRow] = {}  # those that pass the filter
        self._tonight: list[RunRow] = []
        self._filtered: tuple[dict[str, RunRow], str] | None = None
        self._crashed: frozenset[str] = frozenset()
        self._kept: list[Saved] | None = None
        self._sizes: dict[str, Size | None] = {}  # by commit; None while the size is being loaded
        self._is_paging = False
        self._asked: RunRow | None = None
        self._in_full: RunDetail | None = None
        self._shown: Hashable = None
        self._in_views: dict[str, RunRow | Saved] = {}  # by the key that was passed to the diff view

    def compose(self) -> ComposeResult:
        yield from (self._timeline, self._title, self._runs, self._saved, self.rule, self._heading)
        yield from (self.log_view, self.diff_view, self.text, self.search_field)

    @property
    def detail(self) -> Document | LogView | DiffView:
        return next((view for view in (self.log_view, self.diff_view) if view.display), self.text)

    @property
    def _has_detail(self) -> bool:
        return self.table.selected is not None and (self.zoomed or self.size.height >= ROOMY)

    def situate(self, context: Context) -> Context:
        run = self._runs.selected if self.table is self._runs else None
        lanes = self.snapshot.lanes if self.snapshot and run else ()
        return structs.replace(
            context,
            subject=self.table.selected,
            row=next((lane for lane in lanes if run and lane.name == run.lane), None),
            tab=self.tab if run and self._has_detail else "",
            modes=self.log_modes | {"history" if self.table is self._runs else "saved"},
        )

    def enter(self) -> None:
        if self.table is self._saved:
            self.run_worker(self._list_saved())

    def back(self) -> bool:
        if self.table is self._saved and not (self.zoomed or self.filter):
            self.do_saved_work()
            return True
        return super().back()

    def turn_tab(self, step: int) -> None:
        self.leave()
        self.tab = TABS[(TABS.index(self.tab) + step) % len(TABS)]
        self.fill_detail()

    def move(self, steps: int) -> None:
        super().move(steps)
        run, keys = self._runs.selected, islice(reversed(self._rows), NEAR_THE_END)
        if steps > 0 and self.table is self._runs and not self.zoomed and (run is None or key_of(run) in keys):
            self._read_earlier()

    def do_page_down(self) -> None:
        super().do_page_down() if self._has_detail else self.move(self.table.size.height - 1)

    def do_page_up(self) -> None:
        super().do_page_up() if self._has_detail else self.move(1 - self.table.size.height)

    def do_saved_work(self) -> None:
        """Switch between the run history and the saved work."""
        self.table = self._saved if self.table is self._runs else self._runs
        self.zoomed, self.filter = False, ""
        self.enter()

    async def do_undo(self) -> None:
        run = self._runs.selected
        assert run
        commits = (await asyncio.to_thread(self.host.fleet.ask, DetailOf(run.lane, run.id))).commits
        more = [f"and {len(commits) - MOST_COMMITS_ASKED} more"] if len(commits) > MOST_COMMITS_ASKED else []
        text = [
            *labelled("Reverts", [*commits[:MOST_COMMITS_ASKED], *more]),
            Paragraph(),
            Paragraph(
                "The revert lands only if the checks pass. What the run ticked is opened again, and a done claim is "
                "taken back.",
                "muted",
            ),
        ]
        form = Form(
            f"Undo run {run.number} of {run.lane}?",
            "undo",
            text,
            [Field(placeholder="Why? The next run reads it")],
            read=lambda values: make_signal("undo", run=run.id, reason=values[0]),
            danger=True,
        )
        if signal := await self.app.push_screen_wait(form):
            await self.host.commands.request([Send(run.lane, signal)])

    async def do_restore(self) -> None:
        saved = self._saved.selected
        assert saved
        text = [Paragraph(each, "text.bold") for each in (saved.why, saved.subject) if each]
        text.append(Paragraph("A new branch is made, and not checked out.", "muted"))
        field = Field("Branch", value=f"saved/{local(saved.lane)}-{saved.commit[:7]}")
        form = Form(f"Restore work of {saved.lane}", "restore", text, [field], read=lambda values: values[0].strip())
        if branch := await self.app.push_screen_wait(form):
            await self.host.commands.request([Restore(saved.lane, saved.ref, branch)])

    # The lists.

    def redraw(self) -> None:
        (self._saved if self.table is self._runs else self._runs).display = False
        super().redraw()

    def most_rows(self) -> int:
        room = self.size.height - self._timeline_height() - 1
        return room * 2 // 5 if self._has_detail else room

    def fill_table(self, snapshot: Snapshot) -> None:
        self._title.display = not self.zoomed
        if self.table is self._saved:
            self._fill_saved()
        else:
            self._fill_history(snapshot, snapshot.night or Night(self.now()))

    def _fill_history(self, snapshot: Snapshot, night: Night) -> None:
        now = self.now()
        if self._history is None or (self._history.since, self._history.prefixes) != (night.since, snapshot.reachable):
            self._history = RunHistory(night.since, snapshot.reachable)
            self._is_paging, self._asked = False, None
            self._read_earlier()
        self._crashed = frozenset(lane.name for lane in snapshot.lanes if lane.state == "crashed")
        runs, is_whole = self._history.runs(night), self._history.is_whole
        further = f"{key_hint('last')} reaches further back"
        if self._filtered is None or self._filtered[0] is not runs or self._filtered[1] != self.filter:
            self._filtered = runs, self.filter
            self._tonight = [
                run for run in runs.values() if (run.ended or (now if run.verified else run.started)) >= night.since
            ]
            self._rows = {key: run for key, run in runs.items() if not self.filter or self.passes(*self._words(run))}
            start = "" if self.host.fleet.read_only else f" Start a lane on the Lanes screen ({key_hint('lanes')})."
            nothing = f"No run yet.{start}" if is_whole else "Reading…"
            nothing = nothing if snapshot.reachable else "No run is known yet."
            no_match = f"No run matches. {key_hint('back')} clears the filter" + ("." if is_whole else f"; {further}.")
            self._runs.show(run_columns(self._rows.values(), now), self._rows, empty=no_match if runs else nothing)
        else:
            self._runs.repaint()
        count = (f"{len(self._rows)} of " if self.filter else "") + ("" if is_whole else "the latest ")
        self._title.show(
            line(span("History", "text.bold"), span(f" · {count}{counted(len(runs), 'run')}", "muted")),
            span("" if is_whole else further, "muted"),
        )

    def _words(self, run: RunRow) -> list[str]:
        """Return the run's texts that the filter is matched against."""
        said = (run.verdict, run.outcome, run.reward, run.item, run.reason)
        return [run.lane, run.id, look_of(run, self._crashed).word, *filter(None, said), *run.lessons]

    def _read_earlier(self) -> None:
        if self._history and not (self._is_paging or self._history.is_whole):
            self._is_paging = True
            self.run_worker(self._read_pages(self._history))

    async def _read_pages(self, history: RunHistory) -> None:
        for query in history.next_pages():
            history.add(query, await self._ask(query) or RunPage((), None))
        if history is self._history:
            self._is_paging = False
            self._redraw_if_shown()

    def _fill_saved(self) -> None:
        kept = self._kept or []
        rows = {
            f"{each.lane} {each.ref}": each for each in kept if self.passes(each.why, each.subject, each.lane, each.ref)
        }
        way_back = f"{key_hint('back')} goes back"
        nothing = f"No saved work is missing from the base. Rejected or cancelled work shows here; {way_back}."
        empty = "Reading…" if self._kept is None else "Nothing matches the filter." if kept else nothing
        self._saved.show(saved_columns({each.lane for each in kept}), rows, empty=empty)
        self._title.show(
            line(span("Saved work", "text.bold"), span(f" · {len(kept)} that the base lacks", "muted")),
            span(way_back, "muted"),
        )
        listed, reach = list(rows.values()), self.size.height
        at = listed.index(self._saved.selected) if self._saved.selected else 0
        if unmeasured := [each for each in listed[max(0, at - reach) : at + reach] if each.commit not in self._sizes]:
            self._sizes |= dict.fromkeys(each.commit for each in unmeasured)
            self.run_worker(self._measure(unmeasured))

    async def _list_saved(self) -> None:
        kept = []
        for repository in self.snapshot.repositories if self.snapshot else ():
            found = await self._ask(SavedWork(repository.prefix)) or ()
            kept += [structs.replace(each, lane=repository.prefix + each.lane) for each in found]
        self._kept, self._sizes = sorted(kept, key=lambda each: -each.made), {}
        self._redraw_if_shown()

    async def _measure(self, kept: list[Saved]) -> None:
        for prefix in {prefix_of(each.lane) for each in kept}:
            commits = tuple(each.commit for each in kept if prefix_of(each.lane) == prefix)
            self._sizes.update(await self._ask(SizesOf(prefix, commits)) or {})
        self._saved.repaint()

    # The timeline.

    def _stretch(self) -> Stretch | None:
        """Return the data for the timeline, or None if the timeline is hidden or empty."""
        night, now = self.snapshot.night if self.snapshot else None, self.now()
        if night is None or self.table is self._saved or self.zoomed:
            return None
        runs = self._tonight
        starts = [*(run.started for run in runs), *(wait.start for wait in night.waits)]
        if not starts:
            return None
        start = max(night.since, min(starts))
        grain = max(1, (now - start) // 500)  # rounding the end avoids redraws; a step is less than a cell
        lanes = {*(run.lane for run in runs), *(wait.lane for wait in night.waits)}
        end = max(start + SHORTEST, (now // grain + 1) * grain)
        return Stretch(sorted(lanes), runs, night.waits, start, end, self._crashed)

    def _timeline_height(self) -> int:
        stretch = self._stretch()
        return min(len(stretch.lanes) + AROUND_THE_LANES, max(3, self.size.height * 2 // 5)) if stretch else 0

    # The selected run.

    def fill_detail(self) -> None:
        stretch = self._stretch()
        self._timeline.display = stretch is not None
        if stretch:
            self._timeline.styles.height = self._timeline_height()
            self._timeline.show(stretch, self._runs.selected)
        subject = self.table.selected if self._has_detail else None
        tab = "" if subject is None else "diff" if isinstance(subject, Saved) else self.tab
        self.rule.display, self._heading.display = bool(tab), isinstance(subject, RunRow)
        self.log_view.display, self.diff_view.display = tab == "activity", tab == "diff"
        self.text.display = tab not in ("", "activity", "diff")
        if isinstance(subject, Saved):
            self.rule.show(span(subject.ref, "text.bold"))
            self._in_views = {subject.ref: subject}
            self.diff_view.show(subject.ref, subject.commit)
        elif subject:
            self._fill_run(subject)

    def _fill_run(self, run: RunRow) -> None:
        if run != self._asked:
            self._asked = run
            self.run_worker(self._open(run))
        key, detail = key_of(run), self._in_full if self._in_full and self._in_full.run.id == run.id else None
        tabs = span("  ").join(tab_title(tab.capitalize(), current=tab == self.tab) for tab in TABS)
        name = span(f"{run.lane} {run.number or ''}".strip(), "text.bold")
        modes = self.modes_in_force() if self.tab == "activity" else line()
        if modes and name.cell_len + 3 + tabs.cell_len + max(9, modes.cell_len) + AROUND_A_RULE > self.size.width:
            tabs = tab_title("Activity", current=True)
        beside = modes or span(clock_time(run.started, self.now()), "muted")
        self.rule.show(line(name, span(" ─ ", "faint"), tabs), beside)
        self._heading.styles.max_height = max(2, self.size.height // 5)
        self._heading.show(heading(run, look_of(run, self._crashed), detail))
        self._in_views = {key: run}
        # The outage is part of the marks below, so that the log and the diff are reloaded when it ends.
        outage = self.snapshot.repository_of(run.lane).outage if self.snapshot else ""
        if self.tab == "activity":
            lanes = self.snapshot.lanes if self.snapshot and run.verdict is None else ()
            mark = next((lane.activity_mark for lane in lanes if lane.name == run.lane), run.reason)
            self.show_log({run.lane: mark + outage}, run.id)
        elif self.tab == "diff":
            self.diff_view.show(key, f"{run.ended} {run.verdict} {run.commits} {outage}")
        else:
            self.text.show(tab_text(self.tab, detail) if detail else [], rewind=self._shown != (key, self.tab))
        self._shown = key, self.tab

    async def _open(self, run: RunRow) -> None:
        detail = await self._ask(DetailOf(run.lane, run.id))
        if run == self._asked:
            self._in_full = detail
            self._redraw_if_shown()

    def on_diff_view_wanted(self, wanted: DiffView.Wanted) -> None:
        self.run_worker(self._read_diff(wanted))

    async def _read_diff(self, wanted: DiffView.Wanted) -> None:
        if each := self._in_views.get(wanted.lane):
            query = SavedChanges(each.lane, each.commit) if isinstance(each, Saved) else ChangesOf(each.lane, each.id)
            self.diff_view.receive(wanted, await self._ask(query) or "")

    async def _ask(self, query: Query[Answer]) -> Answer | None:
        """Return the query's answer, or None if it fails. The failure is shown to the operator."""
        try:
            return await asyncio.to_thread(self.host.fleet.ask, query)
        except Unreachable:  # the banner says so
            return None
        except (LoopError, OSError) as error:
            self.host.tell([Reply(str(error), ok=False)])
            return None

    def _redraw_if_shown(self) -> None:
        if self.display:
            self.host.redraw()
