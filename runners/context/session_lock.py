"""Maintains the lane's lock file in the checkout, which tells external runners not to start."""

from contextlib import suppress

from lanes.record.facts import LockStamped
from lanes.record.store import Record
from lanes.repo.paths import LAST_STAMP_FILE
from lanes.util.errors import FileError
from lanes.util.files import read_text, write_text
from lanes.util.times import format_iso

REFRESH_SECONDS = 5 * 60


class SessionLockFile:
    """The session lock file, which contains a timestamp. If its name is empty, nothing is written."""

    def __init__(self, record: Record, worker_name: str, name: str) -> None:
        self.record, self.worker_name, self.name = record, worker_name, name
        self.path = record.repo.root / name
        self._written_at: float | None = None

    def hold(self, now: float) -> None:
        """Write the lock file unless we hold it already.

        Call it only after the worker is admitted, which shows that no external runner has a fresh lock.
        """
        if self._written_at is None or not self._is_ours():
            self._write(now)

    def refresh(self, now: float) -> None:
        """Update the timestamp if it is due and the lock is still ours."""
        if self._written_at is not None and abs(now - self._written_at) >= REFRESH_SECONDS:
            self._written_at = now
            if self._is_ours():
                self._write(now)

    def release(self) -> None:
        """Remove the lock file if we wrote it, or a dead supervisor of ours did."""
        self._written_at = None
        if self._is_ours():
            with suppress(OSError):
                self.path.unlink()

    def _write(self, now: float) -> None:
        if self.name and self.path.parent.is_dir():
            # The file can hold only a timestamp, so record that to tell our lock from an external runner's.
            self.record.add(self.worker_name, LockStamped(format_iso(now)))
            write_text(self.record.repo.worker_file(self.worker_name, LAST_STAMP_FILE), format_iso(now))
            write_text(self.path, format_iso(now) + "\n")
            self._written_at = now

    def _is_ours(self) -> bool:
        try:
            text = (read_text(self.record.repo.root, self.name) or "") if self.name else ""
        except FileError:
            return False
        return text.strip() in self.record.history(self.worker_name).lock_stamps
