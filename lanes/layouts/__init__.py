"""Layouts: one adapter for each loop system's files.

`LAYOUTS` holds them by name: for each name, the `ADAPTER` of the package of that name.
"""

from collections.abc import Mapping

from lanes.layouts.base import Layout
from lanes.layouts.watched import WATCHED_FOLDERS, find_watched_lanes, read_watched_lanes
from lanes.util.registry import AdapterRegistry

__all__ = ["DEFAULT_LAYOUT", "LAYOUTS", "WATCHED_FOLDERS", "find_watched_lanes", "read_watched_lanes"]

LAYOUTS: Mapping[str, Layout] = AdapterRegistry(
    __name__, ("compounding", "cairn", "improvement", "looper", "loopkit", "ralph")
)
DEFAULT_LAYOUT = LAYOUTS["compounding"]
