"""Layouts: one adapter for each loop system's files. `LAYOUTS` holds them all, by name."""

from lanes.layouts.base import Layout
from lanes.layouts.cairn import CairnLayout
from lanes.layouts.compounding import CompoundingLayout
from lanes.layouts.improvement import ImprovementLayout
from lanes.layouts.looper import LooperLayout
from lanes.layouts.loopkit import LoopkitLayout
from lanes.layouts.ralph import RalphLayout

DEFAULT_LAYOUT: Layout = CompoundingLayout()
_OTHERS = (DEFAULT_LAYOUT, CairnLayout(), ImprovementLayout(), LooperLayout(), LoopkitLayout())
LAYOUTS: dict[str, Layout] = {layout.name: layout for layout in (*_OTHERS, RalphLayout(_OTHERS))}
