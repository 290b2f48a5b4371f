"""Finds the processes, other than ours, that work in a repository. They are only inspected, never signalled."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import psutil
from msgspec import Struct

from lanes.util.errors import FileError
from lanes.util.files import read_text
from lanes.util.process_id import SUPERVISOR_ID_VARIABLE
from lanes.util.text import one_line

_INTERPRETER = re.compile(r"-?(?:(?:ba|da|z|k|a)?sh|node|nodejs|bun|deno|python[\d.]*)")
_SHELL = re.compile(r"-?(?:ba|da|z|k|a)?sh")
# Shell options with which it runs no script file, and those that take the next word as their value.
_NO_SCRIPT_OPTION = re.compile(r"-[a-zA-Z]*[cns][a-zA-Z]*")
_OPTION_WITH_VALUE = re.compile(r"[-+][a-zA-Z]*[oO]|--rcfile|--init-file")


class ExternalProcess(Struct, frozen=True, dict=True):
    """A process that loop-tui did not start, such as a loop system's own runner."""

    pid: int
    argv: tuple[str, ...]
    cwd: Path | None  # None for another user's process

    @property
    def command(self) -> str:
        """The command line, shortened for display."""
        return one_line(shlex.join(self.argv), 60)

    @cached_property
    def script_argv(self) -> tuple[str, ...]:
        """The command line from the script onwards if an interpreter runs one, or else all of it."""
        if _INTERPRETER.fullmatch(self.argv[0].rpartition("/")[2]):
            for index, word in enumerate(self.argv[1:], 1):
                if self._is_shell and _NO_SCRIPT_OPTION.fullmatch(word):
                    break
                is_value = _OPTION_WITH_VALUE.fullmatch(self.argv[index - 1]) if self._is_shell else word == "run"
                if not (word.startswith(("-", "+")) or is_value):
                    return self.argv[index:]
        return self.argv

    @property
    def program(self) -> str:
        return Path(self.script_argv[0]).name

    @property
    def is_shell_script(self) -> bool:
        return self._is_shell and self.script_argv != self.argv

    @cached_property
    def script(self) -> Path | None:
        """The file that the process runs, with symlinks resolved, or None if that is unknown."""
        if self.is_shell_script:
            # A shell may have changed its folder since the script was named, but it keeps the script open.
            for path in self._open_files():
                if path.name == self.program:
                    return path
        return Path(os.path.realpath(self._named_path)) if self._named_path else None

    def works_in(self, root: Path) -> bool:
        """Return whether the process's working directory is in this repository, and not in one nested inside it."""
        if self.cwd is None or not self.cwd.is_relative_to(root):
            return False
        below = (self.cwd, *self.cwd.parents)[: len(self.cwd.parts) - len(root.parts)]
        return not any(os.path.lexists(folder / ".git") for folder in below)

    def runs_script(self, root: Path, name: str, content_pattern: str = "") -> bool:
        """Return whether the process runs this script of the repository, and the script does not call loop-tui.

        For a script with a common name, `content_pattern` is a regular expression that its text must contain.
        """
        return self.script == Path(os.path.realpath(root / name)) and _is_external_script(root, name, content_pattern)

    def variables(self, names: Collection[str]) -> dict[str, str]:
        """Return these variables from the process's environment, as far as it can be read."""
        try:
            return {name: value for name, value in psutil.Process(self.pid).environ().items() if name in names}
        except (psutil.Error, OSError):
            return {}

    def start_time(self) -> float | None:
        try:
            return psutil.Process(self.pid).create_time()
        except (psutil.Error, OSError):
            return None

    def parent_pid(self) -> int | None:
        try:
            return psutil.Process(self.pid).ppid()
        except (psutil.Error, OSError):
            return None

    def has_script_in(self, root: Path) -> bool:
        """Return whether the process interprets a script that is in `root`, or is named by a symlink in `root`."""
        if self.script_argv == self.argv:
            return False
        link = self._named_path and Path(os.path.realpath(self._named_path.parent))
        return any(path and path.is_relative_to(root) for path in (self.script, link))

    @property
    def _is_shell(self) -> bool:
        return bool(_SHELL.fullmatch(self.argv[0].rpartition("/")[2]))

    @property
    def _named_path(self) -> Path | None:
        """The path of the program or script as the command line gives it, or None if it cannot be derived.

        A bare name is looked up on PATH, and so gives None, unless it is an interpreter's argument.
        """
        word = self.script_argv[0]
        if word.startswith(("/dev/fd/", "/dev/std", "/proc/")):  # these would resolve to our own process's files
            return None
        if word.startswith("/"):
            return Path(word)
        return self.cwd / word if self.cwd and ("/" in word or self.script_argv != self.argv) else None

    def _open_files(self) -> list[Path]:
        """Return the files that the process has open. One that git has since replaced is listed under its path."""
        try:
            return [Path(file.path) for file in psutil.Process(self.pid).open_files()]
        except (psutil.Error, OSError):
            return []


def find_external_processes(root: Path) -> list[ExternalProcess]:
    """Return the processes whose working directory or script is in the repository, or whose command line names it.

    Processes that a supervisor started are left out, and so is a subshell of a listed shell.
    """
    root_prefix, found = f"{root}/", {}
    for pid, argv, cwd in _list_processes():
        is_in_repo = f"{cwd}/".startswith(root_prefix) or any(root_prefix in word for word in argv[:4])
        if pid != os.getpid() and (is_in_repo or _INTERPRETER.fullmatch(argv[0].rpartition("/")[2])):
            process = ExternalProcess(pid, tuple(argv), Path(cwd) if cwd else None)
            if is_in_repo or _has_script_in(process, root):
                found[pid] = process
    parents = {pid: found.get(process.parent_pid() or 0) for pid, process in found.items()}
    ours = {pid for pid, process in found.items() if process.variables([SUPERVISOR_ID_VARIABLE])}
    # A child may have been given an empty environment.
    while children := {pid for pid, parent in parents.items() if parent and parent.pid in ours} - ours:
        ours |= children
    subshells = {pid for pid, parent in parents.items() if parent and parent.argv == found[pid].argv}
    return [process for pid, process in found.items() if pid not in ours and pid not in subshells]


# A process never changes its script. Without the cache, every refresh would resolve each interpreter's symlinks.
_has_script_in = lru_cache(1024)(ExternalProcess.has_script_in)


def _is_external_script(root: Path, name: str, content_pattern: str) -> bool:
    """Return whether the script matches `content_pattern` and has not been changed to call `loop-tui run`."""
    try:
        text = read_text(root, name)
    except FileError:
        return not content_pattern
    calls_us = re.search(r"(?m)^[^#\n]*\bloop-tui\b.*\brun\b", text or "")
    return text is not None and bool(re.search(content_pattern, text)) and not calls_us


def _list_processes() -> Iterator[tuple[int, list[str], str | None]]:
    """Yield the pid, arguments and working directory of every process that has arguments.

    The working directory is None if it cannot be read, as for another user's process.
    """
    for process in psutil.process_iter():
        argv: list[str] = []
        cwd = None
        with suppress(psutil.Error, OSError):
            if argv := list(filter(None, process.cmdline())):
                cwd = process.cwd()
        if argv:
            yield process.pid, argv, cwd
