"""Remembers what the set-up commands made in a clone, so that it is neither counted as work nor made again."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from lanes.repo.git import Git, git_dir_of
from lanes.settings import toolchain
from lanes.util.files import list_names, remove_tree, write_text
from lanes.util.globs import matches

STATE_FILE = "loop-tui-setup"  # in the clone's git folder
DEPENDENCY_FOLDERS = (".venv", "venv", ".tox", "node_modules", "vendor", ".bundle", "deps", ".deps")
# Tools make these again.
CACHES = (
    *DEPENDENCY_FOLDERS,
    *("__pycache__", "*.pyc", "*.egg-info", ".*_cache", ".hypothesis", ".nox", ".coverage", ".coverage.*"),
    *(".cache", ".eslintcache", ".parcel-cache", ".turbo", ".next", ".yarn", ".pnp.*", "*.tsbuildinfo", ".gradle"),
    "session.lock",
)
_DEPENDENCY_GLOBS = tuple(f"**/{glob}" for glob in toolchain.DEPENDENCY_FILES)
# Most paths lack these endings, which are far quicker to test than the globs.
_DEPENDENCY_ENDINGS = tuple(glob.rpartition("*")[2] for glob in toolchain.DEPENDENCY_FILES)


class SetupState(msgspec.Struct, frozen=True):
    """What the set-up commands last produced in a clone, as stored on disk."""

    digest: str = ""
    durable: tuple[str, ...] = ()  # dependencies and copied files, which are not built from a commit's code
    built: tuple[str, ...] = ()  # all else that it made, which may be stale for any other commit
    loose: tuple[str, ...] = ()  # the files in `built` that git does not ignore; they do not count as work
    packages: str = ""  # a digest of the names of the installed packages, which a check may change
    tree: str = ""  # the tree that it ran on, if it must run again for another

    @property
    def dependencies(self) -> list[str]:
        """The folders into which set-up has installed packages."""
        return [path for path in self.durable if Path(path).name in DEPENDENCY_FOLDERS]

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

    def save(self, digest: str, products: set[str], keep: tuple[str, ...], tree: str = "") -> None:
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
        state = SetupState(digest, tuple(sorted(durable)), built, tuple(loose), tree=tree)
        state = msgspec.structs.replace(state, packages=self.installed_packages(state))
        write_text(self._file, msgspec.json.encode(state).decode())

    def installed_packages(self, state: SetupState) -> str:
        """Return a digest of the names of the packages in the dependency folders."""
        patterns = ("lib/python*/site-packages/*-info", "lib/python*/site-packages/*.pth", "[!.]*/package.json")
        folders = (self.path / path for path in state.dependencies)
        names = sorted(
            str(each.relative_to(self.path)) for folder in folders for glob in patterns for each in folder.glob(glob)
        )
        return hashlib.sha256(os.fsencode("\0".join(names))).hexdigest()

    def remove_dependencies(self) -> None:
        for path in self.load().dependencies:
            remove_tree(self.path / path)
        remove_tree(self._spare_folder)

    def switch_dependencies(self, digest: str) -> None:
        """Leave no dependencies in the clone but those that a set-up with this digest installed.

        The previous ones are put aside, because the checks often go back and forth between a change and its base.
        """
        state, spare = self.load(), self._spare_folder
        is_intact = bool(state.digest) and state.packages == self.installed_packages(state)
        if is_intact and state.digest == digest:
            return
        for path in state.dependencies:
            if is_intact and (self.path / path).exists():
                _move(self.path / path, spare / state.digest / path)
            remove_tree(self.path / path)
        if is_intact and state.dependencies:
            write_text(spare / state.digest / STATE_FILE, msgspec.json.encode(state).decode())
        if (spare / digest / STATE_FILE).exists():
            (spare / digest / STATE_FILE).replace(self._file)
            for path in self.load().dependencies:
                if (spare / digest / path).exists() and not os.path.lexists(self.path / path):
                    _move(spare / digest / path, self.path / path)
        for name in list_names(spare):
            if name == digest or name != state.digest:
                remove_tree(spare / name)

    @property
    def _spare_folder(self) -> Path:
        return git_dir_of(self.path) / "loop-tui-dependencies"

    def digest(self, lines: Sequence[str], settings: object) -> str:
        """Return a digest of the set-up and all that it reads: manifests, files that its lines name, and submodules."""
        digest = hashlib.sha256(repr((lines, settings)).encode())
        words = {os.path.normpath(word) for line in lines for word in re.findall(r"[\w./-]+", line)}
        named = {word for word in words if word[0] not in "/."}
        products = self.load().products
        listed = self.git.list_paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in sorted(name for name in listed if name in named or _is_dependency_file(name)):
            if (self.path / name).is_file() and not is_within(name, products):
                digest.update(os.fsencode(name) + (self.path / name).read_bytes())
        if (self.path / ".gitmodules").exists():
            digest.update(
                os.fsencode("".join(row for row in self.git.list_paths("ls-files", "-sz") if row.startswith("16")))
            )
        return digest.hexdigest()


def _is_dependency_file(path: str) -> bool:
    return path.endswith(_DEPENDENCY_ENDINGS) and matches(path, _DEPENDENCY_GLOBS)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    remove_tree(target)
    source.rename(target)


def is_cache(path: str) -> bool:
    """Return whether the path is, or lies inside, something that tools make again."""
    return any(matches(part, CACHES) for part in path.split("/"))


def is_within(path: str, folders: tuple[str, ...]) -> bool:
    """Return whether the path is one of the folders or lies inside one."""
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)
