"""The `completion` command: generates a shell completion script from the argument parser."""

import argparse
from contextlib import suppress
from pathlib import Path

import shtab

from lanes.util.errors import LoopError
from tui.cli.common import open_reader, print_text
from tui.cli.parser import build_full_parser

_COMPLETERS_BY_METAVAR = {
    "PATH": shtab.DIRECTORY,
    "THEME": shtab.cmd("loop-tui _complete themes"),
}
_LANE_COMPLETER = shtab.cmd("loop-tui _complete lanes")


def completion(args: argparse.Namespace) -> int:
    """Print the completion script for the chosen shell."""
    parser = build_full_parser()
    _attach_completers(parser)
    print(shtab.complete(parser, args.shell))
    return 0


def print_completions(kind: str = "", *_: str) -> int:
    """Print the theme or lane names that the completion script asks for.

    Errors are suppressed, because they would appear in the middle of the line being typed.
    """
    with suppress(LoopError, OSError):
        if kind == "themes":
            from tui.preferences import theme_names

            names = theme_names()
        else:
            names = list(open_reader(argparse.Namespace(folder=Path())).read_repo().specs)
        # Print only safe names: the shell expands them, and a cloned repository can name its lanes anything.
        print_text("\n".join(name for name in names if all(each.isalnum() or each in "._-" for each in name)))
    return 0


def _attach_completers(parser: argparse.ArgumentParser) -> None:
    """Tell shtab how to complete the lane, path and theme arguments of a parser and its subcommands."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _attach_completers(command)
        elif (
            completer := _LANE_COMPLETER
            if "--lane" in action.option_strings
            else _COMPLETERS_BY_METAVAR.get(str(action.metavar))
        ):
            action.complete = completer  # type: ignore[attr-defined]
