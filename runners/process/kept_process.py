"""Starts one command under a keeper, and reads the keeper's reports."""

import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import psutil
from msgspec import Struct

from lanes.util.errors import LoopError
from lanes.util.files import make_folder, read_tail
from lanes.util.process_id import SUPERVISOR_ID_VARIABLE, ProcessId
from lanes.util.text import last_line
from runners.process.kill_orphans import kill_orphans

KEEPER = Path(__file__).with_name("keeper.py")
PSUTIL_FOLDER = Path(psutil.__file__).parents[1]


class KeeperError(LoopError):
    """Loop-tui itself failed to run a command. It says nothing about the command or the repository."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"loop-tui could not run a command with {sys.executable}: {cause}")


class Command(Struct, frozen=True):
    """A program to run, with its folder, its environment and its standard streams."""

    argv: Sequence[str]
    folder: Path
    env: Mapping[str, str]
    stdout: Path
    stderr: Path | None = None  # None: with stdout
    stdin: Path = Path(os.devnull)
    terminal: int | None = None  # the descriptor of a pseudo-terminal that takes the place of all three


class Confinement(Protocol):
    """The Landlock rules for a command. They are completed while its keeper starts up, which saves their time."""

    @property
    def descriptors(self) -> list[int]: ...

    def complete(self) -> None: ...


class KeptProcess:
    """A command that runs under a keeper. Raises KeeperError if the keeper fails before it starts the command.

    Output goes to files, never to pipes, because an agent keeps running when its pipe breaks.
    """

    def __init__(self, command: Command, mark: str, grace: float, ruleset: Confinement | None = None) -> None:
        self.mark, self.grace = mark, grace
        self.child: ProcessId | None = None
        self.status: int | None = None
        self.error: str | None = None  # why the system would not start the program
        self.finished = False
        self._swept = False
        self._unread = b""

        make_folder(command.stdout.parent)
        control, writer = os.pipe()
        reader, report = os.pipe()
        self._control, self._reports = os.fdopen(writer, "wb"), os.fdopen(reader, "rb", buffering=0)
        layers = ruleset.descriptors if ruleset else []
        arguments = [
            str(control),
            str(report),
            ",".join(map(str, layers)) or "-",
            str(grace),
            str(PSUTIL_FOLDER),
            *command.argv,
        ]
        try:
            with (
                command.stdin.open("rb") as stdin,
                command.stdout.open("ab") as stdout,
                (command.stderr or command.stdout).open("ab") as stderr,
            ):
                self._keeper = subprocess.Popen(
                    [sys.executable, "-I", "-S", str(KEEPER), *arguments],
                    cwd=command.folder,
                    env={**command.env, SUPERVISOR_ID_VARIABLE: mark},
                    stdin=stdin if command.terminal is None else command.terminal,
                    stdout=stdout if command.terminal is None else command.terminal,
                    stderr=stderr if command.terminal is None else command.terminal,
                    pass_fds=[control, report, *layers],
                    start_new_session=True,
                )
        finally:
            os.close(control)
            os.close(report)
        self.keeper = ProcessId.of(self._keeper.pid)
        if ruleset:
            try:
                ruleset.complete()
            except BaseException:
                self.close()
                raise
            with suppress(BrokenPipeError):  # the keeper has failed, which is reported below
                os.write(self._control.fileno(), b".")
        while self.child is None and not self.finished:
            self.read_report()
        if self.child is None and self.error is None and self._keeper.returncode >= 0:  # and nobody killed it
            last_words = last_line(read_tail(command.stderr or command.stdout, 2000))
            raise KeeperError(
                last_words or f"the loop-tui process that watched it exited with status {self._keeper.returncode}"
            )

    def fileno(self) -> int:
        """Return a descriptor that is readable when the keeper has something to report."""
        return self._reports.fileno()

    def read_report(self) -> None:
        """Wait for the keeper's next report. After its last, end whatever a killed keeper left running."""
        data = self._reports.read(4096)
        *lines, self._unread = (self._unread + data).split(b"\n")
        for word, _, value in (line.decode().partition(" ") for line in lines):
            match word:
                case "started":
                    self.child = ProcessId.of(int(value))
                case "exited":
                    self.status = int(value)
                case "error":
                    self.error = value
                case "swept":
                    self._swept = True
        if not data:
            self._keeper.wait()
            if not self._swept:
                kill_orphans(self.mark, filter(None, [self.child]), self.grace, self.child)
            self._reports.close()
            self.stop()
            self.finished = True

    def stop(self) -> None:
        """Tell the keeper to end the process tree, without waiting for it."""
        self._control.close()

    def close(self) -> None:
        """End the process tree, and wait until it has ended."""
        self.stop()
        while not self.finished:
            self.read_report()


def run_test_command() -> None:
    """Run a command that does nothing, the way that agents and checks are run. Raises KeeperError if that fails."""
    with tempfile.TemporaryDirectory() as folder:
        command = Command(["/bin/sh", "-c", "exit 0"], Path(folder), os.environ, Path(folder, "output"))
        process = KeptProcess(command, uuid.uuid4().hex, grace=1)
        while not process.finished:
            process.read_report()
    if process.status != 0:
        raise KeeperError(f"/bin/sh: {process.error or f'it ended with status {process.status}'}")
