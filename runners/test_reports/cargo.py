"""Reads the results of `cargo test` from the check's log.

Stable Rust has no report for programs to read. So the lines are parsed, and a test program's results are complete only
if they add up to its own summary. `--quiet` prints no names, and gives no report.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from lanes.util.files import decode
from runners.test_reports.files import LimitedReader, Tree
from runners.test_reports.results import MAX_MESSAGE, RunnerRun, State, TestResult, failed_files

_PROGRAM = re.compile(r" +Running (?:unittests )?(\S+\.rs) \((?:.*/)?([\w-]+)-[0-9a-f]{16}\)$")
_DOC_TESTS = re.compile(r" +Doc-tests (\S+)$")
_START = re.compile(r"running \d+ tests?$")
_TEST = re.compile(r"test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (?:(ignored)(?:, (.*))?)?")
_OUTPUT = re.compile(r"---- (.+) stdout ----$")
_SUMMARY = re.compile(r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored;")
_DOC_TEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\)")
_PLACE = re.compile(r" *--> (\S+\.rs):\d")


@dataclass
class _Program:
    """What one test program printed."""

    source: str | None  # relative to its package; None for doc tests
    binary: str
    states: dict[str, State] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)
    unconfirmed: set[str] = field(default_factory=set)  # passed only if the summary agrees
    is_complete: bool = False
    _output_of: str | None = None
    _is_listing_failures: bool = False

    def read(self, line: str) -> None:
        """Take in a line. Failures come from the closing list, since a test's output may come before its `ok`."""
        if line == "failures:":
            self._is_listing_failures, self._output_of = True, None
        elif not self._is_listing_failures:
            if test := _TEST.match(line):
                failed = line.endswith("... FAILED")
                self.states[test[1]] = "skipped" if test[2] else "failed" if failed else "passed"
                if not test[2] and not line.endswith(("... ok", "... FAILED")):
                    self.unconfirmed.add(test[1])
                self.messages[test[1]] = test[3] or ""
        elif output := _OUTPUT.match(line):
            self._output_of = output[1] if output[1] in self.states else None
        elif self._output_of:
            if len(self.messages[self._output_of]) < MAX_MESSAGE:
                self.messages[self._output_of] += f"{line}\n"
        elif line.strip() in self.states:
            self.states[line.strip()] = "failed"

    def end(self, summary: re.Match[str]) -> None:
        counts = Counter(self.states.values())
        self.is_complete = [counts["passed"], counts["failed"], counts["skipped"]] == list(map(int, summary.groups()))


def read_log(lines: Sequence[str], tree: Tree) -> list[RunnerRun]:
    """Return a run for each test program of the tree's packages, and one for the files that did not compile."""
    programs, errors = _split(lines)
    if not (programs or errors) or not tree.ending_in("Cargo.toml"):
        return []
    sources = _Sources(tree)
    return [*(_run(program, sources.find(program), tree) for program in programs), *failed_files("cargo", errors, tree)]


def _split(lines: Sequence[str]) -> tuple[list[_Program], dict[str, str]]:
    """Return the test programs, and the first compile error in each file. What a test's own run prints is left out."""
    programs: list[_Program] = []
    errors: dict[str, str] = {}
    heading: tuple[str | None, str] | None = None
    depth, previous, has_failed_to_compile = 0, "", False
    for line in lines:
        if _START.match(line):
            if heading and not depth:
                programs.append(_Program(*heading))
            depth += bool(heading)
        elif depth and (summary := _SUMMARY.match(line)):
            depth -= 1
            if not depth:
                programs[-1].end(summary)
        elif depth == 1:
            programs[-1].read(line)
        elif depth:
            continue
        elif program := _PROGRAM.match(line):
            heading = program[1], program[2]
        elif docs := _DOC_TESTS.match(line):
            heading = None, docs[1]
        elif line.startswith("error: could not compile"):
            has_failed_to_compile = True
        elif previous.startswith("error") and (place := _PLACE.match(line)):
            errors.setdefault(place[1], previous)
        previous = line
    return programs, errors if has_failed_to_compile else {}


class _Sources:
    """Finds the first source file of each test program, which Cargo names without its package's folder."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._last_folder: PurePosixPath | None = None

    @cached_property
    def _packages(self) -> dict[PurePosixPath, str]:
        """The name of the package in each folder, spelled as its programs are."""
        reader, packages = LimitedReader(), {}
        for path in self._tree.ending_in("Cargo.toml"):
            try:
                name = tomllib.loads(decode(reader.read(self._tree.root / path) or b""))["package"]["name"]
            except (ValueError, KeyError, TypeError, RecursionError):
                continue
            packages[PurePosixPath(path).parent] = str(name).replace("-", "_")
        return packages

    def find(self, program: _Program) -> str | None:
        """Return the file, or None if it is in doubt. Cargo runs the programs of a package one after another."""
        if program.source is None:
            return None
        folders = [folder for folder in self._packages if str(folder / program.source) in self._tree.files]
        named = [folder for folder in folders if self._packages[folder] == program.binary]
        folders = named or [folder for folder in folders if folder == self._last_folder] or folders
        self._last_folder = folders[0] if len(folders) == 1 else None
        return str(folders[0] / program.source) if len(folders) == 1 else None


def _run(program: _Program, source: str | None, tree: Tree) -> RunnerRun:
    tests = []
    for title, state in program.states.items():
        if state == "passed" and title in program.unconfirmed and not program.is_complete:
            continue
        if program.source is None and (doc := _DOC_TEST.match(title)):
            test_id, file, name = f"{doc[1]}::{doc[2]} (doc)", tree.find(doc[1]), doc[2] or doc[1]
        else:
            *modules, name = title.split("::")
            test_id = f"{source or f'{program.binary}/{program.source}'}::{title}"
            file = _module_file(source, modules, tree) if source else None
        tests.append(TestResult("cargo", test_id, file, name, state, program.messages[title].strip()))
    return RunnerRun("cargo", program.is_complete, tests)


def _module_file(source: str, modules: Sequence[str], tree: Tree) -> str:
    """Return the file of the innermost module that has one."""
    folder = source[: source.rfind("/") + 1]
    for module in modules:
        found = [path for path in (f"{folder}{module}.rs", f"{folder}{module}/mod.rs") if path in tree.files]
        if not found:
            break
        source, folder = found[0], f"{folder}{module}/"
    return source
