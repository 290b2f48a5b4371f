"""Reads a lane's several files, so that one that is broken hides none of the others."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from lanes.errors import FileError
from lanes.files import FileCache, modified
from lanes.layouts import block_file
from lanes.model import Block, Notice

T = TypeVar("T")
N = TypeVar("N", bound=Notice)


class Reading:
    def __init__(self, root: Path, cache: FileCache) -> None:
        self.root, self.cache = root, cache
        self.problem = ""  # the first that was met

    def load(self, name: str, parse: Callable[[str, str], T]) -> T | None:
        try:
            return self.cache.read(self.root, name, parse)
        except FileError as error:
            self.problem = self.problem or str(error)
            return None

    def notice(self, *names: str) -> Notice | None:
        """The first of these files that is there."""
        return self._first(names, _whole)

    def block(self, *names: str) -> Block | None:
        return self._first(names, block_file.parse)

    def _first(self, names: tuple[str, ...], parse: Callable[[str, str], N]) -> N | None:
        found = next(filter(None, (self.load(name, parse) for name in names)), None)
        return found and structs.replace(found, since=modified(self.root / found.path))


def optional(root: Path, cache: FileCache, name: str, parse: Callable[[str, str], T]) -> T | None:
    """For a file that does not stop the lane when it cannot be read."""
    return Reading(root, cache).load(name, parse)


def _whole(text: str, name: str) -> Notice:
    return Notice(name, text)
