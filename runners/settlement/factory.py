"""Chooses the kind of settlement from a lane's `workspace` setting."""

from collections.abc import Callable

from lanes.model.workspace_kind import WorkspaceName
from runners.context.services import WorkerServices
from runners.settlement.base import Settlement
from runners.settlement.clone import CloneSettlement
from runners.settlement.in_place import InPlaceSettlement

_SETTLEMENTS: dict[WorkspaceName, Callable[[WorkerServices], Settlement]] = {
    "worktree": CloneSettlement,
    "in-place": InPlaceSettlement,
}


def settlement_of(services: WorkerServices) -> Settlement:
    """Return the settlement for a clone or for the checkout, as the worker's settings require."""
    return _SETTLEMENTS[services.context.worker.settings.workspace](services)
