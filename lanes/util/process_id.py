"""Identifies a process by its pid and its start time, because a pid alone can be reused."""

import sys
from functools import cache
from pathlib import Path

from msgspec import Struct

SUPERVISOR_ID_VARIABLE = "LOOP_TUI_SHIFT"  # in the environment of every process that a supervisor starts


class ProcessId(Struct, frozen=True):
    """A pid with a token for its start time, which together identify one process."""

    pid: int
    started: str

    @classmethod
    def of(cls, pid: int) -> "ProcessId":
        """Identify the process that has this pid now. If there is none, the result is never alive."""
        return cls(pid, _start_token(pid) or "ended")

    def is_alive(self) -> bool:
        return _start_token(self.pid) == self.started

    def environment(self) -> dict[str, str]:
        """Return the variables with which the process started, or none if it has ended or they may not be read."""
        if not self.is_alive():
            return {}
        import psutil  # slow to import, and hooks use this module

        try:
            return psutil.Process(self.pid).environ()
        except (psutil.Error, OSError):
            return {}


REMOTE_PROCESS = ProcessId(0, "elsewhere")  # on another machine, so never alive here


@cache
def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text()[:8]


def _start_token(pid: int) -> str | None:
    """Return a token for the process's start time, or None if it has ended, even if it is not yet reaped."""
    if sys.platform == "linux":
        try:
            # Ticks since boot, unlike psutil's creation time, stay the same when the clock is set.
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        except OSError:
            return None
        return None if not fields or fields[0] in (b"Z", b"X") else f"{_boot_id()}/{int(fields[19])}"

    import psutil

    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else str(process.create_time())
    except psutil.Error:
        return None
