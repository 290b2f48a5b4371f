"""Measures a lane's metrics on the base, and evaluates its triggers."""

from lanes.errors import LoopError
from lanes.facts import Checked, Measured
from lanes.pattern import Pattern
from lanes.text import one_line
from lanes.times import span
from runners.examination import Examination
from runners.merge_queue import MergeQueue

_NUMBER = Pattern(r"(?<![\w.,])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:[eE][+-]?\d{1,2})?(?![\d,]|\.\d)")


def measure(queue: MergeQueue, commit: str, run: str = "") -> tuple[dict[str, float], str]:
    """Measure and record the metrics at `commit`. Return their values, and an error message if any is missing.

    The caller must hold the merge queue's lock.
    """
    duty, shell = queue.duty, queue.shell_at(commit, run)
    if red := shell.set_up():
        return {}, f"set-up {red.summary}"
    values, problem = {}, ""
    for name, metric in duty.lane.policy.metrics.items():
        red = shell.once(metric.command, "metric")
        if numbers := None if red else _NUMBER.findall(shell.results[-1].summary):
            values[name] = float(numbers[-1].replace(",", ""))
        else:
            problem = f"metric {name}: " + (
                red.summary if red else f"`{one_line(metric.command, 80)}` printed no number"
            )
    if duty.account().measured != Measured(commit, values):
        duty.record.add(duty.spec.lane, Measured(commit, values))
    return values, problem


def movement(queue: MergeQueue, run: str, landed: Checked | None) -> dict[str, tuple[float, float]]:
    """Return each metric's value before and after a run, excluding changes from other workers' landings."""
    with queue.turn():
        known, tip = queue.duty.account().measured, queue.base.tip()
        old, new = (landed.old, landed.new) if landed else (tip, tip)
        if known and known.commit == old:
            before = known.values
        elif landed:
            before = measure(queue, old, run)[0]
        else:
            return {}
        after = measure(queue, new, run)[0]
    return {name: (before[name], value) for name, value in after.items() if name in before}


def why_due(queue: MergeQueue) -> str:
    """Describe the triggers that fire, for the prompt, or return "" if none does.

    Raise LoopError if a metric cannot be measured, unless a failing base has fired a trigger.
    """
    duty, lane = queue.duty, queue.duty.lane
    kinds = {trigger.kind for trigger in lane.policy.triggers}
    with queue.turn():
        tip = queue.base.tip()
        values, problem = measure(queue, tip) if lane.metrics else ({}, "")
        red = Examination(queue, "").recheck_base(tip) if "gate_failed" in kinds else None
    if problem and not red:
        raise LoopError(problem)
    reasons = [f"{queue.base.name} is red: {red.report}"] if red else []
    for trigger in lane.policy.triggers:
        if trigger.kind == "metric_below_target":
            if trigger.value and trigger.value not in lane.metrics:
                raise LoopError(
                    f"a trigger names the metric `{one_line(trigger.value, 60)}`, which the lane does not have"
                )
            short = [
                name for name, value in values.items() if lane.metrics[name].gap(value) and trigger.value in ("", name)
            ]
            reasons += [f"{name} has not reached its target." for name in short]
        elif trigger.kind == "evidence_stale_days":
            latest = lane.account.evidence_at
            if latest is None or duty.clock.now() - latest >= float(trigger.value) * 86400:
                reasons.append(
                    f"The latest evidence is {span(duty.clock.now() - latest)} old."
                    if latest
                    else "There is no evidence yet."
                )
    return "\n".join(reasons)
