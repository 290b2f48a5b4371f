"""Keeps copies of the checkout's untracked files outside git, because a ref may be cloned or pushed."""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from lanes.repo.paths import Repo
from runners.workspace.clones.kept_files import KEPT_FOLDER, KeptFiles, new_kept_folder


class UntrackedCopies:
    """A folder with the latest copy of some untracked files. A file is copied again only when it has changed."""

    def __init__(self, repo: Repo, lane: str, name: str) -> None:
        self._repo, self._lane = repo, lane
        self.folder = repo.workspaces_dir / KEPT_FOLDER / f"_{lane}-{name}"

    def paths(self) -> list[str]:
        found = (path for path in self.folder.rglob("*") if path.is_symlink() or path.is_file())
        return sorted(str(path.relative_to(self.folder)) for path in found)

    def is_current(self, path: str) -> bool:
        """Return whether the checkout's file is as it was when it was copied."""
        return _signature(self._repo.root / path) == _signature(self.folder / path)

    def copy(self, paths: Iterable[str]) -> None:
        """Copy the files that are new or have changed. One that has just gone or cannot be read is skipped."""
        for path in paths:
            original = self._repo.root / path
            if (original.is_symlink() or original.is_file()) and not self.is_current(path):
                self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileNotFoundError, PermissionError):
                    copy_file(original, self.folder / path)

    def retain(self, paths: Collection[str]) -> None:
        """Delete the copies of all other files."""
        for path in set(self.paths()).difference(paths):
            (self.folder / path).unlink()

    def keep(self, paths: list[str]) -> KeptFiles | None:
        """Move these copies to a folder in which they stay. Return None if there are none."""
        if not paths:
            return None
        folder = new_kept_folder(self._repo, self._lane)
        for path in paths:
            os.renames(self.folder / path, folder / path)
        return KeptFiles(paths, folder)


def copy_file(source: Path, target: Path) -> None:
    """Copy a file or a link with its mode and time, in place of whatever is at `target` or on the way to it."""
    for parent in reversed(target.parents):
        if os.path.lexists(parent) and not parent.is_dir():
            parent.unlink()
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    draft = target.with_name(f".loop-tui-{os.getpid()}.tmp")
    try:
        shutil.copy2(source, draft, follow_symlinks=False)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _signature(path: Path) -> tuple[int, int] | None:
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
