"""The Activity pane of a lane or a run: reading, searching, expanding and copying its log."""

import asyncio
from collections.abc import Mapping

from rich.cells import cell_len
from rich.text import Text
from textual.widgets import Input
from textual.worker import Worker

from lanes.errors import LoopError, Unreachable
from lanes.events import Page as LogPage
from lanes.events import Spot
from lanes.text import clip, counted, one_line
from lanes.views import Reply
from runners.log_source import LogSource
from tui import clipboard
from tui.keymap import key_hint
from tui.pages.base import FAR, Host, Page
from widgets.canvas import span
from widgets.log_view import FIRST_PAGE, LogView
from widgets.log_window import Entry
from widgets.text_input import text_input

WIDEST_LANE = 20


class ActivityPage(Page):
    """Base class of the pages that have an Activity tab."""

    def __init__(self, host: Host, *, id: str) -> None:
        super().__init__(host, id=id)
        self.log_view = LogView(classes="detail")
        self.search_field = text_input(placeholder="Search the whole log, outputs too")
        self.search_field.display = False
        self.merged = False
        self._lanes: tuple[str, ...] = ()
        self._run = ""
        self._sought = self._progress = ""
        self._search: Worker[None] | None = None
        self._scanned = 0  # bytes
        self._hit: Spot | None = None
        self._opened: Entry | None = None  # expanded by the search, which folds it again at the next match

    @property
    def reading(self) -> bool:
        """Return whether the log is zoomed, so that the movement keys move its cursor."""
        return self.zoomed and self.log_view.display

    @property
    def log_modes(self) -> frozenset[str]:
        """Return the modes that the log adds to the action context."""
        if not self.reading:
            return frozenset()
        return frozenset(["cursor", "searching"] if self._sought else ["cursor"])

    @property
    def _source(self) -> LogSource:
        view = self.log_view
        return LogSource(self.host.fleet, self._lanes, self.merged, view.raw, view.errors_only, self._run)

    def show_log(self, marks: Mapping[str, str], run: str = "") -> None:
        """Show the log of the workers named in `marks`, or of one `run`.

        A worker's mark changes when it has more to show.
        """
        view, names = self.log_view, tuple(sorted(marks))
        if (names, run) != (self._lanes, self._run):
            self._stop_search()
        self._lanes, self._run = names, run
        view.lane_width = min(WIDEST_LANE, max(map(cell_len, names))) if self.merged else 0
        view.follow_key, view.way_out_of_errors = key_hint("follow"), f"{key_hint('errors')} shows everything."
        if view.has_cursor != self.zoomed:
            view.has_cursor = self.zoomed
            view.repaint()
        view.show(f"{self.merged} {names} {run}", " ".join(sorted(marks.values())))

    def modes_in_force(self) -> Text:
        """Return the status text for the search and for the log's display options."""
        view = self.log_view
        modes = [
            span(self._progress, "warn"),
            span(f"/{clip(self._sought, 16)}" if self._sought else "", "accent"),
            span("errors only" if view.errors_only else "", "bad"),
            span("" if view.wrapped else "no wrap", "info"),
        ]
        return span(" · ", "faint").join(filter(None, modes))

    def move(self, steps: int) -> None:
        self.log_view.move_cursor(steps) if self.reading else super().move(steps)

    def back(self) -> bool:
        if self.search_field.display:
            self._close_field()
        elif self._progress:
            self._stop_search()
        elif self.reading and self._sought:
            self._seek("")
        else:
            return super().back()
        return True

    def zoom(self, zoomed: bool) -> None:
        if not zoomed:
            self._seek("")
        super().zoom(zoomed)

    def leave(self) -> None:
        self._stop_search()

    def do_first(self) -> None:
        self.log_view.rewind() if self.reading else self.move(-FAR)

    def do_last(self) -> None:
        self.log_view.follow() if self.reading else self.move(FAR)

    def do_follow(self) -> None:
        self.log_view.follow()

    def do_raw(self) -> None:
        self._stop_search()
        self.log_view.toggle_raw()

    def do_errors(self) -> None:
        self._stop_search()
        self.log_view.toggle_errors()

    def do_wrap(self) -> None:
        self.log_view.toggle_wrap()

    def do_merged(self) -> None:
        self._stop_search()
        self.merged = not self.merged

    def on_log_view_wanted(self, wanted: LogView.Wanted) -> None:
        self.run_worker(self._read_log(wanted, self._source))

    async def _read_log(self, wanted: LogView.Wanted, source: LogSource) -> None:
        try:
            page = await asyncio.to_thread(source.read, wanted.cursor, wanted.count, earlier=wanted.earlier)
        except Unreachable:  # the banner says so, and the lane's mark changes when the connection is back
            page = LogPage()
        except (LoopError, OSError) as error:
            page = LogPage()
            self.host.tell([Reply(str(error), ok=False)])
        self.log_view.receive(wanted, page)

    async def do_expand(self) -> None:
        if at := self.log_view.at_cursor:
            entry = at[0]
            self.log_view.unfold(entry, (await self._whole_of(entry))[0] if entry.whole is None else None)

    async def do_copy_line(self) -> None:
        if at := self.log_view.at_cursor:
            entry, text = at[0], at[1].source
            whole, path = await self._whole_of(entry)
            lines = whole.split("\n")
            if text.endswith("…"):  # the view holds only the beginning of a long line
                text = next((each for each in lines if each.expandtabs(4).startswith(text[:-1])), text)
            elif text not in lines:  # the view has expanded the line's tabs
                text = next((each for each in lines if each.expandtabs(4) == text), text)
            await self._copy(text, path)

    async def do_copy_entry(self) -> None:
        if at := self.log_view.at_cursor:
            entry = at[0]
            whole, path = await self._whole_of(entry)
            if entry.result and entry.spot:
                call = (await asyncio.to_thread(self._source.whole, entry.spot)).text
                whole = f"{call}\n{whole}".strip()
            await self._copy(whole, path)

    async def _whole_of(self, entry: Entry, near: str = "") -> tuple[str, str]:
        """Return the full text of the entry, or of its result if it has one, and the path of its log."""
        spot = (entry.result or entry).spot
        assert spot
        whole = await asyncio.to_thread(self._source.whole, spot, near)
        return whole.text, whole.path

    async def _copy(self, text: str, path: str) -> None:
        where = Reply(f"Log: {path}")
        if not text.strip():
            self.host.tell([Reply("Nothing copied: the line is empty", ok=False), where])
            return
        part = clipboard.fitting(text)
        if driver := self.app._driver:  # Textual's own clipboard support does not handle tmux
            driver.write(clipboard.sequence_for(part))
        await asyncio.to_thread(clipboard.hand_to_tmux, part)
        amount = counted(part.count("\n") + 1, "line")
        if len(part) < len(text):
            amount = f"the first {len(part):,} of {len(text):,} characters"
        self.host.tell([Reply(f"Copied {amount}: {one_line(part, max(20, self.size.width - 30))}"), where])

    def do_search(self) -> None:
        self._stop_search()
        self.search_field.value, self.search_field.display = "", True
        self.screen.set_focus(self.search_field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input is self.search_field:
            self._close_field()
            self._seek(event.value.strip() or self._sought)
            if self._sought:
                self._start_search(earlier=self.log_view.following, afresh=True)
            self.host.redraw()

    def do_next_match(self) -> None:
        self._start_search(earlier=False)

    def do_previous_match(self) -> None:
        self._start_search(earlier=True)

    def _close_field(self) -> None:
        self.screen.set_focus(None)
        self.search_field.display = False

    def _seek(self, text: str) -> None:
        """Stop any running search, and set and highlight the search text."""
        self._stop_search()
        self._sought, self._hit = text, None
        self.log_view.highlight(text)

    def _stop_search(self) -> None:
        if self._search:
            self._search.cancel()
        self._search, self._progress = None, ""

    def _start_search(self, *, earlier: bool, afresh: bool = False) -> None:
        """Move to the next match in the view, or else search the log on disk in the background."""
        self._stop_search()
        self.host.hush()  # remove the previous search's message
        from_end = afresh and self.log_view.following
        if from_end or not self.log_view.to_match(earlier=earlier):
            at = None if from_end else self.log_view.at_cursor
            self._progress = f"searching, {key_hint('back')} stops"
            self._search = self.run_worker(self._find(at[0] if at else None, earlier))

    async def _find(self, here: Entry | None, earlier: bool) -> None:
        """Search the log from this entry, wrapping around at the end, and show the match or a message."""
        origin = (self._hit if self._hit and here.is_at(self._hit) else here.spot) if here else None
        told = []
        try:
            self._scanned = 0
            hit = await self._scan(origin, earlier)
            # The matches in an expanded call's output have already been visited in the view.
            if hit and here and here.whole is not None and here.is_at(hit):
                hit = await self._scan(hit, earlier)
            if origin and not hit and (hit := await self._scan(None, earlier)):
                told = [Reply(f"No more matches; going on from the {'end' if earlier else 'beginning'}")]
            if hit:
                await self._show_hit(hit, earlier)
            else:
                among = "the errors" if self.log_view.errors_only else "any lane" if self.merged else "this log"
                told = [Reply(f"No match for {self._sought} in {among}", ok=False)]
        except (LoopError, OSError) as error:
            told = [Reply(str(error), ok=False)]
        self._progress = ""
        if told:
            self.host.tell(told)
        self.host.redraw()

    async def _scan(self, origin: Spot | None, earlier: bool) -> Spot | None:
        """Return the position of the first match from `origin` in the given direction, showing progress."""
        source, size, hit = self._source, 0, None
        steps = source.search(self._sought, origin, earlier=earlier)
        while step := await asyncio.to_thread(next, steps, None):
            self._scanned, hit = self._scanned + step.scanned, step.hit
            if step.resume:
                size = size or await asyncio.to_thread(source.size)
                self._progress = f"searching {min(99, 100 * self._scanned // max(1, size))}%, {key_hint('back')} stops"
                self.fill_detail()
        return hit

    async def _show_hit(self, hit: Spot, earlier: bool) -> None:
        """Move the view to a match, loading the entries around it and expanding its entry if necessary."""
        view, source = self.log_view, self._source
        whole = await asyncio.to_thread(source.whole, hit, self._sought)
        pages = None if view.holds(hit) else await asyncio.to_thread(source.around, hit, FIRST_PAGE)
        if self._opened:
            self._opened.whole = None
        self._hit, self._opened = hit, None
        if entry := view.go_to(hit, pages):
            is_output = entry.event.kind == "result" or bool(entry.spot and entry.spot.key != hit.key)
            if entry.whole is None and (is_output or not view.shows_match(entry)):
                text = whole.text if is_output or not entry.result else (await self._whole_of(entry))[0]
                view.unfold(entry, text)
                self._opened = entry
            view.to_match(earlier=earlier, afresh=True)
