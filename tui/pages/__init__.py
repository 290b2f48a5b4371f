"""The screens of the control room. Each is loaded when it is first visited."""

from collections.abc import Callable
from importlib import import_module
from typing import get_args

from tui.actions.base import PageName
from tui.pages.base import Host, Page

PAGES: tuple[PageName, ...] = get_args(PageName)


def page_class(name: PageName) -> Callable[[Host], Page]:
    found: Callable[[Host], Page] = getattr(import_module(f"tui.pages.{name}"), f"{name.capitalize()}Page")
    return found
