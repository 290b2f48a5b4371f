"""Monitors a running agent for reasons to stop it, and for problems that the operator should know of."""

import math
import shutil
from collections.abc import Sequence

from msgspec import structs

from lanes.model.spending.budget import MINUTES, TOKENS, USD, overrun_reason
from lanes.model.types import Outcome, Tokens
from lanes.record.facts import HookWarning
from lanes.record.run import IMPLEMENT
from lanes.settings.agent import AgentSettings
from lanes.util.files import read_tail
from lanes.util.text import format_names, one_line, to_printable
from lanes.util.times import format_exact_duration
from runners.agents import AGENTS
from runners.agents.base import AgentReport
from runners.budget.lease_monitor import LeaseMonitor
from runners.context.process_runner import EarlyStop
from runners.context.recorder import Recorder
from runners.execution.message_delivery import MessageDelivery
from runners.hooks.budget_barrier import BudgetBarrier
from runners.hooks.config import HookLog
from runners.process.log_masker import LogMasker
from runners.process.logfile import file_size
from runners.process.output_watch import READ_INTERVAL
from runners.process.run_files import ANSWER_FILE, HOOKS_DIR, STDOUT
from runners.process.wakeup import wakeup_path
from runners.sandbox.denials import DenialExplainer
from runners.sandbox.error_signs import may_show_denial

MAX_ANSWER_BYTES = 2**20
MAX_OUTPUTS_EXPLAINED = 50
MAX_OUTAGE_SECONDS = 120  # seconds that an agent may wait out an outage before the worker's own back-off takes over
_OUTCOMES: dict[str, Outcome] = {"over_lease": "max_budget", "timeout": "timeout"}


class AgentMonitor:
    """Enforces one agent's time limit and lease, delivers messages to it, and builds its final report."""

    def __init__(
        self,
        recorder: Recorder,
        lease_monitor: LeaseMonitor,
        agent: AgentSettings,
        argv: Sequence[str],
        explainer: DenialExplainer,
        *,
        has_hooks: bool,
    ) -> None:
        context = recorder.context
        self.context, self.recorder = context, recorder
        self.run, self.settings, self.argv = lease_monitor.run, context.worker.settings, argv
        self.lease_monitor, self.usage = lease_monitor, lease_monitor.usage
        self.hook_log = HookLog(self.usage.folder / HOOKS_DIR)
        self.barrier = BudgetBarrier(self.hook_log.folder)
        if has_hooks and lease_monitor.lease.keys() & {USD, TOKENS}:
            self.barrier.enable(wakeup_path(context.repo, context.name))
        run = context.history().open_runs[self.run]
        self._delivery = MessageDelivery(recorder, run.id, run.number) if has_hooks and run.role == IMPLEMENT else None
        self._streams_hooks, self._awaits_hooks = AGENTS[agent.use].streams_hooks, has_hooks
        self._adapter, self._explainer = AGENTS[agent.use], explainer
        self._warned: set[str] = set()
        self._has_read_all = True
        self._finished_at: float | None = None
        self._outage: AgentReport | None = None
        self._last_healthy_at = 0.0  # seconds into the run when it was last seen without an outage

    def poll(self, seconds: float) -> EarlyStop | None:
        """Return why the agent must be stopped after running for `seconds`, or None if it may continue.

        If it may, also deliver new messages and release the tool calls that wait at the budget barrier.
        """
        waiting = self.barrier.waiters()
        self._has_read_all = self.usage.catch_up()
        if not (stop := self._reason_to_end(seconds)):
            if self._delivery:
                self._delivery.poll()
            self.barrier.release(waiting)
        return stop

    def next_deadline(self, seconds: float) -> float:
        """Return how long after `seconds` the next `poll` is due, if the agent writes nothing meanwhile."""
        if self.usage.meter.finished or self._outage or not self._has_read_all or self.lease_monitor.can_grow_silently:
            return READ_INTERVAL
        return min(self.settings.max_run, 60 * self.lease_monitor.lease.get(MINUTES, math.inf)) - seconds

    def _reason_to_end(self, seconds: float) -> EarlyStop | None:
        self._warn_of_problems()
        is_late = seconds > self.settings.max_run
        if not self.usage.meter.finished:
            self._finished_at, overrun = None, self.lease_monitor.check_overrun(seconds)
            if self._should_stop_for_outage(seconds, is_late=is_late or bool(overrun)):
                return EarlyStop("outage", "it waited for its provider")
            if overrun:
                return EarlyStop("over_lease", overrun)
            if is_late:
                return EarlyStop("timeout", f"it ran past max_run ({format_exact_duration(self.settings.max_run)})")
            return None
        is_late |= bool(overrun_reason(self.lease_monitor.lease, {MINUTES: seconds / 60}))
        self._finished_at = seconds if self._finished_at is None else self._finished_at
        if is_late or seconds - self._finished_at >= self.settings.result_grace:
            return EarlyStop("lingering", "it did not exit after giving its result")
        return None

    def final_report(self, status: int | None, early_stop: EarlyStop | None) -> AgentReport:
        """Return the ended agent's report. If we stopped it, the outcome says why."""
        folder = self.usage.folder
        LogMasker([folder / ANSWER_FILE]).finish()
        answer = read_tail(folder / ANSWER_FILE, MAX_ANSWER_BYTES)
        if answer and not file_size(folder / STDOUT):  # all its output was sent there
            shutil.copyfile(folder / ANSWER_FILE, folder / STDOUT)
            answer = ""
        report = self.usage.final_report(status, self.context.clock.now())
        was_cut_short = early_stop is not None or (status != 0 and report.outcome == "failed")
        if was_cut_short and not file_size(folder / STDOUT) and self.usage.meter.prints_before_first_call(self.argv):
            report = structs.replace(report, tokens=Tokens(), usd=0.0)  # it never called the model
        if growth := self.lease_monitor.growth:
            report = structs.replace(report, disk_gb=report.disk_gb + growth.gigabytes(fresh=True))
        if answer.strip():
            report = structs.replace(report, final_message=to_printable(answer))
        self._warn_of_problems(succeeded=report.outcome == "success")
        if report.guesses:
            models = format_names([one_line(model, 60) or "the agent's model" for model in report.guesses])
            self.warn("price", f"the cost is a guess, as no price is known for {models}; give one under `prices:`")
        if not self._streams_hooks:
            report = self._with_hook_events(report)
        report = self._with_sandbox_denials(report)
        if early_stop is None or early_stop.cause == "lingering":
            return report
        if early_stop.cause == "outage" and (outage := self._outage):
            return structs.replace(report, outcome=outage.outcome, detail=outage.detail, resets_at=outage.resets_at)
        return structs.replace(report, outcome=_OUTCOMES.get(early_stop.cause, "cancelled"), detail=early_stop.reason)

    def _should_stop_for_outage(self, seconds: float, *, is_late: bool) -> bool:
        """Return whether the agent is waiting out a provider outage and should be stopped now."""
        self._outage = self.usage.meter.current_outage(self.usage.stderr_tail(), self.context.clock.now())
        if self._outage is None:
            self._last_healthy_at = seconds
            return False
        return (
            is_late
            or bool(self._outage.resets_at)
            or seconds - self._last_healthy_at > min(MAX_OUTAGE_SECONDS, self.settings.stall)
        )

    def _warn_of_problems(self, *, succeeded: bool = False) -> None:
        """Warn of a broken hook, an option that the agent's CLI replaced, or hooks that never fired.

        A flag or a setting can switch hooks off silently.
        """
        meter = self.usage.meter
        self.warn("broken hook", meter.hook_failure, log_activity=False)
        self.warn("substitution", meter.settings_mismatch(self.argv))
        if self._awaits_hooks and (meter.has_responded or succeeded):
            self._awaits_hooks = False
            if not self.hook_log.is_marked("start"):
                text = "the hooks never fired, so no command was guarded; the gates still apply at landing"
                self.warn("no hooks", text)

    def _with_hook_events(self, report: AgentReport) -> AgentReport:
        """Log what the hooks did, and return the report with the sandbox's denials added.

        This is for agents whose own output does not include hook events.
        """
        for row in self.hook_log.rows("note"):
            self.recorder.note(self.run, row["event"], row["text"])
        for row in self.hook_log.rows("broke"):
            self.warn("broken hook", f"a hook broke and let the action through: {one_line(row['cause'])}")
        denials = (
            one_line(f"Bash {row['command']}", 200) + f" (by the sandbox{row.get('remedy', '')})"
            for row in self.hook_log.rows("sandboxed")
        )
        return structs.replace(report, denials=(*report.denials, *dict.fromkeys(denials)))

    def _with_sandbox_denials(self, report: AgentReport) -> AgentReport:
        """Return the report with what our sandbox refused, as far as the end of the agent's output shows it."""
        lines = filter(may_show_denial, read_tail(self.usage.folder / STDOUT, MAX_ANSWER_BYTES).split("\n"))
        events = (event for line in lines for event in self._adapter.parse_events(line.encode()))
        outputs = [event.output or event.text for event in events if event.kind not in ("tool", "thinking")]
        denials = self._explainer.explain(*outputs[-MAX_OUTPUTS_EXPLAINED:], self.usage.stderr_tail())
        detail = denials[-1] if denials and report.outcome in ("failed", "launch_error") else None
        return structs.replace(
            report, denials=(*report.denials, *denials), detail="; ".join(filter(None, (report.detail, detail)))
        )

    def warn(self, subject: str, text: str | None, *, log_activity: bool = True) -> None:
        """Record a warning, at most once per run for each subject. With no `text`, do nothing."""
        if text and subject not in self._warned:
            self._warned.add(subject)
            self.recorder.add(HookWarning(self.run, text))
            if log_activity:
                self.recorder.note(self.run, "bad", text)
