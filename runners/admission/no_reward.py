"""Decides when to pause a lane that spends without earning a reward, and what lifts that pause."""

from collections.abc import Sequence

from lanes.model.budget import amount_text, amounts_text
from lanes.model.reward import dimension_at_threshold
from lanes.record.facts import EnginePaused, ReportLine, Signal
from lanes.record.run import Run
from lanes.state.worker import Worker
from lanes.util.text import format_names

_CAUSES = {
    "false_done_claim": "it claims to be done when it is not",
    "violated_gate": "it runs into a gate",
    "new_failure": "its work keeps failing the checks",
    "cost_without_new_evidence": "its runs change nothing that counts, or fail as before",
}


def is_pause_due(worker: Worker) -> bool:
    """Return whether the spend since the last reward has reached the lane's `no_reward` threshold."""
    return bool(dimension_at_threshold(worker.lane_history.spend_since_reward, worker.settings.no_reward))


def build_pause(worker: Worker, unrewarded_runs: Sequence[Run], base: str) -> EnginePaused:
    """Return the pause fact, with its report. `unrewarded_runs` are the latest runs that earned nothing."""
    unrewarded_spend = worker.lane_history.spend_since_reward
    name = dimension_at_threshold(unrewarded_spend, worker.settings.no_reward)
    assert name
    events = {event for run in unrewarded_runs if run.rewarded for event in run.rewarded.evidence.events}
    missing = ["work that lands beyond the loop's own notes", *(f"movement of {metric}" for metric in worker.metrics)]
    threshold, conditions = amount_text(name, worker.settings.no_reward[name]), ", ".join(worker.settings.resume_when)
    causes = "; ".join(cause for event, cause in _CAUSES.items() if event in events) or "not known"
    lines = (
        ReportLine("reason", "Reason", f"the no-reward threshold of {threshold} is reached."),
        ReportLine("spent", "Spent since the last reward", f"{amounts_text(unrewarded_spend)}."),
        ReportLine("missing", "Missing", f"{'; '.join(missing)}."),
        ReportLine("causes", "Likely causes", f"{causes}."),
        *(
            ReportLine("run", f"Run {run.number} ({run.rewarded and run.rewarded.reward})", run.reason)
            for run in unrewarded_runs
        ),
        *(ReportLine("strategy", "Strategy already used", each) for each in worker.lane_history.strategies[-5:]),
        *([ReportLine("needs", "It needs one of", f"{conditions}.")] if conditions else []),
        ReportLine("resume", "To go on", _resume_command(worker)),
    )
    reason = f"no reward for {amounts_text({name: unrewarded_spend[name]})}; it needs a refund and a new strategy"
    return EnginePaused("no_reward", reason, "\n".join(map(str, lines)), worker.checks, base, report_lines=lines)


def why_not_resume(worker: Worker, signal: Signal, base: str | None) -> str | None:
    """Return why the no-reward rules refuse the signal, or None if they allow it. `base` is the base's current tip."""
    if signal.strategy and worker.lane_history.has_tried(signal.strategy):
        return "that strategy has been used already; say what will be different"
    holds = [each.hold for each in worker.worker_histories if each.hold and each.hold.cause == "no_reward"]
    resumes = signal.name == "resume" or signal.refund or signal.strategy
    if not resumes or not (holds or (is_pause_due(worker) and worker.history.hold)):
        return None
    if not (signal.refund and signal.strategy):
        return f"the lane has earned no reward, so it needs a refund and a new strategy: {_resume_command(worker)}"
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


def _resume_command(worker: Worker) -> str:
    return f"loop-tui signal resume --lane {worker.spec.lane} --refund usd=5 --strategy TEXT"
