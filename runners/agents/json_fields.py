"""Tolerant access to JSON lines whose shape is not guaranteed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from runners.process.logfile import file_size, read_lines


class JsonFields:
    """A JSON object whose accessors return an empty value for a field that is missing or has the wrong type."""

    __slots__ = ("raw",)

    def __init__(self, value: object) -> None:
        self.raw: dict[str, Any] = value if isinstance(value, dict) else {}

    @classmethod
    def parse(cls, line: bytes) -> "JsonFields":
        """Parse one line. The result is empty, and false, if the line is not a JSON object."""
        if not line.lstrip().startswith(b"{"):
            return cls(None)
        try:
            return cls(msgspec.json.decode(line))
        except (msgspec.DecodeError, ValueError, RecursionError):
            # This parser is slower, but it accepts invalid UTF-8 and lone surrogates.
            try:
                return cls(json.loads(line.decode("utf-8", "replace"), strict=False))
            except (ValueError, RecursionError):
                return cls(None)

    def __bool__(self) -> bool:
        return bool(self.raw)

    def __getitem__(self, key: str) -> "JsonFields":
        return JsonFields(self.raw.get(key))

    def text(self, key: str) -> str:
        value = self.raw.get(key)
        return value if isinstance(value, str) else ""

    def number(self, key: str) -> float | None:
        """Return a numeric field, or None if it is missing, negative or implausibly large."""
        value = self.raw.get(key)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e15:
            return None
        return value

    def count(self, key: str) -> int:
        """Return a numeric field as an integer, or 0."""
        return int(self.number(key) or 0)

    def flag(self, key: str) -> bool:
        return self.raw.get(key) is True

    def objects(self, key: str) -> list["JsonFields"]:
        """Return the items of a list field, each wrapped as JsonFields."""
        value = self.raw.get(key)
        return [JsonFields(item) for item in value] if isinstance(value, list) else []

    def texts(self, key: str) -> list[str]:
        """Return the strings in a list field."""
        value = self.raw.get(key)
        return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def read_objects(path: Path) -> Iterator[JsonFields]:
    """Yield each line of a JSON Lines file. One that is no object, or is far too long, gives an empty result."""
    offset = 0
    while (start := offset) < file_size(path):
        lines, offset = read_lines(path, start, start + 2**20, max_length=16 * 2**20, closed=True)
        yield from (JsonFields.parse(line.data) for line in lines)
        if offset == start:
            return
