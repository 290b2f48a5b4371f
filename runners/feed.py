"""Keeps the screen fed: file events and a slow sweep both ask one thread for a new snapshot."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from lanes.errors import LoopError
from lanes.views import Snapshot
from runners.activity import HEARTBEAT
from runners.control import Control
from runners.fleet import Fleet

SWEEP = 2.0  # finds what events miss: dead processes, lost events, file systems that send none
PACE = 0.25  # between two readings, so that a flood costs frames and not lines

# Without this filter our own reading would raise events too.
_CHANGES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent, events.EventsLostEvent),
]


class Watches(events.FileSystemEventHandler):
    def __init__(self, changed: threading.Event) -> None:
        self._changed = changed
        self._observer = Observer()
        self._armed: dict[Path, tuple[int, ObservedWatch]] = {}
        self._vanished: set[Path] = set()
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if f"/.{HEARTBEAT}." in str(event.src_path):  # the draft of one, which no snapshot shows
            return
        if event.is_directory and event.event_type in ("deleted", "moved") and isinstance(event.src_path, str):
            self._vanished.add(Path(event.src_path))  # a new folder there may well get the same inode
        self._changed.set()

    def arm(self, folders: dict[Path, bool]) -> bool:
        """Returns whether a watch is new. A watch dies with its folder, and says nothing of it."""
        vanished, self._vanished = self._vanished, set()
        inodes = {}
        for folder in folders:
            with suppress(OSError):
                inodes[folder] = folder.stat().st_ino
        for folder, (inode, watch) in list(self._armed.items()):
            if inodes.get(folder) != inode or folder in vanished:
                del self._armed[folder]
                with suppress(KeyError, OSError):
                    self._observer.unschedule(watch)
        known = len(self._armed)
        for folder in inodes.keys() - self._armed.keys():
            with suppress(OSError):  # out of watches, or gone again: the sweep covers it
                watch = self._observer.schedule(self, str(folder), recursive=folders[folder], event_filter=_CHANGES)
                self._armed[folder] = inodes[folder], watch
        return len(self._armed) > known

    def close(self) -> None:
        self._observer.stop()


class Feed:
    """`deliver` is called from the feed's own thread, with each new snapshot or with why there is none."""

    def __init__(
        self, control: Control | Fleet, deliver: Callable[[Snapshot | str], object], *, sweep: float = SWEEP
    ) -> None:
        self._control, self._deliver, self._sweep = control, deliver, sweep
        self.since: float | None = None  # of the night that a snapshot brings
        self._changed = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def poke(self) -> None:
        self._changed.set()

    def stop(self) -> None:
        self._stopped.set()
        self._changed.set()

    def _run(self) -> None:
        watches = Watches(self._changed)
        last: Snapshot | str | None = None
        try:
            while not self._stopped.is_set():
                self._changed.clear()
                began = time.monotonic()
                latest = self.read()
                if latest != last:
                    self._deliver(last := latest)
                # What changed before a watch was armed raised no event.
                if isinstance(latest, Snapshot) and watches.arm(self._control.watched_folders(latest)):
                    self._changed.set()
                self._stopped.wait(max(PACE, 2 * (time.monotonic() - began)))
                self._changed.wait(self._sweep)
        finally:
            watches.close()

    def read(self) -> Snapshot | str:
        try:
            return self._control.snapshot(since=self.since)
        except (LoopError, OSError) as error:
            return str(error)
        except Exception as error:  # a dead feed would leave a frozen screen that looks alive
            return f"{type(error).__name__}: {error}"
