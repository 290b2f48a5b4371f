"""Layouts: one adapter for each loop system's files. `LAYOUTS` holds them all, by name."""

from lanes.layouts.base import Layout
from lanes.layouts.cairn import Cairn
from lanes.layouts.compounding import Compounding
from lanes.layouts.improvement import Improvement
from lanes.layouts.looper import Looper
from lanes.layouts.loopkit import Loopkit
from lanes.layouts.ralph import Ralph

DEFAULT_LAYOUT: Layout = Compounding()
LAYOUTS: dict[str, Layout] = {
    layout.name: layout for layout in (DEFAULT_LAYOUT, Cairn(), Improvement(), Looper(), Loopkit(), Ralph())
}
