"""Simulated time for the demo's night. The lanes share it, and it jumps ahead when they are all waiting."""

import threading
import time

from runners.process.clock import Clock

MAX_JUMP = 12 * 60  # seconds that time may jump ahead of a busy lane, so that lanes run concurrently


class SimulatedTime:
    """The simulated time that all lanes share. It never passes the real time."""

    def __init__(self, history_start: float, lanes: dict[str, float]) -> None:
        """`lanes` maps each lane to the time at which it starts."""
        self.aborted = False
        self._seconds_behind = time.time() - history_start
        self._limits = dict(lanes)  # for each lane, the latest time to which it lets the clock jump
        self._changed = threading.Condition()

    def now(self) -> float:
        return time.time() - self._seconds_behind

    def sleep_until(self, lane: str, moment: float) -> None:
        """Block until every lane lets the time jump to `moment`, then jump there."""
        with self._changed:
            self._limits[lane] = moment
            self._changed.notify_all()
            self._changed.wait_for(lambda: self.aborted or moment <= min(self._limits.values()))
            self._seconds_behind = max(0, min(self._seconds_behind, time.time() - moment))
            self._limits[lane] = self.now() + MAX_JUMP
            self._changed.notify_all()

    def remove_lane(self, lane: str) -> None:
        """Remove a finished lane, so that it no longer holds the time back."""
        with self._changed:
            del self._limits[lane]
            self._changed.notify_all()

    def abort(self) -> None:
        """Wake all sleeping lanes, and let no later sleep block."""
        with self._changed:
            self.aborted = True
            self._changed.notify_all()


class LaneClock(Clock):
    """One lane's view of the simulated time.

    Its monotonic time jumps only while this lane sleeps, so that a check is measured at its real duration.
    """

    def __init__(self, simulated_time: SimulatedTime, lane: str) -> None:
        self.simulated_time, self.lane = simulated_time, lane
        self.wait_until: float | None = None  # when the lane's current wait ends
        self._slept = 0.0

    def now(self) -> float:
        return self.simulated_time.now()

    def monotonic(self) -> float:
        return time.monotonic() + self._slept

    def wait_readable(self, descriptor: int, seconds: float) -> None:
        """Sleep to the end of the lane's wait in one step, since nothing wakes a supervisor at night."""
        self.sleep_until(max(self.now() + seconds, self.wait_until or 0))

    def sleep_until(self, moment: float) -> None:
        behind = time.time() - self.now()
        self.simulated_time.sleep_until(self.lane, moment)
        self._slept += behind - (time.time() - self.now())
