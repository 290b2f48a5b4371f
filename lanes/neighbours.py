"""The other processes that work in a repository. They are only ever looked at."""

import os
import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from lanes.errors import FileError
from lanes.files import read_text
from lanes.text import one_line

MARK = "LOOP_TUI_SHIFT"  # in the environment of every process that a supervisor starts

_INTERPRETER = re.compile(r"-?(?:(?:ba|da|z|k|a)?sh|node|nodejs|bun|deno|python[\d.]*)")


@dataclass(frozen=True)
class Neighbour:
    pid: int
    argv: tuple[str, ...]
    cwd: Path | None  # None for another user's

    @property
    def command(self) -> str:
        return one_line(shlex.join(self.argv), 60)

    @property
    def words(self) -> tuple[str, ...]:
        """The command line from its script on, when an interpreter runs one."""
        if _INTERPRETER.fullmatch(Path(self.argv[0]).name):
            for index, word in enumerate(self.argv[1:], 1):
                if not word.startswith("-") and word != "run":
                    return self.argv[index:]
        return self.argv

    @property
    def program(self) -> str:
        return Path(self.words[0]).name

    def works_in(self, root: Path) -> bool:
        return self.cwd is not None and self.cwd.is_relative_to(root)

    def runs_script(self, root: Path, name: str, telltale: str = "") -> bool:
        """Whether it runs this script of the repository. `telltale` is a pattern that a common name must hold."""
        script = root / name
        if self.program != script.name or not _is_foreign(root, name, telltale):
            return False
        named = Path(self.words[0]) if self.cwd is None else self.cwd / self.words[0]
        # A script may have changed its folder since it was named, but a shell keeps it open.
        return os.path.realpath(script) in (os.path.realpath(named), *self._open_files())

    def variables(self, names: Collection[str]) -> dict[str, str]:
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

    def _open_files(self) -> list[str]:
        import psutil

        try:
            return [file.path for file in psutil.Process(self.pid).open_files()]
        except psutil.Error:
            return []


def neighbours_of(root: Path) -> list[Neighbour]:
    """Those whose folder is in the repository, or whose command line names it."""
    inside, found = f"{root}/", []
    for pid, argv, cwd in _processes():
        if argv and pid != os.getpid() and (f"{cwd}/".startswith(inside) or any(inside in word for word in argv[:4])):
            found.append(Neighbour(pid, tuple(argv), Path(cwd) if cwd else None))
    return found


def _is_foreign(root: Path, name: str, telltale: str) -> bool:
    """A script that has been changed to call us is no rival."""
    try:
        text = read_text(root, name)
    except FileError:
        return not telltale
    calls_us = re.search(r"(?m)^[^#\n]*\bloop-tui\b.*\brun\b", text or "")
    return text is not None and bool(re.search(telltale, text)) and not calls_us


def _processes() -> list[tuple[int, list[str], str]]:
    if not Path("/proc/self/cmdline").exists():
        import psutil

        listed = (process.info for process in psutil.process_iter(["pid", "cmdline", "cwd"]))
        return [(each["pid"], each["cmdline"] or [], each["cwd"] or "") for each in listed]
    # Every command and every sweep of the screen asks, and this is several times quicker than psutil.
    return [_from_proc(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()]


def _from_proc(pid: str) -> tuple[int, list[str], str]:
    argv, cwd = [], ""
    try:
        with open(f"/proc/{pid}/cmdline", "rb", buffering=0) as file:  # noqa: PTH123
            argv = [word for word in os.fsdecode(file.read(8192)).split("\0") if word]
        cwd = os.readlink(f"/proc/{pid}/cwd")  # noqa: PTH115
    except OSError:
        pass
    return int(pid), argv, cwd
