"""What git says is committed, and what is not."""

from pathlib import Path

from lanes.git import Git
from lanes.globs import matches
from lanes.layouts.desk import Turn
from lanes.model import LanePaths


def uncommitted(root: Path, paths: LanePaths) -> list[str]:
    """Without the punch list and the journal, which wait for the next run's commit."""
    return [path for path in Git(root).dirty_paths() if not matches(path, paths.notes)]


def shipped_files(root: Path, turn: Turn) -> tuple[str, ...]:
    """Those of the run's files that are in the commits that landed."""
    if not (turn.verdict == "accepted" and turn.files and turn.commits):
        return ()
    shas = (commit.sha for commit in turn.commits)
    committed = set(Git(root).names("log", "--no-walk", "--format=", "--name-only", "--no-renames", "-z", *shas, "--"))
    return tuple(file for file in turn.files if file in committed)
