"""One command under its keeper, as the supervisor sees it."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from lanes.process import MARK, Process
from runners.sweep import sweep

KEEPER = Path(__file__).with_name("keeper.py")


class Command(Struct, frozen=True):
    argv: Sequence[str]
    folder: Path
    env: Mapping[str, str]
    stdout: Path
    stderr: Path | None = None  # None: with stdout
    stdin: Path = Path(os.devnull)


class Job:
    """Output goes to files, never to pipes: an agent keeps running when its pipe breaks."""

    def __init__(self, command: Command, mark: str, grace: float) -> None:
        self.mark, self.grace = mark, grace
        self.child: Process | None = None
        self.status: int | None = None
        self.error = ""  # why it could not be started
        self.finished = False
        self._swept = False
        self._unread = b""

        command.stdout.parent.mkdir(parents=True, exist_ok=True)
        control, writer = os.pipe()
        reader, report = os.pipe()
        self._control, self._reports = os.fdopen(writer, "wb"), os.fdopen(reader, "rb", buffering=0)
        try:
            with (
                command.stdin.open("rb") as stdin,
                command.stdout.open("ab") as stdout,
                (command.stderr or command.stdout).open("ab") as stderr,
            ):
                self._keeper = subprocess.Popen(
                    [sys.executable, "-I", "-S", str(KEEPER), str(control), str(report), str(grace), *command.argv],
                    cwd=command.folder,
                    env={**command.env, MARK: mark},
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    pass_fds=(control, report),
                    start_new_session=True,
                )
        finally:
            os.close(control)
            os.close(report)
        self.keeper = Process.of(self._keeper.pid)
        while self.child is None and not self.finished:
            self.read_report()

    def fileno(self) -> int:
        """Readable when the keeper has something to report."""
        return self._reports.fileno()

    def read_report(self) -> None:
        data = self._reports.read(4096)
        *lines, self._unread = (self._unread + data).split(b"\n")
        for word, _, value in (line.decode().partition(" ") for line in lines):
            match word:
                case "started":
                    self.child = Process.of(int(value))
                case "exited":
                    self.status = int(value)
                case "error":
                    self.error = value
                case "swept":
                    self._swept = True
        if not data:
            self._keeper.wait()
            if not self._swept:
                sweep(self.mark, filter(None, [self.child]), self.grace, self.child)
            self._reports.close()
            self.stop()
            self.finished = True

    def stop(self) -> None:
        self._control.close()

    def close(self) -> None:
        """Returns when the whole tree has ended."""
        self.stop()
        while not self.finished:
            self.read_report()
