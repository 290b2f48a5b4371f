"""Locks that the system frees when their holder dies, that no child inherits and that can be probed."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A process loses a POSIX lock when it closes any descriptor of the file, so it must never reopen one that it holds.
_held: set[Path] = set()
_guard = threading.Lock()


class Lock:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = None

    def take(self) -> bool:
        """Take the lock if it is free."""
        with _guard:
            if self.path in _held:
                return False
            self.path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                os.lockf(descriptor, os.F_TLOCK, 0)
            except (BlockingIOError, PermissionError):
                os.close(descriptor)
                return False
            self._descriptor = descriptor
            _held.add(self.path)
            return True

    @contextmanager
    def held(self, patience: float = math.inf, otherwise: Exception | None = None) -> Iterator[None]:
        """Waits for it, and raises `otherwise` after that many seconds. Only for a lock that all hold briefly."""
        deadline = time.monotonic() + patience
        while not self.take():
            if otherwise and time.monotonic() > deadline:
                raise otherwise
            time.sleep(0.02)
        try:
            yield
        finally:
            self.release()

    def release(self) -> None:
        with _guard:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None
                _held.discard(self.path)

    def is_held(self) -> bool:
        with _guard:
            if self.path in _held:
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
