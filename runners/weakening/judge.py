"""Decides whether a change weakens the tests. It goes by what runs, with the source as a second opinion."""

from collections.abc import Collection

from lanes.repo.git import Git
from runners.test_reports import TestReport, TestResult
from runners.weakening.additions import only_adds_tests
from runners.weakening.allowance import Allowance
from runners.weakening.change import Change, ChangedFile
from runners.weakening.lost_assertions import find_lost_assertions
from runners.weakening.missing_tests import (
    describe_deleted,
    describe_missing,
    find_deleted_files,
    find_missing_results,
    is_reported,
    newly_failing,
    not_run_in,
)
from runners.weakening.old_tests import describe_failures, run_old_tests
from runners.weakening.results import RunSuite, Weakening, weakening
from runners.weakening.skip_marks import find_new_exclusions, is_turned_off
from runners.weakening.successors import SourceTest, Successors
from runners.weakening.thresholds import find_lowered_thresholds

_MAX_FINDINGS = 20


def find_weakened_tests(
    git: Git,
    old: str,
    new: str,
    *,
    after: TestReport,
    before: TestReport | None,
    earlier: TestReport | None,
    run_suite: RunSuite,
    may_change: Collection[str] = (),
) -> list[Weakening]:
    """Return the ways in which `new` has weaker tests than `old`, the strongest evidence first.

    `new` has passed the checks with the report `after`. `before` is the stored report of `old`, and `earlier` the
    latest stored report of an ancestor. `may_change` has the paths and test names that the operator allows to change.
    If one of the stored reports shows no test missing, a change that only adds tests or touches none runs nothing.
    """
    change, allowance = Change(git, old, new), Allowance(may_change)
    successors = Successors(change)
    files = _judged_files(change, allowance)
    base_failure = None
    if before is None and not (earlier and _runs_as_well(earlier, after)):
        base_run = run_suite(old)
        before, base_failure = base_run.report, base_run.failure

    findings: list[Weakening] = []
    explained: list[TestResult] = []
    baseline = _completed(before, earlier) if before and base_failure else before
    if baseline and base_failure:
        for result in _skipped_without_precedent(change, baseline, after):
            if not allowance.covers_result(result):
                summary = f"{result.id} is skipped, and the base's checks fail before they show whether it ran there"
                findings.append(weakening(summary, base_failure, paths=(result.file,) if result.file else ()))
    if suspects := [file for file in files if not only_adds_tests(change, file)]:
        old_run = run_old_tests(change, successors, files, before, after, run_suite)
        findings += describe_failures(old_run, suspects, successors, allowance)
        explained += old_run.failed
        baseline = _completed(baseline, old_run.run.report) if baseline and base_failure else before
        baseline = baseline or old_run.run.report

    if baseline:
        failed = {result.id for result in explained}
        for result in newly_failing(baseline, after):
            if result.id not in failed and not allowance.covers_result(result):
                summary = f"{result.id} now fails, but its check still passes"
                findings.append(weakening(summary, result.message, paths=(result.file,) if result.file else ()))
        missing = find_missing_results(change, successors, baseline, after)
        missing = [each for each in missing if each.id not in failed and not allowance.covers_result(each)]
        explained += missing
        for runner in sorted(baseline.runners - after.runners):
            if silenced := [each for each in missing if each.runner == runner]:
                missing = [each for each in missing if each.runner != runner]
                summary = f"{runner} reported its tests on the base and now reports none, such as {silenced[0].name}"
                findings.append(weakening(summary, "\n".join(each.id for each in silenced)))
        findings += describe_missing(change, successors, missing, after)

    report = baseline if baseline and baseline.tests else after
    return _bounded(findings + _find_in_source(change, successors, files, allowance, report, explained))


def find_weakened_in_source(git: Git, old: str, new: str, may_change: Collection[str] = ()) -> list[Weakening]:
    """Return the ways in which `new` may have weaker tests than `old`, without running anything.

    Only a run can clear a change to an existing test, so each such file is a finding too.
    """
    change, allowance = Change(git, old, new), Allowance(may_change)
    files = _judged_files(change, allowance)
    findings = _find_in_source(change, Successors(change), files, allowance, TestReport(frozenset(), ()), [])
    named = {path for each in findings for path in each.paths}
    for file in files:
        if named.isdisjoint(file.change.paths) and not only_adds_tests(change, file):
            summary = f"{file.path} has changed, and its earlier version has not been run on the new code"
            findings.append(weakening(summary, paths=file.change.paths))
    return _bounded(findings)


def _judged_files(change: Change, allowance: Allowance) -> list[ChangedFile]:
    return [file for file in change.test_files if not any(map(allowance.covers_path, file.change.paths))]


def _find_in_source(
    change: Change,
    successors: Successors,
    files: list[ChangedFile],
    allowance: Allowance,
    report: TestReport,
    explained: list[TestResult],
) -> list[Weakening]:
    """Return what the source shows, apart from the tests that a finding from a run has `explained`."""

    def needs_finding(test: SourceTest) -> bool:
        return not allowance.covers_test(test.path, test.name) and not any(map(test.is_reported_as, explained))

    unreported = {file.old_path for file in files if not is_reported(file.old_path, report)}
    deleted = (
        test for test in successors.old_tests if test.path in unreported and is_turned_off(change, successors, test)
    )
    findings = list(describe_deleted(change, filter(needs_finding, deleted)))
    findings += find_deleted_files(files, report)
    if not report.tests:
        findings += find_new_exclusions(files)
    findings += (finding for test, finding in find_lost_assertions(successors) if needs_finding(test))
    findings += (each for each in find_lowered_thresholds(change) if not all(map(allowance.covers_path, each.paths)))
    return findings


def _runs_as_well(earlier: TestReport, after: TestReport) -> bool:
    return not (earlier.runners - after.runners or not_run_in(earlier, after) or newly_failing(earlier, after))


def _completed(report: TestReport, other: TestReport | None) -> TestReport:
    """Return the report of a run that failed, with what `other` says of the tests that it did not get to."""
    if other is None:
        return report
    known = {(test.runner, test.id) for test in report.tests}
    more = (test for test in other.tests if (test.runner, test.id) not in known)
    return TestReport(report.runners | other.runners, (*report.tests, *more))


def _skipped_without_precedent(change: Change, base: TestReport, after: TestReport) -> list[TestResult]:
    """Return the skipped tests of old files of which the base's report has no test."""
    known = {test.file for test in base.tests if test.id != test.file}
    known |= {each.path for each in change.changes if not each.before or len(each.paths) > 1}
    return [test for test in after.tests if test.state == "skipped" and test.file not in known]


def _bounded(findings: list[Weakening]) -> list[Weakening]:
    if len(findings) <= _MAX_FINDINGS:
        return findings
    shown, rest = findings[: _MAX_FINDINGS - 1], findings[_MAX_FINDINGS - 1 :]
    paths = tuple(dict.fromkeys(path for each in rest for path in each.paths))
    return [*shown, weakening(f"{len(rest)} more findings", "\n".join(each.summary for each in rest), paths=paths)]
