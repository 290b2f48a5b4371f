"""A lane in the compounding layout, read through that layout."""

from pathlib import Path

from lanes.layouts import DEFAULT_LAYOUT as LAYOUT
from lanes.layouts.base import LayoutContext
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo
from lanes.model.types import Commit, LaneSpec, Task
from lanes.settings.schema import EffectiveSettings
from lanes.util.files import FileCache
from lanes.util.times import parse_iso

NOON = parse_iso("2026-03-01T12:00Z")


class CompoundingLane:
    """Writes a lane's files in `root`, and reads them through the layout."""

    def __init__(self, root, name="api"):
        self.root, self.layout_context = root, LayoutContext(root, FileCache(), {})
        self.paths = LAYOUT.lane_paths(self.layout_context, name)
        self.spec = LaneSpec(name or "main", LAYOUT.name, self.paths, is_control_lane=name == "control")
        self.editor = LaneFileEditor(root, self.paths)

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    @property
    def files(self):
        return LAYOUT.read_lane_files(self.root, self.paths, self.layout_context.cache)

    @property
    def details(self):
        return dict(self.files.task.details)

    @property
    def guidance(self):
        return LAYOUT.build_guidance(self.layout_context, self.spec, EffectiveSettings())

    @property
    def warnings(self):
        return list(LAYOUT.doctor_warnings(self.layout_context, self.spec))

    @property
    def past_runs(self):
        return LAYOUT.read_past_runs(self.layout_context, self.spec)

    def run_info(self, **fields):
        usual = {
            "outcome": "success",
            "commits": (Commit("a" * 40, NOON, "Add\nwings"),),
            "pending_messages": self.guidance.pending_messages,
        }
        times = {"started": NOON - 60, "now": NOON}
        return RunInfo(
            run="r1",
            lane="api",
            number=4,
            settings=EffectiveSettings(),
            task=Task(""),
            log_path=Path(),
            **times,
            **usual | fields,
        )
