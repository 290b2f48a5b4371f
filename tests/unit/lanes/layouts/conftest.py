import pytest

from lanes.layouts import LAYOUTS
from lanes.layouts.markers import MARKERS, marked_layouts


@pytest.fixture(autouse=True)
def markers_cover_every_lane_found(monkeypatch):
    """Fail a test in which a layout finds a lane or a problem, although discovery would not have asked it."""

    def checked(find_lanes):
        def find(layout, layout_context, configured, known):
            found = find_lanes(layout, layout_context, configured, known)
            if (found.lanes or found.problem) and not known:
                assert layout.name in marked_layouts(layout_context.root)
            return found

        return find

    for layout_class in (type(LAYOUTS[name]) for name in MARKERS):
        monkeypatch.setattr(layout_class, "find_lanes", checked(layout_class.find_lanes))
