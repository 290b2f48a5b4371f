"""Decides what a confined process may read and write."""

import os
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Struct, structs

from lanes.record.facts import StartOptions
from lanes.repo.paths import Repo
from lanes.settings.schema import EffectiveSettings
from lanes.util.files import list_names
from runners.sandbox import landlock

_CREDENTIAL_STORES = (".ssh", ".aws", ".gnupg")


class Sandbox(Struct, frozen=True, kw_only=True):
    """The paths that a confined process may write, and those that it may not read. All are real, absolute paths."""

    is_enabled: bool
    write: tuple[Path, ...] = ()
    protect: tuple[Path, ...] = ()  # these stay read-only even inside a writable folder, such as /tmp
    hide: tuple[Path, ...] = ()

    def allowing(self, *paths: Path) -> "Sandbox":
        """Return a sandbox in which these paths can be written too."""
        return structs.replace(self, write=(*self.write, *map(_real, paths)))

    def ruleset(self) -> landlock.Ruleset:
        """Return the kernel's rules for the files as they are now. A folder that is made again needs new rules."""
        writable = (each for path in self.write for each in _all_but(path, (*self.protect, *self.hide)))
        return landlock.Ruleset(read=_all_but(Path("/"), self.hide), write=writable)


def is_wanted(settings: EffectiveSettings, options: StartOptions | None) -> bool:
    """Return whether neither the settings nor the start's options turn the sandbox off."""
    return settings.sandbox is not None and not (options and options.no_sandbox)


def sandbox_of(repo: Repo, settings: EffectiveSettings, options: StartOptions | None) -> Sandbox:
    """Return what all of a lane's commands may do, apart from writing in their own workspace."""
    home = Path.home()
    return Sandbox(
        is_enabled=is_wanted(settings, options) and landlock.is_available(),
        write=tuple(map(_real, ("/dev", "/tmp", tempfile.gettempdir(), f"{home}/.cache"))),
        protect=tuple(map(_real, (home, repo.root, repo.common_dir, repo.worktrees_dir.parent))),
        hide=tuple(_real(home / name) for name in _CREDENTIAL_STORES),
    )


def _all_but(path: Path, excluded: Collection[Path]) -> Iterator[Path]:
    """Yield paths that cover all below `path` except what is `excluded`.

    Landlock can only allow, so a folder that holds an excluded path is replaced by its other entries.
    """
    below = [each for each in excluded if each != path and each.is_relative_to(path)]
    if not below:
        yield path
        return
    on_the_way = {each.relative_to(path).parts[0] for each in below}
    for name in list_names(path):
        if name not in on_the_way:
            yield path / name
        elif path / name not in below:
            yield from _all_but(path / name, below)


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))
