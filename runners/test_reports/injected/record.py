"""Writes the record of one start of a runner, and hides the reporting from whatever its tests start."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from pathlib import Path

_FOLDER = Path(__file__).parents[2]
_RANK = {"passed": 0, "skipped": 1, "failed": 2}
_MAX_MESSAGE = 2000


class ResultsFile:
    """The results so far. The file exists from the start, so that a runner that dies leaves an incomplete record."""

    is_open = False  # whether this process is running tests, which makes any other run in it a test's own

    def __init__(self, runner: str) -> None:
        self._runner = runner
        self._path = _FOLDER / "records" / f"{runner}-{os.getpid()}-{time.monotonic_ns()}.json"
        self._tests: dict[object, dict[str, str | None]] = {}
        self.save(complete=False)

    def add(self, file: str | None, title: str, name: str, state: str, message: str = "", copy: int = 0) -> None:
        """Note a result. Of several for the same copy of a test, such as its set-up and its call, the worst is kept."""
        known = self._tests.get((file, title, copy))
        if known is None or _RANK[state] > _RANK[str(known["state"])]:
            test = {"file": file, "title": title, "name": name, "state": state, "message": message[-_MAX_MESSAGE:]}
            self._tests[file, title, copy] = test

    def save(self, *, complete: bool) -> None:
        with suppress(Exception):  # a test may have left anything patched
            record = {"runner": self._runner, "complete": complete, "tests": list(self._tests.values())}
            self._path.write_bytes(json.dumps(record, ensure_ascii=False).encode(errors="replace"))

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def remove_additions(env: MutableMapping[str, str]) -> dict[str, str]:
    """Take out of `env` what the collector added, and return the former values of the variables that changed."""
    former = {}
    with suppress(Exception):
        for name, (ours, separator) in json.loads((_FOLDER / "added.json").read_bytes()).items():
            if ours in env.get(name, ""):
                former[name] = env.pop(name)
                own = former[name].replace(ours + separator, "").replace(separator + ours, "").replace(ours, "")
                if own:
                    env[name] = own
    return former


@contextmanager
def own_environment() -> Iterator[None]:
    """Give this process the project's own environment for a while. A script may start another runner afterwards."""
    former = remove_additions(os.environ)
    try:
        yield
    finally:
        os.environ.update(former)


@contextmanager
def running_tests() -> Iterator[None]:
    """Keep any runner that is started meanwhile from reporting, in this process or in another."""
    ResultsFile.is_open = True
    try:
        with own_environment():
            yield
    finally:
        ResultsFile.is_open = False
