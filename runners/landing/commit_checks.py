"""Runs a lane's checks on a commit, so that the result depends on the commit alone."""

from contextlib import suppress
from pathlib import Path

import msgspec

from lanes.state.worker import Worker
from lanes.util.files import modified_time, write_bytes, write_text
from runners.context.failure_fingerprint import fingerprint
from runners.context.process_runner import ProcessRunner
from runners.context.shell import CheckFailure, CloneShell, RetryRule
from runners.test_reports import TestReport
from runners.weakening import SuiteRun, has_same_tests
from runners.workspace.clones.clone import Clone

KEPT_REPORTS = 20


def checks_digest_of(worker: Worker) -> str:
    """Return a digest of the settings that determine what the worker's checks do."""
    settings = worker.settings
    return fingerprint(repr((settings.setup, worker.checks, settings.env, settings.copy, settings.test_reports)))


class CommitChecker:
    """Checks commits in one clone, each from a clean tree, and stores the test report of each that passes."""

    def __init__(self, processes: ProcessRunner, clone: Clone, run: str) -> None:
        self._processes, self._context, self._clone, self._run = processes, processes.context, clone, run
        self._reports = self._context.repo.state_dir / "test-reports"

    @property
    def checks_digest(self) -> str:
        """A digest of the settings that determine what the checks do."""
        return checks_digest_of(self._context.worker)

    def shell_at(self, commit: str) -> CloneShell:
        """Check out the commit, remove all else but dependencies, and return a shell for it."""
        self._clone.check_out_clean(commit, self._context.repo_state.toolchain.caches)
        return CloneShell(self._processes, self._clone, self._run, is_clean=True)

    def start_over(self, shell: CloneShell, commit: str) -> CheckFailure | None:
        """Give the shell a clean tree again, and set it up."""
        self.shell_at(commit)
        return shell.set_up()

    def check(
        self, shell: CloneShell, commit: str, purpose: str = "check", may_retry: RetryRule = lambda _: True
    ) -> CheckFailure | None:
        """Run the set-up and the checks in a new shell at `commit`, and return the first failure."""
        checks = self._context.worker.checks
        failed = shell.set_up() or shell.run_checks(checks, purpose, lambda: self.start_over(shell, commit), may_retry)
        if failed is None:
            self._store(commit, shell.report)
            write_text(self._seconds_file, str(sum(each.seconds or 0 for each in shell.results)))
        return failed

    def usual_seconds(self) -> float:
        """Return how long these checks took when they last passed, or 0 if that is unknown."""
        with suppress(OSError, ValueError):
            return float(self._seconds_file.read_text())
        return 0

    @property
    def _seconds_file(self) -> Path:
        return self._reports / f"{self.checks_digest}.seconds"

    def run_suite(self, commit: str, purpose: str) -> SuiteRun:
        """Run the set-up and every check once, also after a failure, to see what becomes of each test."""
        shell = self.shell_at(commit)
        failed = shell.set_up() or shell.run_all(self._context.worker.checks, purpose, keep_going=True)
        if failed is None and commit == self._context.repo.git.resolve(self._base_ref):
            self._store(commit, shell.report)
        return SuiteRun(shell.report, failed.summary if failed else None, shell.timed_out)

    @property
    def _base_ref(self) -> str:
        return self._context.base.ref

    def report_of(self, commit: str) -> TestReport | None:
        """Return the report with which the commit passed these checks, if it is stored."""
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._report_file(commit).read_bytes(), type=TestReport)
        return None

    def latest_report_before(self, commit: str) -> TestReport | None:
        """Return the newest stored report of one of the commit's ancestors, unless the tests have changed since."""
        commits = (file.name.partition("-")[0] for file in self._stored_files(f"*-{self.checks_digest}.json"))
        ancestor = next((each for each in commits if self._context.repo.git.contains(commit, each)), None)
        return (
            self.report_of(ancestor) if ancestor and has_same_tests(self._context.repo.git, ancestor, commit) else None
        )

    def _store(self, commit: str, report: TestReport) -> None:
        write_bytes(self._report_file(commit), msgspec.json.encode(report))
        base = self._context.repo.git.resolve(self._base_ref)
        for file in self._stored_files("*.json")[KEPT_REPORTS:]:
            if file.name.partition("-")[0] != base:
                file.unlink(missing_ok=True)

    def _report_file(self, commit: str) -> Path:
        return self._reports / f"{commit}-{self.checks_digest}.json"

    def _stored_files(self, pattern: str) -> list[Path]:
        """Return the stored reports, newest first."""
        return sorted(self._reports.glob(pattern), key=lambda file: modified_time(file) or 0, reverse=True)
