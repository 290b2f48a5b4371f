"""The other processes that work in a repository. They are only ever looked at."""

import os
import re
import shlex
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from msgspec import Struct

from lanes.errors import FileError
from lanes.files import names_in, read_text
from lanes.pattern import Pattern
from lanes.process import MARK
from lanes.text import one_line

_INTERPRETER = Pattern(r"-?(?:(?:ba|da|z|k|a)?sh|node|nodejs|bun|deno|python[\d.]*)")
_SHELL = Pattern(r"-?(?:ba|da|z|k|a)?sh")
# Of a shell's options: those with which it runs no script, and those that take the next word.
_RUNS_NONE = Pattern(r"-[a-zA-Z]*[cns][a-zA-Z]*")
_TAKES_WORD = Pattern(r"[-+][a-zA-Z]*[oO]|--rcfile|--init-file")
_HAS_PROC = Path("/proc/self/cmdline").exists()


class Neighbour(Struct, frozen=True, dict=True):
    pid: int
    argv: tuple[str, ...]
    cwd: Path | None  # None for another user's

    @property
    def command(self) -> str:
        return one_line(shlex.join(self.argv), 60)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The command line from its script on, when an interpreter runs one."""
        if _INTERPRETER.fullmatch(self.argv[0].rpartition("/")[2]):
            for index, word in enumerate(self.argv[1:], 1):
                if self._is_shell and _RUNS_NONE.fullmatch(word):
                    break
                is_value = _TAKES_WORD.fullmatch(self.argv[index - 1]) if self._is_shell else word == "run"
                if not (word.startswith(("-", "+")) or is_value):
                    return self.argv[index:]
        return self.argv

    @property
    def program(self) -> str:
        return Path(self.words[0]).name

    @property
    def is_shell_script(self) -> bool:
        return self._is_shell and self.words != self.argv

    @cached_property
    def script(self) -> Path | None:
        """The file that it runs, with links followed."""
        if self.is_shell_script:
            # A shell may have changed its folder since the script was named, but it keeps the script open.
            for path in self._open_files():
                if path.name == self.program:
                    return path
        return Path(os.path.realpath(self._named)) if self._named else None

    def works_in(self, root: Path) -> bool:
        """Not so in another repository that lies within this one."""
        if self.cwd is None or not self.cwd.is_relative_to(root):
            return False
        below = (self.cwd, *self.cwd.parents)[: len(self.cwd.parts) - len(root.parts)]
        return not any(os.path.lexists(folder / ".git") for folder in below)

    def runs_script(self, root: Path, name: str, telltale: str = "") -> bool:
        """Whether it runs this script of the repository. `telltale` is a pattern that a common name must hold."""
        return self.script == Path(os.path.realpath(root / name)) and _is_foreign(root, name, telltale)

    def variables(self, names: Collection[str]) -> dict[str, str]:
        if _HAS_PROC:
            pairs = (entry.partition("=") for entry in _proc_file(self.pid, "environ", -1).split("\0"))
            return {name: value for name, _, value in pairs if name in names}
        import psutil

        try:
            return {name: value for name, value in psutil.Process(self.pid).environ().items() if name in names}
        except psutil.Error:
            return {}

    def started(self) -> float | None:
        import psutil

        try:
            return psutil.Process(self.pid).create_time()
        except psutil.Error:
            return None

    def parent(self) -> int | None:
        if _HAS_PROC:
            fields = _proc_file(self.pid, "stat").rpartition(")")[2].split()
            return int(fields[1]) if fields else None
        import psutil

        try:
            return psutil.Process(self.pid).ppid()
        except psutil.Error:
            return None

    def has_script_in(self, root: Path) -> bool:
        if self.words == self.argv:
            return False
        link = self._named and Path(os.path.realpath(self._named.parent))
        return any(path and path.is_relative_to(root) for path in (self.script, link))

    @property
    def _is_shell(self) -> bool:
        return bool(_SHELL.fullmatch(self.argv[0].rpartition("/")[2]))

    @property
    def _named(self) -> Path | None:
        """A bare name is looked up on PATH, unless an interpreter is given it."""
        word = self.words[0]
        if word.startswith(("/dev/fd/", "/dev/std", "/proc/")):  # from here, these would lead to files of our own
            return None
        if word.startswith("/"):
            return Path(word)
        return self.cwd / word if self.cwd and ("/" in word or self.words != self.argv) else None

    def _open_files(self) -> list[Path]:
        if _HAS_PROC:
            folder, links = Path(f"/proc/{self.pid}/fd"), []
            for name in names_in(folder):
                with suppress(OSError):
                    links.append(str((folder / name).readlink()))
            # Git replaces a file that it updates, and the shell reads on in the old one.
            return [Path(link.removesuffix(" (deleted)")) for link in links]
        import psutil

        try:
            return [Path(file.path) for file in psutil.Process(self.pid).open_files()]
        except psutil.Error:
            return []


def neighbours_of(root: Path) -> list[Neighbour]:
    """Those whose folder or script is in the repository, or whose command line names it.

    What a supervisor started is none, and a sub-shell is one with its shell.
    """
    inside, found = f"{root}/", {}
    for pid, argv, cwd in _processes():
        near = f"{cwd}/".startswith(inside) or any(inside in word for word in argv[:4])
        if argv and pid != os.getpid() and (near or _INTERPRETER.fullmatch(argv[0].rpartition("/")[2])):
            process = Neighbour(pid, tuple(argv), Path(cwd) if cwd else None)
            if near or _has_script_in(process, root):
                found[pid] = process
    parents = {pid: found.get(process.parent() or 0) for pid, process in found.items()}
    ours = {pid for pid, process in found.items() if process.variables([MARK])}
    # A child may have been given an empty environment.
    while children := {pid for pid, parent in parents.items() if parent and parent.pid in ours} - ours:
        ours |= children
    copies = {pid for pid, parent in parents.items() if parent and parent.argv == found[pid].argv}
    return [process for pid, process in found.items() if pid not in ours and pid not in copies]


# A process keeps its script, and every sweep would follow the links of each interpreter on the machine.
_has_script_in = lru_cache(1024)(Neighbour.has_script_in)


def _is_foreign(root: Path, name: str, telltale: str) -> bool:
    """A script that has been changed to call us is no rival."""
    try:
        text = read_text(root, name)
    except FileError:
        return not telltale
    calls_us = re.search(r"(?m)^[^#\n]*\bloop-tui\b.*\brun\b", text or "")
    return text is not None and bool(re.search(telltale, text)) and not calls_us


def _processes() -> list[tuple[int, list[str], str]]:
    if not _HAS_PROC:
        import psutil

        listed = (process.info for process in psutil.process_iter(["pid", "cmdline", "cwd"]))
        return [(each["pid"], each["cmdline"] or [], each["cwd"] or "") for each in listed]
    # Every command and every sweep of the screen asks, and this is several times quicker than psutil.
    kernel = _kernel_threads()
    pids = (int(name) for name in names_in(Path("/proc")) if name.isdigit() and name not in kernel)
    return list(map(_from_proc, sorted(pids)))


def _kernel_threads() -> set[str]:
    """On a server they are most of the list. In a container, process 2 is an ordinary one."""
    is_kernel = _proc_file(2, "stat").startswith("2 (kthreadd) S 0 ")
    return set(_proc_file(2, "task/2/children", -1).split() if is_kernel else ())


def _from_proc(pid: int) -> tuple[int, list[str], str]:
    argv = [word for word in _proc_file(pid, "cmdline").split("\0") if word]
    try:
        return pid, argv, os.readlink(f"/proc/{pid}/cwd") if argv else ""  # noqa: PTH115
    except OSError:
        return pid, argv, ""


def _proc_file(pid: int, name: str, size: int = 8192) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            return os.fsdecode(file.read(size))
    except OSError:
        return ""
