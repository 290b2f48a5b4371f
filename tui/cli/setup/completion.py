"""The `completion` command: generates a shell completion script from the argument parser."""

import argparse
from contextlib import suppress
from pathlib import Path

import shtab

from lanes.util.errors import LoopError
from tui.cli.arguments import Completers
from tui.cli.common import open_reader, print_text
from tui.cli.parser import build_full_parser

_COMPLETERS: Completers = {
    "folders": shtab.DIRECTORY,
    "items": shtab.cmd("loop-tui _complete items"),
    "lanes": shtab.cmd("loop-tui _complete lanes"),
    "themes": shtab.cmd("loop-tui _complete themes"),
}


def completion(args: argparse.Namespace) -> int:
    """Print the completion script for the chosen shell."""
    print(shtab.complete(build_full_parser(_COMPLETERS), args.shell))
    return 0


def print_completions(kind: str = "", *_: str) -> int:
    """Print the themes, lanes or items that the completion script asks for.

    Errors are suppressed, because they would appear in the middle of the line being typed.
    """
    with suppress(LoopError, OSError):
        if kind == "themes":
            from tui.preferences import theme_names  # it loads Rich, which completing a lane does not need

            names = theme_names()
        else:
            reader = open_reader(argparse.Namespace(folder=Path()))
            repo_state = reader.read_repo()
            names = list(repo_state.specs)
            if kind == "items":
                lanes = (reader.read_worker(repo_state, spec) for spec in repo_state.specs.values())
                names = list(dict.fromkeys(item.id for lane in lanes for item in lane.checklist))
        # Print only safe names: the shell expands them, and a cloned repository can name its lanes anything.
        print_text("\n".join(name for name in names if all(each.isalnum() or each in "._-" for each in name)))
    return 0
