"""Locates a repository and the files that loop-tui keeps for it."""

import hashlib
import os
import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.repo.git import Git, git_dir_of
from lanes.util.errors import FileError, UsageError
from lanes.util.files import file_signature, read_text


class Repo:
    """A git checkout, with the paths of our state, runs and workspaces for it."""

    def __init__(self, root: Path, opened_in: Path | None = None) -> None:
        self.root = root
        self.opened_in = opened_in or root  # the folder that the operator named, or is in
        self.git = Git(root)
        self.git_dir = git_dir_of(root)
        self.common_dir = (self.git_dir / (read_text(self.git_dir, "commondir") or ".").strip()).resolve()
        self.state_dir = self.common_dir / "loop-tui"

    @classmethod
    def find(cls, start: Path) -> "Repo":
        """Return the checkout that contains `start`.

        From one of our own clones, that is the operator's checkout.
        """
        start = start.resolve()
        if not start.is_dir():
            raise UsageError(f"{start} is not a folder")
        for folder in (start, *start.parents):
            if is_checkout(folder):
                checkout = read_text(git_dir_of(folder), CHECKOUT_POINTER)
                return cls(Path(checkout)) if checkout else cls(folder, start)
        raise UsageError(f"{start} is not in a git repository; run `git init` there, or try `loop-tui demo`")

    @property
    def digest(self) -> str:
        """A short hash that distinguishes the repository from every other on the machine."""
        return hashlib.sha256(os.fsencode(self.common_dir)).hexdigest()[:8]

    @property
    def identity(self) -> str:
        """A value that stays the same when the repository is renamed, and differs in a copy of it."""
        status = self.common_dir.stat()
        return f"{status.st_dev}:{status.st_ino}"

    def stored_id(self) -> str | None:
        """Return the random id that tells the repository from an earlier or later one at its path, if it has one.

        Unlike `identity`, it survives a move to another disk, and a copy has it too.
        """
        return read_text(self.common_dir, REPOSITORY_ID)

    @cached_property
    def workspaces_dir(self) -> Path:
        from platformdirs.unix import Unix  # slow to import, and `status` does not need it

        return Unix("loop-tui").user_state_path.resolve() / "worktrees" / f"{self.root.name}-{self.digest}"

    def run_dir(self, run: str) -> Path:
        return self.state_dir.joinpath("runs", run)

    @property
    def supervisor_log(self) -> Path:
        """The file to which the supervisors write their own errors."""
        return self.state_dir / "supervisor.log"

    def worker_file(self, worker: str, name: str) -> Path:
        return self.state_dir.joinpath("lanes", worker, name)

    def make_state_dir(self) -> None:
        # Prompts and output may hold secrets.
        self.state_dir.mkdir(mode=0o700, exist_ok=True)
        self.exclude_local_settings()

    def current_branch(self) -> str | None:
        """Return the branch that is checked out, or None for a detached HEAD."""
        head = (read_text(self.git_dir, "HEAD") or "").strip()
        if head.endswith("/.invalid"):  # refs are kept in a reftable
            head = "ref: " + self.git.try_run("symbolic-ref", "--quiet", "HEAD").text
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None

    def branch_signature(self, branch: str) -> Hashable:
        """Return a value that changes when the branch moves, without starting git."""
        return self.ref_signature(f"refs/heads/{branch}")

    def ref_signature(self, ref: str) -> Hashable:
        names = (ref, "packed-refs", "reftable/tables.list")
        return ref, *(file_signature(f"{self.common_dir}/{name}") for name in names)

    def exclude(self, patterns: Iterable[str]) -> None:
        """Add ignore patterns to `info/exclude`, so that no tracked file has to change."""
        known = self.excluded()
        if missing := [pattern for pattern in dict.fromkeys(patterns) if pattern not in known]:
            (self.common_dir / "info").mkdir(exist_ok=True)
            with (self.common_dir / "info/exclude").open("a", encoding="utf-8") as file:
                lines = "".join(f"{EXCLUDE_COMMENT}: {pattern}\n{pattern}\n" for pattern in missing)
                file.write(f"\n{lines}" if known[-1] else lines)

    def excluded(self) -> list[str]:
        """Return the lines of `info/exclude`."""
        return (read_text(self.common_dir, "info/exclude") or "").split("\n")

    def exclude_paths(self, paths: Iterable[str]) -> None:
        """Have this clone ignore those of the files that it does not ignore yet."""
        names = [path for path in paths if "\n" not in path]
        ignored = self._ignore_sources(names)
        self.exclude("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) for name in names if name not in ignored)

    def is_private(self, path: str) -> bool:
        """Return whether the file is untracked, and kept out of git by this clone's `info/exclude`."""
        return self._ignore_sources([path]).get(path, "").endswith("info/exclude")

    def _ignore_sources(self, paths: list[str]) -> dict[str, str]:
        """Return, for each of the paths that git ignores, the file that has the rule."""
        names = os.fsencode("".join(f"{path}\0" for path in paths))
        fields = self.git.try_run("check-ignore", "--verbose", "-z", "--stdin", stdin=names).text.split("\0")
        rows = zip(fields[::4], fields[2::4], fields[3::4], strict=False)
        return {path: source for source, pattern, path in rows if not pattern.startswith("!")}

    def exclude_local_settings(self) -> None:
        """Have this clone ignore the local settings, even if no committed file does. A read-only one is left alone."""
        with suppress(OSError, FileError):
            self.exclude([LOCAL_SETTINGS_FILE])


def is_checkout(folder: Path) -> bool:
    return (git_dir_of(folder) / "HEAD").is_file()


EXCLUDE_COMMENT = "# Added by loop-tui"  # names each of our patterns, so that `uninstall` removes no other
CHECKOUT_POINTER = "loop-tui-checkout"  # in the git folder of each of our clones
REPOSITORY_ID = "loop-tui-id"  # in the repository's git folder, and in that of each of its clones

LAST_STAMP_FILE = "stamp"  # a state file with the last timestamp written, for rebuilding a damaged record
