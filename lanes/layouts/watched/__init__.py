"""Loops and backlogs that are only watched: they are shown as lanes, and never run, signalled or written."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec import structs

from lanes.layouts.watched import beads, ralph_plugin
from lanes.model.types import WatchedLane
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import FileError
from lanes.util.files import FileCache

_SOURCES = (beads, ralph_plugin)

WATCHED_FOLDERS = tuple(source.PATH.rpartition("/")[0] for source in _SOURCES)


def find_watched_lanes(root: Path, taken_names: Collection[str]) -> dict[str, str]:
    """Return the path of each watched lane's file, by the lane's name."""
    present = (source for source in _SOURCES if os.path.lexists(root / source.PATH))
    return {f"{each.NAME}-watched" if each.NAME in taken_names else each.NAME: each.PATH for each in present}


def read_watched_lanes(
    root: Path, cache: FileCache, processes: Sequence[ExternalProcess], paths: Mapping[str, str]
) -> dict[str, WatchedLane]:
    """Read the lanes that `find_watched_lanes` found. One whose file is broken is `unreadable`, with the cause."""
    sources, found = {source.PATH: source for source in _SOURCES}, {}
    for name, path in paths.items():
        try:
            if lane := sources[path].read_lane(root, cache, processes):
                found[name] = structs.replace(lane, reason=f"{lane.reason} · only watched")
        except FileError as error:
            found[name] = WatchedLane(sources[path].NAME, path, "unreadable", str(error))
    return found
