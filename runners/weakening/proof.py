"""Finds out whether a change's tests fail without it, which shows that they test it."""

import posixpath
from collections.abc import Sequence

from lanes.repo.git import Git
from runners.gates.file_kinds import file_name, has_test_name
from runners.test_reports import TestReport, TestResult
from runners.weakening.change import Change, ChangedFile
from runners.weakening.missing_tests import is_reported, not_run_in
from runners.weakening.outlines.definitions import Kind
from runners.weakening.results import ProofResult, RunSuite, SuiteRun
from runners.weakening.successors import Successors

_MAX_NAMES = 5


def find_proof(
    git: Git, old: str, new: str, *, before: TestReport | None, after: TestReport, run_suite: RunSuite
) -> ProofResult:
    """Run the new commit's tests on the old code, and count those that were added or changed and fail there.

    Where no runner gives a report, each changed test file counts as one test, and a failing check as one failure.
    Nothing runs if no test was added or changed.
    """
    change = Change(git, old, new)

    def result(new_tests: int, failing: Sequence[str] = ()) -> ProofResult:
        return ProofResult(new_tests, len(failing), tuple(failing[:_MAX_NAMES]), _count(before), _count(after))

    files = _files_with_new_tests(change)
    if not files:
        return result(0)
    new_tests = _new_results(change, files, before, after)
    unreported = [file.path for file in files if not is_reported(file.path, after)]
    unreported = [path for path in unreported if has_test_name(path) or not after.tests]
    commit = change.new_tests_on_old_code()
    # If nothing but tests changed, the old code is the new code, on which they have passed.
    if commit == new or not (run := run_suite(commit)).failure:
        return result(len(new_tests) + len(unreported))

    failed = [test for test in run.report.tests if test.state == "failed"]
    failed_ids = {test.id for test in failed}
    known_ids = {test.id for test in new_tests}
    known_ids |= {test.id for test in before.tests if test.state == "failed"} if before else set()
    # A test can also change through a snapshot or a fixture. One that was failing anyway is not new, though.
    unedited = [test for test in after.tests if test.state == "passed" and test.id in failed_ids - known_ids]
    if all(has_test_name(file.path) for file in files):
        unedited = [test for test in unedited if any(test.file == file.path for file in files)]
    if unedited:  # they may only be flaky, so they have to fail twice
        again = {test.id for test in run_suite(commit).report.tests if test.state == "failed"}
        new_tests += [test for test in unedited if test.id in again]
    reported = {test.id for test in run.report.tests}
    failing = [
        test for test in new_tests if test.id in failed_ids or (test.id not in reported and _cannot_load(test, run))
    ]
    # A Go test fails with each of its subtests, and counts only through them.
    parents = {test.id.rpartition("/")[0] for test in new_tests if test.runner == "go"}
    names = [test.name for test in failing if test.id not in parents]
    count = sum(test.id not in parents for test in new_tests) + len(unreported)
    return result(count, names if failed or names else unreported[:1])


def _files_with_new_tests(change: Change) -> list[ChangedFile]:
    """Return the files with tests, helpers or data that the old commit has nowhere."""
    known = {each.code for file in change.test_files for each in file.old_outline or ()}

    def has_new_tests(file: ChangedFile) -> bool:
        if not file.change.after or file.change.keeps_content or file.configures_runner:
            return False
        if file.new_outline is None:
            return not file_name(file.path).startswith("README")
        return any(each.code not in known for each in file.new_outline if each.kind is not Kind.IMPORT)

    return list(filter(has_new_tests, change.test_files))


def _new_results(
    change: Change, files: list[ChangedFile], before: TestReport | None, after: TestReport
) -> list[TestResult]:
    """Return the results of the tests that were added or changed, without those that were only moved or renamed."""
    successors = Successors(change)
    old_code = {test.definition.code for test in successors.old_tests}
    old_steps = {(test.name, test.definition.steps) for test in successors.old_tests}
    arrived = set(not_run_in(after, before)) if before else set()
    paths = {file.path for file in files}

    def is_new(result: TestResult) -> bool:
        sources = [test for test in successors.new_tests if test.is_reported_as(result)]
        changed = [test for test in sources if test.definition.code not in old_code]
        if not changed:
            is_moved = any(test in successors.edited for test in sources)
            return result in arrived and not is_moved and (not result.file or result.file in paths)
        only_has_new_rows = all(test.rows and (test.name, test.definition.steps) in old_steps for test in changed)
        return result in arrived if before and only_has_new_rows else True

    return [result for result in after.tests if result.state == "passed" and is_new(result)]


def _cannot_load(test: TestResult, run: SuiteRun) -> bool:
    """Return whether a test that the run did not report is in a file or package that failed to import or compile."""
    broken = [each.id for each in run.report.tests if each.state == "failed" and each.id == each.file]
    if test.runner == "cargo":
        return any(path.endswith(".rs") for path in broken)  # Cargo then runs nothing at all
    if test.runner == "go":
        return posixpath.dirname(test.file or "") in map(posixpath.dirname, broken)
    return test.file in broken


def _count(report: TestReport | None) -> int | None:
    return sum(test.state != "skipped" for test in report.tests) if report and report.runners else None
