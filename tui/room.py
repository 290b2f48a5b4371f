"""The control room's frame: its bars, its pages, and the keys that move between them."""

import asyncio
from collections.abc import Sequence
from pathlib import PurePath
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import ContentSwitcher, Input

from lanes.crew_views import whole_lanes
from lanes.errors import LoopError
from lanes.events import Page as LogPage
from lanes.text import counted
from lanes.times import clock_time
from lanes.views import Reply, Snapshot
from runners.control import Control
from tui.actions import ACTIONS, BY_ID, Context, PageName
from tui.commands import Commands
from tui.dialogs import Help, Palette, text_input
from tui.feed import Feed
from tui.pages import FAR, KnowledgePage, LanesPage, Page
from tui.receipts import Receipts
from widgets.bar import Bar, KeyBar, tab_title
from widgets.canvas import line, span
from widgets.diff_view import DiffView
from widgets.document import Document, Paragraph
from widgets.lanes import summary
from widgets.log_view import LogView

FLASH_SECONDS, ERROR_SECONDS = 5, 15
MOST_BANNERS = 2


class Fed(Message):
    def __init__(self, news: Snapshot | str) -> None:
        super().__init__()
        self.news = news


class Room(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(action.key_names, f"do('{action.id}')") for action in ACTIONS if action.keys
    ]

    def __init__(self, control: Control, first: Snapshot, label: str) -> None:
        super().__init__()
        self.control, self.snapshot = control, first
        self._label = "read-only" if control.read_only else label
        self._outage = ""
        self._feed = Feed(control, lambda news: self.post_message(Fed(news)))
        self._receipts = Receipts(first)
        self._flash_timer: Timer | None = None

        self.lanes = LanesPage(control.now, read_only=control.read_only)
        self._pages: dict[PageName, Page] = {"lanes": self.lanes, "knowledge": KnowledgePage(control.now)}
        self._current: PageName = "lanes"
        self._switcher = ContentSwitcher(*self._pages.values(), initial=self._current)
        self._top, self._summary, self._footer = Bar(id="top"), Bar(), KeyBar(id="footer")
        self._banner, self._flash = Document(id="banner"), Document(id="flash")
        self._filter = text_input(placeholder="Filter; a leading ! inverts", id="filter")

    def compose(self) -> ComposeResult:
        yield from (self._top, self._summary, self._banner, self._switcher, self._flash, self._filter, self._footer)

    def on_mount(self) -> None:
        self._commands = Commands(self.app, self.control, self.tell)
        self._redraw()
        self._feed.start()
        self.set_interval(1, self._redraw)
        if not (self.snapshot.lanes or self.snapshot.problems or self.control.read_only):
            self.action_do("start")

    def on_resize(self) -> None:
        self._redraw()

    def on_unmount(self) -> None:
        self._feed.stop()

    @property
    def page(self) -> Page:
        return self._pages[self._current]

    @property
    def context(self) -> Context:
        lanes = self.lanes
        return Context(
            self._current,
            tuple(whole_lanes(self.snapshot.lanes)),
            lanes.table.selected,
            lanes.tab,
            self.page.zoomed,
            self.control.read_only,
        )

    def on_fed(self, message: Fed) -> None:
        if isinstance(message.news, str):
            self._outage = f"What you see is out of date: {message.news}"
        else:
            self._outage, self.snapshot = "", message.news
            if receipts := self._receipts.news(self.snapshot):
                self._show_flash(receipts)
        self._redraw()

    def on_log_view_wanted(self, wanted: LogView.Wanted) -> None:
        self.run_worker(self._read_log(wanted))

    async def _read_log(self, wanted: LogView.Wanted) -> None:
        def read() -> LogPage:
            if wanted.earlier:
                return self.control.read_before(wanted.lane, wanted.cursor, wanted.count, raw=wanted.raw)
            return self.control.read_after(wanted.lane, wanted.cursor, raw=wanted.raw)

        try:
            page = await asyncio.to_thread(read)
        except (LoopError, OSError) as error:
            page = LogPage()
            self.tell([Reply(str(error), ok=False)])
        self.lanes.log_view.receive(wanted, page)

    def on_diff_view_wanted(self, wanted: DiffView.Wanted) -> None:
        self.run_worker(self._read_diff(wanted))

    async def _read_diff(self, wanted: DiffView.Wanted) -> None:
        try:
            diff = await asyncio.to_thread(self.control.diff, wanted.lane)
        except (LoopError, OSError) as error:
            diff = str(error)
        self.lanes.diff_view.receive(wanted, diff)

    def tell(self, replies: Sequence[Reply]) -> None:
        self._feed.poke()
        self._show_flash(self._receipts.still_news(replies))

    def _show_flash(self, replies: Sequence[Reply], *, quiet: bool = False) -> None:
        if not replies:
            return
        worst_first = sorted(replies, key=lambda reply: reply.ok)
        shown = [
            Paragraph(each.text, "" if each.ok else "warn", mark="›", mark_style="accent") for each in worst_first[:3]
        ]
        more = [Paragraph(f"and {len(replies) - 3} more; see each lane's Signals tab", "muted", mark=" ")]
        self._flash.show(shown + more * (len(replies) > 3))
        if self._flash_timer:
            self._flash_timer.stop()
        seconds = FLASH_SECONDS if worst_first[0].ok or quiet else ERROR_SECONDS
        self._flash_timer = self.set_timer(seconds, lambda: self._flash.show([]))

    def _redraw(self) -> None:
        snapshot, now, page = self.snapshot, self.control.now(), self.page
        place = line(
            span(PurePath(snapshot.path).name, "text.bold"), span(f" · {snapshot.base or 'no branch'}", "muted")
        )
        names = [
            line(span(f"{BY_ID[name].keys[0]} ", "faint"), tab_title(name.capitalize(), current=each is page))
            for name, each in self._pages.items()
        ]
        clock = line(span(self._label and f"{self._label}  ", "info"), span(clock_time(now, now), "muted"))
        self._top.show(line(place, "   ", span("  ").join(names)), clock)
        totals = summary(whole_lanes(snapshot.lanes), snapshot.envelope, self.app.size.width - 3)
        self._summary.show(totals, span(page.filter and f"/{page.filter}", "accent"))

        problems = [*filter(None, [self._outage]), *snapshot.problems]
        banners = [Paragraph(text, "bad", mark="!", mark_style="bad.bold") for text in problems[:MOST_BANNERS]]
        if hidden := len(problems) - len(banners):
            banners.append(
                Paragraph(f"and {counted(hidden, 'more problem')}; see `loop-tui doctor`", "muted", mark=" ")
            )
        self._banner.show(
            [*banners, *(Paragraph(text, "warn", mark="◷", mark_style="warn") for text in snapshot.notices)]
        )

        page.show(snapshot)
        context = self.context
        hints = [(action.keys[0], action.label) for action in ACTIONS if action.in_footer(context)]
        self._footer.show(hints, [(BY_ID[name].keys[0], name) for name in ("help", "quit")])

    def action_do(self, name: str) -> None:
        action, context, page = BY_ID[name], self.context, self.page
        if self._filter.has_focus and name != "back":
            return
        if refusal := action.refusal(context):
            self._show_flash([Reply(f"Cannot {action.label}: {refusal}", ok=False)], quiet=True)
        elif action.acts:
            self.run_worker(self._command(name, context))
        else:
            self._navigate(name, page)
        self._redraw()

    async def _command(self, name: str, context: Context) -> None:
        try:
            await getattr(self._commands, name)(context)
        except (LoopError, OSError) as error:
            self.tell([Reply(str(error), ok=False)])

    def _navigate(self, name: str, page: Page) -> None:
        screenful = max(1, page.detail.size.height - 1)
        match name:
            case "last" if page.zoomed and page.detail is self.lanes.log_view:
                self.lanes.log_view.follow()
            case "first" if page.zoomed and page.detail is self.lanes.log_view:
                self.lanes.log_view.rewind()
            case "down" | "up" | "first" | "last":
                page.move({"down": 1, "up": -1, "first": -FAR, "last": FAR}[name])
            case "page_up" | "page_down":
                page.detail.move(screenful if name == "page_down" else -screenful)
            case "zoom":
                page.zoom(not page.zoomed)
            case "back":
                self._back(page)
            case "next_tab" | "previous_tab":
                self.lanes.turn_tab(1 if name == "next_tab" else -1)
            case "follow":
                self.lanes.log_view.follow()
            case "raw":
                self.lanes.log_view.toggle_raw()
            case "filter":
                page.zoom(False)
                self._filter.value, self._filter.display = page.filter, True
                self.set_focus(self._filter)
            case "lanes" | "knowledge":
                self._switcher.current = self._current = name
            case "palette":
                self.app.push_screen(Palette(self.context), lambda chosen: self.action_do(chosen) if chosen else None)
            case "help":
                self.app.push_screen(Help(self.context))
            case "quit":
                self.app.exit()

    def _back(self, page: Page) -> None:
        if page.zoomed:
            page.zoom(False)
        else:
            page.filter = ""
            self.on_input_submitted()
        self._flash.show([])

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._filter.has_focus:
            self.page.filter = event.value
            self._redraw()

    def on_input_submitted(self) -> None:
        self.set_focus(None)
        self._filter.display = False
