"""Supplies the screen with snapshots from one thread, which file events and a slow poll both wake."""

import threading
import time
from collections.abc import Callable

from lanes.errors import LoopError
from lanes.views import Snapshot
from runners.activity import HEARTBEAT, STDERR, STDOUT
from runners.control import Control
from runners.fleet import Fleet

SWEEP = 2.0  # seconds between polls, which catch dead processes, lost events and file systems that send none
SWEEPS_A_READING = 5  # the polls in between refresh only agents' output
PACE = 1 / 3  # least seconds between reads, so that a flood of output is read once a frame, not once a line
HURRIED_PACE, HURRY = 0.02, 1.0  # the interval just after the operator acts, and for how many seconds it applies
STEADY = 8  # after this many reads in a row find a change, polling for output is cheaper than file events


class Feed:
    """Takes a snapshot whenever the repository may have changed, and delivers it if it differs from the last.

    `deliver` is called from the feed's own thread, with the snapshot or with an error message.
    """

    def __init__(
        self, control: Control | Fleet, deliver: Callable[[Snapshot | str], object], *, sweep: float = SWEEP
    ) -> None:
        self._control, self._deliver, self._sweep = control, deliver, sweep
        self.since: float | None = None  # the start of the timeline to include in snapshots
        self._stale = True  # more than an agent's output may have changed
        self._hurry_until = 0.0
        self._woken = threading.Event()
        self._rested = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def poke(self) -> None:
        """Ask for a full read as soon as the minimum interval allows."""
        self._stale = True
        self._woken.set()

    def hurry(self) -> None:
        """Read now, and more often for a moment, because the operator has acted and is waiting for the result."""
        self._hurry_until = time.monotonic() + HURRY
        self._rested.set()
        self.poke()

    def stop(self) -> None:
        self._stopped = True
        self.hurry()

    def read(self, *, glance: bool = False) -> Snapshot | str:
        """Return a snapshot, or an error message if none can be taken."""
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
        from runners.watches import Watches  # imported late, since the first frame does not need it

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
                streak = streak + 1 if is_news else 0
                polling = streak >= STEADY
                if isinstance(latest, Snapshot) and (is_whole or polling != was_polling):
                    folders = self._control.watched_folders(latest, outputs=not polling)
                    if watches.arm(folders):  # changes made before a watch began raised no event, so read again
                        if is_whole:
                            self.poke()
                        else:
                            self._woken.set()
                was_polling = polling
                pace = HURRIED_PACE if began < self._hurry_until else PACE
                self._rested.wait(max(pace, 2 * (time.monotonic() - began)))
                if not (polling or self._woken.is_set()):
                    streak = 0
                    self._woken.wait(self._sweep)
        finally:
            watches.close()
