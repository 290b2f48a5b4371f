"""Pauses an agent at each tool call until its supervisor has read the meter.

Without this, a fast model could exceed its lease between two polls.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from lanes.util.files import make_folder

BARRIER_FOLDER = "barrier"  # exists in the hooks' folder only if the run's lease limits the model's usage
MAX_WAIT_SECONDS = 10  # a supervisor that does not answer must not hang the agent
_WAKEUP_PATH_FILE, _WAITER_PREFIX = "wakeup-path", "waiting-"


def wait_at_barrier(hooks_folder: Path) -> None:
    """Wake the supervisor and wait until it releases this hook, or the wait times out.

    Return at once if the run has no barrier.
    """
    folder, deadline = hooks_folder / BARRIER_FOLDER, time.monotonic() + MAX_WAIT_SECONDS
    waiter = folder / f"{_WAITER_PREFIX}{os.getpid()}"
    with suppress(OSError):
        wakeup_fd = os.open(os.fsdecode((folder / _WAKEUP_PATH_FILE).read_bytes()), os.O_WRONLY | os.O_NONBLOCK)
        try:
            waiter.touch()
            os.write(wakeup_fd, b".")
        finally:
            os.close(wakeup_fd)
        while waiter.exists() and time.monotonic() < deadline:
            time.sleep(0.005)


class BudgetBarrier:
    """The supervisor's side of the barrier. Each waiting hook creates a file, and deleting the file releases it."""

    def __init__(self, hooks_folder: Path) -> None:
        self.folder = hooks_folder / BARRIER_FOLDER
        self._enabled = False

    def enable(self, wakeup_path: Path) -> None:
        """Enable the barrier, and record the path of the pipe through which hooks wake the supervisor."""
        make_folder(self.folder)
        (self.folder / _WAKEUP_PATH_FILE).write_bytes(os.fsencode(wakeup_path))
        self._enabled = True

    def waiters(self) -> list[Path]:
        """Return the files of the waiting hooks. Call it before reading the meter, so that their usage is counted."""
        return list(self.folder.glob(f"{_WAITER_PREFIX}*")) if self._enabled else []

    def release(self, waiters: list[Path]) -> None:
        """Let the hooks that created these files continue."""
        for waiter in waiters:
            waiter.unlink(missing_ok=True)
