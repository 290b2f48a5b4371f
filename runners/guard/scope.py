"""The context in which the guard checks a line."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lanes.model.side_effects import Denial


class GuardScope(NamedTuple):
    """Where a shell line runs, and what it may do there."""

    workspace: str  # absolute, resolved
    cwd: str  # where the line starts
    branch: str | None = None  # the agent's own; with None the branch rules do not apply
    branches: Sequence[str] = ()  # the other local branches
    never: Sequence[str] = ()
    allow: Sequence[str] = ()
    read_only: bool = False
    check_write: Callable[[str], Denial | None] = lambda path: None  # gets absolute paths
    checkout: str = ""  # the operator's checkout

    def is_scratch(self, path: str) -> bool:
        """Return whether the path is below a temp folder, and overlaps neither the workspace nor the checkout."""
        protected = filter(None, (self.workspace, self.checkout))
        is_separate = not any(is_within(path, folder) or is_within(folder, path) for folder in protected)
        return is_separate and any(path != folder and is_within(path, folder) for folder in temp_folders())


def is_within(path: str, folder: str) -> bool:
    """Return whether the path is the folder or is below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def temp_folders() -> tuple[str, ...]:
    """Return the temp folders, starting with the one in use."""
    chosen = os.environ.get("TMPDIR", "").rstrip("/") or "/tmp"
    return (chosen, "/tmp", "/var/tmp", "/dev/shm", "/private/tmp")
