"""Decides when to pause a lane that spends without earning a reward, and what lifts that pause."""

from collections.abc import Sequence

from lanes.budget import amount_text, amounts_text
from lanes.facts import Held, Signal
from lanes.lane import Lane
from lanes.reward import threshold_reached
from lanes.run import Run
from lanes.text import listed

_CAUSES = {
    "false_done_claim": "it claims to be done when it is not",
    "violated_gate": "it runs into a gate",
    "new_failure": "its work keeps failing the checks",
    "cost_without_new_evidence": "its runs change nothing that counts, or fail as before",
}


def is_due(lane: Lane) -> bool:
    """Return whether the spend since the last reward has reached the lane's `no_reward` threshold."""
    return bool(threshold_reached(lane.account.drought, lane.policy.no_reward))


def pause_of(lane: Lane, barren: Sequence[Run], base: str) -> Held:
    """Return the pause fact, with its report. `unrewarded_runs` are the latest runs that earned nothing."""
    drought = lane.account.drought
    name = threshold_reached(drought, lane.policy.no_reward)
    events = {event for run in barren if run.rewarded for event in run.rewarded.evidence.events}
    missing = ["work that lands beyond the loop's own notes", *(f"movement of {metric}" for metric in lane.metrics)]
    lines = [
        f"Reason: the no-reward threshold of {amount_text(name, lane.policy.no_reward[name])} is reached.",
        f"Spent since the last reward: {amounts_text(drought)}.",
        f"Missing: {'; '.join(missing)}.",
        f"Likely causes: {'; '.join(cause for event, cause in _CAUSES.items() if event in events) or 'not known'}.",
        *(f"Run {run.number} ({run.rewarded and run.rewarded.reward}): {run.reason}" for run in barren),
        *(f"Strategy already used: {strategy}" for strategy in lane.account.strategies[-5:]),
        *([f"It needs one of: {', '.join(lane.policy.resume_when)}."] if lane.policy.resume_when else []),
        f"To go on: {_cure(lane)}",
    ]
    reason = f"no reward for {amounts_text({name: drought[name]})}; it needs a refund and a new strategy"
    return Held("no_reward", reason, "\n".join(lines), lane.checks, base)


def why_not_resume(lane: Lane, signal: Signal, base: str | None) -> str:
    """Return why the no-reward rules refuse the signal, or "" if they allow it. `base` is the base's current tip."""
    if signal.strategy and lane.account.has_tried(signal.strategy):
        return "that strategy has been used already; say what will be different"
    holds = [each.hold for each in lane.crew if each.hold and each.hold.cause == "no_reward"]
    resumes = signal.name == "resume" or signal.refund or signal.strategy
    if not resumes or not (holds or (is_due(lane) and lane.history.hold)):
        return ""
    if not (signal.refund and signal.strategy):
        return f"the lane has earned no reward, so it needs a refund and a new strategy: {_cure(lane)}"
    if holds and (held := holds[0].held) and lane.policy.resume_when:
        happened = {
            "new_validator_added": bool(set(lane.checks) - set(held.checks)),
            "new_evidence_arrived": base != held.base,
            "dependency_unblocked": base != held.base,
            "bridge_target_changed": signal.name != "resume" or lane.account.retargeted_at >= holds[0].since,
        }
        if not any(happened.get(event, True) for event in lane.policy.resume_when):
            return f"the lane resumes only on {listed(lane.policy.resume_when, 6)}, and that has not happened"
    return ""


def _cure(lane: Lane) -> str:
    return f"loop-tui signal resume --lane {lane.spec.lane} --refund usd=5 --strategy TEXT"
