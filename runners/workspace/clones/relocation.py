"""Finds a workspace again after its repository has been moved. A copy of a repository takes nothing over."""

from pathlib import Path

from lanes.repo.git import git_dir_of
from lanes.repo.paths import CHECKOUT_POINTER, Repo, is_checkout
from lanes.util.files import read_text
from runners.workspace.clones.clone import Clone, git_dir_beside, move_clone, owner_id, set_aside_path


def adopt_after_move(clone: Clone, recorded: Path) -> None:
    """Move the workspace at `recorded` to the clone's path, if it is this repository's and was left behind."""
    if recorded == clone.path or recorded.name != clone.path.name or clone.git_dir.exists():
        return
    own_id = clone.repo.stored_id()
    if own_id and git_dir_beside(aside := set_aside_path(recorded, own_id)).exists():
        recorded = aside  # by a new repository at the old path
    if not (recorded.exists() and clone.path.exists()) and _is_left_behind(recorded, clone.repo):
        clone.repo.workspaces_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        move_clone(recorded, clone.path)
        clone.setup.remove_dependencies()  # a virtual environment holds its own absolute path


def _is_left_behind(workspace: Path, repo: Repo) -> bool:
    git_dir = git_dir_beside(workspace)
    if not (pointer := read_text(git_dir, CHECKOUT_POINTER)):  # a linked worktree, whose git folder has moved
        return (workspace / ".git").is_file() and not git_dir_of(workspace).exists()
    old_root, owner = Path(pointer), owner_id(git_dir)
    if owner and owner != repo.stored_id():
        return False
    return old_root == repo.root or not is_checkout(old_root) or bool(owner and Repo(old_root).stored_id() != owner)
