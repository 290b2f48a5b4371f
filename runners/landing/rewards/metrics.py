"""Measures a lane's metrics on the base, and evaluates its triggers."""

import re

from lanes.record.facts import CheckedCommit, MetricsMeasured
from lanes.util.errors import LoopError
from lanes.util.text import one_line
from lanes.util.times import format_duration
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.verification import Verifier

_NUMBER = re.compile(r"(?<![\w.,])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:[eE][+-]?\d{1,2})?(?![\d,]|\.\d)")


def measure_metrics(queue: MergeQueue, commit: str, run: str = "") -> tuple[dict[str, float], str | None]:
    """Measure and record the metrics at `commit`. Return their values, and an error message if any is missing.

    The caller must hold the merge queue's lock.
    """
    context, shell = queue.context, queue.checker(run).shell_at(commit)
    if failed := shell.set_up():
        return {}, f"set-up {failed.summary}"
    values, problem = {}, None
    for name, metric in context.worker.settings.metrics.items():
        failed = shell.run_once(metric.command, "metric")
        if numbers := None if failed else _NUMBER.findall(shell.results[-1].summary):
            values[name] = float(numbers[-1].replace(",", ""))
        else:
            problem = f"metric {name}: " + (
                failed.summary if failed else f"`{one_line(metric.command, 80)}` printed no number"
            )
    if context.lane_history().latest_metrics != MetricsMeasured(commit, values):
        context.record.add(context.spec.lane, MetricsMeasured(commit, values))
    return values, problem


def metric_changes(queue: MergeQueue, run: str, landed: CheckedCommit | None) -> dict[str, tuple[float, float]]:
    """Return each metric's value before and after a run, excluding changes from other workers' landings."""
    with queue.locked():
        last_measured, tip = queue.context.lane_history().latest_metrics, queue.base.tip()
        old, new = (landed.old, landed.new) if landed else (tip, tip)
        if last_measured and last_measured.commit == old:
            before = last_measured.values
        elif landed:
            before = measure_metrics(queue, old, run)[0]
        else:
            return {}
        after = measure_metrics(queue, new, run)[0]
    return {name: (before[name], value) for name, value in after.items() if name in before}


def evaluate_triggers(queue: MergeQueue) -> str | None:
    """Describe the triggers that fire, for the prompt, or return None if none does.

    Raise LoopError if a metric cannot be measured, unless a failing base has fired a trigger.
    """
    context, worker = queue.context, queue.context.worker
    kinds = {trigger.kind for trigger in worker.settings.triggers}
    with queue.locked():
        tip = queue.base.tip()
        values, problem = measure_metrics(queue, tip) if worker.metrics else ({}, None)
        failed = Verifier(queue, "").recheck_base(tip) if "gate_failed" in kinds else None
    if problem and not failed:
        raise LoopError(problem)
    reasons = [f"{queue.base.name} fails its checks: {failed.report}"] if failed else []
    for trigger in worker.settings.triggers:
        if trigger.kind == "metric_below_target":
            if trigger.value and trigger.value not in worker.metrics:
                raise LoopError(
                    f"a trigger names the metric `{one_line(trigger.value, 60)}`, which the lane does not have"
                )
            below_target = [
                name
                for name, value in values.items()
                if worker.metrics[name].gap(value) and trigger.value in ("", name)
            ]
            reasons += [f"{name} has not reached its target." for name in below_target]
        elif trigger.kind == "evidence_stale_days":
            latest = worker.lane_history.evidence_at
            if latest is None or context.clock.now() - latest >= float(trigger.value) * 86400:
                reasons.append(
                    f"The latest evidence is {format_duration(context.clock.now() - latest)} old."
                    if latest
                    else "There is no evidence yet."
                )
    return "\n".join(reasons) or None
