"""Decides when to pause a lane that spends without earning a reward, and what lifts that pause."""

import math
from collections.abc import Sequence

from msgspec import structs

from lanes.model.spending.budget import ATTEMPTS, USD, Budget, amount_text, amounts_text
from lanes.model.spending.reward import dimension_at_threshold, no_progress_reason
from lanes.record import release_0_1
from lanes.record.budget_balances import budget_in_force
from lanes.record.facts import EnginePaused, ReportLine, ReportLineKind, Signal
from lanes.record.run import Run
from lanes.state.worker import Worker
from lanes.util.text import format_names

ALREADY_TRIED = "that approach has been tried already; say what will be different"

_CAUSES = {
    "false_done_claim": "it says that it is done when it is not",
    "violated_gate": "its changes are held or its commands denied",
    "new_failure": "its work keeps failing the checks",
    "cost_without_new_evidence": "its runs change nothing that counts, or fail as before",
}
_LABELS: dict[ReportLineKind, str] = {
    "reason": "Reason",
    "spent": "Spent without progress",
    "missing": "Missing",
    "causes": "Likely causes",
    "strategy": "Already tried",
    "resume": "To go on",
}


def is_pause_due(worker: Worker) -> bool:
    """Return whether the spend since the last reward has reached the lane's `no_reward` threshold."""
    return bool(dimension_at_threshold(worker.lane_history.spend_since_reward, worker.settings.no_reward))


def budget_to_refund(worker: Worker) -> Budget | None:
    """Return the lane's own budget, to which a resume must add. If it has none, a new strategy is enough."""
    budget = budget_in_force(worker.lane_history, worker.settings.budget)
    return budget if budget and budget.limits and not budget.is_default else None


def build_pause(worker: Worker, unrewarded_runs: Sequence[Run], base: str) -> EnginePaused:
    """Return the pause fact, with its report. `unrewarded_runs` are the latest runs that earned nothing."""
    spent = worker.lane_history.spend_since_reward
    name = dimension_at_threshold(spent, worker.settings.no_reward)
    assert name
    if ATTEMPTS in spent:  # some runs count only in part towards the threshold
        spent = spent | {ATTEMPTS: max(math.ceil(spent[ATTEMPTS]), len(unrewarded_runs))}
    events = {event for run in unrewarded_runs if run.rewarded for event in run.rewarded.evidence.events}
    missing = [
        "a change that lands, other than to its own notes",
        *(f"a better figure for {each}" for each in worker.metrics),
    ]
    threshold, conditions = amount_text(name, worker.settings.no_reward[name]), ", ".join(worker.settings.resume_when)
    causes = "; ".join(cause for event, cause in _CAUSES.items() if event in events) or "not known"
    lines = (
        _line("reason", f"it pauses after {threshold} without progress."),
        _line("spent", f"{amounts_text(spent)}."),
        _line("missing", f"{', or '.join(missing)}."),
        _line("causes", f"{causes}."),
        *(
            ReportLine("run", f"{run.title}, run {run.number}" if run.title else f"Run {run.number}", run.reason)
            for run in unrewarded_runs
        ),
        *(_line("strategy", each) for each in worker.lane_history.strategies[-5:]),
        *([ReportLine("needs", "It needs one of", f"{conditions}.")] if conditions else []),
        _line("resume", resume_command(worker)),
    )
    reason = no_progress_reason(amount_text(name, spent[name]))
    return EnginePaused("no_reward", reason, "\n".join(map(str, lines)), worker.checks, base, report_lines=lines)


def current_report(worker: Worker, pause: EnginePaused) -> tuple[ReportLine, ...]:
    """Return a pause's report with the command that lifts it now, since the lane's budget may have changed."""
    return tuple(
        _line("resume", resume_command(worker))
        if line.kind == "resume"
        else structs.replace(line, label=_LABELS.get(line.kind, line.label))
        for line in release_0_1.report_lines(pause)
    )


def why_not_resume(worker: Worker, signal: Signal, base: str | None) -> str | None:
    """Return why the no-reward rules refuse the signal, or None if they allow it. `base` is the base's current tip."""
    if signal.strategy and worker.lane_history.has_tried(signal.strategy):
        return ALREADY_TRIED
    holds = [each.hold for each in worker.worker_histories if each.hold and each.hold.cause == "no_reward"]
    resumes = signal.name == "resume" or signal.refund or signal.strategy
    if not resumes or not (holds or (is_pause_due(worker) and worker.history.hold)):
        return None
    has_budget = budget_to_refund(worker) is not None
    if not signal.strategy or (has_budget and not signal.refund):
        needs = "a new approach and more budget" if has_budget else "a new approach"
        return f"its last runs made no progress, so it needs {needs}: {resume_command(worker)}"
    if holds and (held := holds[0].engine_pause) and worker.settings.resume_when:
        happened = {
            "new_validator_added": bool(set(worker.checks) - set(held.checks)),
            "new_evidence_arrived": base != held.base,
            "dependency_unblocked": base != held.base,
            "bridge_target_changed": signal.name != "resume" or worker.lane_history.retargeted_at >= holds[0].since,
        }
        if not any(happened.get(event, True) for event in worker.settings.resume_when):
            return f"the lane resumes only on {format_names(worker.settings.resume_when, 6)}, and that has not happened"
    return None


def resume_command(worker: Worker) -> str:
    """Return the command line that lifts the lane's no-reward pause."""
    command = f"loop-tui signal resume --lane {worker.spec.lane} --strategy TEXT"
    if (budget := budget_to_refund(worker)) is None:
        return command
    name, limit = next(iter(budget.limits.items()))
    amount = f"{USD}=5" if USD in budget.limits else f"{name}={limit or 5:.10g}"
    return f"{command} --refund {amount}"


def _line(kind: ReportLineKind, text: str) -> ReportLine:
    return ReportLine(kind, _LABELS[kind], text)
