"""The one way that we call git: no prompts, a timeout, and none of the user's settings that move things unasked."""

import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lanes.errors import LoopError
from lanes.text import one_line

OLDEST_VERSION = (2, 38)  # the first with `merge-tree --write-tree`
TIMEOUT = 300.0

_OPTIONS = (
    "merge.autoStash=false",
    "rebase.autoStash=false",
    "rebase.updateRefs=false",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "color.ui=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
)
QUIET_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_EDITOR": "true",
    "GIT_MERGE_AUTOEDIT": "no",
}
# Set when we are started from a git hook; they would aim every command, the agent's too, at that one checkout.
REDIRECTING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(LoopError):
    pass


class Completed(NamedTuple):
    status: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.output.decode("utf-8", "surrogateescape").rstrip("\n")


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, hooks: bool = False
    ) -> str:
        """The output of a command that must succeed."""
        done = self.attempt(*args, stdin=stdin, env=env, hooks=hooks)
        if done.status:
            raise GitError(f"git {args[0]} failed in {self.folder}: {one_line(done.errors or done.text)}")
        return done.text

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, hooks: bool = False
    ) -> Completed:
        os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
        import git  # slow, and many commands never need it

        if not self.folder.is_dir():
            raise GitError(f"{self.folder} is gone")
        try:
            running = git.Git(self.folder).execute(
                self.command(*args, hooks=hooks),
                as_process=True,
                istream=subprocess.PIPE,
                env={**QUIET_ENVIRONMENT, **(env or {})},
                start_new_session=True,
            )
        except git.GitCommandNotFound as error:
            raise GitError("git is not installed, or not on PATH") from error
        process = running.proc
        assert process
        try:
            output, errors = process.communicate(stdin, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise GitError(f"git {args[0]} did not finish within {TIMEOUT:.0f}s in {self.folder}") from None
        return Completed(process.returncode, output, errors.decode("utf-8", "replace").strip())

    @staticmethod
    def command(*args: str, hooks: bool = False) -> list[str]:
        options = _OPTIONS if hooks else (*_OPTIONS, f"core.hooksPath={os.devnull}")
        return ["git", *(word for option in options for word in ("-c", option)), *args]

    @cached_property
    def identity(self) -> dict[str, str]:
        """Variables that let a commit be made where the user has set no name or address."""
        fallback: dict[str, str] = {}
        for field, value in (("name", "loop-tui"), ("email", "loop-tui@localhost")):
            if not self.attempt("config", f"user.{field}").text:
                names = (f"GIT_AUTHOR_{field.upper()}", f"GIT_COMMITTER_{field.upper()}")
                fallback |= {name: value for name in names if not os.environ.get(name)}
        return fallback

    def version(self) -> tuple[int, ...]:
        return tuple(int(part) for part in self("version").split()[2].split(".")[:2])

    def names(self, *args: str) -> list[str]:
        """The paths that a command prints when given `-z`."""
        return [name for name in self(*args).split("\0") if name]

    def resolve(self, revision: str) -> str | None:
        return self.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", revision).text or None

    def contains(self, tip: str, commit: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", commit, tip).status == 0

    def commits(self, old: str, new: str) -> tuple[str, ...]:
        """Oldest first."""
        return tuple(self("rev-list", "--reverse", new, "--not", old).split())

    def changed_paths(self, old: str, new: str) -> list[str]:
        return self.names("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)

    def dirty_paths(self, *within: str) -> list[str]:
        """Paths with uncommitted changes, untracked ones included."""
        entries = self.names("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *within)
        return [entry[3:] for entry in entries]

    def file(self, revision: str, path: str) -> bytes | None:
        done = self.attempt("cat-file", "blob", f"{revision}:{path}")
        return None if done.status else done.output
