"""Chooses the kind of settlement from a lane's `workspace` setting."""

from runners.duty import WorkerContext
from runners.in_place.settlement import InPlaceSettlement
from runners.settlement import Settlement
from runners.worktree_settlement import WorktreeSettlement


def settlement_of(context: WorkerContext) -> Settlement:
    """Return an in-place or a worktree settlement, as the worker's settings require."""
    return InPlaceSettlement(context) if context.worker.settings.in_place else WorktreeSettlement(context)
