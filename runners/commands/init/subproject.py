"""Points a new loop at one project of a monorepo, when `init` or the screen is started in that project's folder."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from lanes.reader.repo_state import RepoState
from lanes.settings.toolchain import Toolchain, detect_toolchain
from lanes.settings.toolchain.base import in_folder
from lanes.settings.toolchain.python import USE_OWN_VENV
from lanes.util.files import list_names
from runners.commands.init.settings import add_setting
from runners.commands.init.writer import InitWriter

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
        is_named = re.search(rf"(?<![\w-]){re.escape(self.folder)}(?![\w-])", goal)
        return f"In {self.folder}: {goal}" if goal and not is_named else goal

    def checks(self, given: Sequence[str]) -> list[str]:
        """Return the given checks, or else the detected ones. One that names the folder was written for the root."""
        moved = [line if self._is_named_in(line) else self._from_root(line) for line in given]
        return moved or [self._from_root(line) for line in self.detected.checks]

    @property
    def offered_checks(self) -> tuple[str, ...]:
        """The project's linters, but for those that the root's set-up would have to install."""
        usable = (each for each in self.detected.linters if not (each.setup and self.is_installed_from_root))
        return tuple(self._from_root(linter.check) for linter in usable)

    def setup(self, repo_state: RepoState, checks: Sequence[str]) -> list[str]:
        """Return the set-up for these checks, or nothing if the one that is detected at the root serves."""
        own = [] if self.is_installed_from_root else self.detected.setup_for(checks)
        submodules = [line for line in repo_state.toolchain.setup if own and line.startswith("git submodule")]
        return [*submodules, *(in_folder(self.folder, line) for line in own)]

    def write_settings(self, files: InitWriter, before: RepoState, checks: Sequence[str]) -> None:
        """Have git ignore what the project's commands leave, and give a first loop the project's set-up."""
        files.repo.exclude(self.toolchain.scratch)
        setup = self.setup(before, checks)
        if setup and is_first_loop(before) and before.settings.lane_defaults.setup is None:
            add_setting(files, "setup", setup)
        files.remarks.append(f"the project is {self.folder}; the loop's files are at the repository's root")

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


def is_first_loop(repo_state: RepoState) -> bool:
    """Return whether a project may choose the repository's checks and set-up, on which nothing relies yet."""
    return not repo_state.specs and repo_state.settings.lane_defaults.checks is None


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
