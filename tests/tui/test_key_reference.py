"""The key reference in the manual comes from the table of actions. `make snapshots` writes it anew."""

import re
from collections import Counter
from pathlib import Path

from tui.actions import ACTIONS
from tui.commands import Commands

PAGE = Path(__file__).parents[2] / "docs/screen.md"


def keys_of(action):
    return " ".join(f"`{key}`" for key in action.keys) or f"`:` {action.label}"


def test_the_manual_lists_every_key(request):
    rows = [f"| {action.group} | {keys_of(action)} | {action.help} |" for action in ACTIONS]
    table = "\n".join(["<!-- keys -->", "| For | Keys | Action |", "|---|---|---|", *rows, "<!-- /keys -->"])
    if request.config.getoption("--snapshot-update"):
        PAGE.write_text(re.sub(r"<!-- keys -->.*<!-- /keys -->", lambda _: table, PAGE.read_text(), flags=re.DOTALL))
    assert table in PAGE.read_text()


def test_no_key_has_two_actions_and_every_action_that_acts_has_a_command():
    assert max(Counter(key for action in ACTIONS for key in action.keys).values()) == 1
    assert {action.id for action in ACTIONS if action.acts} == {name for name in vars(Commands) if name[0] != "_"}
