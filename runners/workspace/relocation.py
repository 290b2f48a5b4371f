"""Finds a workspace again after its repository has been moved. A copy of a repository takes nothing over."""

import shutil
from pathlib import Path

from lanes.repo.git import git_dir_of
from lanes.repo.paths import CHECKOUT_POINTER, is_checkout
from lanes.util.files import read_text
from runners.workspace.clone import Clone, git_dir_beside


def adopt_after_move(clone: Clone, recorded: Path) -> None:
    """Move the workspace at `recorded` to the clone's path, if the repository that it belonged to is gone."""
    if clone.path.exists() or recorded.name != clone.path.name or not recorded.is_dir():
        return
    if owner := read_text(git_dir_beside(recorded), CHECKOUT_POINTER) or read_text(clone.git_dir, CHECKOUT_POINTER):
        is_left_behind = Path(owner) == clone.repo.root or not is_checkout(Path(owner))
    else:  # a linked worktree, whose git folder was in the repository
        is_left_behind = (recorded / ".git").is_file() and not git_dir_of(recorded).exists()
    if not is_left_behind:
        return
    clone.repo.worktrees_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if git_dir_beside(recorded).exists() and not clone.git_dir.exists():
        clone.git_dir.parent.mkdir(exist_ok=True)
        shutil.move(git_dir_beside(recorded), clone.git_dir)
    shutil.move(recorded, clone.path)
    clone.setup.remove_dependencies()  # a virtual environment holds its own absolute path
