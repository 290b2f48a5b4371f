"""The context in which the guard checks a line."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lanes.side_effects import Objection


class Scope(NamedTuple):
    """Where a shell line runs, and what it may do there."""

    workspace: str  # absolute, resolved
    cwd: str  # where the line starts
    branch: str | None = None  # the agent's own; with None the branch rules do not apply
    branches: Sequence[str] = ()  # the other local branches
    never: Sequence[str] = ()
    allow: Sequence[str] = ()
    read_only: bool = False
    may_write: Callable[[str], Objection | None] = lambda path: None  # gets absolute paths
    checkout: str = ""  # the operator's checkout

    def is_scratch(self, path: str) -> bool:
        """Return whether the path is below a temp folder, and overlaps neither the workspace nor the checkout."""
        ours = filter(None, (self.workspace, self.checkout))
        apart = not any(within(path, folder) or within(folder, path) for folder in ours)
        return apart and any(path != folder and within(path, folder) for folder in temp_folders())


def within(path: str, folder: str) -> bool:
    """Return whether the path is the folder or is below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def temp_folders() -> tuple[str, ...]:
    """Return the temp folders, starting with the one in use."""
    chosen = os.environ.get("TMPDIR", "").rstrip("/") or "/tmp"
    return (chosen, "/tmp", "/var/tmp", "/dev/shm", "/private/tmp")
