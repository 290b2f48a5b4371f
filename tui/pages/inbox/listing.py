"""The inbox's table: its rows, their marks, and where the selection goes after a decision."""

from collections.abc import Callable

from msgspec import structs

from lanes.views.inbox import InboxRow, inbox_rows
from lanes.views.inbox_landed import LandedRow, landed_rows
from lanes.views.snapshot import Snapshot
from tui.keymap import key_hint
from tui.pages.activity import ActivityPage
from tui.pages.base import PageHost
from widgets.base.table import Cell, Table
from widgets.inbox.rows import WIDE, AnyRow, inbox_cells, inbox_columns, kind_mark

TABS = ("diff", "evidence")


def is_open(row: AnyRow) -> bool:
    """Return whether the row has yet to be decided or, if it is one landed change, seen."""
    return not row.item.pending_signal if isinstance(row, InboxRow) else bool(row.only and not row.is_seen)


def is_acceptable(row: AnyRow) -> bool:
    return isinstance(row, InboxRow) and row.item.kind == "candidate" and is_open(row)


class InboxListing(ActivityPage):
    """The part of the Inbox page that lists its rows."""

    def __init__(self, host: PageHost) -> None:
        super().__init__(host, id="inbox")
        self.table: Table[AnyRow] = Table(self._cells)
        self.tab = TABS[0]
        self.rows: list[AnyRow] = []  # those that pass the filter
        self.marked: set[str] = set()  # row keys
        # Row key -> the name and id of the signal sent for it, until a snapshot includes that signal.
        self.sent: dict[str, tuple[str, str]] = {}
        # Repository prefix and run -> whether it has been marked as seen, until a snapshot says the same.
        self.marked_seen: dict[tuple[str, str], bool] = {}
        self.auto_selected_key = ""  # the key of the row that became selected because the selected row disappeared
        self._landed: tuple[object, list[LandedRow]] = None, []  # what the rows were made from, and the rows

    @property
    def marked_rows(self) -> list[InboxRow]:
        return [row for row in self.rows if row.key in self.marked and isinstance(row, InboxRow) and is_acceptable(row)]

    def rows_of(self, snapshot: Snapshot) -> list[InboxRow]:
        """Return the rows that need a decision. One whose signal is not in the snapshot yet is shown as pending."""
        known = {signal.id for worker in snapshot.workers for signal in worker.signals}
        self.sent = {key: sent for key, sent in self.sent.items() if sent[1] not in known}
        return [
            structs.replace(row, item=structs.replace(row.item, pending_signal=sent[0], refusal=None))
            if (sent := self.sent.get(row.key))
            else row
            for row in inbox_rows(snapshot)
        ]

    def _landed_rows_of(self, snapshot: Snapshot) -> list[LandedRow]:
        if (source := ([part.landed for part in snapshot.repositories], dict(self.marked_seen))) != self._landed[0]:
            known = {(part.prefix, each.run): each.is_seen for part in snapshot.repositories for each in part.landed}
            self.marked_seen = {key: seen for key, seen in self.marked_seen.items() if known.get(key, seen) != seen}
            self._landed = source, landed_rows(snapshot, self.marked_seen)
        return self._landed[1]

    def fill_table(self, snapshot: Snapshot) -> None:
        all_rows: list[AnyRow] = [*self.rows_of(snapshot), *self._landed_rows_of(snapshot)]
        self.rows = [row for row in all_rows if not self.filter or self.matches_filter(*_filter_texts(row))]
        empty = f"Nothing needs you. Press {key_hint('runs')} to see the night's runs."
        if all_rows:
            empty = f"No entry matches the filter. {key_hint('back')} clears it."
        elif len(snapshot.reachable_prefixes) < len(snapshot.repositories):
            empty = "Nothing is known to need you, but not every repository can be reached."
        before = self.table.selected
        self.table.show(
            inbox_columns(all_rows, self._width) if all_rows else [], {row.key: row for row in self.rows}, empty=empty
        )
        if before is None or all(row.key != before.key for row in all_rows):
            if (after := self.table.selected) and not is_open(after):
                self.select_next(None, is_open)
            self.auto_selected_key = self.table.selected.key if before and self.table.selected else ""

    @property
    def _width(self) -> int:
        return self.size.width or self.app.size.width  # the page has no size until it is first laid out

    def _cells(self, row: AnyRow) -> list[Cell]:
        is_marked = row.key in self.marked and is_acceptable(row)
        return inbox_cells(row, self.now(), is_wide=self._width >= WIDE, is_marked=is_marked)

    def max_table_height(self) -> int:
        return self.size.height // 3

    def select_next(self, after: AnyRow | None, test: Callable[[AnyRow], bool]) -> None:
        """Select the next row that passes the test, wrapping around. It stays in its part of the list if it can."""
        keys = [row.key for row in self.rows]
        start = keys.index(after.key) + 1 if after and after.key in keys else 0
        following = [row for row in (*self.rows[start:], *self.rows[:start]) if test(row)]
        own_part = _part_of(after) if after else 0
        if found := min(following, key=lambda row: (_part_of(row) != own_part, _part_of(row)), default=None):
            self.table.select(found.key)
        self.tab = TABS[0]

    def do_next_entry(self) -> None:
        self.table.move(1)

    def do_previous_entry(self) -> None:
        self.table.move(-1)

    def do_mark_change(self) -> None:
        row = self.table.selected
        assert row
        self.marked ^= {row.key}
        self.select_next(row, lambda each: is_acceptable(each) and each.key not in {*self.marked, row.key})

    def back(self) -> bool:
        if self.marked_rows and not self.zoomed:
            self.marked.clear()
            return True
        return super().back()


def _part_of(row: AnyRow) -> int:
    """Return 0 for what needs the operator, 1 for other open pull requests, and 2 for landed work."""
    return 2 if isinstance(row, LandedRow) else int(not row.item.needs_you)


def _filter_texts(row: AnyRow) -> tuple[str, ...]:
    item = row.item if isinstance(row, InboxRow) else None
    remarks = (item.summary, item.pull_request.text if item.pull_request else "") if item else ()
    return row.owner, row.title, kind_mark(row)[1], *remarks
