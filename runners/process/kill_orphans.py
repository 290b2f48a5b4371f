"""Kills processes whose keeper is gone. They are found by their recorded identity and by an environment marker."""

import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

from lanes.util.process_id import SUPERVISOR_ID_VARIABLE, ProcessId


def find_orphans(mark: str, known: Iterable[ProcessId]) -> set[ProcessId]:
    """Return the live processes that are `known` or carry the marker, plus their descendants and session members."""
    children: dict[int, list[int]] = {}
    pids = [process.pid for process in known if process.is_alive()]
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            for leader in {process.ppid(), os.getsid(process.pid)} - {process.pid}:
                children.setdefault(leader, []).append(process.pid)
            if process.environ().get(SUPERVISOR_ID_VARIABLE) == mark:
                pids.append(process.pid)
    pids = [pid for pid in pids if pid != os.getpid()]
    for pid in pids:
        pids.extend(child for child in children.pop(pid, ()) if child != os.getpid())
    return {process for process in map(ProcessId.of, set(pids)) if process.is_alive()}


def kill_orphans(mark: str, known: Iterable[ProcessId], grace: float, agent: ProcessId | None = None) -> None:
    """Terminate all orphaned processes, and return only when none is left.

    The `agent` gets SIGINT first. Then all get SIGTERM, and SIGKILL once `grace` seconds have passed.
    A process that we may not signal, as under `sudo`, is waited for, because it could still change the workspace.
    """
    started = time.monotonic()
    remaining = find_orphans(mark, known)
    if agent in remaining and agent:
        _send_signal(agent, signal.SIGINT)  # so that it reports its cost
        while agent.is_alive() and time.monotonic() < started + min(grace / 2, 5):
            time.sleep(0.02)
    signalled: set[ProcessId] = set()
    while remaining := find_orphans(mark, remaining):
        overdue = time.monotonic() - started - grace
        for process in remaining if overdue >= 0 else remaining - signalled:
            _send_signal(process, signal.SIGKILL if overdue >= 0 else signal.SIGTERM)
        signalled |= remaining
        time.sleep(0.05 if overdue < 5 else 1)


def _send_signal(process: ProcessId, number: int) -> None:
    if process.is_alive():
        with suppress(OSError):
            os.kill(process.pid, number)
