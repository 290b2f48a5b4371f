"""The lane's lock file in the checkout, which tells other runners to stand down."""

from contextlib import suppress

from lanes.errors import FileError
from lanes.facts import Stamped
from lanes.files import read_text, write_text
from lanes.record import Record
from lanes.times import stamp

REFRESH_AFTER = 5 * 60
LAST_STAMP = "stamp"  # among a lane's files, for a record that has to be rebuilt without it


class SessionLockFile:
    def __init__(self, record: Record, lane: str, name: str) -> None:
        self.record, self.lane, self.name = record, lane, name
        self.path = record.repo.root / name
        self._written: float | None = None

    def hold(self, now: float) -> None:
        """Call once the lane is admitted: no other runner's lock is fresh."""
        if self._written is None or not self._is_ours():
            self._write(now)

    def refresh(self, now: float) -> None:
        if self._written is not None and abs(now - self._written) >= REFRESH_AFTER:
            self._written = now
            if self._is_ours():
                self._write(now)

    def release(self) -> None:
        """Also clears a lock that a dead supervisor of ours left."""
        self._written = None
        if self._is_ours():
            with suppress(OSError):
                self.path.unlink()

    def _write(self, now: float) -> None:
        if self.name and self.path.parent.is_dir():
            # The file has room only for a time, so the record is what tells our lock from another's.
            self.record.add(self.lane, Stamped(stamp(now)))
            write_text(self.record.repo.lane_file(self.lane, LAST_STAMP), stamp(now))
            write_text(self.path, stamp(now) + "\n")
            self._written = now

    def _is_ours(self) -> bool:
        try:
            text = (read_text(self.record.repo.root, self.name) or "") if self.name else ""
        except FileError:
            return False
        return text.strip() in self.record.history(self.lane).stamps
