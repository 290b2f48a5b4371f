"""Shows a Beads backlog as a lane."""

from collections.abc import Sequence
from pathlib import Path

from lanes.backlogs import beads
from lanes.model.types import Item, Task, WatchedLane
from lanes.state.external_processes import ExternalProcess
from lanes.util.files import FileCache
from lanes.util.text import one_line

NAME, PATH = "beads", beads.PATH


def read_lane(root: Path, cache: FileCache, processes: Sequence[ExternalProcess]) -> WatchedLane | None:
    """Return the backlog as a lane, or None if the repository has none. Raises FileError."""
    return cache.read(root, PATH, parse_backlog)


def parse_backlog(text: str, name: str) -> WatchedLane:
    if not (entries := beads.parse_entries(text, name)):
        return WatchedLane(NAME, name, "idle", f"{name} {'has no issue to work on' if text.strip() else 'is empty'}")
    closed = {each.key for each in entries if each.state in ("done", "dropped")}
    items = {
        each.key: Item(
            one_line(": ".join(filter(None, (each.id, each.title)))),
            each.key in closed,
            id=each.id,
            needs=tuple(key for key in each.depends if key not in closed),
        )
        for each in entries
    }
    ready = [items[each.key] for each in entries if each.state == "open" and not items[each.key].needs]
    started = sum(each.state == "started" for each in entries)
    reason = f"{len(ready)} ready" + (f", {started} in progress" if started else "")
    task = Task("Beads backlog", items=tuple(items.values()), next_step=ready[0].text if ready else "")
    return WatchedLane(NAME, name, "idle", "every issue is closed" if len(closed) == len(items) else reason, task)
