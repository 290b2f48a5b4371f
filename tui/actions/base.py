"""The definition of an action, and the screen state that decides whether it is available.

An action runs the page's `do_ID` method, or else the main screen's, or else `ActionHandlers.ID`.
"""

from collections.abc import Callable, Mapping
from typing import Literal

from msgspec import Struct

from lanes.views.snapshot import LaneView, WorkerView
from lanes.views.work.items import ItemView

PageName = Literal["lanes", "inbox", "runs", "knowledge", "spend", "plan"]


class ActionContext(Struct, frozen=True):
    """The current page and selection, which an action is checked against and applied to."""

    page: PageName = "lanes"
    lanes: tuple[LaneView, ...] = ()  # one view for each lane, with its workers combined
    worker: WorkerView | None = None  # the worker that the selected row belongs to
    tab: str = ""
    zoomed: bool = False
    read_only: bool = False
    marked: frozenset[str] = frozenset()  # the names of the marked lanes
    selection: object = None  # the value of the page's selected row
    modes: frozenset[str] = frozenset()  # flags that the page sets, such as `searching`
    hints: Mapping[str, str] = {}  # the actions with which the footer begins, by id, each with its label there
    outages: Mapping[str, str] = {}  # repository prefix -> why it is unreachable

    @property
    def outage(self) -> str | None:
        """Return why the selected lane's repository is unreachable, or None if it is reachable."""
        name = self.worker.name if self.worker else ""
        return next((reason for prefix, reason in self.outages.items() if name.startswith(prefix)), None)

    @property
    def lane(self) -> LaneView | None:
        """Return the lane of the selected worker, with all of its workers combined."""
        return next((lane for lane in self.lanes if self.worker and lane.name == self.worker.lane), None)

    @property
    def item_worker(self) -> WorkerView | None:
        """Return the worker of the selected row's item, or None if the row is a lane's or lanes are marked."""
        return self.worker if self.worker and self.worker.is_item and not self.marked else None

    @property
    def subject(self) -> WorkerView | None:
        """Return what an answer, a decision, a message or a cancel is for: the selected item, or else its lane."""
        return self.item_worker or self.lane

    @property
    def item(self) -> ItemView | None:
        """Return the selected row's item, as its lane's plan has it."""
        lane, worker = self.lane, self.item_worker
        return next((item for item in lane.plan if item.worker == worker.name), None) if lane and worker else None


Check = Callable[[ActionContext], str | None]  # returns why an action is unavailable, or None if it is available


def _always_available(context: ActionContext) -> str | None:
    return None


class Action(Struct, frozen=True):
    """One thing that the operator can do, with its keys, its labels and when it is available."""

    id: str
    keys: tuple[str, ...]  # in display form; an action without keys appears only in the palette
    label: str
    help: str
    group: str
    check: Check = _always_available
    is_mutating: bool = False  # changes something, so a read-only screen does not offer it
    footer: Callable[[ActionContext], bool] | bool = False
    # For a key that several actions share: returns whether this action gets it.
    claims_key: Callable[[ActionContext], bool] | None = None
    is_for_all_lanes: bool = False
    footer_label: str = ""  # if the label alone would not tell a newcomer what the key does

    def unavailable_reason(self, context: ActionContext) -> str | None:
        """Return why the action is unavailable in this context, or None if it is available."""
        if self.is_mutating and context.read_only:
            return "this screen is read-only"
        is_for_several = self.is_for_all_lanes or context.marked  # each repository then replies separately
        return context.outage if self.is_mutating and context.outage and not is_for_several else self.check(context)

    def in_footer(self, context: ActionContext) -> bool:
        wanted = self.footer(context) if callable(self.footer) else self.footer
        return wanted and not self.unavailable_reason(context)

    @property
    def search_text(self) -> str:
        """Return the text that a palette query is matched against."""
        return f"{self.label} {self.help} {self.id}".casefold()


def on_page(*pages: PageName) -> Callable[[ActionContext], bool]:
    """Return a predicate that is true on any of these pages."""
    return lambda context: context.page in pages


def only_on(page: PageName) -> Check:
    """Return an availability check that refuses the action on every other page."""
    return lambda context: None if context.page == page else f"that is for the {page.capitalize()} screen"
