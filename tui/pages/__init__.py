"""The screens of the control room."""

from collections.abc import Callable

from tui.actions.base import PageName
from tui.pages.base import Host, Page
from tui.pages.inbox import InboxPage
from tui.pages.knowledge import KnowledgePage
from tui.pages.lanes import LanesPage
from tui.pages.runs import RunsPage
from tui.pages.spend import SpendPage

PAGES: dict[PageName, Callable[[Host], Page]] = {
    "lanes": LanesPage,
    "inbox": InboxPage,
    "runs": RunsPage,
    "knowledge": KnowledgePage,
    "spend": SpendPage,
}
