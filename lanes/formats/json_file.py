"""Parses JSON files that people edit into typed values. They may have comments and trailing commas."""

import json
import re
from typing import TypeVar

import msgspec

from lanes.util.errors import FileError
from lanes.util.text import one_line

T = TypeVar("T")

_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
_STRING_OR_EXTRA = re.compile(rf'"(?:[^"\\]++|\\.)*+"|({_COMMENT}|,(?=(?>\s|{_COMMENT})*+[\]}}]))')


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
        raise FileError(name, f"not valid JSON: {cause}", first_line + data.count(b"\n", 0, offset)) from error


def has_comments(text: str) -> bool:
    """Return whether the JSON has comments, which writing its parsed value back would lose."""
    return any((found[1] or "").startswith("/") for found in _STRING_OR_EXTRA.finditer(text))


def with_extras_blanked(text: str) -> str:
    """Return text that `parse_json` accepts with spaces for its comments and trailing commas.

    Every value stays where it is, for callers that report a value's line or edit it in place.
    """
    return _STRING_OR_EXTRA.sub(lambda found: re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0], text)
