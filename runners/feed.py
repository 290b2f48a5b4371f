"""Keeps the screen fed: file events and a slow sweep both ask one thread for a new snapshot."""

import threading
import time
from collections.abc import Callable

from lanes.errors import LoopError
from lanes.views import Snapshot
from runners.activity import HEARTBEAT, STDERR, STDOUT
from runners.control import Control
from runners.fleet import Fleet

SWEEP = 2.0  # finds what events miss: dead processes, lost events, file systems that send none
SWEEPS_A_READING = 5  # the others are glances
PACE = 1 / 3  # between two looks, so that a flood costs frames and not lines
HURRIED_PACE, HURRY = 0.02, 1.0  # and for how long
STEADY = 8  # looks in a row that found output, after which it is cheaper to poll for it than to be told


class Feed:
    """`deliver` is called from the feed's own thread, with each new snapshot or with why there is none."""

    def __init__(
        self, control: Control | Fleet, deliver: Callable[[Snapshot | str], object], *, sweep: float = SWEEP
    ) -> None:
        self._control, self._deliver, self._sweep = control, deliver, sweep
        self.since: float | None = None  # of the night that a snapshot brings
        self._stale = True  # more than an agent's output may have changed
        self._hurry_until = 0.0
        self._woken = threading.Event()
        self._rested = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def poke(self) -> None:
        self._stale = True
        self._woken.set()

    def hurry(self) -> None:
        """The operator has acted, and waits to see what comes of it."""
        self._hurry_until = time.monotonic() + HURRY
        self._rested.set()
        self.poke()

    def stop(self) -> None:
        self._stopped = True
        self.hurry()

    def read(self, *, glance: bool = False) -> Snapshot | str:
        try:
            return self._control.snapshot(since=self.since, glance=glance)
        except (LoopError, OSError) as error:
            return str(error)
        except Exception as error:  # a dead feed would leave a frozen screen that looks alive
            return f"{type(error).__name__}: {error}"

    def _hear(self, path: str) -> None:
        name = path.rpartition("/")[2]
        if name in (STDOUT, STDERR):
            self._woken.set()
        elif name != HEARTBEAT:
            self.poke()

    def _run(self) -> None:
        from runners.watches import Watches  # which the first frame does without

        watches = Watches(self._hear)
        last: Snapshot | str | None = None
        read_at, streak, was_polling = 0.0, 0, False
        try:
            while not self._stopped:
                self._woken.clear()
                self._rested.clear()
                began = time.monotonic()
                if is_whole := self._stale or began - read_at >= SWEEPS_A_READING * self._sweep:
                    self._stale, read_at = False, began
                latest = self.read(glance=not is_whole)
                if is_news := latest != last:
                    self._deliver(last := latest)
                streak = (streak + 1) * is_news
                polling = streak >= STEADY
                if isinstance(latest, Snapshot) and (is_whole or polling != was_polling):
                    folders = self._control.watched_folders(latest, outputs=not polling)
                    if watches.arm(folders):  # what changed before then raised no event
                        self.poke() if is_whole else self._woken.set()
                was_polling = polling
                pace = HURRIED_PACE if began < self._hurry_until else PACE
                self._rested.wait(max(pace, 2 * (time.monotonic() - began)))
                if not (polling or self._woken.is_set()):
                    streak = 0
                    self._woken.wait(self._sweep)
        finally:
            watches.close()
