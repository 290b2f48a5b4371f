"""Pauses an agent at each tool call until its supervisor has read the meter.

Without this, a fast model could exceed its lease between two polls.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

TURNSTILE = "turnstile"  # exists in the hooks' folder only if the run's lease limits the model's usage
PATIENCE = 10  # seconds; a supervisor that does not answer must not hang the agent
_BELL, _WAITING = "bell", "waiting-"


def pass_turnstile(hooks: Path) -> None:
    """Wake the supervisor and wait until it releases this hook, or the wait times out.

    Return at once if the run has no barrier.
    """
    folder, deadline = hooks / TURNSTILE, time.monotonic() + PATIENCE
    ticket = folder / f"{_WAITING}{os.getpid()}"
    with suppress(OSError):
        bell = os.open(os.fsdecode((folder / _BELL).read_bytes()), os.O_WRONLY | os.O_NONBLOCK)
        try:
            ticket.touch()
            os.write(bell, b".")
        finally:
            os.close(bell)
        while ticket.exists() and time.monotonic() < deadline:
            time.sleep(0.005)


class Turnstile:
    """The supervisor's side of the barrier. Each waiting hook creates a file, and deleting the file releases it."""

    def __init__(self, hooks: Path) -> None:
        self.folder = hooks / TURNSTILE
        self._is_set_up = False

    def set_up(self, bell: Path) -> None:
        """Enable the barrier, and record the path of the pipe through which hooks wake the supervisor."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / _BELL).write_bytes(os.fsencode(bell))
        self._is_set_up = True

    def waiting(self) -> list[Path]:
        """Return the files of the waiting hooks. Call it before reading the meter, so that their usage is counted."""
        return list(self.folder.glob(f"{_WAITING}*")) if self._is_set_up else []

    def admit(self, tickets: list[Path]) -> None:
        """Let the hooks that created these files continue."""
        for ticket in tickets:
            ticket.unlink(missing_ok=True)
