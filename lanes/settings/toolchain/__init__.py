"""Detects a repository's checks and set-up from its files. It runs none of them, because the viewer uses it too.

Each ecosystem has a module with a `detect` function and the names of the files that it reads. `detection` merges them.
"""

from lanes.settings.toolchain.base import Toolchain
from lanes.settings.toolchain.detection import (
    DEPENDENCY_FILES,
    detect_toolchain,
    detect_toolchain_at,
    watched_paths,
)
from lanes.settings.toolchain.environment import workspace_environment

__all__ = [
    "DEPENDENCY_FILES",
    "Toolchain",
    "detect_toolchain",
    "detect_toolchain_at",
    "watched_paths",
    "workspace_environment",
]
