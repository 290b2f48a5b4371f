"""Builds the argument parser and its help from the commands that `tui.cli.commands` declares."""

import argparse
from collections.abc import Callable, Sequence

from tui.cli.arguments import (
    CliCommand,
    Completers,
    add_arguments,
)
from tui.cli.commands import COMMAND_GROUPS, COMMANDS
from tui.cli.commands.shared import EVERY_COMMAND, MAIN_ARGUMENTS

_USAGE = "loop-tui [-C PATH] [[HOST:]PATH ...] [--read-only]\n       loop-tui [-C PATH] COMMAND ..."
_OPTIONS_WITH_VALUE = ("-C", "--theme", "--far-program")
_INTRODUCTION = """\
The control room for coding agents that work unattended. With no command, it
opens the screen, where you can start a night and review its work.
A lane is one task with its own agents. `loop-tui COMMAND --help` says more."""


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments, building only the subcommand parsers that they may need."""
    words = [word for previous, word in zip(["", *argv], argv, strict=False) if previous not in _OPTIONS_WITH_VALUE]
    first = next((word for word in words if not word.startswith("-")), None)
    if first in COMMANDS and {"-h", "--help"} & set(words[: words.index(first)]):
        first = None  # `--help status` asks for the main help
    # Building every command's parser would take as long as running a short command.
    if first in COMMANDS:
        return _build_parser([name for name in COMMANDS if name in argv], {}).parse_args(argv)
    return _build_parser([], {}).parse_intermixed_args(argv)


def build_full_parser(completers: Completers | None = None) -> argparse.ArgumentParser:
    """Return the parser with every command, for shell completion."""
    return _build_parser(list(COMMANDS), completers or {})


def _build_parser(names: Sequence[str], completers: Completers) -> argparse.ArgumentParser:
    """Build a parser with these commands. With none, it takes the paths of repositories to open on the screen."""
    parser = argparse.ArgumentParser(
        prog="loop-tui",
        usage=_USAGE,
        description=_description(),
        epilog="examples:\n  loop-tui demo\n  loop-tui ~/shop --read-only\n  loop-tui . box:shop me@gpu:/srv/blog",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_arguments(parser, MAIN_ARGUMENTS, completers)
    if not names:
        parser.add_argument("paths", nargs="*", metavar="PATH", help="the repositories to show (default: this one)")
        parser.set_defaults(handler="operate.screen:open_screen")
        return parser

    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", prog="loop-tui")
    for name in names:
        _add_command(subparsers.add_parser, name, COMMANDS[name], completers)
    return parser


def _description() -> str:
    """Return the introduction and the commands under their headings. argparse itself can only show one flat list."""
    width = max(map(len, COMMANDS))
    groups = (
        "\n".join([f"{heading}:", *(f"  {name:{width}}  {command.summary}" for name, command in group.items())])
        for heading, group in COMMAND_GROUPS.items()
    )
    return "\n\n".join([_INTRODUCTION, *groups])


def _add_command(
    add_parser: Callable[..., argparse.ArgumentParser], words: str, command: CliCommand, completers: Completers
) -> None:
    """Add a command and its subcommands. `words` are what is typed for it, such as `item add`."""
    example = f"example:\n  loop-tui {words} {command.example}".rstrip()
    parser = add_parser(
        words.rpartition(" ")[2],
        help=command.summary,
        description=command.summary[0].upper() + command.summary[1:] + ".",
        epilog="\n\n".join(filter(None, (command.details, example))),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_arguments(parser, (*EVERY_COMMAND, *command.arguments), completers)
    parser.set_defaults(handler=command.handler)
    if command.actions:
        actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action", required=True)
        for name, action in command.actions.items():
            _add_command(actions.add_parser, f"{words} {name}", action, completers)
