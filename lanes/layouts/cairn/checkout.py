"""Asks git which files are uncommitted, and which a run has landed."""

from pathlib import Path

from lanes.git import Git
from lanes.globs import matches
from lanes.layouts.desk import Turn
from lanes.model import LanePaths


def uncommitted(root: Path, paths: LanePaths) -> list[str]:
    """Return the uncommitted paths, except the punch list and the journals, which go into the next run's commit."""
    return [path for path in Git(root).dirty_paths() if not matches(path, paths.notes)]


def shipped_files(root: Path, turn: Turn) -> tuple[str, ...]:
    """Return the run's changed files that are in the commits that landed."""
    if not (turn.verdict == "accepted" and turn.files and turn.commits):
        return ()
    shas = (commit.sha for commit in turn.commits)
    committed = set(Git(root).names("log", "--no-walk", "--format=", "--name-only", "--no-renames", "-z", *shas, "--"))
    return tuple(file for file in turn.files if file in committed)
