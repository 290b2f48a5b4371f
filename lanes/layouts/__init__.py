"""Layouts: one module for each loop system's files."""

from lanes.layouts.base import Layout
from lanes.layouts.compounding import Compounding

DEFAULT_LAYOUT: Layout = Compounding()
LAYOUTS: dict[str, Layout] = {layout.name: layout for layout in (DEFAULT_LAYOUT,)}
