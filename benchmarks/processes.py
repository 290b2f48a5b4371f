"""The benchmark's descendants: what they cost, and ending them. No other process is ever touched."""

import ctypes
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

import psutil

from benchmarks.figures import Unmeasured
from runners.keeper import PR_SET_CHILD_SUBREAPER

MB = 1e6

T = TypeVar("T")


def adopt_orphans() -> None:
    """So that detached supervisors, and whatever a peer leaves behind, stay our descendants."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def descendants(*words: str) -> list[psutil.Process]:
    """Those that have an argument which ends in one of the words."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if any(argument.endswith(words) for argument in process.cmdline()):
                found.append(process)
    return found


def end_descendants() -> None:
    while left := psutil.Process().children(recursive=True):
        for process in left:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    """By each one's own clock, which counts nanoseconds, and with the children that it has waited for."""
    total = 0.0
    for process in processes:
        times = process.cpu_times()
        total += time.clock_gettime((~process.pid << 3) | 2) + times.children_user + times.children_system
    return total


def resident_mb(processes: Iterable[psutil.Process]) -> float:
    return sum(process.memory_info().rss for process in processes) / MB


def proportional_mb(processes: Iterable[psutil.Process]) -> float:
    """A page that several share counts once."""
    return sum(process.memory_full_info().pss for process in processes) / MB


def peak_mb(process: psutil.Process) -> float:
    with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / MB


def wait_until(condition: Callable[[], T], what: str, pause: Callable[[float], object] = time.sleep) -> T:
    deadline = time.monotonic() + 60
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise Unmeasured(f"waited a minute for {what}")
        pause(0.05)
    return result
