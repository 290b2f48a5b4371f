"""The key reference in the manual comes from the table of actions. `make snapshots` writes it anew."""

import re
from collections import Counter

from tests import ROOT
from tui.actions import ACTIONS
from tui.handlers import ActionHandlers
from tui.main_screen import MainScreen
from tui.pages import PAGES, page_class

PAGE = ROOT / "docs/screen.md"


def keys_of(action):
    return " ".join(f"`{key}`" for key in action.keys) or f"`:` {action.label}"


def test_the_manual_lists_every_key(request):
    rows = [f"| {action.group} | {keys_of(action)} | {action.help} | `{action.id}` |" for action in ACTIONS]
    table = "\n".join(["<!-- keys -->", "| For | Keys | Action | Id |", "|---|---|---|---|", *rows, "<!-- /keys -->"])
    if request.config.getoption("--snapshot-update"):
        PAGE.write_text(re.sub(r"<!-- keys -->.*<!-- /keys -->", lambda _: table, PAGE.read_text(), flags=re.DOTALL))
    assert table in PAGE.read_text()


def test_no_key_has_two_usual_actions_and_something_carries_out_every_action():
    assert max(Counter(key for action in ACTIONS if not action.claims_key for key in action.keys).values()) == 1
    for action in ACTIONS:
        has_handler = any(hasattr(each, f"do_{action.id}") for each in (MainScreen, *map(page_class, PAGES)))
        assert has_handler or hasattr(ActionHandlers, action.id) or action.id in PAGES, action.id
