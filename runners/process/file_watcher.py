"""Watches a changing set of folders for file events."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Without this filter our own reading would raise events too.
_CHANGE_EVENTS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent, events.EventsLostEvent),
]


class FolderWatcher(events.FileSystemEventHandler):
    """Calls `on_change`, from another thread, with each path that changes in the watched folders."""

    def __init__(self, on_change: Callable[[str], object]) -> None:
        self._on_change = on_change
        self._observer = Observer()
        self._watches: dict[Path, tuple[int, ObservedWatch]] = {}
        self._vanished: set[Path] = set()
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if event.is_directory and event.event_type in ("deleted", "moved") and isinstance(event.src_path, str):
            self._vanished.add(Path(event.src_path))  # a new folder there may well get the same inode
        self._on_change(str(event.src_path))

    def set_folders(self, folders: dict[Path, bool]) -> bool:
        """Watch exactly these folders, recursively where the value is true, and return whether any watch is new.

        A watch ends silently when its folder is removed, so a folder that was replaced is watched afresh.
        """
        vanished, self._vanished = self._vanished, set()
        inodes = {}
        for folder in folders:
            with suppress(OSError):
                inodes[folder] = folder.stat().st_ino
        for folder, (inode, watch) in list(self._watches.items()):
            if inodes.get(folder) != inode or folder in vanished:
                del self._watches[folder]
                with suppress(KeyError, OSError):
                    self._observer.unschedule(watch)
        count_before = len(self._watches)
        for folder in inodes.keys() - self._watches.keys():
            with suppress(OSError):  # no watches are left, or the folder is gone; the caller's slow poll covers it
                watch = self._observer.schedule(
                    self, str(folder), recursive=folders[folder], event_filter=_CHANGE_EVENTS
                )
                self._watches[folder] = inodes[folder], watch
        return len(self._watches) > count_before

    def close(self) -> None:
        self._observer.stop()
