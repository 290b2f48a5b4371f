"""Declares the commands that steer agents and change the plan during the night."""

from lanes.record.signals.types import NAMED_SIGNALS, SIGNAL_TYPES, signals_where
from tui.cli.arguments import Argument, CliCommand, OneOf
from tui.cli.commands.shared import (
    ITEM,
    JSON,
    NO_SANDBOX,
    NO_WAIT,
    ONE_LANE,
    alternatives,
    flag,
    item_option,
    lanes_option,
    repeated_option,
    text_option,
)


def _signal_list() -> str:
    """Return the part of the help that says what each signal of the `signal` command does."""
    rows = {
        ", ".join(filter(None, (name, declared.alias))): declared.help
        for name, declared in SIGNAL_TYPES.items()
        if name in NAMED_SIGNALS
    }
    width = max(map(len, rows))
    return "\n".join(["signals to a lane:", *(f"  {names:{width}}  {help}" for names, help in rows.items())])


_MESSAGE_ARGUMENTS = (ONE_LANE, ITEM, Argument("text", metavar="TEXT"), JSON)
_TAKING_REFUND = alternatives(signals_where(lambda each: each.takes_refund))
_ONE_ITEM = (
    Argument("id", metavar="ID", help="the item", completes="items"),
    ONE_LANE,
    JSON,
)
_ITEM_ACTIONS = {
    "add": CliCommand(
        "operate.item:add",
        "add an item to the end of the plan",
        '"Export as CSV" --depends W-2 --check "pytest tests/test_csv.py"',
        (
            Argument("title", metavar="TITLE", help="what is to be built, in a line"),
            OneOf(
                Argument("details", nargs="?", metavar="DETAILS", help="all that its agent should know; - reads stdin"),
                Argument("--details", dest="details_option", metavar="TEXT", help="the same, as an option"),
            ),
            Argument(
                "--depends",
                action="append",
                default=[],
                metavar="ID,ID",
                help="the items that must come first",
                completes="items",
            ),
            repeated_option(
                "--paths", "PATH,PATH", "what it will change; items whose paths overlap do not run together"
            ),
            text_option("--check", "CMD", "a command that must pass for the item to be finished"),
            text_option("--id", "ID", "its id (default: the next free one)"),
            ONE_LANE,
            NO_WAIT,
            JSON,
        ),
    ),
    "edit": CliCommand("operate.item:edit", "open one item in $VISUAL or $EDITOR", "W-3", (*_ONE_ITEM, NO_WAIT)),
    "skip": CliCommand("operate.item:send", "leave an item out; those that depend on it go on", "W-3", _ONE_ITEM),
    "retry": CliCommand(
        "operate.item:send", "bring back an item that is blocked, cancelled or skipped", "W-3", _ONE_ITEM
    ),
    "first": CliCommand("operate.item:send", "start an item before the others", "W-3", _ONE_ITEM),
    "model": CliCommand(
        "operate.item:send",
        "give an item's later runs another model",
        "W-3 opus",
        (
            *_ONE_ITEM,
            Argument("model", nargs="?", default="", metavar="MODEL", help="leave it out to restore the lane's"),
        ),
    ),
}

COMMANDS = {
    "answer": CliCommand(
        "operate.signal:message", "answer an agent's question", '--lane auth "Use SQLite"', _MESSAGE_ARGUMENTS
    ),
    "steer": CliCommand(
        "operate.signal:message", "send a message to an agent", '--lane api "Tests first"', _MESSAGE_ARGUMENTS
    ),
    "signal": CliCommand(
        "operate.signal:signal",
        "pause, resume, cancel or redirect lanes",
        "drain --all --wait",
        (
            Argument("name", choices=NAMED_SIGNALS, metavar="NAME", help="one of the signals below"),
            OneOf(lanes_option("the lane, if there are several"), flag("--all", "every lane")),
            item_option("with cancel, resume or run_now: only this item"),
            text_option("--run", "ID", "with cancel: only if this run is still going"),
            text_option("--reason", "TEXT", "why; it is kept with the signal"),
            repeated_option("--refund", "usd=5", f"with {_TAKING_REFUND}: add to the lane's budget"),
            text_option("--strategy", "TEXT", f"with {_TAKING_REFUND}: the new approach"),
            repeated_option("--set", "KEY=VALUE", "a value that the signal needs", dest="values"),
            flag("--reset", "with resume: count commits from zero for checkpoints"),
            flag("--wait", "return once it is in effect; exit 1 if it cannot be"),
            NO_SANDBOX,
            JSON,
        ),
        details=_signal_list(),
    ),
    "item": CliCommand("", "change the plan, also during the night", "skip W-3", actions=_ITEM_ACTIONS),
}
