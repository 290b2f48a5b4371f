"""The main screen: the bars around the current page, and the dispatch of keys to actions."""

import time
from collections.abc import Awaitable, Sequence
from functools import cached_property
from inspect import isawaitable
from typing import TYPE_CHECKING, cast

from textual.app import ComposeResult
from textual.events import Key
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import ContentSwitcher, Input

from lanes.util.errors import LoopError
from lanes.util.text import format_count, format_names
from lanes.util.times import format_clock_time
from lanes.views.inbox import inbox_rows
from lanes.views.period.summarise import build_summary
from lanes.views.snapshot import Reply, Snapshot
from lanes.views.workers import group_by_lane
from runners.api.feed import ReadFailure, SnapshotFeed
from runners.client.multi_repo import MultiRepo
from tui.actions import ACTIONS_BY_ID
from tui.actions.base import ActionContext, PageName
from tui.keymap import action_for, display_key, footer_hints, key_hint, stray_key_text
from tui.pages import PAGES, page_class
from tui.pages.base import Page
from tui.receipts import ReceiptTracker
from tui.summary_window import SummaryWindow
from tui.terminal.bell_and_title import BellAndTitle
from widgets.base.bar import Bar, KeyBar, tab_title
from widgets.base.canvas import fit, line, span
from widgets.base.document import Document, Paragraph
from widgets.base.text_input import TextInput
from widgets.base.too_small import TooSmall
from widgets.summary import SummaryLines, headline

if TYPE_CHECKING:
    from tui.handlers import ActionHandlers
    from tui.pages.inbox import InboxPage
    from tui.review.drafts import Drafts

FLASH_SECONDS, ERROR_SECONDS = 5, 15
MAX_BANNERS = 2
IDLE_REDRAW_TICKS = 5


class FeedUpdated(Message):
    """A message from the feed's thread, with a new snapshot or the reason why there is none."""

    def __init__(self, result: Snapshot | ReadFailure) -> None:
        super().__init__()
        self.result = result


class MainScreen(Screen[None]):
    """Holds the latest snapshot, draws the bars and the current page from it, and runs actions."""

    AUTO_FOCUS = ""

    def __init__(self, repos: MultiRepo, label: str) -> None:
        super().__init__()
        self.repos = repos
        self.summary_window = SummaryWindow(repos)
        # Commits are left to the feed's first snapshot, so that git does not delay the first frame.
        self.snapshot = repos.snapshot(commits=False, since=self.summary_window.since)
        self._label = "read-only" if repos.read_only else label
        self._read_failure: ReadFailure | None = None
        self._failed: list[Reply] = []  # failures of a multi-lane request, which later receipts must not hide
        self._feed = SnapshotFeed(repos, lambda result: self.post_message(FeedUpdated(result)))
        self._feed.since = self.summary_window.since
        self._receipts = ReceiptTracker(self.snapshot)
        self._flash_timer: Timer | None = None
        self._drawn_at = 0.0
        self._idle_ticks = 0  # ticks since a widget last changed

        self._page_name: PageName = "lanes"
        self.pages: dict[PageName, Page] = {"lanes": page_class("lanes")(self)}  # those that have been visited
        self._switcher = ContentSwitcher(*self.pages.values(), initial=self._page_name)
        self._top, self._totals_bar, self._footer = Bar(id="top"), Bar(), KeyBar(id="footer")
        self._summary_lines = SummaryLines()
        self._banner, self._flash = Document(id="banner"), Document(id="flash")
        self._filter = TextInput(placeholder="Filter; a leading ! inverts", id="filter")

    def compose(self) -> ComposeResult:
        yield from (
            self._top,
            self._totals_bar,
            self._summary_lines,
            self._banner,
            self._switcher,
            self._flash,
            self._filter,
            self._footer,
        )
        yield TooSmall()

    def on_mount(self) -> None:
        self._bell_and_title = BellAndTitle(self.app)
        self.redraw()
        for control in self.repos.ssh_controls:
            control.on_change = self._feed.refresh
        self.call_after_refresh(self._feed.start)  # its thread would slow the first frame
        if self.repos.ssh_controls:  # an earlier screen may have left comments for them
            self.call_after_refresh(lambda: self.drafts.keep_saving())
        self.set_interval(1, self._tick)
        if not (self.snapshot.workers or self.snapshot.problems or self.repos.ssh_controls or self.repos.read_only):
            self.perform("start")

    def on_update(self) -> None:
        self._idle_ticks = 0

    def _tick(self) -> None:
        """Redraw once a second, or less often while redrawing changes nothing.

        Unless something on the screen counts seconds, most ticks would draw the same thing again.
        """
        if time.monotonic() - self._drawn_at > 0.5 and (
            self._idle_ticks < 2 or self._idle_ticks % IDLE_REDRAW_TICKS == 0
        ):
            self.redraw()
        self._idle_ticks += 1

    def on_resize(self) -> None:
        self.redraw()

    def on_unmount(self) -> None:
        self._feed.stop()
        for control in self.repos.ssh_controls:
            control.abandon_queries()
        self.page.leave()
        self.summary_window.save()
        self._bell_and_title.close()

    @cached_property
    def handlers(self) -> "ActionHandlers":
        """Return the action handlers. Like the dialogs they are imported late, as the first frame needs neither."""
        from tui.handlers import ActionHandlers

        return ActionHandlers(self.app, self.repos, self.show_replies)

    @cached_property
    def drafts(self) -> "Drafts":
        from tui.review.drafts import Drafts

        return Drafts(self.repos, self.show_replies)

    @property
    def page(self) -> Page:
        return self.pages[self._page_name]

    @property
    def context(self) -> ActionContext:
        lanes = tuple(group_by_lane(self.snapshot.workers))
        outages = {part.prefix: part.outage for part in self.snapshot.repositories if part.outage}
        context = ActionContext(
            self._page_name, lanes, zoomed=self.page.zoomed, read_only=self.repos.read_only, outages=outages
        )
        return self.page.add_detail(self.page.add_selection(context))

    def go_to(self, page: PageName) -> None:
        if page != self._page_name:
            self.page.leave()
            if page not in self.pages:
                self.pages[page] = page_class(page)(self)
                self._switcher.mount(self.pages[page])
            self._switcher.current = self._page_name = page
            self.page.show(self.snapshot)
            self.page.enter()

    def on_feed_updated(self, message: FeedUpdated) -> None:
        if isinstance(message.result, ReadFailure):
            self._read_failure = message.result
        else:
            self._read_failure, before, self.snapshot = None, self.snapshot, message.result
            self._open_new_plan(before)
            if receipts := self._receipts.update(self.snapshot):
                self._show_flash([*self._failed, *receipts])
        self.redraw()

    def _open_new_plan(self, before: Snapshot) -> None:
        """Show a proposal that the planner has just made, unless the operator is typing or in a dialog."""
        known = {item.proposal for worker in before.workers for item in worker.inbox_items}
        arrived = (
            (worker.name, item.proposal)
            for worker in self.snapshot.workers
            for item in worker.proposals
            if item.is_awaited and item.proposal not in known
        )
        if (new := next(arrived, None)) and self.is_current and not (self.repos.read_only or self._filter.has_focus):
            self.run_worker(self._await_showing_errors(self.handlers.show_proposal(*new)))

    def show_replies(self, replies: Sequence[Reply]) -> None:
        """Show the replies above the footer for a few seconds, and ask for a new snapshot soon."""
        self._feed.refresh_now()
        self._failed = [each for each in replies if not (each.ok or each.signal)] if len(replies) > 1 else []
        self._show_flash(self._receipts.unreported(replies))

    def clear_replies(self) -> None:
        """Remove the replies that are shown above the footer."""
        self._failed = []
        self._flash.show([])

    def _show_flash(self, replies: Sequence[Reply], *, brief: bool = False) -> None:
        if not replies:
            return
        worst_first = sorted(replies, key=lambda reply: reply.ok)
        lines = [
            Paragraph(each.text, "" if each.ok else "warn", mark="›", mark_style="accent") for each in worst_first[:3]
        ]
        if len(replies) > 3:
            lines.append(Paragraph(f"and {len(replies) - 3} more; see each lane's Signals tab", "muted", mark=" "))
        self._flash.show(lines)
        if self._flash_timer:
            self._flash_timer.stop()
        seconds = FLASH_SECONDS if worst_first[0].ok or brief else ERROR_SECONDS
        self._flash_timer = self.set_timer(seconds, self.clear_replies)

    def redraw(self) -> None:
        self._drawn_at = time.monotonic()
        snapshot, now, page = self.snapshot, self.repos.now(), self.page
        repo_label = span(format_count(len(snapshot.parts), "repository", "repositories"), "text.bold")
        if not snapshot.parts:
            name = span(self.repos.control_for("").name, "text.bold")
            branch = snapshot.base or ("" if snapshot.outage else "no branch")
            repo_label = line(name, span(branch and f" · {branch}", "muted"))
        names = [
            line(
                span(f"{key_hint(name)} ", "faint"),
                tab_title(name.capitalize(), current=name == self._page_name),
                span(f" {waiting}" if name == "inbox" and (waiting := self._count_undecided()) else "", "warn.bold"),
            )
            for name in PAGES
        ]
        pages, clock = span("  ").join(names), span(format_clock_time(now, now), "muted")
        label_fits = pages.cell_len + len(self._label) + clock.cell_len + 5 <= self.app.size.width
        if self._label and label_fits:
            clock = line(span(f"{self._label}  ", "info"), clock)
        elif pages.cell_len + clock.cell_len + 3 > self.app.size.width:
            clock = line()
        free_width = self.app.size.width - pages.cell_len - clock.cell_len - 6  # the repository's name is cut first
        self._top.show(
            line(fit(repo_label, min(free_width, repo_label.cell_len)), "   ", pages) if free_width >= 4 else pages,
            clock,
        )
        if self._feed.since != self.summary_window.since:
            self._feed.since = self.summary_window.since
            self._feed.refresh()
        summary = build_summary(snapshot, now)
        self._bell_and_title.update(summary, repo_label.plain)
        shows_summary = self._page_name == "lanes" and snapshot.workers and not page.zoomed
        self._summary_lines.show(summary if shows_summary else None, now)

        label = [Paragraph(self._label, "info")] if self._label and not label_fits else []
        self._banner.show([*_problem_banners(snapshot, self._read_failure), *label, *_notice_banners(snapshot)])

        page.show(snapshot)
        context = self.context
        marked = sorted(context.marked)
        status, unseen = page.status, page.count_unseen(snapshot)
        if unseen and not (status or marked or page.filter):
            room = self.app.size.width - 3 - headline(summary, snapshot, context.lanes, 0).cell_len
            texts = f"{format_count(unseen, 'landed change')} to read", f"{unseen} to read"
            status = next((each for each in texts if len(each) <= room), "")
        modes = [
            f"{len(marked)} marked: {format_names(marked, 2)}" if marked else "",
            status,
            page.filter and f"/{page.filter}",
        ]
        totals = headline(summary, snapshot, context.lanes, self.app.size.width - 3 - len(status))
        self._totals_bar.show(totals, span("  ".join(filter(None, modes)), "accent"))
        self._footer.show(footer_hints(context), [(key_hint(name), name) for name in ("help", "quit")])

    def _count_undecided(self) -> int:
        """Count the inbox rows that still need a decision.

        The inbox page is asked if it exists, because it knows of decisions that are not in a snapshot yet.
        """
        inbox = cast("InboxPage | None", self.pages.get("inbox"))
        rows = (inbox.rows_of if inbox else inbox_rows)(self.snapshot)
        return sum(row.item.needs_you and not row.item.pending_signal for row in rows)

    def on_key(self, event: Key) -> None:
        key = display_key(event.key, event.character)
        typing = isinstance(self.focused, Input)  # Esc leaves a field, however the keys are mapped
        if action := (ACTIONS_BY_ID["back"] if key == "Esc" else None) if typing else action_for(key, self.context):
            event.stop()
            event.prevent_default()
            if not typing and (text := stray_key_text(key, action, self.context)):
                self._show_flash([Reply(text, ok=False)], brief=True)
            else:
                self.perform(action.id)

    def perform(self, name: str) -> None:
        """Run the action with this id, or show why it is unavailable."""
        action, context = ACTIONS_BY_ID[name], self.context
        if refusal := action.unavailable_reason(context):
            self._show_flash([Reply(f"Cannot {action.label}: {refusal}", ok=False)], brief=True)
        elif name in PAGES:
            self.go_to(name)
        else:
            handler = getattr(self.page, f"do_{name}", None) or getattr(self, f"do_{name}", None)
            if isawaitable(work := handler() if handler else getattr(self.handlers, name)(context)):
                self.run_worker(self._await_showing_errors(work))
        self.redraw()

    async def _await_showing_errors(self, work: Awaitable[None]) -> None:
        try:
            await work
        except (LoopError, OSError) as error:
            self.show_replies([Reply(str(error), ok=False)])

    def do_back(self) -> None:
        if self._filter.has_focus or not self.page.back():
            self.page.filter = ""
            self.on_input_submitted()
        self.clear_replies()

    def do_filter(self) -> None:
        self.page.zoom(False)
        self._filter.value, self._filter.display = self.page.filter, True
        self.set_focus(self._filter)

    def do_palette(self) -> None:
        from tui.dialogs.base import ActionPalette

        self.app.push_screen(ActionPalette(self.context), lambda chosen: self.perform(chosen) if chosen else None)

    def do_widen(self) -> None:
        self.summary_window.widen()

    def do_help(self) -> None:
        from tui.dialogs.help import HelpDialog

        self.app.push_screen(HelpDialog(self.context))

    async def do_theme(self) -> None:
        from tui.dialogs.theme_picker import choose_theme

        await choose_theme(self.app)

    def do_repaint(self) -> None:
        self.refresh()

    def do_quit(self) -> None:
        self.app.exit()

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._filter.has_focus:
            self.page.filter = event.value
            self.redraw()

    def on_input_submitted(self) -> None:
        self.set_focus(None)
        self._filter.display = False


def _problem_banners(snapshot: Snapshot, read_failure: ReadFailure | None) -> list[Paragraph]:
    """Return a banner for each of the first few outages and problems, and one that counts the rest."""
    # Keyed by text, because repositories on one host have the same outage.
    is_outage = {f"What you see is out of date: {read_failure.text}": False} if read_failure else {}
    for repository in snapshot.repositories:
        if repository.outage and not repository.is_connecting:
            is_outage[repository.outage] = True
        is_outage |= dict.fromkeys(repository.problems, False)
    texts = list(is_outage)
    banners = [Paragraph(text, "bad", mark="!", mark_style="bad.bold") for text in texts[:MAX_BANNERS]]
    if hidden := texts[MAX_BANNERS:]:
        hides_outage = any(is_outage[text] for text in hidden)
        where = "quit to read why each host is out of reach" if hides_outage else "see `loop-tui doctor`"
        banners.append(Paragraph(f"and {format_count(len(hidden), 'more problem')}; {where}", "muted", mark=" "))
    return banners


def _notice_banners(snapshot: Snapshot) -> list[Paragraph]:
    """Return a banner for each notice, and for each host to which the first connection is being made."""
    texts = (text for each in snapshot.repositories for text in ([each.outage] if each.is_connecting else each.notices))
    return [Paragraph(text, "warn", mark="◷", mark_style="warn") for text in dict.fromkeys(texts) if text]
