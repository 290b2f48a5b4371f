"""The types in which commands and their arguments are declared, and the parsers of arguments' values."""

import re
from argparse import Action, ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from lanes.util import times

Completion = Literal["folders", "items", "lanes", "themes"]  # what a shell offers for an argument's value
Completers = Mapping[Completion, object]  # shtab's completer for each


class Argument:
    """One option or positional argument. Apart from `completes`, it takes what argparse's `add_argument` takes."""

    def __init__(self, *names: str, completes: Completion | None = None, **options: Any) -> None:
        self.names, self.completes, self.options = names, completes, options

    def add_with(self, add_argument: Callable[..., Action], completers: Completers) -> None:
        """Add the argument through the `add_argument` method of a parser or a group."""
        # The values are copied, because argparse hands a default list to the command as it is.
        action = add_argument(*self.names, **{key: copy(value) for key, value in self.options.items()})
        if self.completes and self.completes in completers:
            action.complete = completers[self.completes]  # type: ignore[attr-defined]  # shtab reads it


class OneOf:
    """Arguments that exclude each other."""

    def __init__(self, *arguments: Argument, required: bool = False) -> None:
        self.arguments, self.required = arguments, required


class CliCommand(NamedTuple):
    """One command: its handler, its help and its arguments."""

    handler: str  # "module:function" under tui.cli, imported only when it is chosen; empty if it has `actions`
    summary: str
    example: str = ""  # the arguments of the example in its help
    arguments: tuple[Argument | OneOf, ...] = ()
    details: str = ""  # shown as it is, between the arguments and the example
    actions: Mapping[str, "CliCommand"] = MappingProxyType({})  # its subcommands, of which one must be given


def add_arguments(parser: ArgumentParser, arguments: Iterable[Argument | OneOf], completers: Completers) -> None:
    """Add the declared arguments to the parser."""
    for declared in arguments:
        if isinstance(declared, Argument):
            declared.add_with(parser.add_argument, completers)
        else:
            group = parser.add_mutually_exclusive_group(required=declared.required)
            for argument in declared.arguments:
                argument.add_with(group.add_argument, completers)


def parse_positive_int(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) < 10**9):
        raise ArgumentTypeError("expected a whole number, 1 or more")
    return int(text)


def parse_dollars(text: str) -> float:
    if not (re.fullmatch(r"\$?[0-9]{0,9}\.?[0-9]{1,4}", text) and float(text.removeprefix("$")) > 0):
        raise ArgumentTypeError("expected dollars above zero, such as 20 or 2.50")
    return float(text.removeprefix("$"))


def parse_duration(text: str) -> float:
    if not (seconds := times.parse_duration(text)) or seconds > 366 * 86400:
        raise ArgumentTypeError("expected a duration, such as 90m or 2h")
    return seconds
