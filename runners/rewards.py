"""Records each run's reward, and the lane's return on investment (ROI) after it."""

from contextlib import suppress

from msgspec import structs

from lanes.budget import summed
from lanes.envelopes import crew_of
from lanes.facts import Appraised, Checked, Rewarded, Settled, Withdrawal
from lanes.model import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES
from lanes.reward import Evidence, decision_for, reward_for, roi_of, threshold_reached
from lanes.run import IMPLEMENT, NESTED, Run
from runners.duty import Duty, Interrupted
from runners.evidence import Conduct, adds_nothing, gather
from runners.merge_queue import MergeQueue
from runners.sensing import movement

_EXCUSED = (*UNCOUNTED_OUTCOMES, *OUTAGE_OUTCOMES, "cancelled", "lost")


def book_reward(
    queue: MergeQueue, settled: Settled, landed: Checked | None, earlier: list[str], conduct: Conduct
) -> None:
    """Record the reward for a settled run, or withdraw it if the run was undone.

    `earlier` are the runs whose held work has landed together with this run's.
    """
    duty, run = queue.duty, queue.duty.record.run(settled.run)
    if run and settled.verdict == "undone":
        _withdraw(duty, run)
        return
    if run is None or run.role != IMPLEMENT or (run.rewarded and run.rewarded.counts and not landed):
        return
    evidence = gather(
        queue, run, settled, landed or (settled.candidate.checked if settled.candidate else None), conduct
    )
    waits = settled.verdict == "candidate"
    if waits and not conduct.trespassed and adds_nothing(queue, settled):  # the hold is due to an earlier run
        waits, evidence = False, structs.replace(evidence, events=(), deltas=())
    waiting = [each for each in map(duty.record.run, earlier) if each and not (each.rewarded and each.rewarded.counts)]
    if waiting and run.rewarded and run.rewarded.counts:
        run = waiting.pop()
    is_excused = not landed and (run.outcome in _EXCUSED or (settled.verdict is None and run.outcome == "success"))
    if not (waits or is_excused):
        evidence = _with_metrics(queue, run, landed, evidence)
    events = evidence.events or (() if waits or is_excused else ("cost_without_new_evidence",))
    reward = reward_for(events, duty.lane.policy.rewards)
    is_excused |= run.plan_only and reward == "none"  # it was only asked to replan
    fact = Rewarded(
        run=run.id,
        reward=None if waits and reward != "negative" else reward,
        counts=not (waits or is_excused),
        cost=_cost(duty, run),
        evidence=structs.replace(evidence, events=events),
        escalated=settled.candidate is not None and not settled.candidate.cleared,
    )
    if fact == run.rewarded:
        return
    with duty.record.transaction():
        for other in waiting:
            own = other.rewarded.evidence if other.rewarded else Evidence()
            along = structs.replace(own, events=events, validation=evidence.validation)
            duty.record.add(
                duty.spec.lane, structs.replace(fact, run=other.id, cost=_cost(duty, other), evidence=along)
            )
        duty.record.add(duty.spec.lane, fact)
        if fact.counts:
            appraise(duty, run.id)


def _withdraw(duty: Duty, run: Run) -> None:
    """Withdraw the reward of an undone run. A penalty is kept.

    The spending since the last reward is not changed either, because an undo must not pause the lane.
    """
    earned = run.rewarded
    if not (earned and earned.counts and earned.reward in ("primary", "secondary", "weak")):
        return
    lane = duty.spec.lane
    with duty.record.transaction():
        entries = (entry for entry in duty.record.entries_of(Rewarded) if entry.lane == lane)
        latest = {entry.fact.run: (entry.at, entry.fact) for entry in entries if isinstance(entry.fact, Rewarded)}
        when = latest.pop(run.id)[0]
        standing = (at for at, each in latest.values() if each.counts and each.reward in ("primary", "secondary"))
        withdrawal = Withdrawal(earned.reward, when, max(standing, default=None))
        evidence = structs.replace(earned.evidence, events=())
        duty.record.add(lane, structs.replace(earned, reward="none", evidence=evidence, withdrawn=withdrawal))
        appraise(duty, run.id)


def _with_metrics(queue: MergeQueue, run: Run, landed: Checked | None, evidence: Evidence) -> Evidence:
    """Return the evidence with the metrics' changes added, and a progress event if any of them improved."""
    metrics, moved = queue.duty.lane.metrics, {}
    with suppress(Interrupted):
        moved = movement(queue, run.id, landed) if metrics else {}
    readings = queue.duty.account().readings
    gained = any(metrics[name].has_gained(*pair, readings.get(name, ())) for name, pair in moved.items())
    events = (*evidence.events, "metric_target_progress") if gained else evidence.events
    return structs.replace(evidence, metrics=moved, events=events)


def _cost(duty: Duty, run: Run) -> dict[str, float]:
    """Return what the run was charged, including its reviews and nested runs."""
    family = [
        each
        for each in duty.record.runs_since(duty.name, run.started)
        if run.id in (each.id, each.parent) and each.role != NESTED
    ]
    return summed(amounts for each in family for amounts in (each.charged or {}, each.nested))


def appraise(duty: Duty, run: str) -> None:
    """Compute and record the lane's ROI for the current week."""
    account, policy, now = duty.account(), duty.lane.policy, duty.clock.now()
    spent = summed(history.spend.within("week", now) for history in crew_of(duty.spec.lane, duty.record.histories()))
    rewards = account.rewards.within("week", now)
    roi = roi_of(rewards, spent, policy.roi)
    decision = decision_for(roi, at_threshold=bool(threshold_reached(account.drought, policy.no_reward)))
    duty.record.add(duty.spec.lane, Appraised(run, round(roi, 3), decision, spent, rewards))
