"""Reads a lane's files so that one broken file does not hide the others."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from lanes.layouts.shared import block_file
from lanes.model.types import Block, MarkerFile
from lanes.util.errors import FileError
from lanes.util.files import FileCache, modified_time

T = TypeVar("T")
N = TypeVar("N", bound=MarkerFile)


class LaneFileReader:
    """Parses files through a cache, and keeps the first error in `problem` instead of raising it."""

    def __init__(self, root: Path, cache: FileCache) -> None:
        self.root, self.cache = root, cache
        self.problem: str | None = None  # the message of the first FileError

    def load(self, name: str, parse: Callable[[str, str], T]) -> T | None:
        """Return the parsed file, or None if it is missing or broken."""
        try:
            return self.cache.read(self.root, name, parse)
        except FileError as error:
            self.problem = self.problem or str(error)
            return None

    def first_marker(self, *names: str) -> MarkerFile | None:
        """Return the first of these files that exists, as a MarkerFile."""
        return self._load_first(names, _parse_marker)

    def first_block(self, *names: str) -> Block | None:
        """Return the first of these files that exists, parsed as a block file."""
        return self._load_first(names, block_file.parse_block)

    def _load_first(self, names: tuple[str, ...], parse: Callable[[str, str], N]) -> N | None:
        found = next(filter(None, (self.load(name, parse) for name in names)), None)
        return found and structs.replace(found, since=modified_time(self.root / found.path))


def read_optional(root: Path, cache: FileCache, name: str, parse: Callable[[str, str], T]) -> T | None:
    """Return the parsed file, or None if it is missing or broken. Use it for files that must not stop the lane."""
    return LaneFileReader(root, cache).load(name, parse)


def _parse_marker(text: str, name: str) -> MarkerFile:
    return MarkerFile(name, text)
