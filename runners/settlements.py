"""Chooses a lane's settlement by its `workspace`."""

from runners.duty import Duty
from runners.in_place.settlement import InPlaceSettlement
from runners.settlement import Settlement
from runners.worktree_settlement import WorktreeSettlement


def settlement_of(duty: Duty) -> Settlement:
    return InPlaceSettlement(duty) if duty.lane.policy.in_place else WorktreeSettlement(duty)
