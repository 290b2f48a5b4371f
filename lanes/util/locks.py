"""File locks that are released when their holder dies, are not inherited, and can be probed without being taken."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lanes.util.files import make_folder

# A process loses a POSIX lock when it closes any descriptor of the file, so it must never reopen one that it holds.
_held_paths: set[Path] = set()
_mutex = threading.Lock()


class Lock:
    """An exclusive POSIX lock on a file. It also excludes other threads of the same process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = None

    @property
    def is_ours(self) -> bool:
        """Whether this object holds the lock."""
        return self._descriptor is not None

    def try_acquire(self) -> bool:
        """Take the lock if it is free, and return whether it was."""
        with _mutex:
            if self.path in _held_paths:
                return False
            make_folder(self.path.parent)
            descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                os.lockf(descriptor, os.F_TLOCK, 0)
            except (BlockingIOError, PermissionError):
                os.close(descriptor)
                return False
            self._descriptor = descriptor
            _held_paths.add(self.path)
            return True

    @contextmanager
    def acquired(self, timeout: float = math.inf, timeout_error: Exception | None = None) -> Iterator[None]:
        """Wait for the lock and hold it for the `with` block.

        Raises `timeout_error`, if given, after `timeout` seconds.
        It polls, so use it only for a lock that everyone holds briefly.
        """
        deadline = time.monotonic() + timeout
        while not self.try_acquire():
            if timeout_error and time.monotonic() > deadline:
                raise timeout_error
            time.sleep(0.02)
        try:
            yield
        finally:
            self.release()

    def release(self) -> None:
        with _mutex:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None
                _held_paths.discard(self.path)

    def is_held(self) -> bool:
        """Return whether any process, this one included, holds the lock."""
        with _mutex:
            if self.path in _held_paths:
                return True
            try:
                descriptor = os.open(self.path, os.O_RDONLY)
            except FileNotFoundError:
                return False
            try:
                os.lockf(descriptor, os.F_TEST, 0)
            except (BlockingIOError, PermissionError):
                return True
            finally:
                os.close(descriptor)
            return False
