"""Supplies the screen with snapshots from one thread, which file events and a slow poll both wake."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from lanes.util.errors import LoopError
from lanes.views.snapshot import Snapshot
from runners.process.run_files import HEARTBEAT, STDERR, STDOUT

POLL_INTERVAL = 2.0  # seconds between polls, which catch dead processes, lost events and file systems that send none
POLLS_PER_FULL_READ = 5  # the polls in between refresh only agents' output
MIN_INTERVAL = 1 / 3  # least seconds between reads, so that a flood of output is read once a frame, not once a line
FAST_INTERVAL = 0.02  # the interval just after the operator acts
FAST_SECONDS = 1.0  # for how long that applies
STREAK_BEFORE_POLLING = 8  # after this many changed reads in a row, polling for output is cheaper than file events


class ReadFailure(Struct, frozen=True):
    """Why no snapshot could be taken."""

    text: str


class SnapshotSource(Protocol):
    """One local repository, or several repositories as one."""

    def snapshot(self, *, since: float | None = None, output_only: bool = False) -> Snapshot: ...

    def watched_folders(self, snapshot: Snapshot, *, outputs: bool) -> dict[Path, bool]: ...


class SnapshotFeed:
    """Takes a snapshot whenever the repository may have changed, and delivers it if it differs from the last.

    `deliver` is called from the feed's own thread, with the snapshot or with the failure to take one.
    """

    def __init__(
        self,
        control: SnapshotSource,
        deliver: Callable[[Snapshot | ReadFailure], object],
        *,
        poll_interval: float = POLL_INTERVAL,
    ) -> None:
        self._control, self._deliver, self._poll_interval = control, deliver, poll_interval
        self.since: float | None = None  # the start of the timeline to include in snapshots
        self._needs_full_read = True  # more than an agent's output may have changed
        self._fast_until = 0.0
        self._wakeup = threading.Event()
        self._skip_delay = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def refresh(self) -> None:
        """Ask for a full read as soon as the minimum interval allows."""
        self._needs_full_read = True
        self._wakeup.set()

    def refresh_now(self) -> None:
        """Read now, and more often for a moment, because the operator has acted and is waiting for the result."""
        self._fast_until = time.monotonic() + FAST_SECONDS
        self._skip_delay.set()
        self.refresh()

    def stop(self) -> None:
        self._stopped = True
        self.refresh_now()

    def read(self, *, output_only: bool = False) -> Snapshot | ReadFailure:
        """Return a snapshot, or why none can be taken."""
        try:
            return self._control.snapshot(since=self.since, output_only=output_only)
        except (LoopError, OSError) as error:
            return ReadFailure(str(error))
        except Exception as error:  # a dead feed would leave a frozen screen that looks alive
            return ReadFailure(f"{type(error).__name__}: {error}")

    def _on_file_event(self, path: str) -> None:
        name = path.rpartition("/")[2]
        if name in (STDOUT, STDERR):
            self._wakeup.set()
        elif name != HEARTBEAT:
            self.refresh()

    def _run(self) -> None:
        from runners.process.file_watcher import FolderWatcher  # imported late, since the first frame does not need it

        watcher = FolderWatcher(self._on_file_event)
        last: Snapshot | ReadFailure | None = None
        full_read_at, streak, was_polling = 0.0, 0, False
        try:
            while not self._stopped:
                self._wakeup.clear()
                self._skip_delay.clear()
                started = time.monotonic()
                is_overdue = started - full_read_at >= POLLS_PER_FULL_READ * self._poll_interval
                if is_full_read := self._needs_full_read or is_overdue:
                    self._needs_full_read, full_read_at = False, started
                latest = self.read(output_only=not is_full_read)
                if has_changed := latest != last:
                    self._deliver(last := latest)
                streak = streak + 1 if has_changed else 0
                polling = streak >= STREAK_BEFORE_POLLING
                if isinstance(latest, Snapshot) and (is_full_read or polling != was_polling):
                    folders = self._control.watched_folders(latest, outputs=not polling)
                    if watcher.set_folders(folders):  # changes made before a watch began raised no event, so read again
                        if is_full_read:
                            self.refresh()
                        else:
                            self._wakeup.set()
                was_polling = polling
                interval = FAST_INTERVAL if started < self._fast_until else MIN_INTERVAL
                self._skip_delay.wait(max(interval, 2 * (time.monotonic() - started)))
                if not (polling or self._wakeup.is_set()):
                    streak = 0
                    self._wakeup.wait(self._poll_interval)
        finally:
            watcher.close()
