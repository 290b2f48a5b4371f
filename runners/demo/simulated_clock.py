"""Simulated time for the demo's night. The lane and its items share it, and it jumps ahead when they all wait."""

import math
import threading
import time

from runners.process.clock import Clock

MAX_JUMP = 3 * 60  # seconds that time may jump ahead of a busy worker, so that their threads run concurrently


class SimulatedTime:
    """The simulated time that all workers share. It never passes the real time."""

    def __init__(self, history_start: float) -> None:
        self.aborted = False
        self._seconds_behind = time.time() - history_start
        self._limits: dict[str, float] = {}  # for each worker, the latest time to which it lets the clock jump
        self._changed = threading.Condition()

    def now(self) -> float:
        return time.time() - self._seconds_behind

    def sleep_until(self, worker: str, moment: float) -> None:
        """Block until every worker lets the time jump to `moment`, then jump there."""
        with self._changed:
            self._set_limit(worker, moment)
            self._changed.wait_for(lambda: self.aborted or moment <= min(self._limits.values()))
            self._seconds_behind = max(0, min(self._seconds_behind, time.time() - moment))
            self.mark_busy(worker)

    def mark_busy(self, worker: str) -> None:
        """Keep the time from jumping far while the worker is busy."""
        self._set_limit(worker, self.now() + MAX_JUMP)

    def mark_idle(self, worker: str) -> None:
        """Let the time jump whatever the worker does."""
        self._set_limit(worker, math.inf)

    def abort(self) -> None:
        """Wake all sleeping workers, and let no later sleep block."""
        with self._changed:
            self.aborted = True
            self._changed.notify_all()

    def _set_limit(self, worker: str, moment: float) -> None:
        with self._changed:
            self._limits[worker] = moment
            self._changed.notify_all()


class WorkerClock(Clock):
    """One worker's view of the simulated time.

    Its monotonic time jumps only while this worker sleeps, so that a check is measured at its real duration.
    """

    def __init__(self, simulated_time: SimulatedTime, worker: str) -> None:
        self.simulated_time, self.worker = simulated_time, worker
        self._slept = 0.0

    def now(self) -> float:
        return self.simulated_time.now()

    def monotonic(self) -> float:
        return time.monotonic() + self._slept

    def wait_readable(self, descriptor: int, seconds: float) -> None:
        self.sleep_until(self.now() + seconds)

    def wait_beside_work(self, descriptor: int, seconds: float) -> None:
        """Really wait, while the items move the time."""
        self.simulated_time.mark_idle(self.worker)
        super().wait_beside_work(descriptor, seconds)
        self.simulated_time.mark_busy(self.worker)

    def sleep_until(self, moment: float) -> None:
        behind = time.time() - self.now()
        self.simulated_time.sleep_until(self.worker, moment)
        self._slept += behind - (time.time() - self.now())
