"""Carries out the operator's decisions in the inbox, and moves on to the next row at once."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec import structs

from lanes.record.facts import Signal
from lanes.record.signal_parsing import make_signal
from lanes.util.text import first_line
from lanes.views.inbox import InboxRow, in_dependency_order
from lanes.views.inbox_landed import LandedRow
from lanes.views.snapshot import Reply
from runners.api.base import Request
from runners.api.lanes import SendSignal
from runners.api.work.review import MarkSeen, RequestChanges
from tui.actions.base import ActionContext
from tui.actions.inbox import resolving_actions
from tui.handlers import ActionHandlers
from tui.pages.inbox.confirmations import accept_dialog, reject_form, seen_together_dialog
from tui.pages.inbox.listing import InboxListing, is_open
from widgets.inbox.rows import in_progress_text


class _InboxHandlers(ActionHandlers):
    """The usual handlers, except that the inbox sends their requests, so that it can select the next row at once."""

    def __init__(self, page: InboxListing, send: Callable[[list[Request]], Awaitable[bool]]) -> None:
        super().__init__(page.app, page.host.repos, page.host.show_replies)
        self._send = send

    async def request(self, requests: list[Request]) -> bool:
        return bool(requests) and await self._send(requests)


class InboxDecisions(InboxListing):
    """The part of the Inbox page that decides.

    Each decision captures its row when the key is pressed, since the list may change while a dialog is open.
    """

    @property
    def _selected_row(self) -> InboxRow:
        assert isinstance(self.table.selected, InboxRow)
        return self.table.selected

    def do_best_guess(self) -> Awaitable[object] | None:
        worker = self._selected_row.worker
        guess = structs.replace(make_signal("answer", reason=worker.guess), question=first_line(worker.question))
        return self._send_without_dialog("answer", SendSignal(worker.name, guess))

    def do_accept(self) -> Awaitable[None] | None:
        return self._decide_candidate("accept", lambda row: self._accept([row]))

    def do_accept_marked(self) -> Awaitable[None]:
        return self._accept(in_dependency_order(self.marked_rows))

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

    def do_new_approach(self) -> Awaitable[None] | None:
        return self._run_handler("resume")

    def do_approve(self) -> Awaitable[None] | None:
        return self._run_handler("resume")

    def do_recover(self) -> Awaitable[object] | None:
        return self._send_without_dialog("recover", SendSignal(self._selected_row.worker.name, Signal("resume")))

    def _send_without_dialog(self, name: str, request: SendSignal) -> Awaitable[object] | None:
        """Send a request that has no dialog, unless the selection has just changed by itself.

        With no dialog to name the lane, the key could otherwise hit a row that moved under the cursor.
        """
        auto_selected, self.auto_selected_key = self.auto_selected_key, ""
        if auto_selected == self._selected_row.key:
            return self._refuse(name, f"the list has changed; press again if you mean {self._selected_row.owner}")
        return self._send([self._selected_row], [request])

    def _run_handler(self, name: str) -> Awaitable[None] | None:
        """Run the action's usual handler. If it resolves the selected row, send its request through the inbox."""
        row, context = self.table.selected, self.host.context
        if not isinstance(row, InboxRow):
            return self._refuse(name, "this work has landed; select an entry that needs a decision")
        if row.item.pending_signal and name != "cancel":
            return self._refuse(name, f"{row.owner} is {in_progress_text(row.item)} already")
        resolves = {name, *(("approve", "new_approach", "refund") if name == "resume" else ())} & context.modes
        handlers = (
            _InboxHandlers(self, lambda requests: self._send([row], requests)) if resolves else self.host.handlers
        )
        handler: Callable[[ActionContext], Awaitable[None]] = getattr(handlers, name)
        return handler(context)

    def _decide_candidate(self, name: str, decide: Callable[[InboxRow], Awaitable[None]]) -> Awaitable[None] | None:
        """Accept or reject the selected candidate with `decide`. For other rows, refuse or use the usual handler."""
        row, context = self.table.selected, self.host.context
        if not isinstance(row, InboxRow):
            return self._run_handler(name)
        if name in resolving_actions(row):
            return decide(row) if row.item.kind == "candidate" else self._run_handler(name)
        if row.item.kind != "candidate" and not row.worker.is_item and context.lane and context.lane.candidates:
            return self._refuse(name, "select the change itself, to read it first")
        return self._run_handler(name)

    def _refuse(self, name: str, reason: str) -> Awaitable[None] | None:
        self.host.show_replies([Reply(f"Cannot {name}: {reason}", ok=False)])
        return None

    async def _accept(self, rows: Sequence[InboxRow]) -> None:
        with_drafts = [row for row in rows if row.item.has_draft or self.host.drafts.get(row.worker.name, row.item.run)]
        if await self.app.push_screen_wait(accept_dialog(rows, with_drafts)):
            await self._send(rows, [SendSignal(row.worker.name, Signal("accept", row.item.run)) for row in rows])

    async def _reject(self, row: InboxRow) -> None:
        if signal := await self.app.push_screen_wait(reject_form(row)):
            await self._send([row], [SendSignal(row.worker.name, structs.replace(signal, run=row.first_run))])

    def review_sender(self) -> Callable[[RequestChanges], Awaitable[bool]]:
        row = self.table.selected
        return (lambda request: self._send([row], [request])) if isinstance(row, InboxRow) else super().review_sender()

    def _send(self, rows: Sequence[InboxRow], requests: list[Request]) -> Awaitable[bool]:
        """Mark the rows as decided, select the next one, and return an awaitable that sends the requests.

        The selection moves before anything is awaited, so that the very next key applies to the next row.
        """
        name = next((request.signal.name for request in requests if isinstance(request, SendSignal)), "revise")
        keys = [key for row in rows for key in self._keys_decided_with(row, name)]
        self.sent |= dict.fromkeys(keys, (name, ""))
        self.marked -= set(keys)
        self.redraw()
        self.select_next(rows[-1], is_open)
        self.host.redraw()
        return self._deliver(requests, name, keys)

    def _keys_decided_with(self, row: InboxRow, name: str) -> list[str]:
        """Return the row's key, and those of the work below it that is accepted too, or above it that goes back."""
        earlier, later = row.stacked_candidates if row.item.kind == "candidate" else ([], [])
        others = earlier if name == "accept" else later
        return [row.key, *(each.key for each in self.rows if isinstance(each, InboxRow) and each.item in others)]

    async def _deliver(self, requests: list[Request], name: str, keys: list[str]) -> bool:
        replies: list[Reply] = []
        try:
            if name == "revise":
                await self.host.drafts.save()  # or a late save would bring back the draft that the request removes
            replies = await self.host.handlers.execute(requests)
        finally:
            self.sent = {key: sent for key, sent in self.sent.items() if key not in keys}
        is_taken = all(reply.ok for reply in replies)
        if replies and is_taken:
            self.sent |= dict.fromkeys(keys, (name, replies[0].signal))
        self.host.show_replies(replies)
        self.host.redraw()
        return is_taken

    # Landed work

    def do_seen(self) -> Awaitable[None]:
        row = self.table.selected
        assert isinstance(row, LandedRow)
        return self._mark_seen(row) if row.only else self._mark_seen_together(row)

    async def _mark_seen_together(self, row: LandedRow) -> None:
        if await self.app.push_screen_wait(seen_together_dialog(row)):
            await self._mark_seen(row)

    def _mark_seen(self, row: LandedRow) -> Awaitable[None]:
        """Mark the row's changes as seen and select the next unseen one, or mark them as unseen again."""
        marks = {(row.prefix, each.run): not row.is_seen for each in row.changes}
        if row.only and not row.is_seen:  # first, because the row is about to move down to the other seen ones
            self.select_next(row, lambda each: is_open(each) and each.key != row.key)
        self.marked_seen |= marks
        self.host.redraw()

        async def store() -> None:
            if not await self.host.handlers.request([MarkSeen(row.prefix, row.runs, not row.is_seen)]):
                self.marked_seen = {key: seen for key, seen in self.marked_seen.items() if key not in marks}
                self.host.redraw()

        return store()

    async def do_undo(self) -> None:
        row = self.table.selected
        assert isinstance(row, LandedRow)
        assert row.only
        await self.host.handlers.undo_run(row.prefix + row.only.worker, row.only.run)
