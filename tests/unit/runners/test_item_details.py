"""The details of an item, as the screens show them."""

from lanes.backlogs.sources import Source
from runners.snapshot.items import _details_text


def test_a_source_is_shown_without_the_marks_that_only_loop_tui_needs():
    source = Source("(outside 337384) b2.md", "P-3", "9e4c2b84")
    assert _details_text("Title", f"  Green.\n  Source: `{source}`") == "Green.\nSource: b2.md, P-3"
