"""Monitors a running agent for reasons to stop it, and for problems that the operator should know of."""

import shutil
from collections.abc import Sequence

from msgspec import structs

from lanes.agent_settings import AgentSettings
from lanes.budget import MINUTES, TOKENS, USD, overrun
from lanes.facts import Warned
from lanes.files import read_tail
from lanes.run import IMPLEMENT
from lanes.text import one_line, plain
from lanes.times import exact_span
from runners.activity import STDOUT
from runners.agents import AGENTS
from runners.agents.base import Report
from runners.bell import bell_path
from runners.briefing import HOOKS
from runners.courier import Courier
from runners.duty import Duty
from runners.gauge import Gauge
from runners.hooks.brief import Ledger
from runners.hooks.wiring import LESSON
from runners.logfile import size_of
from runners.turnstile import Turnstile

ANSWER = "answer.txt"
LONGEST_ANSWER = 2**20
PATIENCE = 120  # seconds that an agent may wait out an outage before the worker's own back-off takes over
LINGERING = "it lingered after its result"
WAITING = "it waited for its provider"


class Watch:
    """Enforces one agent's time limit and lease, delivers messages to it, and builds its final report."""

    def __init__(self, duty: Duty, gauge: Gauge, agent: AgentSettings, argv: Sequence[str], *, hooked: bool) -> None:
        self.duty, self.run, self.policy, self.argv = duty, gauge.run, duty.lane.policy, argv
        self.gauge, self.metering = gauge, gauge.metering
        self.ledger = Ledger(self.metering.folder / HOOKS)
        self.turnstile = Turnstile(self.ledger.folder)
        if hooked and gauge.lease.keys() & {USD, TOKENS}:
            self.turnstile.set_up(bell_path(duty.repo, duty.name))
        run = duty.history().open_runs[self.run]
        self._courier = Courier(duty, run.id, run.number) if hooked and run.role == IMPLEMENT else None
        self._spent = ""  # which limit of its lease it has reached, as a message
        self._streams_hooks, self._awaits_hooks = AGENTS[agent.use].streams_hooks, hooked
        self._overtime = f"it ran past max_run ({exact_span(self.policy.max_run)})"
        self._warned: set[str] = set()
        self._finished_at: float | None = None
        self._outage: Report | None = None
        self._well_at = 0.0  # seconds into the run when it was last seen without an outage

    def overdue(self, seconds: float) -> str:
        """Return why the agent must be stopped after running for `seconds`, or "" if it may continue.

        If it may, also deliver new messages and release the tool calls that wait at the budget barrier.
        """
        waiting = self.turnstile.waiting()
        self.metering.catch_up()
        if not (cause := self._reason_to_end(seconds)):
            if self._courier:
                self._courier.make_round()
            self.turnstile.admit(waiting)
        return cause

    def _reason_to_end(self, seconds: float) -> str:
        self._look_for_trouble()
        late = seconds > self.policy.max_run
        if not self.metering.meter.finished:
            self._finished_at, self._spent = None, self.gauge.overrun(seconds)
            if self._waited_enough(seconds, late=late or bool(self._spent)):
                return WAITING
            return self._spent or (self._overtime if late else "")
        late |= bool(overrun(self.gauge.lease, {MINUTES: seconds / 60}))
        self._finished_at = seconds if self._finished_at is None else self._finished_at
        return LINGERING if late or seconds - self._finished_at >= self.policy.result_grace else ""

    def close(self, status: int | None, stopped_for: str) -> Report:
        """Return the ended agent's report. If we stopped it, the outcome reflects the reason, `stopped_for`."""
        folder = self.metering.folder
        answer = read_tail(folder / ANSWER, LONGEST_ANSWER)
        if answer and not size_of(folder / STDOUT):  # all its output was sent there
            shutil.copyfile(folder / ANSWER, folder / STDOUT)
            answer = ""
        report = self.metering.report(status, self.duty.clock.now())
        if growth := self.gauge.growth:
            report = structs.replace(report, disk_gb=report.disk_gb + growth.gb(fresh=True))
        if answer.strip():
            report = structs.replace(report, words=plain(answer))
        self._look_for_trouble(ended_well=report.outcome == "success")
        if not self._streams_hooks:
            report = self._with_ledger(report)
        if stopped_for == WAITING and (outage := self._outage):
            return structs.replace(report, outcome=outage.outcome, detail=outage.detail, resets_at=outage.resets_at)
        if stopped_for in ("", LINGERING):
            return report
        if stopped_for == self._spent:
            return structs.replace(report, outcome="max_budget", detail=stopped_for)
        outcome = "timeout" if stopped_for == self._overtime else "cancelled"
        return structs.replace(report, outcome=outcome, detail=stopped_for)

    def _waited_enough(self, seconds: float, *, late: bool) -> bool:
        """Return whether the agent is waiting out a provider outage and should be stopped now."""
        self._outage = self.metering.meter.outage(self.metering.stderr(), self.duty.clock.now())
        if self._outage is None:
            self._well_at = seconds
            return False
        return late or bool(self._outage.resets_at) or seconds - self._well_at > min(PATIENCE, self.policy.stall)

    def _look_for_trouble(self, *, ended_well: bool = False) -> None:
        """Warn of a broken hook, an option that the agent's CLI replaced, or hooks that never fired.

        A flag or a setting can switch hooks off silently.
        """
        meter = self.metering.meter
        self.warn("broken hook", meter.broken_hook, noted=False)
        self.warn("substitution", meter.substitution(self.argv))
        if self._awaits_hooks and (meter.working or ended_well):
            self._awaits_hooks = False
            if not self.ledger.happened("start"):
                text = "the hooks never fired, so no command was guarded; the gates still apply at landing"
                self.warn("no hooks", text)

    def _with_ledger(self, report: Report) -> Report:
        """Log what the hooks did, and return the report with the sandbox's denials added.

        This is for agents whose own output does not include hook events.
        """
        for row in self.ledger.all("note"):
            self.duty.note(
                self.run, "lesson" if row["text"].startswith(LESSON) else "retry", row["text"].removeprefix(LESSON)
            )
        for row in self.ledger.all("broke"):
            self.warn("broken hook", f"a hook broke and let the action through: {one_line(row['cause'])}")
        stopped = (
            one_line(f"Bash {row['command']}", 200) + " (by the sandbox)" for row in self.ledger.all("sandboxed")
        )
        return structs.replace(report, denials=(*report.denials, *dict.fromkeys(stopped)))

    def warn(self, subject: str, text: str, *, noted: bool = True) -> None:
        """Record a warning, at most once per run for each subject. An empty `text` is ignored."""
        if text and subject not in self._warned:
            self._warned.add(subject)
            self.duty.add(Warned(self.run, text))
            if noted:
                self.duty.note(self.run, "bad", text)
