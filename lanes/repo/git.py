"""Runs git with no prompts, with a timeout, and with the user settings that have side effects turned off."""

import os
import re
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from lanes.util.errors import FileError, LoopError
from lanes.util.files import read_text
from lanes.util.text import one_line

if TYPE_CHECKING:
    import subprocess

OLDEST_VERSION = (2, 38)  # the first with `merge-tree --write-tree`
TIMEOUT = 300.0
ABORT_POLL_SECONDS = 0.5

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
_UNTRANSLATED = {"LANGUAGE": "C", "LC_ALL": "C"}
# Set when we are started from a git hook; they would point every git command, even the agent's, at that checkout.
REDIRECTING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")

_KEEPS_STATUS = ("status", "ls-files", "log", "rev-list", "rev-parse", "cat-file", "merge-base", "for-each-ref")
_NOT_INSTALLED = "git is not installed, or not on PATH"
_FULL_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_PLAIN_BRANCH = re.compile(r"refs/heads(/[\w-]+)+")
# Each worker has a cache of its own, which need hold only the results of its last few runs.
_MAX_RESULT_BYTES, _MAX_CACHE_BYTES, _ENTRY_BYTES = 32 * 1024, 256 * 1024, 1024


class GitError(LoopError):
    """A git command failed, timed out or could not be started."""

    def __init__(self, message: str, *, without_folder: str | None = None) -> None:
        super().__init__(message)
        self.without_folder = without_folder or message  # for a caller whose reader knows where git ran


class GitAborted(GitError):
    """A git command, or a call to the forge, was ended because its worker was cancelled."""


# A supervisor sets this for its thread. It is given the seconds for which a command has run, and returns why to end it.
should_abort: ContextVar[Callable[[float], str | None] | None] = ContextVar("should_abort", default=None)


class GitResult(NamedTuple):
    """The exit status, stdout and stderr of a git command."""

    status: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.output.decode("utf-8", "surrogateescape").rstrip("\n")


class Git:
    """Runs git commands in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._cache: dict[tuple[str, ...], GitResult] = {}
        self._cache_bytes = 0
        self._statuses: dict[tuple[str, ...], list[str]] | None = None  # by pathspecs, during `keeping_status`

    def __call__(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, hooks: bool = False
    ) -> str:
        """Run a command and return its output. Raises GitError if it fails."""
        return self._checked_output(args[0], self.try_run(*args, stdin=stdin, env=env, hooks=hooks))

    def run_cached(self, objects: Sequence[str], *args: str) -> str:
        """Run a command whose output depends only on `objects`, and cache it. Raises GitError if it fails."""
        return self._checked_output(args[0], self._try_run_cached(objects, *args))

    def _checked_output(self, command: str, result: GitResult) -> str:
        if result.status:
            failed, cause = f"git {command} failed", one_line(result.errors or result.text)
            raise GitError(f"{failed} in {self.folder}: {cause}", without_folder=f"{failed}: {cause}")
        return result.text

    def _try_run_cached(self, objects: Sequence[str], *args: str) -> GitResult:
        """Run a command, caching a success if all `objects` are full ids.

        An object never changes, but a ref may move.
        """
        if known := self._cache.get(args):
            return known
        result = self.try_run(*args)
        if not result.status:
            self._remember(objects, args, result)
        return result

    def _remember(self, objects: Sequence[str], args: tuple[str, ...], result: GitResult) -> None:
        if len(result.output) <= _MAX_RESULT_BYTES and all(map(_FULL_ID.fullmatch, objects)):
            if self._cache_bytes >= _MAX_CACHE_BYTES:
                self._cache, self._cache_bytes = {}, 0
            self._cache[args] = result
            self._cache_bytes += _ENTRY_BYTES + len(result.output)

    def try_run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        hooks: bool = False,
        timeout: float | None = None,
    ) -> GitResult:
        """Run a command and return its result, whatever its exit status.

        Raises GitError only if git cannot be started or times out. The repository's hooks run only with `hooks`.
        """
        import tempfile

        if not self.folder.is_dir():
            raise GitError(f"{self.folder} is gone")
        if args[0] not in _KEEPS_STATUS:
            self.forget_status()
        environment = {**os.environ, **_UNTRANSLATED, **QUIET_ENVIRONMENT, **(env or {})}
        # The input is a file, because `communicate` stops writing to a pipe after its first timeout.
        with tempfile.TemporaryFile() if stdin else Path(os.devnull).open("wb+") as source:
            source.write(stdin)
            source.seek(0)
            try:
                process = self.start_process(self.command(*args, hooks=hooks), environment, source)
            except (FileNotFoundError, PermissionError) as error:
                raise GitError(_NOT_INSTALLED) from error
        if (printed := collect_output(process, timeout or TIMEOUT)) is None:
            timed_out = f"git {args[0]} did not finish within {timeout or TIMEOUT:.0f}s"
            raise GitError(f"{timed_out} in {self.folder}", without_folder=timed_out)
        output, errors = printed
        return GitResult(process.returncode, output, errors.decode("utf-8", "replace").strip())

    def start_process(self, argv: Sequence[str], env: Mapping[str, str], stdin: IO[bytes]) -> "subprocess.Popen[bytes]":
        """Start git in a session of its own, with pipes for its output."""
        import subprocess  # slow to import, and many commands never need it

        pipe = subprocess.PIPE
        return subprocess.Popen(
            argv, cwd=self.folder, env=env, stdin=stdin, stdout=pipe, stderr=pipe, start_new_session=True
        )

    def log(self, *args: str) -> GitResult:
        """Run `git log` and return its result, whatever its exit status."""
        return self.try_run("log", *args)

    @staticmethod
    def command(*args: str, hooks: bool = False) -> list[str]:
        """Return the full command line, with our configuration overrides."""
        return ["git", *(word for option in config_overrides(hooks=hooks) for word in ("-c", option)), *args]

    @cached_property
    def fallback_identity(self) -> dict[str, str]:
        """Environment variables that let a commit be made when the user has set no name or e-mail address."""
        fallback: dict[str, str] = {}
        rows = split_names(self.try_run("config", "-z", "--get-regexp", r"^user\.(name|email)$").text)
        configured = {key: value for key, _, value in (row.partition("\n") for row in rows)}
        for field, value in (("name", "loop-tui"), ("email", "loop-tui@localhost")):
            if not configured.get(f"user.{field}"):
                names = (f"GIT_AUTHOR_{field.upper()}", f"GIT_COMMITTER_{field.upper()}")
                fallback |= {name: value for name in names if not os.environ.get(name)}
        return fallback

    def signing_flags(self) -> list[str]:
        """Return the flags with which `commit-tree` obeys `commit.gpgSign`, as it does not by itself."""
        return ["-S"] if self.try_run("config", "--type=bool", "commit.gpgSign").text == "true" else []

    def version(self) -> tuple[int, ...]:
        return tuple(int(part) for part in self("version").split()[2].split(".")[:2])

    def list_paths(self, *args: str) -> list[str]:
        """Run a command that is given `-z`, and return the paths that it prints."""
        return split_names(self(*args))

    def resolve(self, revision: str) -> str | None:
        """Return the object id of a revision, or None if there is no such revision."""
        found = self._read_ref(revision)
        return found or self.try_run("rev-parse", "--quiet", "--verify", "--end-of-options", revision).text or None

    def _read_ref(self, name: str) -> str | None:
        """Read HEAD or a branch from its file.

        Returns None if only git can tell, as for a packed ref or a reftable.
        """
        with suppress(FileError):
            git_dir = _unresolved_git_dir(self.folder)
            if name == "HEAD":
                name = _read_stripped(git_dir, "HEAD").removeprefix("ref: ")
                if _FULL_ID.fullmatch(name):
                    return name
            if _PLAIN_BRANCH.fullmatch(name):
                commit = _read_stripped(git_dir / _read_stripped(git_dir, "commondir"), name)
                return commit if _FULL_ID.fullmatch(commit) else None
        return None

    def has_commit(self, commit: str) -> bool:
        return self._try_run_cached((commit,), "cat-file", "-e", f"{commit}^{{commit}}").status == 0

    def contains(self, tip: str, commit: str) -> bool:
        """Return whether `commit` is `tip` or one of its ancestors."""
        if _is_same_commit(tip, commit):
            return True
        args = ("merge-base", "--is-ancestor", commit, tip)
        result = self._try_run_cached((tip, commit), *args)
        if result.status == 1 and args not in self._cache and self._has_whole_history():
            self._remember((tip, commit), args, result)
        return result.status == 0

    def _has_whole_history(self) -> bool:
        """Return whether the repository is known not to be shallow, so that no fetch can give a commit ancestors."""
        with suppress(FileError, OSError):
            git_dir = _unresolved_git_dir(self.folder)
            return git_dir.is_dir() and not (git_dir / _read_stripped(git_dir, "commondir") / "shallow").exists()
        return False

    def commits_between(self, old: str, new: str) -> tuple[str, ...]:
        """Return the commits in `old..new`, oldest first."""
        if _is_same_commit(old, new):
            return ()
        return tuple(self.run_cached((old, new), "rev-list", "--reverse", new, "--not", old).split())

    def changed_paths(self, old: str, new: str) -> list[str]:
        return split_names(
            self.run_cached((old, new), "diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)
        )

    def dirty_paths(self, *within: str) -> list[str]:
        """Return the paths with uncommitted changes, untracked ones included."""
        known = {} if self._statuses is None else self._statuses
        if within not in known:
            status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
            known[within] = [entry[3:] for entry in self.list_paths(*status, "--", *within)]
        return list(known[within])

    @contextmanager
    def keeping_status(self) -> Iterator[None]:
        """In this block `dirty_paths` looks at the files again only after a git command that may change its answer.

        Each look takes long in a large repository. Call `forget_status` after writing a file that counts as work.
        """
        self._statuses = {}
        try:
            yield
        finally:
            self._statuses = None

    def forget_status(self) -> None:
        """Have the next `dirty_paths` look at the files again."""
        if self._statuses:
            self._statuses.clear()

    def uncommitted_or_ignored(self, *paths: str) -> list[str]:
        """Return those of the files that exist in another form than at HEAD, even if git ignores them."""
        status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
        return [entry[3:] for entry in self.list_paths("--literal-pathspecs", *status, "--", *paths)] if paths else []

    def read_blob(self, blob: str) -> bytes:
        """Return a blob's content. Raises GitError if it cannot be read."""
        result = self._try_run_cached((blob,), "cat-file", "blob", blob)
        if result.status:
            raise GitError(f"git cannot read {blob}: {result.errors}")
        return result.output

    def read_file(self, revision: str, path: str) -> bytes | None:
        """Return a file's content at a revision, or None if it is not there."""
        result = self._try_run_cached((revision,), "cat-file", "blob", f"{revision}:{path}")
        return None if result.status else result.output


def config_overrides(*, hooks: bool = False) -> tuple[str, ...]:
    """Return the `name=value` settings that every git command is given."""
    return _OPTIONS if hooks else (*_OPTIONS, f"core.hooksPath={os.devnull}")


def collect_output(process: "subprocess.Popen[bytes]", timeout: float) -> tuple[bytes, bytes] | None:
    """Return the output and errors of a process that leads its session, or None if it was ended at the timeout.

    When `should_abort` says so, end it and raise GitAborted.
    """
    import subprocess

    began, check = time.monotonic(), should_abort.get()
    while True:
        try:
            return process.communicate(timeout=min(timeout, ABORT_POLL_SECONDS))
        except subprocess.TimeoutExpired:
            seconds = time.monotonic() - began
        if seconds >= timeout:
            _end_process_group(process)
            return None
        if check and (reason := check(seconds)):
            _end_process_group(process)
            raise GitAborted(reason)


def _end_process_group(process: "subprocess.Popen[bytes]") -> None:
    """End git and all that it started, such as filters. SIGTERM comes first, so that git removes its lock files."""
    import subprocess

    import psutil

    descendants = []  # some may have left the process group
    with suppress(psutil.Error):
        descendants = psutil.Process(process.pid).children(recursive=True)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=1)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for each in descendants:
        with suppress(psutil.Error):
            each.kill()
    with process:  # closes the pipes, and waits
        pass


def _is_same_commit(one: str, other: str) -> bool:
    return one == other and bool(_FULL_ID.fullmatch(one))


def split_names(output: str) -> list[str]:
    """Split NUL-separated output into names."""
    return [name for name in output.split("\0") if name]


def git_dir_of(checkout: Path) -> Path:
    """Return a checkout's git directory, following a worktree's `.git` file."""
    unresolved = _unresolved_git_dir(checkout)
    return unresolved if unresolved == checkout / ".git" else unresolved.resolve()


def _unresolved_git_dir(checkout: Path) -> Path:
    entry = checkout / ".git"
    return checkout / _read_stripped(checkout, ".git").removeprefix("gitdir:").strip() if entry.is_file() else entry


def _read_stripped(folder: Path, name: str) -> str:
    return (read_text(folder, name) or "").strip()
