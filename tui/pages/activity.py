"""The Activity pane of a worker or a run: reading, searching, expanding and copying its log."""

import asyncio
from collections.abc import Mapping

from rich.cells import cell_len
from rich.text import Text
from textual.widgets import Input
from textual.worker import Worker

from lanes.model.events import EventPage, LogPosition
from lanes.util.errors import HostUnreachable, LoopError
from lanes.util.text import clip, format_count, one_line
from lanes.views.snapshot import Reply
from runners.client.log_source import LogSource
from tui.keymap import key_hint
from tui.pages.base import ALL_THE_WAY, PageHost
from tui.pages.diff import DiffPage
from tui.terminal import clipboard
from widgets.base.canvas import dotted, span
from widgets.base.text_input import TextInput
from widgets.logs.event_rows import RowLayout
from widgets.logs.log_view import DEFAULT_PAGE_SIZE, LogView
from widgets.logs.page_buffer import LogViewEntry

MAX_LANE_WIDTH = 20


class ActivityPage(DiffPage):
    """Base class of the pages that have an Activity tab beside a Diff tab."""

    def __init__(self, host: PageHost, *, id: str) -> None:
        super().__init__(host, id=id)
        self.log_view = LogView(classes="detail")
        self.search_field = TextInput(placeholder="Search the whole log, outputs too")
        self.search_field.display = False
        self.merged = False
        self._workers: tuple[str, ...] = ()
        self._run = ""
        self._search_text = self._progress = ""
        self._search: Worker[None] | None = None
        self._scanned_bytes = 0
        self._hit: LogPosition | None = None
        self._expanded_by_search: LogViewEntry | None = None  # it is folded again at the next match

    @property
    def has_log_cursor(self) -> bool:
        """Return whether the log is zoomed, so that the movement keys move its cursor."""
        return self.zoomed and self.log_view.display

    @property
    def log_modes(self) -> frozenset[str]:
        """Return the modes that the log adds to the action context."""
        if not self.has_log_cursor:
            return frozenset()
        return frozenset(["cursor", "searching"] if self._search_text else ["cursor"])

    @property
    def _is_merged(self) -> bool:
        return self.merged or len(self._workers) > 1

    @property
    def _source(self) -> LogSource:
        view = self.log_view
        return LogSource(self.host.repos, self._workers, self._is_merged, view.raw, view.errors_only, self._run)

    def show_log(self, change_tokens: Mapping[str, str], run: str = "") -> None:
        """Show the log of the workers named in `change_tokens`, or of one `run`.

        A worker's token changes when it has more to show.
        """
        view, names = self.log_view, tuple(sorted(change_tokens))
        if (names, run) != (self._workers, self._run):
            self._stop_search()
        self._workers, self._run = names, run
        view.is_one_lane = not self.merged
        labels = map(RowLayout(0, is_one_lane=view.is_one_lane).label_of, names)
        view.lane_width = min(MAX_LANE_WIDTH, max(map(cell_len, labels))) if self._is_merged else 0
        view.follow_key, view.errors_only_hint = key_hint("follow"), f"{key_hint('errors')} shows everything."
        if view.has_cursor != self.zoomed:
            view.has_cursor = self.zoomed
            view.repaint()
        view.show(f"{self.merged} {names} {run}", " ".join(sorted(change_tokens.values())))

    def log_status(self) -> Text:
        """Return the status text for the search and for the log's display options."""
        view = self.log_view
        modes = [
            span(self._progress, "warn"),
            span(f"/{clip(self._search_text, 16)}" if self._search_text else "", "accent"),
            span("errors only" if view.errors_only else "", "bad"),
            span("" if view.wrapped else "no wrap", "info"),
        ]
        return dotted(*modes)

    def move(self, steps: int) -> None:
        if self.has_log_cursor:
            self.log_view.move_cursor(steps)
        else:
            super().move(steps)

    def back(self) -> bool:
        if self.search_field.display:
            self._close_search_field()
        elif self._progress:
            self._stop_search()
        elif self.has_log_cursor and self._search_text:
            self._set_search_text("")
        else:
            return super().back()
        return True

    def zoom(self, zoomed: bool) -> None:
        if not zoomed:
            self._set_search_text("")
        super().zoom(zoomed)

    def leave(self) -> None:
        self._stop_search()

    def do_first(self) -> None:
        if self.has_log_cursor:
            self.log_view.rewind()
        else:
            self.move(-ALL_THE_WAY)

    def do_last(self) -> None:
        if self.has_log_cursor:
            self.log_view.follow()
        else:
            self.move(ALL_THE_WAY)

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

    def on_log_view_page_requested(self, request: LogView.PageRequested) -> None:
        self.run_worker(self._read_log(request, self._source))

    async def _read_log(self, request: LogView.PageRequested, source: LogSource) -> None:
        try:
            page = await asyncio.to_thread(source.read, request.cursor, request.count, earlier=request.earlier)
        except HostUnreachable:  # the banner says so, and the worker's token changes when the connection is back
            page = EventPage()
        except (LoopError, OSError) as error:
            page = EventPage()
            self.host.show_replies([Reply(str(error), ok=False)])
        self.log_view.receive(request, page)

    async def do_expand(self) -> None:
        if at := self.log_view.at_cursor:
            entry = at[0]
            self.log_view.set_full_text(entry, (await self._full_text(entry))[0] if entry.full_text is None else None)

    async def do_copy_line(self) -> None:
        if at := self.log_view.at_cursor:
            entry, text = at[0], at[1].source
            full, path = await self._full_text(entry)
            lines = full.split("\n")
            if text.endswith("…"):  # the view holds only the beginning of a long line
                text = next((each for each in lines if each.expandtabs(4).startswith(text[:-1])), text)
            elif text not in lines:  # the view has expanded the line's tabs
                text = next((each for each in lines if each.expandtabs(4) == text), text)
            await self._copy(text, path)

    async def do_copy_entry(self) -> None:
        if at := self.log_view.at_cursor:
            entry = at[0]
            full, path = await self._full_text(entry)
            if entry.result and entry.position:
                call = (await asyncio.to_thread(self._source.full_event, entry.position)).text
                full = f"{call}\n{full}".strip()
            await self._copy(full, path)

    async def _full_text(self, entry: LogViewEntry, near: str = "") -> tuple[str, str]:
        """Return the full text of the entry, or of its result if it has one, and the path of its log."""
        position = (entry.result or entry).position
        assert position
        full = await asyncio.to_thread(self._source.full_event, position, near)
        return full.text, full.path

    async def _copy(self, text: str, path: str) -> None:
        path_reply = Reply(f"Log: {path}")
        if not text.strip():
            self.host.show_replies([Reply("Nothing copied: the line is empty", ok=False), path_reply])
            return
        part = clipboard.truncate(text)
        await clipboard.copy(self.app, part)
        amount = format_count(part.count("\n") + 1, "line")
        if len(part) < len(text):
            amount = f"the first {len(part):,} of {len(text):,} characters"
        self.host.show_replies([Reply(f"Copied {amount}: {one_line(part, max(20, self.size.width - 30))}"), path_reply])

    def do_search(self) -> None:
        self._stop_search()
        self.search_field.value, self.search_field.display = "", True
        self.screen.set_focus(self.search_field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input is self.search_field:
            self._close_search_field()
            self._set_search_text(event.value.strip() or self._search_text)
            if self._search_text:
                self._start_search(earlier=self.log_view.following, restart=True)
            self.host.redraw()

    def do_next_match(self) -> None:
        self._start_search(earlier=False)

    def do_previous_match(self) -> None:
        self._start_search(earlier=True)

    def _close_search_field(self) -> None:
        self.screen.set_focus(None)
        self.search_field.display = False

    def _set_search_text(self, text: str) -> None:
        """Stop any running search, and set and highlight the search text."""
        self._stop_search()
        self._search_text, self._hit = text, None
        self.log_view.highlight(text)

    def _stop_search(self) -> None:
        if self._search:
            self._search.cancel()
        self._search, self._progress = None, ""

    def _start_search(self, *, earlier: bool, restart: bool = False) -> None:
        """Move to the next match in the view, or else search the log on disk in the background."""
        self._stop_search()
        self.host.clear_replies()  # remove the previous search's message
        from_end = restart and self.log_view.following
        if from_end or not self.log_view.go_to_match(earlier=earlier):
            at = None if from_end else self.log_view.at_cursor
            self._progress = f"searching, {key_hint('back')} stops"
            self._search = self.run_worker(self._find(at[0] if at else None, earlier))

    async def _find(self, current: LogViewEntry | None, earlier: bool) -> None:
        """Search the log from this entry, wrapping around at the end, and show the match or a message."""
        origin = (self._hit if self._hit and current.is_at(self._hit) else current.position) if current else None
        replies = []
        try:
            self._scanned_bytes = 0
            hit = await self._scan(origin, earlier)
            # The matches in an expanded call's output have already been visited in the view.
            if hit and current and current.full_text is not None and current.is_at(hit):
                hit = await self._scan(hit, earlier)
            if origin and not hit and (hit := await self._scan(None, earlier)):
                replies = [Reply(f"No more matches; going on from the {'end' if earlier else 'beginning'}")]
            if hit:
                await self._show_hit(hit, earlier)
            else:
                among = "the errors" if self.log_view.errors_only else "any lane" if self.merged else "this log"
                replies = [Reply(f"No match for {self._search_text} in {among}", ok=False)]
        except (LoopError, OSError) as error:
            replies = [Reply(str(error), ok=False)]
        self._progress = ""
        if replies:
            self.host.show_replies(replies)
        self.host.redraw()

    async def _scan(self, origin: LogPosition | None, earlier: bool) -> LogPosition | None:
        """Return the position of the first match from `origin` in the given direction, showing progress."""
        source, size, hit = self._source, 0, None
        steps = source.search(self._search_text, origin, earlier=earlier)
        while step := await asyncio.to_thread(next, steps, None):
            self._scanned_bytes, hit = self._scanned_bytes + step.scanned, step.hit
            if step.resume:
                size = size or await asyncio.to_thread(source.size)
                self._progress = (
                    f"searching {min(99, 100 * self._scanned_bytes // max(1, size))}%, {key_hint('back')} stops"
                )
                self.fill_detail()
        return hit

    async def _show_hit(self, hit: LogPosition, earlier: bool) -> None:
        """Move the view to a match, loading the entries around it and expanding its entry if necessary."""
        view, source = self.log_view, self._source
        full = await asyncio.to_thread(source.full_event, hit, self._search_text)
        pages = None if view.contains(hit) else await asyncio.to_thread(source.read_around, hit, DEFAULT_PAGE_SIZE)
        if self._expanded_by_search:
            self._expanded_by_search.full_text = None
        self._hit, self._expanded_by_search = hit, None
        if entry := view.go_to(hit, pages):
            is_output = entry.event.kind == "result" or bool(entry.position and entry.position.key != hit.key)
            if entry.full_text is None and (is_output or not view.shows_match(entry)):
                text = full.text if is_output or not entry.result else (await self._full_text(entry))[0]
                view.set_full_text(entry, text)
                self._expanded_by_search = entry
            view.go_to_match(earlier=earlier, from_edge=True)
