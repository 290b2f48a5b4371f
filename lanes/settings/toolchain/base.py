"""The result of a detection, for one ecosystem or for a whole repository."""

import shlex
from collections.abc import Sequence

import msgspec


class Linter(msgspec.Struct, frozen=True):
    """A linter or type checker that the project configures. It is only offered, because it may be red on the base."""

    check: str
    setup: tuple[str, ...] = ()  # installs it, after the toolchain's own set-up


class Toolchain(msgspec.Struct, frozen=True):
    """The checks and set-up that a repository needs, and the files that they leave behind."""

    checks: tuple[str, ...] = ()  # shell lines that must pass
    setup: tuple[str, ...] = ()  # shell lines that give a clone its own environment; safe to run again
    scratch: tuple[str, ...] = ()  # gitignore patterns for what set-up and checks leave behind
    caches: tuple[str, ...] = ()  # paths to keep when the workspace is cleaned
    linters: tuple[Linter, ...] = ()

    @property
    def offered_checks(self) -> tuple[str, ...]:
        return tuple(linter.check for linter in self.linters)

    def setup_for(self, checks: Sequence[str]) -> tuple[str, ...]:
        """Return the set-up, followed by the lines that install the linters that these checks run."""
        used = (linter for linter in self.linters if any(linter.check in check for check in checks))
        return *self.setup, *dict.fromkeys(line for linter in used for line in linter.setup)

    def in_folder(self, folder: str) -> "Toolchain":
        """Return this toolchain, which was detected in `folder`, as it is used from the repository's root."""

        def moved(lines: Sequence[str]) -> tuple[str, ...]:
            return tuple(in_folder(folder, line) for line in lines)

        return Toolchain(
            checks=moved(self.checks),
            setup=moved(self.setup),
            scratch=tuple(f"/{folder}{each}" if each.startswith("/") else each for each in self.scratch),
            caches=tuple(f"{folder}/{each}" for each in self.caches),
            linters=tuple(Linter(in_folder(folder, each.check), moved(each.setup)) for each in self.linters),
        )


def in_folder(folder: str, line: str) -> str:
    """Return a shell line that runs `line` in the folder. It uses a subshell, so that lines can be joined by `&&`."""
    return line if folder == "." else f"(cd {shlex.quote(folder)} && {line})"


def merge(found: Sequence[Toolchain]) -> Toolchain:
    """Return one toolchain with all that these have, in order and without repeats."""
    return Toolchain(
        checks=tuple(dict.fromkeys(line for each in found for line in each.checks)),
        setup=tuple(dict.fromkeys(line for each in found for line in each.setup)),
        scratch=tuple(dict.fromkeys(pattern for each in found for pattern in each.scratch)),
        caches=tuple(dict.fromkeys(path for each in found for path in each.caches)),
        linters=tuple(dict.fromkeys(linter for each in found for linter in each.linters)),
    )
