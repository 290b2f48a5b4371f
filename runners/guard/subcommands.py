"""Finds the subcommand of a tool whose options are too many to list."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from runners.guard.command import ShellCommand, for_display

_FLAGS = ("--no-pager", "--silent", "--quiet", "--verbose", "--debug", "-q", "-v")


def operands_start_with(args: Sequence[str], globs: Sequence[str]) -> bool:
    """Return whether the first operands match the globs.

    A word after an option may be that option's value or an operand, so both readings are tried.
    """
    matched_counts, after_option = {0}, False
    for word in args:
        if len(globs) in matched_counts or not matched_counts:
            break
        if word.startswith(("-", "+")):
            after_option = "=" not in word and word not in _FLAGS
            continue
        advanced = {count + 1 for count in matched_counts if fnmatchcase(word, globs[count])}
        matched_counts, after_option = advanced | matched_counts if after_option else advanced, False
    return len(globs) in matched_counts


def match_subcommand(command: ShellCommand, subcommands: Mapping[str, str]) -> str | None:
    """Return "program subcommand" if the command runs one of the listed subcommands, and otherwise None.

    `subcommands` maps each program to a comma-separated list.
    """
    program = command.program.partition("@")[0]  # as in `npx vercel@latest`
    for subcommand in filter(None, subcommands.get(program, "").split(", ")):
        if operands_start_with(command.args, subcommand.split()):
            return for_display(f"{program} {subcommand}")
    return None


def is_dry_run(command: ShellCommand) -> bool:
    options = (arg.partition("=") for arg in command.args)
    return any(name in ("--dry-run", "--dryrun") and value not in ("false", "none") for name, _, value in options)
