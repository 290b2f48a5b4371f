"""Finds the class of workspace that a lane's settings ask for."""

from lanes.model.workspace_kind import WorkspaceName
from lanes.settings.schema import EffectiveSettings
from runners.workspace.base import Workspace
from runners.workspace.checkout import InPlaceWorkspace
from runners.workspace.lane_clone import CloneWorkspace

_CLASSES: dict[WorkspaceName, type[Workspace]] = {"worktree": CloneWorkspace, "in-place": InPlaceWorkspace}


def workspace_class(settings: EffectiveSettings) -> type[Workspace]:
    """Return the class, whose static methods serve code that has no workspace open, such as a prompt's preview."""
    return _CLASSES[settings.workspace_kind.name]
