"""Parses JSON files that people edit into typed values."""

import json
from typing import TypeVar

import msgspec

from lanes.util.errors import FileError
from lanes.util.text import one_line

T = TypeVar("T")


def parse_json(text: str, name: str, shape: type[T], first_line: int = 1) -> T:
    """Parse JSON and convert it to `shape`. Raises FileError, with the line number for a syntax error."""
    try:
        value = json.loads(text)  # unlike msgspec, it reports the line of an error
        if "\\ud" in text or "\\uD" in text:  # half of a surrogate pair could be neither stored nor printed
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        return msgspec.convert(value, shape, strict=False)
    except json.JSONDecodeError as error:
        raise FileError(name, f"not valid JSON: {error.msg}", first_line + error.lineno - 1) from error
    except RecursionError as error:
        raise FileError(name, "is nested too deep") from error
    except ValueError as error:
        raise FileError(name, one_line(str(error))) from error
