"""Recognises a bare `--force`, for lanes with `deny_force`. Narrower options, such as `--force-with-lease`, pass."""

from itertools import pairwise

from runners.guard.command import ShellCommand, parse_args
from runners.guard.rules.git import is_mutating, parse_git

_TEXT_PROGRAMS = ("echo", "printf", "grep", "egrep", "fgrep", "rg", "ag", "test", "[", "[[")
_TEXT_OPTIONS = ("-m", "--message")


def is_forced(command: ShellCommand) -> bool:
    """Return whether the command has `--force` as an option, and not as text to print, to find or to commit."""
    if git := parse_git(command):
        if git.subcommand == "push":
            parsed = parse_args(git.args, "-o --push-option")
            return parsed.has("-f --force") or any(refspec.startswith("+") for refspec in parsed.operands)
        if not is_mutating(git):
            return False
    return command.program not in _TEXT_PROGRAMS and any(
        word in ("--force", "--force=true") and before not in _TEXT_OPTIONS
        for before, word in pairwise(["", *command.args])
    )
