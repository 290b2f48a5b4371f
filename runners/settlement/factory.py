"""Chooses the kind of settlement from a lane's `workspace` setting."""

from runners.context.worker_context import WorkerContext
from runners.settlement.base import Settlement
from runners.settlement.in_place import InPlaceSettlement
from runners.settlement.worktree import WorktreeSettlement


def settlement_of(context: WorkerContext) -> Settlement:
    """Return an in-place or a worktree settlement, as the worker's settings require."""
    return InPlaceSettlement(context) if context.worker.settings.in_place else WorktreeSettlement(context)
