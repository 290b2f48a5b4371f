"""What every screen of the control room is: a table above the detail of its selected row."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import structs
from textual.containers import Vertical

from lanes.views import Reply, Snapshot
from runners.fleet import Fleet
from tui.actions.base import Context
from widgets.bar import Rule
from widgets.diff_view import DiffView
from widgets.document import Document
from widgets.log_view import LogView
from widgets.table import Table

if TYPE_CHECKING:
    from tui.commands import Commands

FAR = 10**6
LEAST_DETAIL = 5  # lines, with its rule
AIRY_DETAIL = 14  # with this many, one is spared to set the table apart


class Host(Protocol):
    """What the room does for its pages."""

    fleet: Fleet

    @property
    def commands(self) -> "Commands": ...

    @property
    def context(self) -> Context: ...

    def tell(self, replies: Sequence[Reply]) -> None: ...

    def hush(self) -> None: ...

    def redraw(self) -> None: ...


class Page(Vertical):
    table: Table[Any]

    def __init__(self, host: Host, *, id: str) -> None:
        super().__init__(id=id)
        self.host, self.now = host, host.fleet.now
        self.snapshot: Snapshot | None = None
        self.rule = Rule()
        self.text = Document(classes="detail")
        self.zoomed = False
        self.filter = ""
        self._table_height = 0

    @property
    def detail(self) -> Document | LogView | DiffView:
        return self.text

    def situate(self, context: Context) -> Context:
        """Adds what is selected here."""
        return structs.replace(context, subject=self.table.selected)

    def enter(self) -> None:
        """It has become the page that is shown."""

    def leave(self) -> None:
        """Another page is shown instead, or the screen is closed."""

    def touched(self) -> None:
        """A key was pressed, here or in a dialog above it."""

    def turn_tab(self, step: int) -> None:
        """For a page that puts a `tab` into the context."""

    def back(self) -> bool:
        """Returns whether there was anything to back out of."""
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
            wanted = self.table.lines_wanted
            most = max(3, self.most_rows()) if self.size.height else wanted  # the first frame comes before any size
            self._table_height = min(wanted + (self.size.height - wanted >= AIRY_DETAIL), most)
            self.table.styles.height = self._table_height
            self.fill_detail()

    @abstractmethod
    def fill_table(self, snapshot: Snapshot) -> None: ...

    @abstractmethod
    def fill_detail(self) -> None: ...

    def most_rows(self) -> int:
        return self.size.height - LEAST_DETAIL

    def on_resize(self) -> None:
        self.redraw()

    def move(self, steps: int) -> None:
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
        self.move(-FAR)

    def do_last(self) -> None:
        self.move(FAR)

    def do_page_down(self) -> None:
        self.detail.move(max(1, self.detail.size.height - 1))

    def do_page_up(self) -> None:
        self.detail.move(-max(1, self.detail.size.height - 1))

    def do_zoom(self) -> None:
        self.zoom(not self.zoomed)

    def do_next_tab(self) -> None:
        self.turn_tab(1)

    def do_previous_tab(self) -> None:
        self.turn_tab(-1)

    def passes(self, *texts: str) -> bool:
        wanted = self.filter.removeprefix("!").casefold()
        return not wanted or any(wanted in text.casefold() for text in texts) != self.filter.startswith("!")
