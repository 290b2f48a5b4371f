"""Runs set-up commands and checks in a clone, in that clone's own environment."""

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct, structs

from lanes.record.facts import CheckResult
from lanes.settings import toolchain
from lanes.settings.toolchain import Toolchain
from lanes.util.errors import FileError
from lanes.util.files import read_tail, with_lf
from lanes.util.text import format_names, last_line, one_line, to_printable
from lanes.util.times import format_exact_duration
from runners.agents import without_agent_session
from runners.agents.error_messages import describe_exit
from runners.context.failure_fingerprint import failure_lines, fingerprint, summarise_failure
from runners.context.process_runner import CommandResult, Monitor, ProcessRunner, time_limit
from runners.context.recorder import Recorder
from runners.context.worker_context import WorkerContext
from runners.process.kept_process import Command, KeeperError
from runners.sandbox.denials import DenialExplainer
from runners.sandbox.policy import Sandbox
from runners.test_reports import ReportCollector, TestReport
from runners.workspace.clones.clone import Clone
from runners.workspace.directory import WorkingDirectory

PROOF = "proof"  # the purpose of checks that run on the code before the change, where a failure is good news
OUTPUT_READ_BYTES, OUTPUT_KEPT_CHARS = 200_000, 4000
NO_REPORT = TestReport(frozenset(), ())


class CheckFailure(Struct, frozen=True):
    """A set-up command or check that failed."""

    line: str
    exit_reason: str
    output: str
    log: Path
    error_lines: frozenset[str]
    denials: tuple[str, ...] = ()  # what the sandbox refused, each with the setting that allows it
    timed_out: bool = False
    failed_tests: tuple[str, ...] = ()  # their ids, if the command gave a report

    @property
    def summary(self) -> str:
        """Return one line with the command, how it failed and the most relevant line of its output.

        What the sandbox refused says more than any line.
        """
        last = self.denials[-1] if self.denials else summarise_failure(self.output)
        return f"`{one_line(self.line, 80)}` {self.exit_reason}" + (f": {last}" if last else "")

    @property
    def report(self) -> str:
        """Return the command, how it failed and the end of its output, for a prompt."""
        return f"`{self.line}` {self.exit_reason}. The end of its output:\n\n{self.output.strip() or '(nothing)'}"

    @property
    def fingerprint(self) -> str:
        """Return a digest that is the same for the same failure."""
        return fingerprint(self.line, self.exit_reason, *self.error_lines)


RetryRule = Callable[[CheckFailure], bool]  # says whether a check that has failed once is tried again at once


def mark_flaky(recorder: Recorder, run: str, results: list[CheckResult], first: CheckFailure) -> None:
    """Mark the latest result of a command as flaky, since it has passed after this failure."""
    if found := [index for index, each in enumerate(results) if each.line == first.line]:
        tests = f"; {one_line(format_names(first.failed_tests), 300)} failed at first" if first.failed_tests else ""
        flaky = {"state": "flaky", "summary": f"passed the second time{tests}"}
        results[found[-1]] = structs.replace(results[found[-1]], output=first.output, **flaky)
        recorder.note(run, "retry", f"flaky: `{one_line(first.line, 80)}` passed only the second time{tests}")


def command_environment(context: WorkerContext, workspace: WorkingDirectory, run: str) -> dict[str, str]:
    """Return the environment variables for an agent or a check that runs in `workspace`."""
    inherited = without_agent_session(os.environ)
    if workspace.path != context.repo.root:
        inherited = toolchain.workspace_environment(inherited, context.repo.root, workspace.path)
    return {
        **inherited,
        **context.options.variables,
        "PWD": str(workspace.path),
        **context.repo.git.fallback_identity,
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_EDITOR": "true",
        **context.worker.settings.env,
        "LOOP_LANE": context.spec.lane,
        **({"LOOP_ITEM": context.history().item} if context.spec.shares_checklist else {}),
        "LOOP_RUN_ID": run,
        "LOOP_TASK_FILE": str(workspace.path / context.spec.paths.task),
    }


class CloneShell:
    """Runs cancellable commands in a clone and collects their results. With a `run`, logs each in its activity.

    `is_clean` says that the clone was just given a clean tree, on which a commit is to be checked.
    """

    def __init__(self, processes: ProcessRunner, clone: Clone, run: str = "", *, is_clean: bool = False) -> None:
        self.processes, self.context, self.recorder = processes, processes.context, processes.recorder
        self.clone, self.run, self.is_clean = clone, run, is_clean
        self.results: list[CheckResult] = []
        self._logs: set[Path] = set()
        self.report = NO_REPORT  # what the checks of the latest `run_checks` or `run_all` said about their tests
        self.timed_out = False  # whether one of those checks ran past its time limit

    def set_up(self) -> CheckFailure | None:
        """Run the set-up commands if needed, and return the first failure.

        They are needed when the set-up settings, the manifests or the installed packages have changed, or a file that
        they made is gone. The dependencies are then removed first, so that there are exactly those that are declared.

        Commands that the operator wrote may install a copy of the project, as `pip install .` does. So they also run
        for each new tree that is checked, over the dependencies that are there.
        """
        worker, clone = self.context.worker, self.clone
        detected = self.detect_toolchain()
        lines = detected.setup_for(worker.checks) if worker.settings.setup is None else worker.settings.setup
        may_make_files = bool(lines or worker.settings.copy)
        digest = clone.setup.digest(lines, (worker.settings.copy, worker.settings.env)) if may_make_files else "none"
        clone.setup.switch_dependencies(digest)
        previous = clone.setup.load()
        tree = clone.git("rev-parse", "HEAD^{tree}") if self.is_clean and worker.settings.setup else ""
        # What they made inside a submodule is not among the products, and a clean tree may have lost it.
        is_stale = bool(tree) and (previous.tree != tree or clone.has_submodules)
        is_installed = previous.digest == digest
        if is_installed and not is_stale and all(os.path.lexists(clone.path / path) for path in previous.products):
            clone.copy_from_checkout(worker.settings.copy)
            return None
        products = {path for path in previous.products if os.path.lexists(clone.path / path)}
        keep = (*worker.settings.copy, *detected.caches)
        before = clone.setup.untracked_paths(worker.settings.copy) if may_make_files else set()
        self.context.repo.exclude(detected.scratch)
        clone.inheritance.update_ignore_patterns()
        clone.copy_from_checkout(worker.settings.copy)
        clone.setup.save("", products, keep)
        passed, start = False, len(self.results)
        try:
            failed = next(filter(None, (self.run_once(line, "set-up") for line in lines)), None)
            passed = failed is None
        finally:
            if may_make_files:
                products |= clone.setup.untracked_paths(worker.settings.copy) - before
            clone.setup.save(digest if passed else "", products, keep, tree)
        if failed and is_installed:
            # A command such as `mkdir .venv` fails on what it made before. The failure has voided the dependencies.
            del self.results[start:]
            return self.set_up()
        return failed

    def detect_toolchain(self) -> Toolchain:
        """Detect the toolchain from the clone's own files, because the work may have added a dependency."""
        try:
            return toolchain.detect_toolchain(self.clone.path)
        except FileError:
            return self.context.repo_state.toolchain  # its set-up or checks will report what is wrong with the file

    def run_checks(
        self, lines: Sequence[str], purpose: str, start_over: Callable[[], CheckFailure | None], may_retry: RetryRule
    ) -> CheckFailure | None:
        """Run the commands in order, and return the first failure if a second try fails too.

        `start_over` restores the tree before the second try, because a check that fixes files would pass on what it has
        fixed. A command that fails only the first time is marked flaky.
        """
        start = len(self.results)
        if (first := self.run_all(lines, purpose)) is None or not may_retry(first):
            return first
        del self.results[start:]
        if failed := start_over() or self.run_all(lines, purpose):
            return failed
        mark_flaky(self.recorder, self.run, self.results, first)
        return None

    def run_all(self, lines: Sequence[str], purpose: str, *, keep_going: bool = False) -> CheckFailure | None:
        """Run the commands once, collect their test reports, and return the first failure."""
        self.report, self.timed_out, first = NO_REPORT, False, None
        for line in lines:
            with tempfile.TemporaryDirectory(prefix="loop-tui-report-", ignore_cleanup_errors=True) as folder:
                collector = ReportCollector(self.clone.path, Path(folder), self.context.worker.settings.test_reports)
                failed = self.run_once(line, purpose, reports=(collector, Path(folder)))
            first = first or failed
            self.timed_out |= bool(failed and failed.timed_out)
            if failed and not keep_going:
                break
        return first

    def run_once(
        self, line: str, purpose: str, argv: Sequence[str] = (), *, reports: tuple[ReportCollector, Path] | None = None
    ) -> CheckFailure | None:
        """Run a shell line once, and return its failure, or None if it passed.

        If `argv` is given, it is run instead, and `line` is only its label. `reports` is a collector with its folder.
        """
        context, timeout = self.context, self.context.worker.settings.check_timeout
        self.processes.signals.raise_if_cancelled()
        log = self._new_log(purpose)
        self._logs.add(log)
        self.recorder.set_phase("verifying", f"{purpose}: {one_line(line)}")
        label = {"check": "", PROOF: "  (on the old code)"}.get(purpose, f"  ({purpose})")
        self.recorder.note(self.run, "check", one_line(line) + label, call=log.name)
        env = command_environment(context, self.clone, self.run)
        sandbox = self.clone.sandbox
        if reports:
            env, sandbox = reports[0].environment(env), sandbox.allowing(reports[1])
        command = Command(argv or ["/bin/sh", "-c", line], self.clone.path, env, log)
        result = self._run_to_a_result(
            command, time_limit(timeout, f"timed out after {format_exact_duration(timeout)}"), sandbox
        )
        found = reports[0].read(log) if reports else NO_REPORT
        self.report = TestReport(self.report.runners | found.runners, (*self.report.tests, *found.tests))

        output = to_printable(with_lf(read_tail(log, OUTPUT_READ_BYTES)))
        passed = result.status == 0 and not result.early_stop
        if result.early_stop:
            summary = exit_reason = result.early_stop.reason
        else:
            exit_reason = f"failed ({describe_exit(result.status)})"
            summary = last_line(output).strip("= ") if passed else summarise_failure(output) or exit_reason
        denials = () if passed else tuple(DenialExplainer.of(self.clone.sandbox, env).explain(output))
        summary = denials[-1] if denials and not result.early_stop else summary
        if purpose == PROOF and not (result.early_stop or denials):
            finding = "passes there too" if passed else "fails, as it should"
            self.recorder.note(self.run, "result", finding, call=log.name)
        else:
            self.recorder.note(self.run, "result", summary, call=log.name, failed=not passed)
        self.processes.signals.raise_if_cancelled()
        explanation = "".join(f"\nloop-tui: {text}" for text in denials)
        output_tail = "" if passed else (output + explanation)[-OUTPUT_KEPT_CHARS:]
        self.results.append(
            CheckResult(line, purpose, "passed" if passed else "failed", summary, result.seconds, output_tail)
        )
        if passed:
            return None
        error_lines = failure_lines(output, str(self.clone.path))
        tests = tuple(each.id for each in found.tests if each.state == "failed")
        return CheckFailure(line, exit_reason, output_tail, log, error_lines, denials, bool(result.early_stop), tests)

    def _run_to_a_result(self, command: Command, monitor: Monitor, sandbox: Sandbox) -> CommandResult:
        """Run a command until it exits or we end it. Raise KeeperError otherwise, so our failure is never the code's.

        A keeper that somebody kills reports no status, and the command is then run once more.
        """
        for _ in range(2):
            result = self.processes.run(command, monitor, sandbox)
            if result.launch_error:
                raise KeeperError(f"{command.argv[0]}: {result.launch_error}")
            if result.status is not None or result.early_stop:
                return result
            self.processes.signals.raise_if_cancelled()
        raise KeeperError("the loop-tui process that watched it was killed twice")

    def delete_logs(self) -> None:
        """Delete the output of the commands that this shell has run."""
        for log in self._logs:
            log.unlink(missing_ok=True)

    def _new_log(self, purpose: str) -> Path:
        name = re.sub(r"[ /]", "-", purpose)  # it may name a branch, such as release/1.0
        if not self.run:
            log = self.context.repo.worker_file(self.context.name, f"{name}.log")
            log.unlink(missing_ok=True)
            return log
        folder = self.context.repo.run_dir(self.run)
        return folder / f"{len(list(folder.glob('*.log'))) + 1:02}-{name}.log"
