"""The Inbox page itself: shows the selected row's diff or details, and says which actions suit it."""

from collections.abc import Mapping

from msgspec import structs
from textual.app import ComposeResult

from lanes.model.worker_names import lane_of
from lanes.util.text import format_count
from lanes.views.inbox import InboxRow
from lanes.views.inbox_landed import LandedRow
from lanes.views.snapshot import Snapshot
from runners.api.work.changes import GetLandedChanges, GetRunChanges
from tui.actions import ACTIONS_BY_ID
from tui.actions.base import ActionContext
from tui.actions.inbox import resolving_actions
from tui.keymap import key_hint, keys_of
from tui.pages.base import PageHost
from tui.pages.inbox.decisions import InboxDecisions
from tui.pages.inbox.listing import TABS, is_acceptable
from tui.pages.inbox.review_time import ReviewTime
from widgets.base.bar import Divider, tab_title
from widgets.base.canvas import line, span
from widgets.base.document import Document
from widgets.diffs.diff_view import DiffView
from widgets.diffs.drawing import totals_text
from widgets.inbox.details import inbox_details
from widgets.inbox.intro import held_intro, landed_intro
from widgets.inbox.rows import kind_mark

MIN_LINES_FOR_LOG, MIN_LOG_LINES = 26, 10  # that must be free below the list; that the log and its rule get


class InboxPage(InboxDecisions):
    """Lists what needs a decision above what has landed, and shows the selected row below the list."""

    def __init__(self, host: PageHost) -> None:
        super().__init__(host)
        self._review_time, self._is_shown = ReviewTime(self), False
        self._shown_key = ""
        self._log_rule = Divider()

    def compose(self) -> ComposeResult:
        yield from (self.table, self.rule, self.diff_view, self.text, self._log_rule, self.log_view)

    @property
    def detail(self) -> Document | DiffView:
        return self.diff_view if self.diff_view.display else self.text

    @property
    def status(self) -> str:
        return f"{len(marked)} marked" if (marked := self.marked_rows) else ""

    def count_unseen(self, snapshot: Snapshot) -> int:
        """Count the rows, which know of marks that are not in a snapshot yet."""
        return sum(isinstance(row, LandedRow) and row.only is not None and not row.is_seen for row in self.rows)

    def add_selection(self, context: ActionContext) -> ActionContext:
        if (row := self.table.selected) is None:
            return context
        modes = {"marked"} if self.marked_rows else set()
        if isinstance(row, LandedRow):
            lane = row.prefix + lane_of(row.changes[0].worker)
            worker = next((each for each in context.lanes if each.name == lane), None)
            return structs.replace(context, worker=worker, selection=row, modes=frozenset({*modes, "landed"}))
        modes |= {*resolving_actions(row), *(["markable"] if is_acceptable(row) else [])}
        tab = self.tab if row.item.kind == "candidate" else ""
        hints = {"accept": "merge", "reject": "close"} if row.item.pull_request and is_acceptable(row) else {}
        return structs.replace(context, worker=row.worker, selection=row, tab=tab, modes=frozenset(modes), hints=hints)

    def decision_hints(self) -> Mapping[str, str]:
        row, count = self.table.selected, len(self.marked_rows)
        further = {"next_entry": "next change"} if self.zoomed else {}
        if isinstance(row, LandedRow):
            return {
                "seen": "mark unseen" if row.is_seen else "mark seen",
                "undo": "undo",
                "copy_address": "copy URL",
            } | further
        if not (row and is_acceptable(row)):
            return further
        if count:
            return {
                "accept_marked": f"accept {format_count(count, 'change')}",
                "mark_change": "mark",
                "reject": "reject",
            }
        if row.item.pull_request:
            return {
                "accept": "merge",
                "reject": "close",
                "copy_address": "copy URL",
                "mark_change": "mark",
            } | further
        return {"accept": "accept", "reject": "reject", "mark_change": "mark"} | further

    def switch_tab(self, step: int) -> None:
        self.tab = TABS[(TABS.index(self.tab) + step) % len(TABS)]
        self.fill_detail()

    def fill_detail(self) -> None:
        row = self.table.selected
        self._review_time.switch_to(row if self._is_shown else None)
        is_held = isinstance(row, InboxRow) and row.item.kind == "candidate"
        self.rule.display = row is not None
        self.diff_view.display = isinstance(row, LandedRow) or (is_held and self.tab == "diff")
        self.text.display = row is not None and not self.diff_view.display
        self._show_log_below(row if isinstance(row, InboxRow) and not is_held else None)
        if row is None:
            self.zoomed, self.table.display = False, True
            return
        if isinstance(row, LandedRow):
            self._show_landed(row)
        else:
            self._show_waiting(row)
        if is_held:
            about = span("  ").join(tab_title(tab.capitalize(), current=tab == self.tab) for tab in TABS)
        else:
            about = span(*kind_mark(row)[1:])
        right = totals_text(self.diff_view.works) if is_held or self.diff_view.display else line()
        if self.zoomed:
            right = line(
                right, span(f"{' · ' if right else ''}entry {self.rows.index(row) + 1} of {len(self.rows)}", "muted")
            )
        self.rule.show(line(span(row.owner, "text.bold"), span(" ─ ", "faint"), about) if row.owner else about, right)
        self._shown_key = row.key

    def _show_log_below(self, row: InboxRow | None) -> None:
        """Fill a tall screen with the end of the row's log, which tells how the agent came to ask or to stop."""
        free_lines = self.size.height - self._table_height - 1
        has_room = free_lines >= MIN_LINES_FOR_LOG and not self.zoomed
        token = row.worker.activity_token if row and has_room and not row.is_repository_wide else None
        self._log_rule.display = self.log_view.display = token is not None
        self.text.styles.height = "auto" if token else "1fr"
        self.text.styles.max_height = free_lines - MIN_LOG_LINES if token else None
        if row and token:
            self._log_rule.show(span("What the agent did last", "text.bold"))
            self.show_log({row.worker.name: token})

    def _show_landed(self, row: LandedRow) -> None:
        assert self.snapshot
        token = str(self.snapshot.repository_of(row.prefix).outage)
        if only := row.only:
            self.show_diff(GetRunChanges(row.prefix + only.worker, only.run), token, landed_intro(row))
        else:
            query = GetLandedChanges(row.prefix, tuple(each.run for each in row.changes))
            self.show_diff(query, token, landed_intro(row), subject=row.key)

    def _show_waiting(self, row: InboxRow) -> None:
        if row.item.kind == "candidate":
            token = f"{row.item.commit} {row.worker.diff_token} {row.item.refusal}"  # a refusal gives comments back
            self.show_diff(GetRunChanges(row.worker.name, row.item.run), token, held_intro(row, key_hint("next_tab")))
        if self.text.display:
            offered = () if self.host.repos.read_only or self.host.context.outage else resolving_actions(row)
            keys = {name: (keys_of(ACTIONS_BY_ID[name]) or keys_of(ACTIONS_BY_ID["palette"]))[0] for name in offered}
            root = self.snapshot.repository_of(row.worker.name).path if self.snapshot else ""
            changes = next(iter(self.shown_changes), None) if row.item.kind == "candidate" else None
            self.text.show(inbox_details(row, changes, keys, self.now(), root=root), rewind=self._shown_key != row.key)

    def enter(self) -> None:
        self._is_shown = True
        self.record_key_press()
        self._review_time.switch_to(self.table.selected)

    def leave(self) -> None:
        self._is_shown = False
        self._review_time.switch_to(None)

    def record_key_press(self) -> None:
        self._review_time.record_key_press()
