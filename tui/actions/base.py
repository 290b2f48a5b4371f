"""What an action is. `do_ID` of the page carries it out, or else that of the room, or else `Commands.ID`."""

from collections.abc import Callable, Mapping
from typing import Literal

from msgspec import Struct

from lanes.views import LaneView

PageName = Literal["lanes", "inbox", "runs", "knowledge", "spend"]
ALL_LANES = "All lanes"


class Context(Struct, frozen=True):
    page: PageName = "lanes"
    lanes: tuple[LaneView, ...] = ()  # each as a whole
    row: LaneView | None = None  # the worker that the selection concerns
    tab: str = ""
    zoomed: bool = False
    read_only: bool = False
    marked: frozenset[str] = frozenset()  # lanes
    subject: object = None  # what is selected on the page
    modes: frozenset[str] = frozenset()  # what else the page is doing, such as `searching`
    outages: Mapping[str, str] = {}  # why a repository is out of reach, by its prefix

    @property
    def outage(self) -> str:
        """Of the selected lane's repository."""
        name = self.row.name if self.row else ""
        return next((why for prefix, why in self.outages.items() if name.startswith(prefix)), "")

    @property
    def lane(self) -> LaneView | None:
        return next((lane for lane in self.lanes if self.row and lane.name == self.row.lane), None)


def _always(context: Context) -> str:
    return ""


class Action(Struct, frozen=True):
    id: str
    keys: tuple[str, ...]  # as they are shown. With none, it is in the palette alone
    label: str
    help: str
    group: str
    unless: Callable[[Context], str] = _always  # why it cannot be done now
    acts: bool = False  # changes something, so a read-only screen does not offer it
    footer: Callable[[Context], bool] | bool = False
    claims_key: Callable[[Context], bool] | None = (
        None  # where it shares a key: when the key is its, and not the other's
    )

    def refusal(self, context: Context) -> str:
        if self.acts and context.read_only:
            return "this screen is read-only"
        is_for_several = self.group == ALL_LANES or context.marked  # each repository then answers for its own
        return context.outage if self.acts and context.outage and not is_for_several else self.unless(context)

    def in_footer(self, context: Context) -> bool:
        wanted = self.footer(context) if callable(self.footer) else self.footer
        return wanted and not self.refusal(context)

    @property
    def searched(self) -> str:
        return f"{self.label} {self.help} {self.id}".casefold()


def on_page(*pages: PageName) -> Callable[[Context], bool]:
    return lambda context: context.page in pages


def only_on(page: PageName) -> Callable[[Context], str]:
    return lambda context: "" if context.page == page else f"that is for the {page.capitalize()} screen"
