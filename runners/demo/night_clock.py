"""The demo's night: hours that the lanes share, and that pass as soon as every lane is waiting for them."""

import threading
import time

from runners.clock import Clock

LEAD = 12 * 60  # how far the night may run ahead of a lane that is busy, so that lanes work side by side


class Timeline:
    """It never passes the real time."""

    def __init__(self, dusk: float, lanes: dict[str, float]) -> None:
        """`lanes` has the moment at which each begins."""
        self.abandoned = False
        self._behind = time.time() - dusk
        self._limits = dict(lanes)  # beyond which the time may not jump, for each lane's sake
        self._changed = threading.Condition()

    def now(self) -> float:
        return time.time() - self._behind

    def sleep_until(self, lane: str, moment: float) -> None:
        with self._changed:
            self._limits[lane] = moment
            self._changed.notify_all()
            self._changed.wait_for(lambda: self.abandoned or moment <= min(self._limits.values()))
            self._behind = max(0, min(self._behind, time.time() - moment))
            self._limits[lane] = self.now() + LEAD
            self._changed.notify_all()

    def leave(self, lane: str) -> None:
        with self._changed:
            del self._limits[lane]
            self._changed.notify_all()

    def abandon(self) -> None:
        with self._changed:
            self.abandoned = True
            self._changed.notify_all()


class LaneClock(Clock):
    """Its monotonic time jumps only while its own lane sleeps, so that a check takes as long as it really does."""

    def __init__(self, timeline: Timeline, lane: str) -> None:
        self.timeline, self.lane = timeline, lane
        self.awaited: float | None = None  # the end of the lane's wait
        self._slept = 0.0

    def now(self) -> float:
        return self.timeline.now()

    def monotonic(self) -> float:
        return time.monotonic() + self._slept

    def idle(self, descriptor: int, seconds: float) -> None:
        """Nobody rings in the night, so a wait is slept through in one piece."""
        self.sleep_until(max(self.now() + seconds, self.awaited or 0))

    def sleep_until(self, moment: float) -> None:
        behind = time.time() - self.now()
        self.timeline.sleep_until(self.lane, moment)
        self._slept += behind - (time.time() - self.now())
