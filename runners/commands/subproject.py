"""Points a new loop at one project of a monorepo, when `init` is run in that project's folder."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from lanes.settings.toolchain import Toolchain, detect_toolchain
from lanes.settings.toolchain.base import in_folder
from lanes.settings.toolchain.python import USE_OWN_VENV
from lanes.util.files import list_names

_MANIFESTS = {
    *("pyproject.toml", "setup.py", "Pipfile", "manage.py", "package.json", "deno.json", "Cargo.toml", "go.mod"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "Gemfile", "mix.exs", "composer.json", "pubspec.yaml"),
}
_LOCK_ENDINGS = (".lock", ".lockb", "-lock.json", "-lock.yaml")


class Subproject(Struct, frozen=True):
    """A project below the repository's root. Commands run at the root, so its own first change to its folder."""

    folder: str
    detected: Toolchain  # as it is used from its own folder
    is_installed_from_root: bool  # it is a member of an npm, uv or Cargo workspace

    @property
    def toolchain(self) -> Toolchain:
        """The toolchain as it is used from the root."""
        return self.detected.in_folder(self.folder)

    def goal(self, goal: str) -> str:
        """Return the goal so that it names the folder, because the agent starts at the root."""
        return f"In {self.folder}: {goal}" if goal and self.folder not in goal else goal

    def checks(self, given: Sequence[str]) -> list[str]:
        """Return the given checks, or else the detected ones. One that names the folder was written for the root."""
        moved = [line if self._is_named_in(line) else self._from_root(line) for line in given]
        return moved or [self._from_root(line) for line in self.detected.checks]

    @property
    def setup(self) -> list[str]:
        return [] if self.is_installed_from_root else [*self.toolchain.setup]

    def _from_root(self, check: str) -> str:
        has_own_venv = ".venv" in self.detected.caches and not self.is_installed_from_root
        return in_folder(self.folder, USE_OWN_VENV + check if has_own_venv else check)

    def _is_named_in(self, line: str) -> bool:
        words = [word.strip("\"'();").removeprefix("./").rstrip("/") for word in line.replace("=", " ").split()]
        if "/" in self.folder:
            return any(f"{word}/".startswith(f"{self.folder}/") for word in words)
        # A bare name may also be a package inside the folder, as in `pytest shop`.
        pairs = pairwise(words)
        return any(first in ("cd", "-C", "--prefix", "--directory") and word == self.folder for first, word in pairs)


def find_subproject(root: Path, start: Path) -> Subproject | None:
    """Return the nearest project that holds the folder `start`, or None if that is the repository itself."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if folder == root or not folder.is_relative_to(root):
            break
        names = set(list_names(folder))
        if names & _MANIFESTS or (names & {"Makefile", "makefile", "GNUmakefile"} and detect_toolchain(folder).checks):
            has_lock = any(name.endswith(_LOCK_ENDINGS) for name in names)
            is_member = not has_lock and bool(names & _MANIFESTS & set(list_names(root)))
            path = str(folder.relative_to(root))
            return Subproject(path, detect_toolchain(folder), is_member)
    return None
