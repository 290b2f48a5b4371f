"""Kills processes whose keeper is gone. They are found by their recorded identity and by an environment marker."""

import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress

from lanes.process import MARK, Process


def survivors(mark: str, known: Iterable[Process]) -> set[Process]:
    """Return the live processes that are `known` or carry the marker, plus their descendants and session members."""
    import psutil

    children: dict[int, list[int]] = {}
    ours = [process.pid for process in known if process.is_alive()]
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            for leader in {process.ppid(), os.getsid(process.pid)} - {process.pid}:
                children.setdefault(leader, []).append(process.pid)
            if process.environ().get(MARK) == mark:
                ours.append(process.pid)
    ours = [pid for pid in ours if pid != os.getpid()]
    for pid in ours:
        ours.extend(child for child in children.pop(pid, ()) if child != os.getpid())
    return {process for process in map(Process.of, set(ours)) if process.is_alive()}


def sweep(mark: str, known: Iterable[Process], grace: float, agent: Process | None = None) -> None:
    """Terminate all orphaned processes, and return only when none is left.

    The `agent` gets SIGINT first. Then all get SIGTERM, and SIGKILL once `grace` seconds have passed.
    """
    began = time.monotonic()
    left = survivors(mark, known)
    if agent in left and agent:
        _send(agent, signal.SIGINT)  # so that it reports its cost
        while agent.is_alive() and time.monotonic() < began + min(grace / 2, 5):
            time.sleep(0.02)
    asked: set[Process] = set()
    while left := survivors(mark, left):
        late = time.monotonic() - began - grace
        for process in left if late >= 0 else left - asked:
            _send(process, signal.SIGKILL if late >= 0 else signal.SIGTERM)
        asked |= left
        time.sleep(0.05 if late < 5 else 1)


def _send(process: Process, number: int) -> None:
    if process.is_alive():
        with suppress(OSError):
            os.kill(process.pid, number)
