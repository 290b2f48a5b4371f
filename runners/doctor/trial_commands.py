"""Runs a lane's set-up and checks in `doctor`'s workspace, as a start would, but records nothing."""

import select
import time
import uuid
from pathlib import Path

from lanes.model.doctor_finding import DoctorFinding
from lanes.settings.toolchain import detect_toolchain
from lanes.util.files import read_tail, with_lf
from lanes.util.masking import mask
from lanes.util.text import one_line, to_printable
from lanes.util.times import format_exact_duration
from runners.admission.rules import needs_preflight
from runners.agents.error_messages import describe_exit
from runners.context.failure_fingerprint import summarise_failure
from runners.context.shell import OUTPUT_READ_BYTES, command_environment
from runners.context.worker_context import WorkerContext
from runners.process.kept_process import Command
from runners.sandbox.denials import DenialExplainer
from runners.sandbox.launcher import launch
from runners.sandbox.policy import Sandbox
from runners.workspace.clones.clone import Clone


def base_label(context: WorkerContext) -> str:
    """Name the base on which the worker builds, so that the forge's is not taken for the operator's."""
    base = context.repo_state.base
    return f"the forge's {base}" if context.worker.settings.opens_pull_requests else str(base)


def try_commands(context: WorkerContext, clone: Clone, sandbox: Sandbox, log: Path) -> DoctorFinding:
    """Run the set-up and then the checks, up to the first that fails. A red check stops only a lane's first run.

    As at a start, a red check gets a second try, on a clean tree.
    """
    worker, base = context.worker, base_label(context)
    setup, commit = worker.settings.setup, clone.git("rev-parse", "HEAD")
    setup = detect_toolchain(clone.path).setup_for(worker.checks) if setup is None else setup

    def first_failure() -> tuple[str, str] | None:
        causes = ((line, _why_failed(context, clone, sandbox, line, log)) for line in (*setup, *worker.checks))
        return next(((line, cause) for line, cause in causes if cause), None)

    failure = first_failure()
    if failure and failure[0] not in setup:
        clone.check_out_clean(commit, ())
        clone.copy_from_checkout(worker.settings.copy)
        flaky = f"`{one_line(failure[0], 80)}` is flaky on {base}: it passed only the second time"
        if not (failure := first_failure()):
            return DoctorFinding("warn", "worktrees", flaky)
    if failure:
        line, cause = failure
        stops_start = line in setup or needs_preflight(worker)
        advice = "Fix it; if it needs a file that git ignores, `loop-tui run` looks for that before it spends"
        text = f"{base} fails its checks in a clean copy: `{one_line(line, 80)}` {cause}. {advice}"
        return DoctorFinding("fail" if stops_start else "warn", "worktrees", text)
    tried = " and ".join(name for name, lines in (("the set-up", setup), ("the checks", worker.checks)) if lines)
    return DoctorFinding("ok", "worktrees", f"made one from {base}" + (f", where {tried} passed" if tried else ""))


def _why_failed(context: WorkerContext, clone: Clone, sandbox: Sandbox, line: str, log: Path) -> str | None:
    """Run one shell line, and return how it failed, or None if it passed."""
    settings, env = context.worker.settings, command_environment(context, clone, "")
    deadline = time.monotonic() + settings.check_timeout
    log.unlink(missing_ok=True)
    command = Command(["/bin/sh", "-c", line], clone.path, env, log)
    with launch(command, sandbox, uuid.uuid4().hex, settings.kill_grace) as process:
        while process.status is None and not process.finished:
            if not select.select([process.fileno()], [], [], max(0, deadline - time.monotonic()))[0]:
                return f"timed out after {format_exact_duration(settings.check_timeout)}"
            process.read_report()
    if process.status == 0:
        return None
    output = mask(to_printable(with_lf(read_tail(log, OUTPUT_READ_BYTES))))
    *_, last = summarise_failure(output), *DenialExplainer.of(sandbox, env).explain(output)
    return f"failed ({process.error or describe_exit(process.status)})" + (f": {last}" if last else "")
