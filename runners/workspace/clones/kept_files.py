"""Keeps the files that git does not hold and that would otherwise go with a workspace."""

import filecmp
import shutil
import tempfile
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lanes.repo.paths import Repo
from lanes.settings.toolchain import detect_toolchain
from lanes.util.errors import FileError
from lanes.util.files import write_bytes
from lanes.util.text import format_names
from runners.workspace.clones.clone import Clone
from runners.workspace.clones.nested_repositories import NestedRepository, embed_git_dirs, find_nested_work
from runners.workspace.clones.setup_state import is_cache, is_within

KEPT_FOLDER = "_kept"  # beside the workspaces; no lane can have this name


class KeptFiles(NamedTuple):
    """Files that were moved out of a workspace, and the folder that has them now."""

    paths: list[str]
    folder: Path

    def __str__(self) -> str:
        return f"{format_names(self.paths)}, which git does not hold, kept in {self.folder}"


def ignored_work(clone: Clone, other_than: Collection[str] = ()) -> list[str]:
    """Return the ignored files and folders that a run made, without dependencies, caches and unchanged copies.

    What set-up made counts, ignored or not, if it has changed since the first set-up: a run may have written there.
    """
    listed = clone.git.list_paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    listed += clone.setup.unignored_products()
    products, set_up_at, skipped = clone.setup.load().products, clone.first_setup_time(), tuple(other_than)
    with suppress(FileError):
        skipped += tuple(detect_toolchain(clone.path).caches)

    def is_work(path: str) -> bool:
        file, original = clone.path / path, clone.repo.root / path
        if is_within(path, skipped) or is_cache(path):
            return False
        if file.is_dir() and not file.is_symlink():
            is_tagged = (file / "CACHEDIR.TAG").exists()  # as Cargo's `target` has
            return not is_tagged and any(is_work(f"{path}/{entry.name}") for entry in file.iterdir())
        if is_within(path, products) and file.lstat().st_ctime_ns <= set_up_at:
            return False
        if file.is_symlink():
            return True
        return file.is_file() and not (original.is_file() and filecmp.cmp(file, original, shallow=False))

    return list(filter(is_work, _outermost([path.rstrip("/") for path in listed])))


def _outermost(paths: list[str]) -> list[str]:
    unique = dict.fromkeys(paths)
    return [path for path in unique if not any(str(parent) in unique for parent in Path(path).parents)]


def keep_work_outside_git(clone: Clone, other_than: Collection[str] = ()) -> KeptFiles | None:
    """Move the clone's `ignored_work`, and its nested repositories that have work, to a folder of their own.

    Return None if there are none.
    """
    nested = [each.path for each in find_nested_work(clone, None)]
    return move_out(clone, _outermost([*ignored_work(clone, other_than), *nested]))


def move_out(clone: Clone, paths: list[str]) -> KeptFiles | None:
    """Move these files and folders of the clone to a folder of their own. Return None if there are none."""
    if not paths:
        return None
    folder = new_kept_folder(clone.repo, clone.path.name)
    for path in paths:
        if (nested := NestedRepository(clone.git, path)).is_checked_out:
            embed_git_dirs(clone, nested)
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(clone.path / path, folder / path)
    return KeptFiles(paths, folder)


def keep_copies(repo: Repo, worker: str, files: Mapping[str, bytes]) -> KeptFiles | None:
    """Write these contents to a folder of their own. Return None if there are none."""
    if not files:
        return None
    folder = new_kept_folder(repo, worker)
    for path, data in files.items():
        write_bytes(folder / path, data)
    return KeptFiles(list(files), folder)


def new_kept_folder(repo: Repo, name: str) -> Path:
    (repo.workspaces_dir / KEPT_FOLDER).mkdir(mode=0o700, parents=True, exist_ok=True)
    return Path(
        tempfile.mkdtemp(prefix=f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-", dir=repo.workspaces_dir / KEPT_FOLDER)
    )
