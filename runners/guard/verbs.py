"""Finds the subcommand of a tool whose options are too many to list."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from runners.guard.command import Command, shown

_FLAGS = ("--no-pager", "--silent", "--quiet", "--verbose", "--debug", "-q", "-v")


def starts_with(args: Sequence[str], globs: Sequence[str]) -> bool:
    """Return whether the first operands match the globs.

    A word after an option may be that option's value or an operand, so both readings are tried.
    """
    reached, after_option = {0}, False
    for word in args:
        if len(globs) in reached or not reached:
            break
        if word.startswith(("-", "+")):
            after_option = "=" not in word and word not in _FLAGS
            continue
        advanced = {count + 1 for count in reached if fnmatchcase(word, globs[count])}
        reached, after_option = advanced | reached if after_option else advanced, False
    return len(globs) in reached


def verb_of(command: Command, verbs: Mapping[str, str]) -> str | None:
    """Return "program subcommand" if the command runs one of the listed subcommands, and otherwise None.

    `subcommands` maps each program to a comma-separated list.
    """
    program = command.program.partition("@")[0]  # as in `npx vercel@latest`
    for verb in filter(None, verbs.get(program, "").split(", ")):
        if starts_with(command.args, verb.split()):
            return shown(f"{program} {verb}")
    return None


def is_dry_run(command: Command) -> bool:
    options = (arg.partition("=") for arg in command.args)
    return any(name in ("--dry-run", "--dryrun") and value not in ("false", "none") for name, _, value in options)
