"""The base class of the pages, and what they need from the main screen."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import structs
from textual.containers import Vertical

from lanes.views.snapshot import Reply, Snapshot
from runners.client.multi_repo import MultiRepo
from tui.actions.base import ActionContext
from widgets.base.bar import Divider
from widgets.base.document import Document
from widgets.base.table import Table
from widgets.diffs.diff_view import DiffView
from widgets.logs.log_view import LogView

if TYPE_CHECKING:
    from tui.handlers import ActionHandlers
    from tui.review.drafts import Drafts

ALL_THE_WAY = 10**6
MIN_DETAIL_LINES = 5  # including its rule
DETAIL_LINES_FOR_GAP = 14  # with this many lines left for the detail, one becomes a gap below the table


class PageHost(Protocol):
    """The part of the main screen that pages may use."""

    repos: MultiRepo

    @property
    def handlers(self) -> "ActionHandlers": ...

    @property
    def drafts(self) -> "Drafts": ...

    @property
    def context(self) -> ActionContext: ...

    def show_replies(self, replies: Sequence[Reply]) -> None: ...

    def clear_replies(self) -> None: ...

    def redraw(self) -> None: ...


class Page(Vertical):
    """A table above a detail pane for its selected row. Each `do_ID` method handles the action with that id."""

    table: Table[Any]

    def __init__(self, host: PageHost, *, id: str) -> None:
        super().__init__(id=id)
        self.host, self.now = host, host.repos.now
        self.snapshot: Snapshot | None = None
        self.rule = Divider()
        self.text = Document(classes="detail")
        self.zoomed = False
        self.filter = ""
        self._table_height = 0

    @property
    def detail(self) -> Document | LogView | DiffView:
        """Return the widget that currently serves as the detail pane."""
        return self.text

    def add_selection(self, context: ActionContext) -> ActionContext:
        """Return the action context with this page's selection added."""
        return structs.replace(context, selection=self.table.selected)

    def add_detail(self, context: ActionContext) -> ActionContext:
        """Return the action context with the state of the detail pane added."""
        return context

    @property
    def status(self) -> str:
        """A few words on the whole page, for the top of the screen."""
        return ""

    def count_unseen(self, snapshot: Snapshot) -> int:
        """Return how many landed changes the operator has not seen."""
        return snapshot.unseen

    def enter(self) -> None:
        """Handle becoming the visible page."""

    def leave(self) -> None:
        """Handle being replaced by another page, or the screen closing."""

    def record_key_press(self) -> None:
        """Handle any key press, on this page or in a dialog above it."""

    def switch_tab(self, step: int) -> None:
        """Move by `step` tabs. A page that puts a `tab` into the action context overrides this."""

    def back(self) -> bool:
        """Leave the innermost mode, such as zoom, and return whether there was one."""
        was_zoomed = self.zoomed
        self.zoom(False)
        return was_zoomed

    def show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.redraw()

    def redraw(self) -> None:
        if self.snapshot:
            self.fill_table(self.snapshot)
            self.table.display = not self.zoomed
            wanted = self.table.full_height
            # The first frame comes before any size, and must not draw each of thousands of rows.
            max_height = max(3, self.max_table_height()) if self.size.height else self.app.size.height
            gap = 1 if self.size.height - wanted >= DETAIL_LINES_FOR_GAP else 0
            self._table_height = min(wanted + gap, max_height)
            self.table.styles.height = self._table_height
            self.fill_detail()

    @abstractmethod
    def fill_table(self, snapshot: Snapshot) -> None: ...

    @abstractmethod
    def fill_detail(self) -> None: ...

    def max_table_height(self) -> int:
        """Return the greatest height that the table may have."""
        return self.size.height - MIN_DETAIL_LINES

    def on_resize(self) -> None:
        self.redraw()

    def move(self, steps: int) -> None:
        """Move the table's selection, or scroll the detail pane if it is zoomed."""
        if self.zoomed:
            self.detail.move(steps)
        else:
            self.table.move(steps)
            self.fill_detail()

    def zoom(self, zoomed: bool) -> None:
        self.zoomed = zoomed and self.table.selected is not None
        self.redraw()

    def do_down(self) -> None:
        self.move(1)

    def do_up(self) -> None:
        self.move(-1)

    def do_first(self) -> None:
        self.move(-ALL_THE_WAY)

    def do_last(self) -> None:
        self.move(ALL_THE_WAY)

    def do_page_down(self) -> None:
        self.scroll_detail(1)

    def do_page_up(self) -> None:
        self.scroll_detail(-1)

    def scroll_detail(self, pages: int) -> None:
        self.detail.move(pages * max(1, self.detail.size.height - 1))

    def do_zoom(self) -> None:
        self.zoom(not self.zoomed)

    def do_next_tab(self) -> None:
        self.switch_tab(1)

    def do_previous_tab(self) -> None:
        self.switch_tab(-1)

    def matches_filter(self, *texts: str) -> bool:
        """Return whether any of the texts contains the filter. A leading `!` in the filter inverts the result."""
        wanted = self.filter.removeprefix("!").casefold()
        return not wanted or any(wanted in text.casefold() for text in texts) != self.filter.startswith("!")
