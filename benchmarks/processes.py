"""Measures and kills the benchmark's descendant processes. No other process is ever touched."""

import ctypes
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

import psutil

from benchmarks.figures import MeasurementError
from runners.process.keeper import PR_SET_CHILD_SUBREAPER

MB = 1e6

T = TypeVar("T")


def adopt_orphans() -> None:
    """Become a subreaper, so that detached supervisors and whatever a peer leaves behind stay our descendants."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def descendants(*suffixes: str) -> list[psutil.Process]:
    """Return the descendants that have an argument ending in one of the suffixes."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if any(argument.endswith(suffixes) for argument in process.cmdline()):
                found.append(process)
    return found


def kill_descendants() -> None:
    while left := psutil.Process().children(recursive=True):
        for process in left:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    """Return the total CPU time of the processes and of the children that they have waited for.

    It reads each process's CPU clock, which has nanosecond resolution.
    """
    total = 0.0
    for process in processes:
        times = process.cpu_times()
        total += time.clock_gettime((~process.pid << 3) | 2) + times.children_user + times.children_system
    return total


def resident_mb(processes: Iterable[psutil.Process]) -> float:
    return sum(process.memory_info().rss for process in processes) / MB


def proportional_mb(processes: Iterable[psutil.Process]) -> float:
    """Return the total proportional set size, in which a page that several processes share counts once."""
    return sum(process.memory_full_info().pss for process in processes) / MB


def peak_mb(process: psutil.Process) -> float:
    """Return the process's peak resident memory."""
    with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / MB


def wait_until(condition: Callable[[], T], what: str, pause: Callable[[float], object] = time.sleep) -> T:
    """Poll the condition and return its first true result. Raise MeasurementError after a minute."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise MeasurementError(f"waited a minute for {what}")
        pause(0.05)
    return result
