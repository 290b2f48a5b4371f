"""The results of a check's tests, and how those of several runs become one report."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from runners.test_reports.files import Tree

State = Literal["passed", "failed", "skipped"]

MAX_MESSAGE = 2000
_MAX_ID = 1000
_ORDER = {"passed": 0, "failed": 1, "skipped": 2}
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{9,16}\b")


class TestResult(Struct, frozen=True):
    """How one test ended. A file that cannot be imported or compiled is one failed result, whose id is the file."""

    __test__ = False  # pytest would take it for a class of tests

    runner: str  # pytest, unittest, jest, vitest, node, go, cargo or junit
    id: str  # unique among the runner's results, and the same in another folder or run
    file: str | None  # relative to the root
    name: str  # without file, class or parameters, for spotting a test that moved
    state: State  # expected failures, to-dos and ignored tests count as skipped
    message: str = ""


class TestReport(Struct, frozen=True):
    """All that a check's runners reported, sorted by runner and id."""

    __test__ = False

    runners: frozenset[str]  # those whose every run was reported to its end
    tests: tuple[TestResult, ...]  # with what is known of the other runs


class RunnerRun(Struct, frozen=True):
    """What one start of a runner reported. The ids are not yet stable or unique."""

    runner: str
    is_complete: bool
    tests: Sequence[TestResult] = ()


def failed_files(runner: str, errors: Mapping[str, str], tree: Tree) -> list[RunnerRun]:
    """Return a run with a failure for each file of the tree that `errors` names, or no run if it names none."""
    files = {file: message for path, message in errors.items() if (file := tree.find(path))}
    tests = [TestResult(runner, file, file, file, "failed", message) for file, message in files.items()]
    return [RunnerRun(runner, True, tests)] if tests else []


def combine(runs: Sequence[RunnerRun], roots: Iterable[str], temp_folders: Iterable[str]) -> TestReport:
    """Return one report, with ids that hold no root, temporary path or address, and that number their duplicates.

    Duplicates are numbered by state, because parallel runs end in any order.
    """
    root = re.compile(_any_of(roots))
    temporary = re.compile(rf"(?<![\w.>/-])(?:{_any_of(temp_folders)})/[\w.-]+")

    def stable(text: str) -> str:
        return _ADDRESS.sub("0x", temporary.sub("<tmp>", root.sub("<root>", text[: 4 * _MAX_ID])))[:_MAX_ID]

    found = [(stable(test.id), test) for run in runs for test in run.tests]
    found.sort(key=lambda pair: (pair[1].runner, pair[0], _ORDER[pair[1].state]))
    taken = {(test.runner, test_id) for test_id, test in found}
    seen: Counter[tuple[str, str]] = Counter()
    tests = []
    for test_id, test in found:
        key, unique = (test.runner, test_id), test_id
        seen[key] += 1
        if seen[key] > 1:
            while (test.runner, unique := f"{test_id} #{seen[key]}") in taken:
                seen[key] += 1
        message = test.message[:MAX_MESSAGE]
        tests.append(TestResult(test.runner, unique, test.file, stable(test.name), test.state, message))
    incomplete = {run.runner for run in runs if not run.is_complete}
    return TestReport(frozenset(run.runner for run in runs) - incomplete, tuple(tests))


def _any_of(paths: Iterable[str]) -> str:
    return "|".join(re.escape(path) for path in sorted(paths, key=len, reverse=True))
