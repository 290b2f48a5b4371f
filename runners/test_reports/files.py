"""Reads the files that a check wrote, which may be anything, and finds the files that its reports name."""

import os
import stat
from functools import cached_property
from pathlib import Path, PurePosixPath

MAX_BYTES = 32 * 1024 * 1024
_NOT_SEARCHED = {".git", ".venv", ".tox", "node_modules", "__pycache__"}


class LimitedReader:
    """Reads regular files up to a total of MAX_BYTES, so that many large files cost no more than one."""

    def __init__(self) -> None:
        self._left = MAX_BYTES

    def read(self, path: Path) -> bytes | None:
        """Return the file's bytes, or None if it is unreadable, too large, a link, a pipe or a device."""
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        except OSError:
            return None
        try:
            found = os.fstat(descriptor)
            if not stat.S_ISREG(found.st_mode) or found.st_size > self._left:
                return None
            self._left -= found.st_size
            return os.read(descriptor, found.st_size)
        except OSError:
            return None
        finally:
            os.close(descriptor)


class Tree:
    """The files under the root of a check. They are listed once, on first use."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self._prefixes = (f"{self.root}/", f"{root.absolute()}/")

    @cached_property
    def files(self) -> frozenset[str]:
        """The paths relative to the root, without installed packages and without following links to folders."""
        found: list[str] = []
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                with os.scandir(self.root / folder) as entries:
                    for entry in entries:
                        if not entry.is_dir(follow_symlinks=False):
                            found.append(folder + entry.name)
                        elif entry.name not in _NOT_SEARCHED:
                            folders.append(f"{folder}{entry.name}/")
            except OSError:
                continue
        return frozenset(found)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in sorted(self.files):
            if path.isprintable():
                by_name.setdefault(path.rpartition("/")[2], []).append(path)
        return by_name

    def relative(self, path: str) -> str | None:
        """Return an absolute path relative to the root, or None if it is outside."""
        path = os.path.normpath(path)
        return next((path.removeprefix(prefix) for prefix in self._prefixes if path.startswith(prefix)), None)

    def ending_in(self, path: str) -> list[str]:
        """Return the files that a path can mean, when it is relative to a folder that the report does not name."""
        path = self.relative(path) or os.path.normpath(path)
        return [each for each in self._by_name.get(PurePosixPath(path).name, ()) if f"/{each}".endswith(f"/{path}")]

    def find(self, path: str) -> str | None:
        """Return the file at this path from the root, or else the only file that the path can mean."""
        path = self.relative(path) or os.path.normpath(path)
        if path in self.files:
            return path
        found = self.ending_in(path)
        return found[0] if len(found) == 1 else None
