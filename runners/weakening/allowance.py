"""The tests that an approved item says it changes."""

from collections.abc import Collection

from lanes.util.globs import matches
from runners.test_reports import TestResult


class Allowance:
    """Paths, folders, globs and test names that a change may weaken."""

    def __init__(self, entries: Collection[str]) -> None:
        self._entries = set(entries)
        self._globs = [glob for entry in entries for glob in (entry, f"{entry.rstrip('/')}/**") if entry.strip("/")]

    def covers_path(self, path: str | None) -> bool:
        return path is not None and matches(path, self._globs)

    def covers_test(self, path: str | None, name: str) -> bool:
        """Return whether the test is named, by itself or as in `path::Class::name`, or its file is."""
        in_file = (entry for entry in self._entries if entry.startswith(f"{path}::"))
        return self.covers_path(path) or name in self._entries or any(each.endswith(f"::{name}") for each in in_file)

    def covers_result(self, result: TestResult) -> bool:
        return result.id in self._entries or self.covers_test(result.file, result.name)
