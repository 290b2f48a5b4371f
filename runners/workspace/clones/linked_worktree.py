"""Turns a linked worktree, which release 0.1 used as a workspace, into a plain folder that a clone can take over."""

import os
import shutil
from pathlib import Path

from lanes.repo.git import Git, git_dir_of
from lanes.repo.paths import CHECKOUT_POINTER, Repo
from lanes.util.files import list_names, read_tail, remove_tree
from runners.workspace.clones.setup_state import STATE_FILE


class LinkedWorktree:
    """The repository's registration of a linked worktree at one of our paths, if it has one."""

    def __init__(self, repo: Repo, path: Path) -> None:
        self._path = path
        folders = (repo.common_dir / "worktrees" / name for name in list_names(repo.common_dir / "worktrees"))
        # Only the last part of the path is compared, because the repository may have been moved or copied.
        self._admin_dir = next(
            (
                folder
                for folder in folders
                if (folder / CHECKOUT_POINTER).exists()
                and Path(read_tail(folder / "gitdir", 4096).strip()).parent.name == path.name
            ),
            None,
        )

    def detach(self) -> str | None:
        """Remove the worktree's link to the repository, and return its HEAD. Return None if it is no worktree."""
        head = None
        if self._admin_dir and self._path.is_dir():
            head = (
                Git(self._path).try_run("--git-dir", str(self._admin_dir), "rev-parse", "--verify", "-q", "HEAD").text
            )
            self._embed_submodules(self._admin_dir / "modules")
        if (self._path / ".git").is_file():
            (self._path / ".git").unlink()
        return head or None

    def _embed_submodules(self, modules: Path) -> None:
        """Move each submodule's git folder into the submodule, the innermost first."""
        if not modules.is_dir():
            return
        for folder, _, files in os.walk(self._path, topdown=False):
            if ".git" in files and (git_dir := git_dir_of(Path(folder))).is_relative_to(modules) and git_dir.is_dir():
                Git(self._path).try_run("config", "--file", str(git_dir / "config"), "--unset", "core.worktree")
                Path(folder, ".git").unlink()
                shutil.move(git_dir, Path(folder, ".git"))

    def finish(self) -> None:
        """Hand the state of the set-up to the new clone, and remove the registration."""
        if self._admin_dir:
            if (self._admin_dir / STATE_FILE).exists():
                shutil.copy(self._admin_dir / STATE_FILE, git_dir_of(self._path))
            remove_tree(self._admin_dir)
