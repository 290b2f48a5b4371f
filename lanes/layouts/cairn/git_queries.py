"""Asks git which files are uncommitted, and which a run has landed."""

from pathlib import Path

from lanes.layouts.shared.file_editor import RunInfo
from lanes.model.types import LanePaths
from lanes.repo.git import Git
from lanes.util.globs import matches


def uncommitted_paths(root: Path, paths: LanePaths) -> list[str]:
    """Return the uncommitted paths, except the punch list and the journals, which go into the next run's commit."""
    return [path for path in Git(root).dirty_paths() if not matches(path, paths.notes)]


def shipped_files(root: Path, run_info: RunInfo) -> tuple[str, ...]:
    """Return the run's changed files that are in the commits that landed."""
    if not (run_info.verdict == "accepted" and run_info.changed_files and run_info.commits):
        return ()
    shas = (commit.sha for commit in run_info.commits)
    committed = set(
        Git(root).list_paths("log", "--no-walk", "--format=", "--name-only", "--no-renames", "-z", *shas, "--")
    )
    return tuple(file for file in run_info.changed_files if file in committed)
