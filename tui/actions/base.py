"""The definition of an action, and the screen state that decides whether it is available.

An action runs the page's `do_ID` method, or else the main screen's, or else `ActionHandlers.ID`.
"""

from collections.abc import Callable, Mapping
from typing import Literal

from msgspec import Struct

from lanes.views import LaneView

PageName = Literal["lanes", "inbox", "runs", "knowledge", "spend"]
ALL_LANES = "All lanes"


class Context(Struct, frozen=True):
    """The current page and selection, which an action is checked against and applied to."""

    page: PageName = "lanes"
    lanes: tuple[LaneView, ...] = ()  # one view for each lane, with its workers combined
    row: LaneView | None = None  # the worker that the selected row belongs to
    tab: str = ""
    zoomed: bool = False
    read_only: bool = False
    marked: frozenset[str] = frozenset()  # the names of the marked lanes
    subject: object = None  # the value of the page's selected row
    modes: frozenset[str] = frozenset()  # flags that the page sets, such as `searching`
    outages: Mapping[str, str] = {}  # repository prefix -> why it is unreachable

    @property
    def outage(self) -> str:
        """Return why the selected lane's repository is unreachable, or "" if it is reachable."""
        name = self.row.name if self.row else ""
        return next((why for prefix, why in self.outages.items() if name.startswith(prefix)), "")

    @property
    def lane(self) -> LaneView | None:
        """Return the lane of the selected worker, with all of its workers combined."""
        return next((lane for lane in self.lanes if self.row and lane.name == self.row.lane), None)


def _always(context: Context) -> str:
    return ""


class Action(Struct, frozen=True):
    """One thing that the operator can do, with its keys, its labels and when it is available."""

    id: str
    keys: tuple[str, ...]  # in display form; an action without keys appears only in the palette
    label: str
    help: str
    group: str
    unless: Callable[[Context], str] = _always  # returns why it is unavailable, or ""
    acts: bool = False  # changes something, so a read-only screen does not offer it
    footer: Callable[[Context], bool] | bool = False
    # For a key that several actions share: returns whether this action gets it.
    claims_key: Callable[[Context], bool] | None = None

    def refusal(self, context: Context) -> str:
        """Return why the action is unavailable in this context, or "" if it is available."""
        if self.acts and context.read_only:
            return "this screen is read-only"
        is_for_several = self.group == ALL_LANES or context.marked  # each repository then replies separately
        return context.outage if self.acts and context.outage and not is_for_several else self.unless(context)

    def in_footer(self, context: Context) -> bool:
        wanted = self.footer(context) if callable(self.footer) else self.footer
        return wanted and not self.refusal(context)

    @property
    def searched(self) -> str:
        """Return the text that a palette query is matched against."""
        return f"{self.label} {self.help} {self.id}".casefold()


def on_page(*pages: PageName) -> Callable[[Context], bool]:
    """Return a predicate that is true on any of these pages."""
    return lambda context: context.page in pages


def only_on(page: PageName) -> Callable[[Context], str]:
    """Return an availability check that refuses the action on every other page."""
    return lambda context: "" if context.page == page else f"that is for the {page.capitalize()} screen"
