"""Holds an agent at each tool call until its supervisor has read the meter, so that no fast model outruns the poll."""

import os
import time
from contextlib import suppress
from pathlib import Path

TURNSTILE = "turnstile"  # in the hooks' folder, while the run's lease limits what the model may use
PATIENCE = 10  # seconds; a supervisor that does not answer must not hang the agent
_BELL, _WAITING = "bell", "waiting-"


def pass_turnstile(hooks: Path) -> None:
    """For a hook. It returns at once where there is no turnstile."""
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
    """The supervisor's side."""

    def __init__(self, hooks: Path) -> None:
        self.folder = hooks / TURNSTILE
        self._is_set_up = False

    def set_up(self, bell: Path) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / _BELL).write_bytes(os.fsencode(bell))
        self._is_set_up = True

    def waiting(self) -> list[Path]:
        """Ask before the meter is read, so that it holds all that these have used."""
        return list(self.folder.glob(f"{_WAITING}*")) if self._is_set_up else []

    def admit(self, tickets: list[Path]) -> None:
        for ticket in tickets:
            ticket.unlink(missing_ok=True)
