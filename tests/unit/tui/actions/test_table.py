"""The table of actions, as a whole."""

from collections import Counter

from tui.actions import ACTIONS
from tui.handlers import ActionHandlers
from tui.main_screen import MainScreen
from tui.pages import PAGES, page_class


def test_no_key_has_two_usual_actions_and_something_carries_out_every_action():
    assert max(Counter(key for action in ACTIONS if not action.claims_key for key in action.keys).values()) == 1
    for action in ACTIONS:
        has_handler = any(hasattr(each, f"do_{action.id}") for each in (MainScreen, *map(page_class, PAGES)))
        assert has_handler or hasattr(ActionHandlers, action.id) or action.id in PAGES, action.id
