"""Pauses a worker between runs when it reaches a checkpoint or stops earning rewards."""

from lanes.reward import threshold_reached
from runners import no_reward
from runners.base_branch import BaseBranch
from runners.checkpoints import count_began, due_hold, shipped
from runners.chronicle import describe, write_recap
from runners.duty import Duty
from runners.settlements import settlement_of


def pause_if_barren(duty: Duty) -> None:
    """Pause the worker if the lane's spending since its last reward has reached the `no_reward` threshold."""
    if not threshold_reached(duty.account().drought, duty.lane.policy.no_reward):
        return
    with duty.record.transaction():  # a refund may come at any moment
        lane = duty.look()
        if no_reward.is_due(lane) and lane.is_working and not (lane.history.hold or lane.files.claim):
            barren = list(filter(None, map(duty.record.run, lane.account.barren)))
            duty.add(no_reward.pause_of(lane, barren, BaseBranch(duty.repo, duty.site.base).tip()))


def pause_if_due(duty: Duty) -> bool:
    """Pause the worker if a `checkpoint` or `stop_on` condition is met, and return whether it was paused.

    The layout writes its summary first, so the caller need not write another.
    """
    if not (duty.lane.policy.checkpoint or duty.lane.policy.stop_on):
        return False
    lane, now = duty.look(), duty.clock.now()
    runs = duty.record.runs_since(duty.name, count_began(lane.history, now))
    held = due_hold(lane, len(describe(duty.repo.git, shipped(runs))), now)
    if held:
        # Drop the advice on how to resume, which is for the operator and does not belong in the journal.
        write_recap(
            settlement_of(duty), held.reason if held.cause == "stop_on" else held.reason.partition("; ")[0], held
        )
        duty.add(held)
    return held is not None
