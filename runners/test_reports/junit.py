"""Reads the JUnit XML files that a check wrote."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from junitparser import Skipped, TestCase

from lanes.util.files import decode
from lanes.util.globs import matches
from runners.test_reports.files import LimitedReader, Tree
from runners.test_reports.results import RunnerRun, State, TestResult

_SUITES = ("testsuites", "testsuite")
_MAX_DEPTH = 30
_MAX_TAGS = 300_000  # in all files together


class JUnitFiles:
    """The files that some globs name. Make it before the check: a file counts only if its content then changes.

    A file's time would not do, because `touch` would bring a committed report to life.
    """

    def __init__(self, root: Path, globs: Sequence[str]) -> None:
        self._globs = globs
        self._before = {path: _digest(data) for path, data in self._contents(Tree(root))}

    def read(self, tree: Tree) -> list[RunnerRun]:
        """Return a run for each file that is new or changed."""
        written = [
            data or b""
            for path, data in self._contents(tree)
            if path not in self._before or self._before[path] != _digest(data)
        ]
        if sum(data.count(b"<") for data in written) > _MAX_TAGS:
            return [RunnerRun("junit", False)]
        return [_parse(data, tree) for data in written]

    def _contents(self, tree: Tree) -> Iterator[tuple[str, bytes | None]]:
        reader = LimitedReader()
        for path in sorted(tree.files) if self._globs else ():
            if matches(path, self._globs):
                yield path, reader.read(tree.root / path)


def _digest(data: bytes | None) -> bytes | None:
    return None if data is None else hashlib.sha256(data).digest()


def _parse(data: bytes, tree: Tree) -> RunnerRun:
    refused = RunnerRun("junit", False)
    text = decode(data)
    # Entities can expand without bound.
    if "<!ENTITY" in text:
        return refused
    try:
        root = ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError):
        return refused
    if root.tag not in _SUITES or _is_too_deep(root):
        return refused
    find = cache(tree.find)
    tests = []
    for suite in (element for element in root.iter() if element.tag in _SUITES):
        for element in suite.findall("testcase"):
            file = element.get("file") or suite.get("file")
            tests.append(_result(element, suite.get("name", ""), find(file) if file else None))
    return RunnerRun("junit", True, tests)


def _is_too_deep(root: ElementTree.Element) -> bool:
    level = [root]
    for _ in range(_MAX_DEPTH):
        level = [child for element in level for child in element]
    return bool(level)


def _result(element: ElementTree.Element, suite: str, file: str | None) -> TestResult:
    case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
    title, outcomes = case.name or "", case.result
    failures = [outcome for outcome in outcomes if not isinstance(outcome, Skipped)]
    state: State = "failed" if failures else "skipped" if outcomes else "passed"
    message = next((outcome.message or outcome.text or "" for outcome in failures or outcomes), "")
    name = title.partition("[")[0].partition("(")[0].strip() or title
    return TestResult("junit", f"{case.classname or suite}::{title}", file, name, state, message)
