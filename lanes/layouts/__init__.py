"""Layouts: one adapter for each loop system's files.

`LAYOUTS` holds them by name: for each name, the `ADAPTER` of the package of that name.
"""

from collections.abc import Mapping

from lanes.layouts.base import Layout
from lanes.util.registry import AdapterRegistry

LAYOUTS: Mapping[str, Layout] = AdapterRegistry(
    __name__, ("compounding", "cairn", "improvement", "looper", "loopkit", "ralph")
)
DEFAULT_LAYOUT = LAYOUTS["compounding"]
