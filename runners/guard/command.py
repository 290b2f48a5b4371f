"""One simple command, with its words expanded as far as the line shows."""

import posixpath
from collections.abc import Collection, Sequence
from typing import NamedTuple

# Private-use characters stand in a word for text that only running the line would give.
UNKNOWN = "\ue000"
UNSET = "\ue001"  # a variable that the line never sets, which may well be empty
DOWNLOADED = "\ue002"
PIPE = "\ue003"  # `<(...)`, followed by what it prints
_STAND_INS = (UNKNOWN, UNSET, DOWNLOADED, PIPE)

Finding = tuple[str, str]  # the rule or gate, and the reason


class Command(NamedTuple):
    program: str  # without its folder; empty for a bare redirection
    args: Sequence[str]
    cwd: str | None  # None after a `cd` to somewhere unknown
    stdin: str = ""
    outputs: Sequence[str] = ()  # the files that it is redirected to
    git_dir: str | None = None  # $GIT_DIR

    @property
    def wants_help(self) -> bool:
        return "--help" in self.args[:4] and self.program not in ("find", "ssh")


def is_known(word: str) -> bool:
    return not any(mark in word for mark in _STAND_INS)


def shown(word: str) -> str:
    """Fit for a one-line reason."""
    text = " ".join(word[:200].split())
    return text.translate(dict.fromkeys(map(ord, _STAND_INS), "…"))


def resolve(word: str, cwd: str | None) -> str | None:
    """The absolute path, or None when not even its start is known."""
    if not word or word.startswith(_STAND_INS) or not (cwd or word.startswith("/")):
        return None
    return "/" + posixpath.normpath(posixpath.join(cwd or "/", word)).lstrip("/")


class Arguments(NamedTuple):
    options: list[tuple[str, str]]
    operands: list[str]

    def has(self, names: str) -> bool:
        """Whether any of the options, which spaces part, is given."""
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]

    def operand(self, index: int) -> str:
        return self.operands[index] if index < len(self.operands) else ""


def arguments(
    args: Sequence[str], valued: str = "", *, options_first: bool = False, clusters: bool = True
) -> Arguments:
    """As getopt reads them. `valued` names the options that take a value; those not listed are taken for flags."""
    found = Arguments([], [])
    takes_value = valued.split()
    words = iter(args)
    for word in words:
        if word == "--":
            found.operands.extend(words)
        elif word == "-" or not word.startswith("-"):
            found.operands.append(word)
            if options_first:
                found.operands.extend(words)
        else:
            options = _cluster(word, takes_value) if clusters and word[1] != "-" else [_long(word)]
            for name, value in options:
                found.options.append((name, next(words, "") if value is None and name in takes_value else value or ""))
    return found


def _long(word: str) -> tuple[str, str | None]:
    name, equals, value = word.partition("=")
    return name, value if equals else None


def _cluster(word: str, takes_value: Collection[str]) -> list[tuple[str, str | None]]:
    options: list[tuple[str, str | None]] = []
    for end, letter in enumerate(word[1:32], 2):
        if f"-{letter}" in takes_value:
            return [*options, (f"-{letter}", word[end:] or None)]
        options.append((f"-{letter}", None))
    return options
