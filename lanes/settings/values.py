"""Readers for the values of settings. Each takes a YAML node, and returns its value or raises InvalidValue."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from lanes.formats.yaml_tree import YamlNode
from lanes.util.text import one_line
from lanes.util.times import parse_duration

ValueReader = Callable[[YamlNode], Any]


class InvalidValue(Exception):
    """A setting's value is not acceptable. It carries the line, the cause and, once known, the key."""

    def __init__(self, node: YamlNode, cause: str) -> None:
        self.line, self.cause, self.key = node.line, cause, ""


def known_word(word: str, known: Collection[str]) -> str | None:
    """Return the known word that is `word` but for its letter case, or None if there is none."""
    return word if word in known else next((each for each in known if each.lower() == word.lower()), None)


def closest_word(word: str, known: Collection[str]) -> str | None:
    """Return the known word of which `word` is probably a misspelling, or None if none is close."""
    from difflib import get_close_matches  # only an error needs it, not `status`

    return next(iter(get_close_matches(word.lower(), known, n=1)), None)


def suggestion(word: str, known: Collection[str]) -> str:
    """Return a hint for an unknown word: the closest known word, or else the list of all."""
    closest = closest_word(word, known)
    return f"did you mean `{closest}`?" if closest else f"use one of: {', '.join(known)}"


def declared_readers(struct: type) -> dict[str, ValueReader]:
    """Return the reader of each field of the struct that declares a setting, by the field's name.

    A setting is declared as `Annotated[type, reader]`, or as a `Literal` of the words that it accepts.
    """
    readers: dict[str, ValueReader] = {}
    for name, hint in get_type_hints(struct, include_extras=True).items():
        if get_origin(hint) is Annotated:
            readers[name] = get_args(hint)[1]
        elif get_origin(hint) is Literal:
            readers[name] = choice(*get_args(hint))
    return readers


def mapping(node: YamlNode) -> dict[str, YamlNode]:
    if not isinstance(node.value, dict | None):
        raise InvalidValue(node, "expected `key: value` lines")
    return node.value or {}


def fields(node: YamlNode, readers: Mapping[str, ValueReader]) -> dict[str, Any]:
    """Read a mapping with one reader for each key, refusing a key that has none."""
    values = {}
    for key, child in mapping(node).items():
        if key not in readers:
            raise InvalidValue(child, f"unknown setting `{one_line(key, 60)}`; {suggestion(key, readers)}")
        try:
            values[key] = readers[key](child)
        except InvalidValue as invalid:
            invalid.key = invalid.key or key
            raise
    return values


def text(node: YamlNode) -> str:
    if not isinstance(node.value, str) or "\0" in node.value:
        raise InvalidValue(node, "expected text; put it in quotes if it holds `: `, `[` or `{`")
    return node.value


def optional_text(node: YamlNode) -> str | None:
    return None if node.value is None else text(node)


def texts(node: YamlNode) -> tuple[str, ...]:
    """Read a list of strings. One string counts as a list of one, and null as an empty list."""
    if node.value is None:
        return ()
    children = node.value if isinstance(node.value, list) else [node]
    for child in children:
        # They would become part of the value, and a rule such as `never` would silently match nothing.
        if re.fullmatch(r"[\u201c\u201e\u2018].*[\u201c\u201d\u2019]", text(child)):
            raise InvalidValue(child, 'YAML does not know curly quotes; write " in their place')
    return tuple(map(text, children))


def is_word(node: YamlNode, word: str) -> bool:
    """Return whether the value is this lower-case word, in any letter case."""
    return isinstance(node.value, str) and node.value.lower() == word


def shell_lines(node: YamlNode) -> tuple[str, ...]:
    lines = texts(node)
    if not all(line.strip() for line in lines):
        raise InvalidValue(node, "an empty command would always pass; remove it")
    return lines


def shell_lines_or_auto(node: YamlNode) -> tuple[str, ...] | None:
    """Read shell lines. `auto` and null give None."""
    return None if node.value is None or is_word(node, "auto") else shell_lines(node)


def arguments(node: YamlNode) -> tuple[str, ...]:
    if not isinstance(node.value, list):
        raise InvalidValue(node, "expected a list of arguments, such as [./agent, --fast]; no shell splits it")
    return texts(node)


def repo_paths(node: YamlNode) -> tuple[str, ...]:
    """Read relative paths that stay inside the repository and outside `.git`."""
    paths = texts(node)
    for path in map(PurePosixPath, paths):
        if path.is_absolute() or ".." in path.parts or path.parts[:1] in ((), (".git",)):
            raise InvalidValue(node, f"`{path}` must be a path inside the repository, such as .env")
    return paths


def repo_path(node: YamlNode) -> str:
    """Read one relative path that stays inside the repository and outside `.git`."""
    return repo_paths(YamlNode(node.line, text(node)))[0]


def environment(node: YamlNode) -> dict[str, str]:
    for name, child in mapping(node).items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise InvalidValue(child, f"`{one_line(name, 60)}` cannot name a variable")
    return {name: optional_text(child) or "" for name, child in mapping(node).items()}


def choice(*choices: str) -> ValueReader:
    """Return a reader that accepts one of these words in any letter case, and gives it as it is declared."""

    def read(node: YamlNode) -> str:
        if (known := known_word(word := text(node), choices)) is None:
            raise InvalidValue(node, f"`{one_line(word, 60)}` is not known; {suggestion(word, choices)}")
        return known

    return read


def boolean(node: YamlNode) -> bool:
    word = text(node).lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise InvalidValue(node, "expected true or false")
    return word in ("true", "yes", "on")


def duration(node: YamlNode) -> float:
    """Read a duration of up to a year, in seconds."""
    seconds = parse_duration(node.value) if isinstance(node.value, str) else None
    if seconds is None or seconds > 366 * 86400:
        raise InvalidValue(node, "expected a duration of up to a year, such as 90, 90s, 5m or 1h30m")
    return seconds


def positive_duration(node: YamlNode) -> float:
    """Read a duration above zero, in seconds."""
    if (seconds := duration(node)) == 0:
        raise InvalidValue(node, "expected a duration above zero, such as 20m")
    return seconds


def positive_int(node: YamlNode) -> int:
    if not (isinstance(node.value, str) and re.fullmatch(r"0*[1-9][0-9]{0,8}", node.value)):
        raise InvalidValue(node, "expected a whole number, 1 or more")
    return int(node.value)


def number(node: YamlNode) -> float:
    """Read a number, accepting `$5`, `3_000_000` and `3,000,000`. A decimal comma, as in `0,5`, is refused."""
    word = node.value.strip().lower().removeprefix("$") if isinstance(node.value, str) else ""
    if not re.fullmatch(r"-?(?:[1-9]\d{0,2}(?:[,_]\d{3}){1,4}|\d{1,15})(?:\.\d+)?(?:e\+?\d)?|\.\d+", word, re.ASCII):
        raise InvalidValue(node, "expected a number, such as 30 or 0.5")
    return float(word.replace(",", ""))


def non_negative(node: YamlNode) -> float:
    """Read a number that is 0 or more."""
    if (value := number(node)) < 0:
        raise InvalidValue(node, "expected a number, 0 or more")
    return value


def above_zero(node: YamlNode) -> float:
    if (value := number(node)) <= 0:
        raise InvalidValue(node, "expected a number above zero")
    return value


def optional(reader: ValueReader) -> ValueReader:
    """Return a reader that also accepts null, which gives None."""
    return lambda node: None if node.value is None else reader(node)


def each_value(reader: ValueReader) -> ValueReader:
    """Return a reader for a mapping with any keys, whose values are all read by `reader`."""
    return lambda node: {key: reader(child) for key, child in mapping(node).items()}


def choices(*known: str) -> ValueReader:
    """Return a reader that accepts a list of these words."""
    return lambda node: tuple(choice(*known)(YamlNode(node.line, word)) for word in texts(node))
