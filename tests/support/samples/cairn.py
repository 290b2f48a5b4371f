"""A folder in the cairn layout, with the calls that a run makes on it."""

from datetime import UTC, datetime

from msgspec import structs

from lanes.layouts.base import UNNAMED_LANE, LayoutContext
from lanes.layouts.cairn import TASK, CairnLayout, journal
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo, StopInfo
from lanes.model.types import Commit, LaneSpec
from lanes.record.facts import CheckResult
from lanes.settings.schema import EffectiveSettings
from lanes.util.files import FileCache, write_bytes

LAYOUT = CairnLayout()
NINE = datetime(2026, 3, 21, 9, tzinfo=UTC).timestamp()
OURS, THEIRS = "docs/sessions/2026-03-21-loop-tui.md", "docs/sessions/2026-03-21-fence.md"
PAINT = Commit("abc1234" + "0" * 33, NINE, "Paint")
TODO = """\
# To do

## P1 — next cycle
- [x] Buy paint
- [ ] ...
- [ ] Oil the gate (blocked: no oil)
- [ ] Paint the fence,
      both sides
### Later
- [ ] Sand

## P0 — broken
```
- [ ] An example
```
- [ ] Mend the post

## P2 — can wait
- [ ] Plant roses
"""


class CairnLane:
    """Writes a to-do list in `root`, and calls the layout as a run would."""

    def __init__(self, root, files=None, **variables):
        self.root, self.layout_context = root, LayoutContext(root, FileCache(), variables)
        self.spec = LaneSpec("main", LAYOUT.name, LAYOUT.lane_paths(self.layout_context, UNNAMED_LANE))
        self.editor = LaneFileEditor(root, self.spec.paths)
        for name, text in ({TASK: TODO} | (files or {})).items():
            write_bytes(root / name, text if isinstance(text, bytes) else text.encode())

    @property
    def task(self):
        return LAYOUT.read_lane_files(self.root, self.spec.paths, FileCache()).task

    @property
    def journal(self):
        return journal.parse_journal(self.editor.read(OURS), OURS)

    def start(self, run="r1", task=None):
        self.run_info = RunInfo(
            run=run,
            lane="main",
            number=1,
            settings=EffectiveSettings(autonomy=2),
            task=task or self.task,
            started=NINE + 5,
            now=NINE + 60,
            log_path=self.root,
        )
        LAYOUT.on_run_start(self.editor, self.run_info)

    def finish(self, verdict="accepted", **more):
        ending = {"outcome": "success", "commits": (PAINT,), "checks": (CheckResult("make", "check", "passed"),)}
        LAYOUT.on_verdict(self.editor, structs.replace(self.run_info, verdict=verdict, **(ending | more)))
        LAYOUT.clear_run_markers(self.editor)

    def stop_info(self, reason, commits=(PAINT,), question=""):
        return StopInfo(
            now=NINE + 120,
            reason=reason,
            settings=EffectiveSettings(autonomy=2),
            task=None,
            commits=commits,
            runs=1,
            question=question,
        )
