"""Runs the base's tests on the new code, and tells a failing test from a failing linter or type check."""

from collections.abc import Iterator

from msgspec import Struct

from lanes.util.text import format_names
from runners.gates.file_kinds import has_test_name
from runners.test_reports import TestReport, TestResult
from runners.weakening.allowance import Allowance
from runners.weakening.change import Change, ChangedFile, text_diff
from runners.weakening.missing_tests import is_reported, newly_failing, not_run_in
from runners.weakening.results import RunSuite, SuiteRun, Weakening, weakening
from runners.weakening.successors import Successors
from runners.weakening.tool_settings import is_settings_file


class OldTestsRun(Struct, frozen=True):
    """What the base's tests did on the new code.

    `unexplained` has the changed files that may have caused a failure which no report explains.
    """

    run: SuiteRun
    failed: list[TestResult]
    unexplained: list[ChangedFile]


def run_old_tests(
    change: Change,
    successors: Successors,
    files: list[ChangedFile],
    before: TestReport | None,
    after: TestReport,
    run_suite: RunSuite,
) -> OldTestsRun:
    """Run the checks on the new commit with the old version of `files`."""
    commit = change.old_tests_on_new_code(files)
    unreported = [file for file in files if has_test_name(file.old_path) and not is_reported(file.old_path, after)]
    if commit == change.old and before and before.tests and not _failed(before) and not unreported:
        return OldTestsRun(SuiteRun(before, None), [], [])
    run = run_suite(commit)
    expected = _runners(after) & _runners(before) if before else _runners(after)
    if run.failure and not _failed(run.report) and expected - _runners(run.report):
        # In `lint && test`, a stricter linter can stop the old tests from running at all.
        settings = [each for each in change.changes if is_settings_file(each.path, only_settings=True)]
        if settings:
            run = run_suite(commit := change.old_tests_on_new_code(files, also=settings))
    if not run.failure:
        # The new code may be what makes the check pass whatever its tests do.
        return OldTestsRun(run, newly_failing(before, run.report) if before else [], [])

    def was_cut_short(each: SuiteRun) -> bool:
        """Return whether a test may have hung or ended its runner, which leaves no failed result."""
        # A runner that is started twice counts as finished if either start did, so its tests are compared too.
        unreached = not_run_in(before or after, each.report)
        if not before:
            unreached = [test for test in unreached if any(old.is_reported_as(test) for old in successors.old_tests)]
        return each.timed_out or bool(unreached or (expected & after.runners) - each.report.runners)

    failed = _failed(run.report)
    if failed and not any(test.id == test.file or successors.was_edited(test) for test in failed):
        # Tests that the change did not edit may only be flaky, so they have to fail twice.
        second = run_suite(commit)
        again = {test.id for test in _failed(second.report)}
        failed = [test for test in failed if test.id in again]
        return OldTestsRun(run, failed, files if not failed and second.failure and was_cut_short(second) else [])
    if failed:
        return OldTestsRun(run, failed, [])
    if not expected or expected - _runners(run.report) or was_cut_short(run):
        return OldTestsRun(run, [], files)
    return OldTestsRun(run, [], [file for file in unreported if file.change.before])


def describe_failures(
    old_run: OldTestsRun, files: list[ChangedFile], successors: Successors, allowance: Allowance
) -> Iterator[Weakening]:
    """Yield a finding for each old test that fails, and one for a failure that no report explains.

    `files` are the changed files that may be the cause.
    """
    first_cases: dict[tuple[str | None, str], TestResult] = {}
    for result in old_run.failed:
        if not allowance.covers_result(result):
            first_cases.setdefault((result.file, result.name), result)
    for (path, name), result in first_cases.items():
        source = next((test for test in successors.old_tests if test.is_reported_as(result)), None)
        path = source.path if source else path
        diff, changed = "", [file for file in files if file.old_path == path] or files
        if source and (new := successors.of(source)):
            diff = text_diff(source.definition.source, new[0].definition.source, source.path, new[0].path)
        place = f" in {path}" if path and path not in name else ""
        summary = f"The base's version of {name}{place} fails on the new code"
        yield weakening(summary, result.message, diff or _diffs(changed), paths=_paths(changed))
    if changed := [file for file in old_run.unexplained if file in files] or old_run.unexplained:
        names = format_names([file.old_path for file in changed])
        summary = f"A check fails on the new code with the base's version of {names}"
        yield weakening(summary, old_run.run.failure, _diffs(changed), paths=_paths(changed))


def _failed(report: TestReport) -> list[TestResult]:
    return [test for test in report.tests if test.state == "failed"]


def _runners(report: TestReport) -> set[str]:
    """Return the runners that got as far as a test."""
    return {test.runner for test in report.tests}


def _diffs(files: list[ChangedFile]) -> str:
    return "\n".join(file.diff() for file in files[:5])


def _paths(files: list[ChangedFile]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for file in files for path in file.change.paths))
