"""Reads the records that the injected code leaves, one JSON file for each start of a runner."""

from pathlib import Path
from typing import Literal

import msgspec

from lanes.util.files import list_names
from runners.test_reports.files import LimitedReader, Tree
from runners.test_reports.results import RunnerRun, State, TestResult

_MAX_RECORDS = 20_000


class _Test(msgspec.Struct):
    file: str | None  # absolute
    title: str  # its place in the file, with classes and parameters; empty for the file as a whole
    name: str
    state: State
    message: str


class _Record(msgspec.Struct):
    runner: Literal["pytest", "unittest", "jest", "vitest", "node", "go"]
    complete: bool
    tests: list[_Test]


def read_records(folder: Path, tree: Tree) -> list[RunnerRun]:
    """Return the recorded runs. A record that is refused makes its runner's report incomplete."""
    names = [] if folder.is_symlink() else [name for name in list_names(folder) if name.endswith(".json")]
    if len(names) > _MAX_RECORDS:
        return []
    reader = LimitedReader()
    runs = []
    for name in names:
        try:
            record = msgspec.json.decode(reader.read(folder / name) or b"", type=_Record)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            runs.append(RunnerRun(name.partition("-")[0], False))
        else:
            tests = [_result(record.runner, test, tree) for test in record.tests]
            runs.append(RunnerRun(record.runner, record.complete, tests))
    return runs


def _result(runner: str, test: _Test, tree: Tree) -> TestResult:
    file = tree.relative(test.file) if test.file else None
    test_id = "::".join(filter(None, [file or (test.file or "").rpartition("/")[2], test.title]))
    return TestResult(runner, test_id, file, test.name or test_id, test.state, test.message)
