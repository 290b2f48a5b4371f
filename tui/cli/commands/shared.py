"""The arguments that several commands share, and short ways to declare an argument."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from tui.cli.arguments import Argument, parse_duration


def flag(name: str, help: str) -> Argument:
    return Argument(name, action="store_true", help=help)


def text_option(name: str, metavar: str, help: str) -> Argument:
    """Declare an option whose value is "" if it is not given."""
    return Argument(name, default="", metavar=metavar, help=help)


def repeated_option(name: str, metavar: str, help: str, dest: str | None = None) -> Argument:
    """Declare an option whose values are collected in a list, which is empty if it is not given."""
    return Argument(name, action="append", default=[], dest=dest, metavar=metavar, help=help)


def _folder(default: object) -> Argument:
    help = "work as if started in that folder"
    return Argument("-C", dest="folder", type=Path, default=default, metavar="PATH", help=help, completes="folders")


def _ascii(default: object) -> Argument:
    return Argument("--ascii", action="store_true", default=default, help="show ASCII characters only")


def screen_options(default: object) -> tuple[Argument, ...]:
    themes = "such as light, high-contrast or 16-colour"
    return (
        Argument("--theme", default=default, metavar="THEME", help=themes, completes="themes"),
        Argument("--mouse", action="store_true", default=default, help="click to select, and use the wheel"),
        Argument(
            "--no-mouse", action="store_false", dest="mouse", default=default, help="leave the mouse to the terminal"
        ),
    )


def lanes_option(help: str) -> Argument:
    help = f"{help}; may be repeated"
    return Argument("--lane", action="append", dest="lanes", metavar="L", help=help, completes="lanes")


def item_option(help: str) -> Argument:
    return Argument("--item", default="", metavar="ID", help=help, completes="items")


def alternatives(names: Iterable[str]) -> str:
    """Join the names as in "a, b or c"."""
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


MAIN_ARGUMENTS = (
    _folder(Path()),
    flag("--read-only", "only watch; no key changes anything"),
    repeated_option("--far-program", "[HOST=]PATH", "where loop-tui is installed on that host, or on all"),
    _ascii(False),
    *screen_options(None),
    flag("--version", "print the version"),
)
# These have no default after a command, where it would replace a value that was given before the command.
EVERY_COMMAND = (_folder(argparse.SUPPRESS), _ascii(argparse.SUPPRESS))

JSON = flag("--json", "print JSON")
ONE_LANE = Argument("--lane", metavar="L", help="the lane, if there are several", completes="lanes")
SOME_LANES = lanes_option("only this lane (default: all)")
ITEM = item_option("the item; `loop-tui items` lists them")
NO_WAIT = flag("--detach", "do not wait for the result")
NO_SANDBOX = flag("--no-sandbox", "run agents and checks unconfined, with all your rights")
JOB_OPTIONS = (
    Argument(
        "--timeout", type=parse_duration, metavar="TIME", help="shorten the run, so that it ends within this time"
    ),
    Argument(
        "--scheduled",
        nargs=2,
        metavar=("KIND", "CRON"),
        help="set by `schedule`: which scheduler starts this, and when",
    ),
)
