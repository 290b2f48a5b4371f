"""Wakes a worker's supervisor through a named pipe, so that no process has to be sent a Unix signal."""

import os
import selectors
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lanes.repo.paths import Repo


def wakeup_path(repo: Repo, worker: str) -> Path:
    return repo.worker_file(worker, "bell")


def wake(repo: Repo, worker: str) -> None:
    """Wake the worker's supervisor, if one is listening. Never blocks, and ignores errors."""
    # A supervisor that misses the wakeup still finds its signals at its next poll.
    with suppress(OSError):
        descriptor = os.open(wakeup_path(repo, worker), os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(descriptor, b".")
        finally:
            os.close(descriptor)


def wait_readable(descriptors: Iterable[int], seconds: float) -> set[int]:
    """Wait at most `seconds` until a descriptor is readable, and return those that are.

    Unlike `select.select`, this takes descriptors above 1,023, which a process with many workers has.
    """
    with selectors.PollSelector() as selector:
        for descriptor in descriptors:
            selector.register(descriptor, selectors.EVENT_READ)
        return {key.fd for key, _ in selector.select(seconds)}


class WakeupPipe:
    """The supervisor's end of the wakeup pipe. Its descriptor becomes readable after `wake`."""

    def __init__(self, repo: Repo, worker: str) -> None:
        try:
            with suppress(FileExistsError):
                os.mkfifo(wakeup_path(repo, worker), 0o600)
            self._descriptors = [os.open(wakeup_path(repo, worker), os.O_RDWR | os.O_NONBLOCK)]
        except OSError:  # a file system without named pipes
            self._descriptors = list(os.pipe())
            os.set_blocking(self._descriptors[0], False)

    def fileno(self) -> int:
        return self._descriptors[0]

    def consume_wakeup(self) -> bool:
        """Drain the pipe, and return whether a wakeup has arrived since the last call."""
        try:
            return bool(os.read(self.fileno(), 65536))
        except BlockingIOError:
            return False

    def close(self) -> None:
        for descriptor in self._descriptors:
            os.close(descriptor)
