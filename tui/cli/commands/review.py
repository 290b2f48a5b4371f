"""Declares the commands that decide on an agent's work."""

from tui.cli.arguments import Argument, CliCommand
from tui.cli.commands.shared import (
    ITEM,
    JSON,
    NO_SANDBOX,
    NO_WAIT,
    ONE_LANE,
    flag,
    item_option,
    repeated_option,
    text_option,
)

_DECISION_ARGUMENTS = (
    ONE_LANE,
    ITEM,
    text_option("--run", "ID", "this run's change, if several wait"),
    text_option("--reason", "TEXT", "why; the agent reads it after a reject"),
    Argument("--minutes", metavar="N", help="charge this much review time to the lane"),
    NO_SANDBOX,
    NO_WAIT,
    JSON,
)

COMMANDS = {
    "accept": CliCommand(
        "operate.signal:decide",
        "land a change that is ready for review",
        "--item W-3",
        (*_DECISION_ARGUMENTS, flag("--yes", "merge a pull request that is not ready")),
    ),
    "revise": CliCommand(
        "operate.revise:revise",
        "request changes, with comments on lines; the work stays",
        '--item W-3 --comment "shop/cart.py:12:Round down here" "Add a test for it"',
        (
            ONE_LANE,
            ITEM,
            text_option("--run", "ID", "this run's change"),
            repeated_option(
                "--comment", "PATH:LINE:TEXT", "LINE may be a range, such as 10-14; may be repeated", "comments"
            ),
            Argument("text", nargs="?", default="", metavar="TEXT", help="a general note"),
            NO_SANDBOX,
            NO_WAIT,
            JSON,
        ),
        details="If the work has landed already, your comments become a new item.",
    ),
    "attach": CliCommand(
        "operate.attach:attach",
        "talk with an item's agent, in Claude Code, Codex or opencode",
        "--item W-3",
        (ONE_LANE, ITEM, NO_SANDBOX),
        details="A run in progress is ended first, and its work is kept.",
    ),
    "reject": CliCommand(
        "operate.signal:decide",
        "turn a change down; a copy is saved, and the agent starts over",
        '--item W-3 --reason "Too broad"',
        _DECISION_ARGUMENTS,
    ),
    "undo": CliCommand(
        "operate.signal:decide",
        "revert a landed change, if the checks pass without it",
        "--lane api --run ID",
        (
            ONE_LANE,
            text_option("--run", "ID", "a run that has landed"),
            item_option("all that this item has landed"),
            text_option("--reason", "TEXT", "why; the next run reads it"),
            NO_SANDBOX,
            NO_WAIT,
            JSON,
        ),
    ),
    "verify": CliCommand(
        "operate.verify:verify",
        "check a lane's work, or that it is really done; land nothing",
        "--lane api",
        (ONE_LANE, NO_SANDBOX, JSON),
    ),
    "reopen": CliCommand(
        "operate.signal:reopen",
        "put a lane that says it is done back to work",
        "--lane api",
        (ONE_LANE, NO_SANDBOX, JSON),
    ),
}
