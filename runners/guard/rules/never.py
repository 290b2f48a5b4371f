"""Matches commands against the project's `never` rules, such as `terraform apply` or `npm run deploy*`."""

import posixpath
from fnmatch import fnmatchcase

from runners.guard.command import ShellCommand, parse_args
from runners.guard.subcommands import operands_start_with


def matches(rule: str, command: ShellCommand) -> bool:
    """Return whether the command matches the rule.

    The command's operands must start with the rule's, in order. The rule's options may appear anywhere.
    """
    program, *words = rule.split() or [""]
    if not command.program or _is_path(program, alone=not words):
        return False
    if not fnmatchcase(command.program, posixpath.basename(program)):
        return False
    operands = [word.strip("'\"") for word in words if not word.startswith("-")]
    options = [word for word in words if word.startswith("-")]
    return operands_start_with(command.args, operands) and all(_has_option(command, option) for option in options)


def _is_path(word: str, *, alone: bool) -> bool:
    if word.startswith("*") or word.endswith(("/", "/*", "/**")):
        return True
    return alone and not word.startswith("./") and ("/" in word or "." in word)


def _has_option(command: ShellCommand, option: str) -> bool:
    if any(fnmatchcase(arg, option) or arg.startswith(f"{option}=") for arg in command.args):
        return True
    # `-rf` is also `-fr` and `-r -f`.
    parsed = parse_args(command.args)
    return option[1:].isalpha() and len(option) <= 4 and all(parsed.has(f"-{letter}") for letter in option[1:])
