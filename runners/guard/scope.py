"""The context in which the guard checks a line."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lanes.model.side_effects import Denial


class GuardScope(NamedTuple):
    """Where a shell line runs, and what it may do there."""

    workspace: str  # absolute, resolved
    cwd: str  # where the line starts
    branch: str | None = None  # that a run must stay on in place; None for a person's session or a script
    never: Sequence[str] = ()
    allow: Sequence[str] = ()
    read_only: bool = False
    deny_force: bool = False
    check_write: Callable[[str], Denial | None] = lambda path: None  # gets absolute paths
    checkout: str = ""  # the operator's checkout, if that may be another folder than the workspace
    is_confined: bool = False  # the sandbox protects what is outside the workspace
    # For a run in place: the operator's uncommitted and ignored files, relative to the workspace.
    operator_files: Sequence[str] = ()
    operator_edits: Sequence[str] = ()  # the tracked ones among them
    operator_untracked: Sequence[str] = ()  # the untracked ones that are not ignored

    @property
    def is_in_checkout(self) -> bool:
        """Whether the workspace is the operator's checkout, and not a private clone."""
        return self.checkout in ("", self.workspace)

    def is_scratch(self, path: str | None) -> bool:
        """Return whether the path is below a temp folder, and overlaps neither the workspace nor the checkout."""
        if path is None:
            return False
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
