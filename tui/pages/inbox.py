"""The Inbox screen: everything that waits for the operator, with its evidence and the actions that resolve it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import structs
from textual.app import ComposeResult

from lanes.changes import Changes
from lanes.errors import LoopError
from lanes.facts import Signal
from lanes.inbox import Entry, inbox_of
from lanes.review_time import Payer, Stopwatch
from lanes.signal_values import make_signal
from lanes.text import first_line
from lanes.views import Reply, Snapshot
from runners.inbox_requests import BookReview, ChangesOf, PatchOf
from runners.lane_requests import Send
from runners.requests import Request
from tui.actions import BY_ID
from tui.actions.base import Context
from tui.actions.inbox import decisions
from tui.commands import Commands
from tui.commands.base import NO
from tui.dialogs import Choice, Dialog, Field, Option
from tui.keymap import key_hint, keys_of
from tui.pages.base import FAR, Host, Page
from tui.signal_forms import reason_form
from widgets import inbox as looks
from widgets.bar import tab_title
from widgets.canvas import line, span
from widgets.changes import ChangesView, totals
from widgets.diff_view import DiffView
from widgets.document import Document, Paragraph
from widgets.table import Table

Result = TypeVar("Result")

TABS = ("diff", "evidence")


class _Relay(Commands):
    """The usual handlers, except that the inbox sends their requests, so that it can select the next row at once."""

    def __init__(self, page: "InboxPage", send: Callable[[list[Request]], Awaitable[bool]]) -> None:
        super().__init__(page.app, page.host.fleet, page.host.tell)
        self._send = send

    async def request(self, requests: list[Request]) -> bool:
        return bool(requests) and await self._send(requests)


class InboxPage(Page):
    """Lists the inbox, shows the selected row's diff or evidence, and times the operator's review."""

    def __init__(self, host: Host) -> None:
        super().__init__(host, id="inbox")
        self.table: Table[Entry] = Table(lambda entry: looks.entry_cells(entry, self.now()))
        self.tab = TABS[0]
        self.changes = ChangesView()
        self._brief = Document()
        self._entries: list[Entry] = []
        # Row key -> the name and id of the signal sent for it, until a snapshot includes that signal.
        self._sent: dict[str, tuple[str, str]] = {}
        self._slid_in = ""  # the key of the row that became selected because the selected row disappeared
        self._stopwatch, self._is_shown = Stopwatch(), False
        self._shown, self._read = "", ("", "")  # the shown row's key; the loaded diff's row key and version
        self._patch: PatchOf | None = None  # the query whose patch is shown or being loaded

    def compose(self) -> ComposeResult:
        yield from (self.table, self.rule, self._brief, self.changes, self.text)

    @property
    def detail(self) -> Document | DiffView:
        return self.changes.patch if self.changes.display else self.text

    def situate(self, context: Context) -> Context:
        if (entry := self.table.selected) is None:
            return context
        is_candidate = entry.matter.kind == "candidate"
        modes = set(decisions(entry))
        if is_candidate and len(self.changes.changes.files) > 1:
            modes.add("files")
        return structs.replace(
            context, row=entry.worker, subject=entry, tab=self.tab if is_candidate else "", modes=frozenset(modes)
        )

    def most_rows(self) -> int:
        return self.size.height // 3

    def turn_tab(self, step: int) -> None:
        self.tab = TABS[(TABS.index(self.tab) + step) % len(TABS)]
        self.fill_detail()

    def entries_of(self, snapshot: Snapshot) -> list[Entry]:
        """Return the inbox's rows, marking as underway those whose decision is not in the snapshot yet."""
        known = {signal.id for lane in snapshot.lanes for signal in lane.signals}
        self._sent = {key: sent for key, sent in self._sent.items() if sent[1] not in known}
        return [
            structs.replace(entry, matter=structs.replace(entry.matter, underway=sent[0], refused=""))
            if (sent := self._sent.get(entry.key))
            else entry
            for entry in inbox_of(snapshot)
        ]

    def fill_table(self, snapshot: Snapshot) -> None:
        every = self.entries_of(snapshot)
        self._entries = [each for each in every if self.passes(each.owner, looks.kind_of(each)[1], each.matter.summary)]
        runs = key_hint("runs")
        clear = f"Nothing needs you. Press {runs} to see the night's runs."
        if len(snapshot.reachable) < len(snapshot.repositories):
            clear = "Nothing is known to need you, but not every repository can be reached."
        columns = looks.entry_columns(every) if every else []
        empty = "No entry matches the filter." if every else clear
        before = self.table.selected
        self.table.show(columns, {entry.key: entry for entry in self._entries}, empty=empty)
        if before and (after := self.table.selected) and all(each.key != before.key for each in every):
            self._slid_in = after.key

    def fill_detail(self) -> None:
        entry = self.table.selected
        self._time(entry)
        is_candidate = entry is not None and entry.matter.kind == "candidate"
        self.rule.display = entry is not None
        self.changes.display = self._brief.display = is_candidate and self.tab == "diff"
        self.text.display = entry is not None and not self.changes.display
        if entry is None:
            self.zoomed, self.table.display = False, True
            return

        title = line(span(entry.owner, "text.bold"), span(" ─ ", "faint"))
        if is_candidate:
            self._want_changes(entry)
            self._want_patch(entry)
            tabs = span("  ").join(tab_title(tab.capitalize(), current=tab == self.tab) for tab in TABS)
            self.rule.show(line(title, tabs), totals(self.changes.changes) if self.changes.changes.files else None)
        else:
            self.rule.show(line(title, span(*looks.kind_of(entry)[1:])))
        if self.changes.display:
            room = self.size.height - (0 if self.zoomed else self._table_height) - 1
            self._brief.styles.max_height = max(1, room * 2 // 5)
            gap = [Paragraph()] if room >= 20 else []
            self._brief.show([*looks.brief(entry), *gap])
        else:
            offered = () if self.host.fleet.read_only or self.host.context.outage else decisions(entry)
            keys = {name: (keys_of(BY_ID[name]) or keys_of(BY_ID["palette"]))[0] for name in offered}
            root = self.snapshot.repository_of(entry.worker.name).path if self.snapshot else ""
            text = looks.evidence(entry, self.changes.changes, keys, self.now(), root=root)
            self.text.show(text, rewind=self._shown != entry.key)
        self._shown = entry.key

    # The diff

    def _want_changes(self, entry: Entry) -> None:
        """Start loading the candidate's changed files, unless they are current."""
        if self._read != (wanted := (entry.key, entry.matter.commit + entry.worker.diff_mark)):
            if self._read[0] != entry.key:
                self.changes.show(Changes(problem="Reading the diff…"))
            self._read = wanted
            self.run_worker(self._read_changes(entry), group="changes", exclusive=True)

    async def _read_changes(self, entry: Entry) -> None:
        try:
            changes = await asyncio.to_thread(self.host.fleet.ask, ChangesOf(entry.worker.name, entry.matter.run))
        except (LoopError, OSError) as error:
            changes = Changes(problem=str(error))
        if changes != self.changes.changes:  # an unchanged diff keeps its scroll position
            self.changes.show(changes)
            self._patch = None
            self.host.redraw()

    def do_next_file(self) -> None:
        self._turn_file(1)

    def do_previous_file(self) -> None:
        self._turn_file(-1)

    def _turn_file(self, step: int) -> None:
        self.changes.files.move(step)
        self.tab = TABS[0]

    def _want_patch(self, entry: Entry) -> None:
        """Start loading the selected file's patch, unless it is already shown or requested."""
        changes, file = self.changes.changes, self.changes.files.selected
        query = PatchOf(entry.worker.name, changes.old, changes.new, file) if file else None
        if query and query != self._patch:
            self.changes.show_patch(query.file, "")
            self.run_worker(self._read_patch(query), group="patch", exclusive=True)
        self._patch = query

    async def _read_patch(self, query: PatchOf) -> None:
        try:
            patch = await asyncio.to_thread(self.host.fleet.ask, query)
        except (LoopError, OSError) as error:
            patch = str(error)
        if query == self._patch:
            self.changes.show_patch(query.file, patch)

    # Decisions. Each captures its row when the key is pressed, since the list may change while a dialog is open.

    @property
    def _entry(self) -> Entry:
        assert self.table.selected
        return self.table.selected

    def do_best_guess(self) -> Awaitable[object] | None:
        worker = self._entry.worker
        guess = structs.replace(make_signal("answer", reason=worker.guess), question=first_line(worker.question))
        return self._at_once("answer", Send(worker.lane, guess))

    def do_accept(self) -> Awaitable[None] | None:
        return self._on_work("accept", self._accept)

    def do_reject(self) -> Awaitable[None] | None:
        return self._on_work("reject", self._reject)

    def do_answer(self) -> Awaitable[None] | None:
        return self._as_usual("answer")

    def do_verify(self) -> Awaitable[None] | None:
        return self._as_usual("verify")

    def do_reopen(self) -> Awaitable[None] | None:
        return self._as_usual("reopen")

    def do_cancel(self) -> Awaitable[None] | None:
        return self._as_usual("cancel")

    def do_resume(self) -> Awaitable[None] | None:
        return self._as_usual("resume")

    def do_refund(self) -> Awaitable[None] | None:
        return self._as_usual("resume")

    def do_approve(self) -> Awaitable[None] | None:
        return self._as_usual("resume")

    def do_recover(self) -> Awaitable[object] | None:
        return self._at_once("recover", Send(self._entry.worker.name, Signal("resume")))

    def _at_once(self, name: str, request: Send) -> Awaitable[object] | None:
        """Send a request that has no dialog, unless the selection has just changed by itself.

        With no dialog to name the lane, the key could otherwise hit a row that moved under the cursor.
        """
        slid_in, self._slid_in = self._slid_in, ""
        if slid_in == self._entry.key:
            return self._refuse(name, f"the list has changed; press again if you mean {self._entry.owner}")
        return self._send(self._entry, [request])

    def _as_usual(self, name: str) -> Awaitable[None] | None:
        """Run the action's usual handler. If it resolves the selected row, send its request through the inbox."""
        entry, context = self._entry, self.host.context
        if entry.matter.underway and name != "cancel":
            return self._refuse(name, f"{entry.owner} is {looks.underway_text(entry.matter)} already")
        settles = {name, *(("approve", "refund") if name == "resume" else ())} & context.modes
        commands = _Relay(self, lambda requests: self._send(entry, requests)) if settles else self.host.commands
        command: Callable[[Context], Awaitable[None]] = getattr(commands, name)
        return command(context)

    def _on_work(self, name: str, decide: Callable[[Entry], Awaitable[None]]) -> Awaitable[None] | None:
        """Accept or reject the selected candidate with `decide`. For other rows, refuse or use the usual handler."""
        entry, lane = self._entry, self.host.context.lane
        if name in decisions(entry):
            return decide(entry)
        if entry.matter.kind != "candidate" and lane and lane.candidates:
            return self._refuse(name, "select the candidate, to see what it changes")
        return self._as_usual(name)

    def _refuse(self, name: str, reason: str) -> Awaitable[None] | None:
        self.host.tell([Reply(f"Cannot {name}: {reason}", ok=False)])
        return None

    async def _accept(self, entry: Entry) -> None:
        matter, worker = entry.matter, entry.worker
        gates = f"This waives {', '.join(matter.gates)}. " if matter.gates else ""
        result = f"It {'is accepted' if worker.in_place else 'lands'} if it passes the checks on the base."
        text = [Paragraph(f"{gates}{result} {looks.earlier_text(entry)}".strip())]
        choice = Choice(f"Accept run {matter.number} of {worker.name}?", text, [Option("y", "Accept"), NO])
        if await self._above_the_diff(choice):
            await self._send(entry, [Send(worker.name, Signal("accept", matter.run))])

    async def _reject(self, entry: Entry) -> None:
        matter, worker, later = entry.matter, entry.worker, entry.stack[1]
        undoing = f"its commits are reverted on {worker.branch}" if worker.in_place else "taken off the lane"
        text = [Paragraph(f"It is saved under refs/loop/saved/, and {undoing}.")]
        if later:
            text.append(Paragraph(f"The work of {looks.runs_text(later)} is built on it, and goes too.", "warn"))
        reason = Field(placeholder="Why? The next run reads this")
        form = reason_form("reject", f"Reject run {matter.number} of {worker.name}?", text, reason, "reject")
        if signal := await self._above_the_diff(form):
            await self._send(entry, [Send(worker.name, structs.replace(signal, run=matter.run))])

    async def _above_the_diff(self, dialog: Dialog[Result]) -> Result | None:
        """Show the dialog at the top of the screen, leaving the diff readable, and return its result."""
        dialog.styles.align_vertical, dialog.styles.background = "top", "transparent"
        return await self.app.push_screen_wait(dialog)

    def _send(self, entry: Entry, requests: list[Request]) -> Awaitable[bool]:
        """Mark the row as decided, select the next one, and return an awaitable that sends the requests.

        The selection moves before anything is awaited, so that the very next key applies to the next row.
        """
        name = next(request.signal.name for request in requests if isinstance(request, Send))
        along = entry.stack[name == "reject"] if entry.matter.kind == "candidate" else []
        keys = [entry.key, *(each.key for each in self._entries if each.matter in along)]
        self._sent |= dict.fromkeys(keys, (name, ""))
        self._move_on(entry)
        return self._deliver(requests, name, keys)

    async def _deliver(self, requests: list[Request], name: str, keys: list[str]) -> bool:
        replies: list[Reply] = []
        try:
            replies = await asyncio.to_thread(self.host.fleet.act_all, requests)
        finally:
            self._sent = {key: sent for key, sent in self._sent.items() if key not in keys}
        if replies and replies[0].ok:
            self._sent |= dict.fromkeys(keys, (name, replies[0].signal))
        self.host.tell(replies)
        self.host.redraw()
        return all(reply.ok for reply in replies)

    def _move_on(self, decided: Entry) -> None:
        """Select the next row that needs a decision, wrapping around to the first."""
        self.redraw()
        keys = [entry.key for entry in self._entries]
        waiting = [index for index, entry in enumerate(self._entries) if not entry.matter.underway]
        if waiting and decided.key in keys:
            self.table.move(-FAR)
            self.table.move(next((index for index in waiting if index > keys.index(decided.key)), waiting[0]))
        self.tab = TABS[0]
        self.host.redraw()

    # Review minutes

    def enter(self) -> None:
        self._is_shown = True
        self.touched()
        self._time(self.table.selected)

    def leave(self) -> None:
        self._is_shown = False
        self._time(None)

    def touched(self) -> None:
        self._stopwatch.touch(self.now())

    def _time(self, entry: Entry | None) -> None:
        """Point the review timer at this row, or stop it, and record any minutes that are due."""
        payer = None
        is_idle = not entry or entry.is_shared or entry.matter.underway or entry.worker.cut_off
        if entry and self._is_shown and not (self.host.fleet.read_only or is_idle):
            payer = entry.worker.name, entry.matter.run
        if due := self._stopwatch.turn_to(payer, self.now()):
            asyncio.get_running_loop().run_in_executor(None, self._book, due)  # a closing screen waits for it

    def _book(self, due: dict[Payer, float]) -> None:
        for (worker, run), minutes in due.items():
            if failures := self.host.fleet.act(BookReview(worker, minutes, run)):
                self.call_later(self.host.tell, [Reply(f"Review time was not booked: {failures[0].text}", ok=False)])
