"""The pages of the main screen. Each is imported when it is first visited."""

from collections.abc import Callable
from importlib import import_module
from typing import get_args

from tui.actions.base import PageName
from tui.pages.base import Page, PageHost

PAGES: tuple[PageName, ...] = get_args(PageName)


def page_class(name: PageName) -> Callable[[PageHost], Page]:
    """Import the named page's module and return its page class."""
    found: Callable[[PageHost], Page] = getattr(import_module(f"tui.pages.{name}"), f"{name.capitalize()}Page")
    return found
