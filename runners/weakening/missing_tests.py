"""Finds tests that ran on the base and no longer run."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from lanes.util.text import format_names
from runners.gates.file_kinds import has_test_name
from runners.test_reports import TestReport, TestResult
from runners.weakening.change import Change, ChangedFile
from runners.weakening.outlines import language_of
from runners.weakening.results import Weakening, weakening
from runners.weakening.successors import SourceTest, Successors


def not_run_in(report: TestReport, other: TestReport) -> list[TestResult]:
    """Return the tests that ran in `report` and did not run in `other`."""
    available = Counter((test.runner, test.id) for test in other.tests if test.state != "skipped")
    missing = []
    for test in report.tests:
        if test.state != "skipped":
            available[test.runner, test.id] -= 1
            if available[test.runner, test.id] < 0:
                missing.append(test)
    return missing


def newly_failing(before: TestReport, after: TestReport) -> list[TestResult]:
    """Return the results that are failures in `after` and were passes in `before`."""
    passed = {(test.runner, test.id) for test in before.tests if test.state == "passed"}
    return [test for test in after.tests if test.state == "failed" and (test.runner, test.id) in passed]


def is_reported(path: str, report: TestReport) -> bool:
    """Return whether some runner in the report runs files of this file's language."""
    files = {test.file or "" for test in report.tests if test.file or test.runner == "junit"}
    kinds = {language_of(file) or PurePosixPath(file).suffix for file in files}
    # A JUnit report that names no file could be about any.
    return "" in kinds or (language_of(path) or PurePosixPath(path).suffix) in kinds


def find_missing_results(
    change: Change, successors: Successors, before: TestReport, after: TestReport
) -> list[TestResult]:
    """Return the tests that ran before and not after, other than those that were moved, renamed or parametrised."""
    moved_to = {each.paths[0]: each.path for each in change.changes if len(each.paths) > 1}
    # node:test reports a file that ran no test as one passing test.
    arrived = [each for each in not_run_in(after, before) if each.id != each.file or each.file in moved_to.values()]
    skipped = {(test.runner, test.id) for test in after.tests if test.state == "skipped"}
    missing = []
    for result in not_run_in(before, after):
        # A failure to load a file is reported like a test, and is gone once it is mended.
        if result.state == "failed" and result.id == result.file:
            continue
        if (result.runner, result.id) in skipped:
            missing.append(result)
        elif sources := _sources_of(result, successors.old_tests):
            if not _successors_run(sources, successors, before, after):
                missing.append(result)
        elif replacement := _find_replacement(result, moved_to.get(result.file or "", result.file), arrived):
            arrived.remove(replacement)
        else:
            missing.append(result)
    return missing


def _sources_of(result: TestResult, tests: list[SourceTest]) -> list[SourceTest]:
    """Return the tests that may have given the result. One whose name has no placeholder is the likelier."""
    found = [test for test in tests if test.is_reported_as(result)]
    return [test for test in found if test.name in result.name] or found


def _successors_run(sources: list[SourceTest], successors: Successors, before: TestReport, after: TestReport) -> bool:
    """Return whether the tests have successors, which run as many cases as each of the tests did."""

    def count_runs(tests: Collection[SourceTest], report: TestReport) -> int:
        return sum(any(test.is_reported_as(each) for test in tests) for each in report.tests if each.state != "skipped")

    if not all(map(successors.of, sources)):
        return False
    new = {each for source in sources for each in successors.of(source)}
    runs = count_runs(new, after)
    # Where the cases are written out, `find_lost_assertions` compares them one by one.
    has_rows = all(source.rows for source in sources) and not any(each.name == sources[0].name for each in new)
    return runs >= (1 if has_rows else count_runs(sources, before))


def _find_replacement(result: TestResult, file: str | None, arrived: list[TestResult]) -> TestResult | None:
    """Return a new result that stands for one whose source is unknown: of the same name, or else in the same file."""
    same_name = (each for each in arrived if each.name == result.name)
    return next(same_name, None) or next((each for each in arrived if file and each.file == file), None)


def describe_missing(
    change: Change, successors: Successors, missing: Iterable[TestResult], after: TestReport
) -> Iterator[Weakening]:
    """Yield one finding for the skipped tests of each file, and one for those that are gone."""
    skipped = {(test.runner, test.id): test.message for test in after.tests if test.state == "skipped"}
    groups: dict[tuple[str | None, bool], list[TestResult]] = {}
    for result in missing:
        path = next((source.path for source in _sources_of(result, successors.old_tests)), result.file)
        groups.setdefault((path, (result.runner, result.id) in skipped), []).append(result)
    for (path, is_skipped), results in groups.items():
        verbs = ("is now skipped", "are now skipped") if is_skipped else ("no longer runs", "no longer run")
        reason = skipped.get((results[0].runner, results[0].id))
        file = next((file for file in change.test_files if file.old_path == path), None)
        yield _describe([_title(result) for result in results], path, verbs, reason, file.diff() if file else None)


def describe_deleted(change: Change, deleted: Iterable[SourceTest]) -> Iterator[Weakening]:
    """Yield one finding for the deleted tests of each file."""
    deleted = list(deleted)
    for file in change.test_files:
        if names := [test.name for test in deleted if test.path == file.old_path]:
            yield _describe(names, file.old_path, ("is deleted or skipped", "are deleted or skipped"), file.diff())


def find_deleted_files(files: Collection[ChangedFile], report: TestReport) -> Iterator[Weakening]:
    """Yield a finding for each deleted test file that neither a report nor an outline can speak for."""
    kept_lines = {line.strip() for file in files for line in file.new_text.splitlines()}
    for file in files:
        is_gone = not file.change.after or not has_test_name(file.path)
        is_readable = any(each.reported_as for each in file.old_outline or ())
        if is_gone and has_test_name(file.old_path) and not is_readable and not is_reported(file.old_path, report):
            lines = {line.strip() for line in file.old_text.splitlines()}
            if not file.change.after and lines <= kept_lines:
                continue
            yield weakening(f"The test file {file.old_path} is gone", file.diff(), paths=file.change.paths)


def _title(result: TestResult) -> str:
    """Return the test's name with its class and parameters."""
    return result.id.removeprefix(f"{result.file}::")


def _describe(names: list[str], path: str | None, verbs: tuple[str, str], *evidence: str | None) -> Weakening:
    place = f" in {path}" if path else ""
    if len(names) == 1:
        return weakening(f"{names[0]}{place} {verbs[0]}", *evidence, paths=(path,) if path else ())
    summary = f"{len(names)} tests{place} {verbs[1]}: {format_names(names)}"
    return weakening(summary, "\n".join(names), *evidence, paths=(path,) if path else ())
