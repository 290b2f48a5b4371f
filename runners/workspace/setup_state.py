"""Remembers what the set-up commands made in a clone, so that it is neither counted as work nor made again."""

import hashlib
import os
from pathlib import Path

import msgspec

from lanes.repo.git import Git, git_dir_of
from lanes.settings import toolchain
from lanes.util.files import list_names, write_text

STATE_FILE = "loop-tui-setup"  # in the clone's git folder
DEPENDENCY_FOLDERS = (".venv", "venv", ".tox", "node_modules", "vendor", ".bundle", "deps", ".deps")


class SetupState(msgspec.Struct, frozen=True):
    """What the set-up commands last produced in a clone, as stored on disk."""

    digest: str = ""
    durable: tuple[str, ...] = ()  # dependencies and copied files, which are not built from a commit's code
    built: tuple[str, ...] = ()  # all else that it made, which may be stale for any other commit
    loose: tuple[str, ...] = ()  # the files in `built` that git does not ignore; they do not count as work

    @property
    def products(self) -> tuple[str, ...]:
        return *self.durable, *self.built


class SetupTracker:
    """Reads and writes one clone's `SetupState`."""

    def __init__(self, git: Git) -> None:
        self.git, self.path = git, git.folder

    @property
    def _file(self) -> Path:
        return git_dir_of(self.path) / STATE_FILE

    def untracked_paths(self, copies: tuple[str, ...]) -> set[str]:
        """Return the untracked paths, including ignored ones.

        Compiled Python is left out, because if it were kept it could be loaded in place of a changed source file.
        """
        paths = [path.rstrip("/") for path in self.git.list_paths("ls-files", "-z", "--others", "--directory")]
        # A folder that was made only to hold a copy may come to hold work too, so its entries are listed instead.
        parents = {str(folder) for copy in copies for folder in Path(copy).parents}
        for path in paths:
            if path in parents:
                paths.extend(f"{path}/{name}" for name in list_names(self.path / path))
        return {path for path in paths if path not in parents and "__pycache__" not in path}

    def unignored_files(self) -> list[str]:
        """Return the untracked files that git would add."""
        return self.git.list_paths("ls-files", "-z", "--others", "--exclude-standard")

    def unignored_products(self) -> list[str]:
        """Return the files that set-up created and that git would add."""
        known = self.load()
        loose = set(known.loose)
        found = self.unignored_files() if known.durable or loose else []
        return [path for path in found if path in loose or is_within(path, known.durable)]

    def load(self) -> SetupState:
        """Return what set-up last produced here, or an empty state if that is unknown."""
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=SetupState)
        except (OSError, msgspec.DecodeError):
            return SetupState()

    def save(self, digest: str, products: set[str], keep: tuple[str, ...]) -> None:
        """Store what set-up produced. `keep` names durable paths, besides the usual dependency folders."""
        names = {*DEPENDENCY_FOLDERS, *keep}
        durable = {
            path
            for path in products
            if is_within(path, keep) or path.endswith(".egg-info") or names & set(path.split("/"))
        }
        built = tuple(sorted(products - durable))
        known = self.load()
        new = tuple(path for path in built if path not in known.built)
        loose = [*known.loose, *(path for path in (self.unignored_files() if new else ()) if is_within(path, new))]
        state = SetupState(digest, tuple(sorted(durable)), built, tuple(loose))
        write_text(self._file, msgspec.json.encode(state).decode())

    def digest(self, recipe: object) -> str:
        """Return a digest of the recipe, dependency files and submodules. Set-up must run again when it changes."""
        digest = hashlib.sha256(repr(recipe).encode())
        for path in toolchain.dependency_files(self.path):
            digest.update(os.fsencode(path.name) + path.read_bytes())
        if (self.path / ".gitmodules").exists():
            digest.update(
                os.fsencode("".join(row for row in self.git.list_paths("ls-files", "-sz") if row.startswith("16")))
            )
        return digest.hexdigest()


def is_within(path: str, folders: tuple[str, ...]) -> bool:
    """Return whether the path is one of the folders or lies inside one."""
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)
