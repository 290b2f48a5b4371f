"""A simple shell command, and helpers for reading its options and paths."""

import posixpath
from collections.abc import Collection, Sequence
from typing import NamedTuple

# These private-use characters are placeholders for text that is known only when the line runs.
UNKNOWN = "\ue000"
UNSET = "\ue001"  # a variable that the line never sets, which may well be empty
DOWNLOADED = "\ue002"
PIPE = "\ue003"  # `<(...)`, followed by what it prints
_PLACEHOLDERS = (UNKNOWN, UNSET, DOWNLOADED, PIPE)


class RuleMatch(NamedTuple):
    """A command that one of the guard's rules recognises."""

    rule: str  # the name of the rule or gate, as `allow` takes it
    harm: str  # what the command would do
    advice: str | None = None  # what the agent should do instead


class ShellCommand(NamedTuple):
    """One simple command, with its words expanded as far as is possible without running the line."""

    program: str  # without its folder; empty for a bare redirection
    args: Sequence[str]
    cwd: str | None  # None after a `cd` to somewhere unknown
    stdin: str = ""
    outputs: Sequence[str] = ()  # the files that it is redirected to
    appended: Sequence[str] = ()  # those of them that keep their content
    git_dir: str | None = None  # $GIT_DIR

    @property
    def wants_help(self) -> bool:
        return "--help" in self.args[:4] and self.program not in ("find", "ssh")


def is_known(word: str) -> bool:
    """Return whether the word is free of placeholders."""
    return not any(mark in word for mark in _PLACEHOLDERS)


def for_display(word: str) -> str:
    """Return the word as one short line for a message, with "…" for each placeholder."""
    text = " ".join(word[:200].split())
    return text.translate(dict.fromkeys(map(ord, _PLACEHOLDERS), "…"))


def resolve_path(word: str, cwd: str | None) -> str | None:
    """Return the word as a normalised absolute path, or None if the start of the path is unknown."""
    if not word or word.startswith(_PLACEHOLDERS) or not (cwd or word.startswith("/")):
        return None
    return "/" + posixpath.normpath(posixpath.join(cwd or "/", word)).lstrip("/")


class ParsedArgs(NamedTuple):
    """A command's arguments, split into `(name, value)` options and operands."""

    options: list[tuple[str, str]]
    operands: list[str]

    def has(self, names: str) -> bool:
        """Return whether any of the space-separated options is present."""
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        """Return the values of the space-separated options, in the order of the command line."""
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]

    def operand(self, index: int) -> str:
        """Return the operand at `index`, or "" if there is none."""
        return self.operands[index] if index < len(self.operands) else ""


def parse_args(args: Sequence[str], value_options: str = "", *, options_first: bool = False) -> ParsedArgs:
    """Parse arguments as getopt does.

    `value_options` lists the options that take a value, separated by spaces; all others are flags. With
    `options_first`, the first operand ends the options. `-ab` means `-a -b`.
    """
    parsed = ParsedArgs([], [])
    takes_value = value_options.split()
    words = iter(args)
    for word in words:
        if word == "--":
            parsed.operands.extend(words)
        elif word == "-" or not word.startswith("-"):
            parsed.operands.append(word)
            if options_first:
                parsed.operands.extend(words)
        else:
            options = _split_cluster(word, takes_value) if word[1] != "-" else [_split_long_option(word)]
            for name, value in options:
                parsed.options.append((name, next(words, "") if value is None and name in takes_value else value or ""))
    return parsed


def _split_long_option(word: str) -> tuple[str, str | None]:
    name, equals, value = word.partition("=")
    return name, value if equals else None


def _split_cluster(word: str, takes_value: Collection[str]) -> list[tuple[str, str | None]]:
    options: list[tuple[str, str | None]] = []
    for end, letter in enumerate(word[1:32], 2):
        if f"-{letter}" in takes_value:
            return [*options, (f"-{letter}", word[end:] or None)]
        options.append((f"-{letter}", None))
    return options
