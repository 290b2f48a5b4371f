"""Layouts: one adapter for each loop system's files.

`LAYOUTS` maps each name to the `ADAPTER` of the package of that name.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from lanes.layouts.base import Layout
from lanes.layouts.markers import MARKERS, marked_layouts
from lanes.layouts.watched import WATCHED_FOLDERS, find_watched_lanes, read_watched_lanes
from lanes.util.registry import AdapterRegistry

__all__ = [
    "DEFAULT_LAYOUT",
    "LAYOUTS",
    "WATCHED_FOLDERS",
    "find_watched_lanes",
    "possible_layouts",
    "read_watched_lanes",
]

LAYOUTS: Mapping[str, Layout] = AdapterRegistry(__name__, ("compounding", *MARKERS))
DEFAULT_LAYOUT = LAYOUTS["compounding"]


def possible_layouts(root: Path, recorded: Collection[str] = ()) -> list[Layout]:
    """Return the layouts that may have a lane here: the default, those with a marker, and those that `recorded` names.

    Unlike `LAYOUTS.values()`, this imports no other layout.
    """
    names = {DEFAULT_LAYOUT.name, *marked_layouts(root), *recorded}
    return [LAYOUTS[name] for name in LAYOUTS if name in names]
