"""The Inbox screen: everything that waits for the operator, with its evidence and the actions that resolve it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import structs
from textual.app import ComposeResult

from lanes.record.facts import Signal
from lanes.record.signal_parsing import make_signal
from lanes.util.errors import LoopError
from lanes.util.text import first_line
from lanes.views import wording
from lanes.views.changes import CandidateChanges
from lanes.views.inbox import InboxRow, inbox_rows
from lanes.views.snapshot import Reply, Snapshot
from runners.api.base import Request
from runners.api.inbox import ChargeReviewTime, GetCandidateChanges, GetFilePatch
from runners.api.lanes import SendSignal
from tui.actions import ACTIONS_BY_ID
from tui.actions.base import ActionContext
from tui.actions.inbox import resolving_actions
from tui.dialogs.base import ChoiceDialog, Dialog, DialogOption, FormField
from tui.dialogs.forms import reason_form
from tui.handlers import ActionHandlers
from tui.handlers.base import NO
from tui.keymap import key_hint, keys_of
from tui.pages.base import ALL_THE_WAY, Page, PageHost
from tui.review_timer import ReviewTarget, ReviewTimer
from widgets import inbox as inbox_widgets
from widgets.base.bar import tab_title
from widgets.base.canvas import line, span
from widgets.base.document import Document, Paragraph, labelled
from widgets.base.table import Table
from widgets.diffs.changes_view import ChangesView, totals_text
from widgets.diffs.diff_view import DiffView
from widgets.lanes.rows import item_heading

Result = TypeVar("Result")

TABS = ("diff", "evidence")


def _work_name(row: InboxRow) -> str:
    return row.worker.label if row.worker.is_item else f"run {row.item.number} of {row.worker.name}"


class _InboxHandlers(ActionHandlers):
    """The usual handlers, except that the inbox sends their requests, so that it can select the next row at once."""

    def __init__(self, page: "InboxPage", send: Callable[[list[Request]], Awaitable[bool]]) -> None:
        super().__init__(page.app, page.host.repos, page.host.show_replies)
        self._send = send

    async def request(self, requests: list[Request]) -> bool:
        return bool(requests) and await self._send(requests)


class InboxPage(Page):
    """Lists the inbox, shows the selected row's diff or evidence, and times the operator's review."""

    def __init__(self, host: PageHost) -> None:
        super().__init__(host, id="inbox")
        self.table: Table[InboxRow] = Table(lambda row: inbox_widgets.inbox_cells(row, self.now()))
        self.tab = TABS[0]
        self.changes = ChangesView()
        self._candidate_summary = Document()
        self._rows: list[InboxRow] = []
        # Row key -> the name and id of the signal sent for it, until a snapshot includes that signal.
        self._sent: dict[str, tuple[str, str]] = {}
        self._auto_selected_key = ""  # the key of the row that became selected because the selected row disappeared
        self._review_timer, self._is_shown = ReviewTimer(), False
        self._shown_key, self._loaded_diff = "", ("", "")  # the shown row's key; the loaded diff's row key and version
        self._patch_query: GetFilePatch | None = None  # the query whose patch is shown or being loaded

    def compose(self) -> ComposeResult:
        yield from (self.table, self.rule, self._candidate_summary, self.changes, self.text)

    @property
    def detail(self) -> Document | DiffView:
        return self.changes.patch if self.changes.display else self.text

    def add_selection(self, context: ActionContext) -> ActionContext:
        if (row := self.table.selected) is None:
            return context
        is_candidate = row.item.kind == "candidate"
        modes = set(resolving_actions(row))
        if is_candidate and len(self.changes.changes.files) > 1:
            modes.add("files")
        return structs.replace(
            context, worker=row.worker, selection=row, tab=self.tab if is_candidate else "", modes=frozenset(modes)
        )

    def max_table_height(self) -> int:
        return self.size.height // 3

    def switch_tab(self, step: int) -> None:
        self.tab = TABS[(TABS.index(self.tab) + step) % len(TABS)]
        self.fill_detail()

    def rows_of(self, snapshot: Snapshot) -> list[InboxRow]:
        """Return the inbox's rows, marking as underway those whose decision is not in the snapshot yet."""
        known = {signal.id for worker in snapshot.workers for signal in worker.signals}
        self._sent = {key: sent for key, sent in self._sent.items() if sent[1] not in known}
        return [
            structs.replace(row, item=structs.replace(row.item, pending_signal=sent[0], refusal=None))
            if (sent := self._sent.get(row.key))
            else row
            for row in inbox_rows(snapshot)
        ]

    def fill_table(self, snapshot: Snapshot) -> None:
        all_rows = self.rows_of(snapshot)
        self._rows = [
            each
            for each in all_rows
            if self.matches_filter(
                each.owner, inbox_widgets.kind_mark(each)[1], each.item.summary, each.worker.item_title
            )
        ]
        runs = key_hint("runs")
        empty_inbox_text = f"Nothing needs you. Press {runs} to see the night's runs."
        if len(snapshot.reachable_prefixes) < len(snapshot.repositories):
            empty_inbox_text = "Nothing is known to need you, but not every repository can be reached."
        columns = inbox_widgets.inbox_columns(all_rows) if all_rows else []
        empty = "No entry matches the filter." if all_rows else empty_inbox_text
        before = self.table.selected
        self.table.show(columns, {row.key: row for row in self._rows}, empty=empty)
        if before and (after := self.table.selected) and all(each.key != before.key for each in all_rows):
            self._auto_selected_key = after.key

    def fill_detail(self) -> None:
        row = self.table.selected
        self._update_review_timer(row)
        is_candidate = row is not None and row.item.kind == "candidate"
        self.rule.display = row is not None
        self.changes.display = self._candidate_summary.display = is_candidate and self.tab == "diff"
        self.text.display = row is not None and not self.changes.display
        if row is None:
            self.zoomed, self.table.display = False, True
            return

        title = line(span(row.owner, "text.bold"), span(" ─ ", "faint"))
        if is_candidate:
            self._request_changes(row)
            self._request_patch(row)
            tabs = span("  ").join(tab_title(tab.capitalize(), current=tab == self.tab) for tab in TABS)
            self.rule.show(line(title, tabs), totals_text(self.changes.changes) if self.changes.changes.files else None)
        else:
            self.rule.show(line(title, span(*inbox_widgets.kind_mark(row)[1:])))
        if self.changes.display:
            free_lines = self.size.height - (0 if self.zoomed else self._table_height) - 1
            self._candidate_summary.styles.max_height = max(1, free_lines * (5 if row.worker.is_item else 4) // 10)
            gap = [Paragraph()] if free_lines >= 20 else []
            self._candidate_summary.show([*inbox_widgets.candidate_summary(row), *gap])
        else:
            offered = () if self.host.repos.read_only or self.host.context.outage else resolving_actions(row)
            keys = {name: (keys_of(ACTIONS_BY_ID[name]) or keys_of(ACTIONS_BY_ID["palette"]))[0] for name in offered}
            root = self.snapshot.repository_of(row.worker.name).path if self.snapshot else ""
            text = inbox_widgets.inbox_details(row, self.changes.changes, keys, self.now(), root=root)
            self.text.show(text, rewind=self._shown_key != row.key)
        self._shown_key = row.key

    # The diff

    def _request_changes(self, row: InboxRow) -> None:
        """Start loading the candidate's changed files, unless they are current."""
        if self._loaded_diff != (wanted := (row.key, row.item.commit + row.worker.diff_token)):
            if self._loaded_diff[0] != row.key:
                self.changes.show(CandidateChanges(problem="Reading the diff…"))
            self._loaded_diff = wanted
            self.run_worker(self._read_changes(row), group="changes", exclusive=True)

    async def _read_changes(self, row: InboxRow) -> None:
        try:
            changes = await asyncio.to_thread(self.host.repos.query, GetCandidateChanges(row.worker.name, row.item.run))
        except (LoopError, OSError) as error:
            changes = CandidateChanges(problem=str(error))
        if changes != self.changes.changes:  # an unchanged diff keeps its scroll position
            self.changes.show(changes)
            self._patch_query = None
            self.host.redraw()

    def do_next_file(self) -> None:
        self._switch_file(1)

    def do_previous_file(self) -> None:
        self._switch_file(-1)

    def _switch_file(self, step: int) -> None:
        self.changes.files.move(step)
        self.tab = TABS[0]

    def _request_patch(self, row: InboxRow) -> None:
        """Start loading the selected file's patch, unless it is already shown or requested."""
        changes, file = self.changes.changes, self.changes.files.selected
        query = GetFilePatch(row.worker.name, changes.old, changes.new, file) if file else None
        if query and query != self._patch_query:
            self.changes.show_patch(query.file, "")
            self.run_worker(self._read_patch(query), group="patch", exclusive=True)
        self._patch_query = query

    async def _read_patch(self, query: GetFilePatch) -> None:
        try:
            patch = await asyncio.to_thread(self.host.repos.query, query)
        except (LoopError, OSError) as error:
            patch = str(error)
        if query == self._patch_query:
            self.changes.show_patch(query.file, patch)

    # Decisions. Each captures its row when the key is pressed, since the list may change while a dialog is open.

    @property
    def _selected_row(self) -> InboxRow:
        assert self.table.selected
        return self.table.selected

    def do_best_guess(self) -> Awaitable[object] | None:
        worker = self._selected_row.worker
        guess = structs.replace(make_signal("answer", reason=worker.guess), question=first_line(worker.question))
        return self._send_without_dialog("answer", SendSignal(worker.name, guess))

    def do_accept(self) -> Awaitable[None] | None:
        return self._decide_candidate("accept", self._accept)

    def do_reject(self) -> Awaitable[None] | None:
        return self._decide_candidate("reject", self._reject)

    def do_answer(self) -> Awaitable[None] | None:
        return self._run_handler("answer")

    def do_verify(self) -> Awaitable[None] | None:
        return self._run_handler("verify")

    def do_reopen(self) -> Awaitable[None] | None:
        return self._run_handler("reopen")

    def do_cancel(self) -> Awaitable[None] | None:
        return self._run_handler("cancel")

    def do_resume(self) -> Awaitable[None] | None:
        return self._run_handler("resume")

    def do_retry_item(self) -> Awaitable[None] | None:
        return self._run_handler("retry_item")

    def do_skip_item(self) -> Awaitable[None] | None:
        return self._run_handler("skip_item")

    def do_refund(self) -> Awaitable[None] | None:
        return self._run_handler("resume")

    def do_approve(self) -> Awaitable[None] | None:
        return self._run_handler("resume")

    def do_recover(self) -> Awaitable[object] | None:
        return self._send_without_dialog("recover", SendSignal(self._selected_row.worker.name, Signal("resume")))

    def _send_without_dialog(self, name: str, request: SendSignal) -> Awaitable[object] | None:
        """Send a request that has no dialog, unless the selection has just changed by itself.

        With no dialog to name the lane, the key could otherwise hit a row that moved under the cursor.
        """
        auto_selected, self._auto_selected_key = self._auto_selected_key, ""
        if auto_selected == self._selected_row.key:
            return self._refuse(name, f"the list has changed; press again if you mean {self._selected_row.owner}")
        return self._send(self._selected_row, [request])

    def _run_handler(self, name: str) -> Awaitable[None] | None:
        """Run the action's usual handler. If it resolves the selected row, send its request through the inbox."""
        row, context = self._selected_row, self.host.context
        if row.item.pending_signal and name != "cancel":
            return self._refuse(name, f"{row.owner} is {inbox_widgets.in_progress_text(row.item)} already")
        resolves = {name, *(("approve", "refund") if name == "resume" else ())} & context.modes
        handlers = _InboxHandlers(self, lambda requests: self._send(row, requests)) if resolves else self.host.handlers
        handler: Callable[[ActionContext], Awaitable[None]] = getattr(handlers, name)
        return handler(context)

    def _decide_candidate(self, name: str, decide: Callable[[InboxRow], Awaitable[None]]) -> Awaitable[None] | None:
        """Accept or reject the selected candidate with `decide`. For other rows, refuse or use the usual handler."""
        row, context = self._selected_row, self.host.context
        if name in resolving_actions(row):
            return decide(row) if row.item.kind == "candidate" else self._run_handler(name)
        if row.item.kind != "candidate" and not row.worker.is_item and context.lane and context.lane.candidates:
            return self._refuse(name, "select the candidate, to see what it changes")
        return self._run_handler(name)

    def _refuse(self, name: str, reason: str) -> Awaitable[None] | None:
        self.host.show_replies([Reply(f"Cannot {name}: {reason}", ok=False)])
        return None

    async def _accept(self, row: InboxRow) -> None:
        item, worker = row.item, row.worker
        gates = f"This waives {', '.join(item.blocking_gates)}. " if item.blocking_gates else ""
        result = f"It {worker.workspace_kind.on_accept} if it passes the checks on the base."
        text = [
            *item_heading(worker),
            *labelled("Built on", [wording.built_on_text(worker)], "warn"),
            Paragraph(f"{gates}{result} {inbox_widgets.earlier_runs_text(row)}".strip()),
        ]
        choice = ChoiceDialog(f"Accept {_work_name(row)}?", text, [DialogOption("y", "Accept"), NO])
        if await self._show_above_diff(choice):
            await self._send(row, [SendSignal(worker.name, Signal("accept", item.run))])

    async def _reject(self, row: InboxRow) -> None:
        item, worker, later = row.item, row.worker, row.stacked_candidates[1]
        consequence = worker.workspace_kind.on_reject.format(branch=worker.branch)
        text = [
            *item_heading(worker),
            *labelled("Sends back", [wording.sent_back_text(worker)], "warn"),
            Paragraph(f"It is saved under refs/loop/saved/, and {consequence}."),
        ]
        if later:
            text.append(
                Paragraph(f"The work of {inbox_widgets.runs_text(later)} is built on it, and goes too.", "warn")
            )
        reason = FormField(placeholder="Why? The next run reads this")
        form = reason_form("reject", f"Reject {_work_name(row)}?", text, reason, "reject")
        if signal := await self._show_above_diff(form):
            first_run = worker.candidates[0].run if worker.is_item else item.run  # an item's row is all its work
            await self._send(row, [SendSignal(worker.name, structs.replace(signal, run=first_run))])

    async def _show_above_diff(self, dialog: Dialog[Result]) -> Result | None:
        """Show the dialog at the top of the screen, leaving the diff readable, and return its result."""
        dialog.styles.align_vertical, dialog.styles.background = "top", "transparent"
        return await self.app.push_screen_wait(dialog)

    def _send(self, row: InboxRow, requests: list[Request]) -> Awaitable[bool]:
        """Mark the row as decided, select the next one, and return an awaitable that sends the requests.

        The selection moves before anything is awaited, so that the very next key applies to the next row.
        """
        name = next(request.signal.name for request in requests if isinstance(request, SendSignal))
        earlier, later = row.stacked_candidates if row.item.kind == "candidate" else ([], [])
        also_decided = later if name == "reject" else earlier
        keys = [row.key, *(each.key for each in self._rows if each.item in also_decided)]
        self._sent |= dict.fromkeys(keys, (name, ""))
        self._select_next(row)
        return self._deliver(requests, name, keys)

    async def _deliver(self, requests: list[Request], name: str, keys: list[str]) -> bool:
        replies: list[Reply] = []
        try:
            replies = await self.host.handlers.execute(requests)
        finally:
            self._sent = {key: sent for key, sent in self._sent.items() if key not in keys}
        if replies and replies[0].ok:
            self._sent |= dict.fromkeys(keys, (name, replies[0].signal))
        self.host.show_replies(replies)
        self.host.redraw()
        return all(reply.ok for reply in replies)

    def _select_next(self, decided: InboxRow) -> None:
        """Select the next row that needs a decision, wrapping around to the first."""
        self.redraw()
        keys = [row.key for row in self._rows]
        waiting = [index for index, row in enumerate(self._rows) if not row.item.pending_signal]
        if waiting and decided.key in keys:
            self.table.move(-ALL_THE_WAY)
            self.table.move(next((index for index in waiting if index > keys.index(decided.key)), waiting[0]))
        self.tab = TABS[0]
        self.host.redraw()

    # Review minutes

    def enter(self) -> None:
        self._is_shown = True
        self.record_key_press()
        self._update_review_timer(self.table.selected)

    def leave(self) -> None:
        self._is_shown = False
        self._update_review_timer(None)

    def record_key_press(self) -> None:
        self._review_timer.record_key_press(self.now())

    def _update_review_timer(self, row: InboxRow | None) -> None:
        """Point the review timer at this row, or stop it, and record any minutes that are due."""
        target = None
        is_idle = not row or row.is_repository_wide or row.item.pending_signal or row.worker.cut_off
        if row and self._is_shown and not (self.host.repos.read_only or is_idle):
            target = row.worker.name, row.item.run
        if due := self._review_timer.switch_to(target, self.now()):
            # Unlike a Textual worker, this is waited for when the screen closes.
            asyncio.get_running_loop().run_in_executor(None, self._charge_review_time, due)

    def _charge_review_time(self, due: dict[ReviewTarget, float]) -> None:
        for (worker, run), minutes in due.items():
            replies = self.host.repos.execute(ChargeReviewTime(worker, minutes, run))
            if failure := next((reply for reply in replies if not reply.ok), None):
                message = Reply(f"Review time was not booked: {failure.text}", ok=False)
                self.call_later(self.host.show_replies, [message])
