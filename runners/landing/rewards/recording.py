"""Records each run's reward, and the lane's return on investment (ROI) after it."""

from contextlib import suppress

from msgspec import structs

from lanes.model.spending.budget import sum_amounts
from lanes.model.spending.reward import RewardEvidence, compute_roi, dimension_at_threshold, reward_for, roi_decision
from lanes.model.types import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES
from lanes.record.budget_balances import worker_histories
from lanes.record.facts import CheckedCommit, RewardWithdrawal, RoiComputed, RunRewarded, RunSettled
from lanes.record.run import IMPLEMENT, NESTED, Run
from runners.context.signal_watcher import Interrupted
from runners.context.worker_context import WorkerContext
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.rewards.evidence import RunEffects, adds_nothing, gather_evidence
from runners.landing.rewards.metrics import metric_changes

_EXCUSED_OUTCOMES = (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES, "cancelled", "lost")


def record_reward(
    queue: MergeQueue, settled: RunSettled, landed: CheckedCommit | None, earlier: list[str], effects: RunEffects
) -> None:
    """Record the reward for a settled run, or withdraw it if the run was undone.

    `earlier` are the runs whose held work has landed together with this run's.
    """
    context, run = queue.context, queue.context.record.run(settled.run)
    if run and settled.verdict == "undone":
        withdraw_reward(context, run)
        return
    if run is None or run.role != IMPLEMENT or (run.rewarded and run.rewarded.counts and not landed):
        return
    evidence = gather_evidence(
        queue, run, settled, landed or (settled.candidate.checked if settled.candidate else None), effects
    )
    is_held = settled.verdict == "candidate"
    if is_held and not effects.tampered and adds_nothing(queue, settled):  # the hold is due to an earlier run
        is_held, evidence = False, structs.replace(evidence, events=(), deltas=())
    unrewarded_runs = [
        each for each in map(context.record.run, earlier) if each and not (each.rewarded and each.rewarded.counts)
    ]
    if unrewarded_runs and run.rewarded and run.rewarded.counts:
        run = unrewarded_runs.pop()
    is_excused = not landed and (
        run.outcome in _EXCUSED_OUTCOMES or bool(run.attach) or (settled.verdict is None and run.outcome == "success")
    )
    if run.rewarded and settled.verdict in ("conflict", "failed_checks") and context.history().forge.pull_request:
        is_excused = True  # it had passed, and other work has come in while it waited for people
    if not (is_held or is_excused):
        evidence = _with_metrics(queue, run, landed, evidence)
    events = evidence.events or (() if is_held or is_excused else ("cost_without_new_evidence",))
    reward = reward_for(events, context.worker.settings.rewards)
    is_excused |= run.plan_only and reward == "none"  # it was only asked to replan
    fact = RunRewarded(
        run=run.id,
        reward=None if is_held and reward != "negative" else reward,
        counts=not (is_held or is_excused),
        cost=_total_cost(context, run),
        evidence=structs.replace(evidence, events=events),
        escalated=settled.candidate is not None and not settled.candidate.cleared,
        finishes_item=is_held and context.history().has_finished_item and not run.is_held_by_gate,
        finishes_task=bool(landed and landed.claim),
    )
    if fact == run.rewarded:
        return
    with context.record.transaction():
        for other in unrewarded_runs:
            own = other.rewarded.evidence if other.rewarded else RewardEvidence()
            shared_evidence = structs.replace(own, events=events, validation=evidence.validation)
            context.record.add(
                context.spec.lane,
                structs.replace(fact, run=other.id, cost=_total_cost(context, other), evidence=shared_evidence),
            )
        context.record.add(context.spec.lane, fact)
        if fact.counts:
            record_roi(context, run.id)


def withdraw_reward(context: WorkerContext, run: Run) -> None:
    """Withdraw the reward of a run whose work has left the base. A penalty is kept.

    The spending since the last reward is not changed either, because an undo must not pause the lane.
    """
    earned = run.rewarded
    if not (earned and earned.counts and earned.reward in ("primary", "secondary", "weak")):
        return
    lane = context.spec.lane
    with context.record.transaction():
        stored_facts = (stored for stored in context.record.facts_of_kind(RunRewarded) if stored.lane == lane)
        latest = {
            stored.fact.run: (stored.at, stored.fact) for stored in stored_facts if isinstance(stored.fact, RunRewarded)
        }
        earned_at = latest.pop(run.id)[0]
        remaining_times = (
            at for at, each in latest.values() if each.counts and each.reward in ("primary", "secondary")
        )
        withdrawal = RewardWithdrawal(earned.reward, earned_at, max(remaining_times, default=None))
        evidence = structs.replace(earned.evidence, events=())
        context.record.add(lane, structs.replace(earned, reward="none", evidence=evidence, withdrawn=withdrawal))
        record_roi(context, run.id)


def _with_metrics(
    queue: MergeQueue, run: Run, landed: CheckedCommit | None, evidence: RewardEvidence
) -> RewardEvidence:
    """Return the evidence with the metrics' changes added, and a progress event if any of them improved."""
    metrics, changes = queue.context.worker.metrics, {}
    with suppress(Interrupted):
        changes = metric_changes(queue, run.id, landed) if metrics else {}
    readings = queue.context.lane_history().metric_readings
    improved = any(metrics[name].has_improved(*pair, readings.get(name, ())) for name, pair in changes.items())
    events = (*evidence.events, "metric_target_progress") if improved else evidence.events
    return structs.replace(evidence, metrics=changes, events=events)


def _total_cost(context: WorkerContext, run: Run) -> dict[str, float]:
    """Return what the run was charged, including its reviews and nested runs."""
    runs = [
        each
        for each in context.record.runs_since(context.name, run.started)
        if run.id in (each.id, each.parent) and each.role != NESTED
    ]
    return sum_amounts(amounts for each in runs for amounts in (each.charged or {}, each.nested_charges))


def record_roi(context: WorkerContext, run: str) -> None:
    """Compute and record the lane's ROI for the current week."""
    lane_history, settings, now = context.lane_history(), context.worker.settings, context.clock.now()
    spent = sum_amounts(
        history.spend.in_period("week", now)
        for history in worker_histories(context.spec.lane, context.record.histories())
    )
    rewards = lane_history.reward_counts.in_period("week", now)
    roi = compute_roi(rewards, spent, settings.roi)
    decision = roi_decision(
        roi, at_threshold=bool(dimension_at_threshold(lane_history.spend_since_reward, settings.no_reward))
    )
    context.record.add(context.spec.lane, RoiComputed(run, round(roi, 3), decision, spent, rewards))
