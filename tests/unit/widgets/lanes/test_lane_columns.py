"""The widths of the columns in the table of lanes."""

from lanes.views.snapshot import WorkerView
from widgets.lanes.rows import lane_cells, lane_columns


def test_a_marked_lane_keeps_its_whole_name():
    lane = WorkerView(name="billing", layout="", state="idle", reason="")
    name, *_ = lane_cells(lane, 0, marked=True, show_hosts=False, now_width=20)
    assert lane_columns([lane], 80, show_hosts=False, marked={"billing"})[0].width == len(name.plain)
