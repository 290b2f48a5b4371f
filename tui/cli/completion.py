"""Completion for shells, made from the parser."""

import argparse
from contextlib import suppress
from pathlib import Path

import shtab

from lanes.errors import LoopError
from tui.cli.common import say, survey_of
from tui.cli.parser import whole_parser

_BY_METAVAR = {
    "PATH": shtab.DIRECTORY,
    "THEME": shtab.cmd("loop-tui _complete themes"),
}
_LANES = shtab.cmd("loop-tui _complete lanes")


def completion(args: argparse.Namespace) -> int:
    parser = whole_parser()
    _say_how_to_complete(parser)
    print(shtab.complete(parser, args.shell))
    return 0


def candidates(kind: str = "", *_: str) -> int:
    """What the script asks for at a Tab. An error would land in the middle of the line being typed."""
    with suppress(LoopError, OSError):
        if kind == "themes":
            from tui.preferences import theme_names

            names = theme_names()
        else:
            names = list(survey_of(argparse.Namespace(folder=Path())).site().specs)
        # The shell expands what it is given, and a cloned repository chooses its lanes' names.
        say("\n".join(name for name in names if all(each.isalnum() or each in "._-" for each in name)))
    return 0


def _say_how_to_complete(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _say_how_to_complete(command)
        elif how := _LANES if "--lane" in action.option_strings else _BY_METAVAR.get(str(action.metavar)):
            action.complete = how  # type: ignore[attr-defined]
