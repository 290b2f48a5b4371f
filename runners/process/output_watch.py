"""Tells a supervisor when to read a command's output again, so that a silent command costs it no CPU."""

import math
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from runners.process.logfile import file_size

if TYPE_CHECKING:
    from runners.process.file_watcher import FolderWatcher

READ_INTERVAL = 0.5  # seconds between reads while output flows, which is cheaper than an event for each line
SILENT_SECONDS = 2.0  # after which a file event takes the place of those reads


class OutputWatch:
    """Watches the logs of one command. `on_output` is called from another thread when a silent one writes again."""

    def __init__(self, logs: Iterable[Path | None], on_output: Callable[[], None]) -> None:
        self._logs, self._on_output = set(filter(None, logs)), on_output
        self._sizes: list[int] = []
        self._changed_at = 0.0
        self._watcher: FolderWatcher | None = None

    def seconds_until_read(self) -> float:
        """Return how long the caller may wait before it reads the logs again, unless `on_output` is called."""
        if (sizes := list(map(file_size, self._logs))) != self._sizes:
            self._sizes, self._changed_at = sizes, time.monotonic()
            self.close()
        elif self._watcher:
            return math.inf
        elif time.monotonic() - self._changed_at >= SILENT_SECONDS:
            self._start_watcher()  # one more read follows, since it misses what is written while it starts
        return READ_INTERVAL

    def _start_watcher(self) -> None:
        from runners.process.file_watcher import FolderWatcher  # most commands end before they need it

        self._watcher = FolderWatcher(lambda path: self._on_output() if Path(path) in self._logs else None)
        self._watcher.set_folders({log.parent: False for log in self._logs})

    def close(self) -> None:
        """Stop the file events."""
        if self._watcher:
            self._watcher.close()
            self._watcher = None
