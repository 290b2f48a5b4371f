"""Parses JSON files that people edit into typed values. They may have comments and trailing commas."""

import json
import re
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from lanes.formats.typing_slips import JSON_SLIPS, describe_slip
from lanes.util.errors import FileError
from lanes.util.text import one_line

T = TypeVar("T")


def parse_json(text: str, name: str, shape: type[T], first_line: int = 1) -> T:
    """Parse JSON and convert it to `shape`. Raises FileError, with the line number for a syntax error."""
    if not text.strip():
        raise FileError(name, "is empty")
    try:
        try:
            value = json.loads(text)
        except json.JSONDecodeError:
            value = _parse_with_extras(text, name, first_line)
        if "\\ud" in text or "\\uD" in text:  # half of a surrogate pair could be neither stored nor printed
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        return msgspec.convert(value, shape, strict=False)
    except RecursionError as error:
        raise FileError(name, "is nested too deep") from error
    except ValueError as error:
        raise FileError(name, one_line(str(error))) from error


def _parse_with_extras(text: str, name: str, first_line: int) -> object:
    import rapidjson  # few files need it, and `status` and the hooks start faster without

    data = text.encode(errors="replace").replace(b"\0", b"\1")  # it would take a NUL for the end of the text
    try:
        return rapidjson.loads(data, parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)
    except rapidjson.JSONDecodeError as error:
        found = re.fullmatch(r"Parse error at offset (\d+): (.*?)\.?", str(error))  # it has no field for the offset
        offset, cause = (int(found[1]), found[2]) if found else (0, str(error))
        line = data.count(b"\n", 0, offset)
        if name.endswith(".jsonl") and text.strip() in ("[", "{"):
            cause = "this file needs one whole object on each line"
        cause = describe_slip(text, line, JSON_SLIPS) or cause
        raise FileError(name, f"not valid JSON: {cause}", first_line + line) from error


def json_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line of a JSON Lines file with its number, from 1, leaving out blank lines and comments."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("//"):
            yield number, line
