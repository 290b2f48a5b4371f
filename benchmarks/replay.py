"""Replays a repository's latest commits through the weakened_tests gate, and lists those that it would hold.

A commit is judged against its first parent, so a merged branch counts as one change. The repository is only read.

The figures in docs/guides/checks.md came from these checks, with no linter or type check:

- pallets/click, with pytest 9.2 and a set-up that wrote the package's metadata. Three commits failed it, and were not
  judged: `PYTHONPATH=$PYTHONPATH:$PWD/src python -m pytest -q --ignore tests/test_stream_lifecycle.py
  -W ignore::pytest.PytestRemovedIn10Warning`
- fastify/fast-uri, with Node 20, and tape, tap 15, ajv and uri-js on NODE_PATH: `tape "test/**/*.js"`
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from lanes.repo.git import Git, GitError
from lanes.util.text import one_line
from runners.gates.file_kinds import is_doc
from runners.test_reports import ReportCollector, TestReport
from runners.weakening import SuiteRun, find_weakened_tests

_TIMEOUT_SECONDS = 900


class Suite:
    """Runs shell lines on commits of a scratch clone, as plain subprocesses, and collects their test reports."""

    def __init__(
        self, git: Git, checks: Sequence[str], setup: Sequence[str] = (), env: Mapping[str, str] = os.environ
    ) -> None:
        self._git, self._checks, self._setup, self._env = git, checks, setup, env
        self.runs = 0

    def __call__(self, commit: str) -> SuiteRun:
        self.runs += 1
        self._git("checkout", "--quiet", "--force", "--detach", commit)
        self._git("clean", "-ffdxq")
        for line in self._setup:
            if failure := self._run(line).failure:
                return SuiteRun(TestReport(frozenset(), ()), failure)
        runs = [self._run(line) for line in self._checks]
        runners = frozenset(runner for run in runs for runner in run.report.runners)
        report = TestReport(runners, tuple(test for run in runs for test in run.report.tests))
        return SuiteRun(report, next((run.failure for run in runs if run.failure), None))

    def _run(self, line: str) -> SuiteRun:
        with tempfile.TemporaryDirectory(prefix="loop-tui-replay-") as folder:
            collector, log = ReportCollector(self._git.folder, Path(folder, "reports")), Path(folder, "log")
            with log.open("wb") as output:
                process = subprocess.Popen(
                    line,
                    shell=True,
                    cwd=self._git.folder,
                    env=collector.environment(self._env),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_TIMEOUT_SECONDS)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            failure = f"`{line}` failed:\n{log.read_text(errors='replace')[-1500:]}" if process.wait() else None
            return SuiteRun(collector.read(log), failure)


def latest_changes(git: Git, count: int) -> list[tuple[str, str]]:
    """Return the latest commits that change more than documents and CI, oldest first, each with its first parent."""
    changes: list[tuple[str, str]] = []
    for commit, *parents in map(str.split, git("rev-list", "--first-parent", "--parents", "HEAD").splitlines()):
        paths = git.changed_paths(parents[0], commit) if parents else []
        if any(not is_doc(path) and not path.startswith(".github/") for path in paths):
            changes.append((parents[0], commit))
        if len(changes) == count:
            break
    return changes[::-1]


def replay(git: Git, suite: Suite, count: int, *, show_details: bool) -> None:
    """Print each held commit with its reasons, and then the totals."""
    outcomes: Counter[str] = Counter()
    reports: dict[str, TestReport] = {}
    earlier, extra_runs, judging_seconds = None, 0, 0.0
    for old, new in latest_changes(git, count):
        title = one_line(git("log", "-1", "--format=%h %s", new), 100)
        run = suite(new)
        reports[new] = run.report
        if run.failure:
            outcomes["red"] += 1
            print(f"red   {title}", *([run.failure] if show_details else []), sep="\n", flush=True)
            continue
        runs, began = suite.runs, time.process_time()
        findings = find_weakened_tests(
            git, old, new, after=run.report, before=reports.get(old), earlier=earlier, run_suite=suite
        )
        judging_seconds += time.process_time() - began
        extra_runs += suite.runs - runs
        earlier = run.report
        outcomes["held" if findings else "landed"] += 1
        if findings:
            print(f"held  {title}", flush=True)
        for finding in findings:
            print(f"        {finding.summary}", *([finding.detail] if show_details else []), sep="\n", flush=True)
    print(f"\n{outcomes.total()} commits: {outcomes['held']} held, {outcomes['landed']} landed,", end=" ")
    print(f"{outcomes['red']} not judged because their own checks fail here")
    print(f"Extra runs of the checks: {extra_runs}. The gate's own CPU time: {judging_seconds:.1f} s")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replay", description=__doc__)
    parser.add_argument("path", type=Path, metavar="PATH", help="a git repository")
    parser.add_argument("--setup", action="append", default=[], metavar="LINE", help="runs before the checks")
    parser.add_argument("--check", action="append", metavar="LINE", help="default: npm test, or python -m pytest -q")
    parser.add_argument("--commits", type=int, default=100, metavar="N", help="default: 100")
    parser.add_argument("--details", action="store_true", help="print each finding's failure and diff")
    args = parser.parse_args()
    if args.commits < 1:
        parser.error("--commits must be at least 1")
    with tempfile.TemporaryDirectory(prefix="loop-tui-replay-") as scratch:
        git = Git(Path(scratch))
        try:
            git("clone", "--quiet", "--shared", "--", str(args.path.resolve()), ".")
            usual = "npm test" if (git.folder / "package.json").exists() else "python -m pytest -q"
            replay(git, Suite(git, args.check or [usual], args.setup), args.commits, show_details=args.details)
        except GitError as error:
            print(error.without_folder, file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
