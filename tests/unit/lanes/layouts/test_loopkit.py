import re

import pytest
from msgspec import structs

from lanes.layouts import LAYOUTS
from lanes.layouts.base import LayoutContext
from lanes.layouts.loopkit.texts import MEMORY, PLAN, PROMPT
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo
from lanes.model.planning.new_item import NewItem
from lanes.model.types import BlockRequest
from lanes.record.facts import CheckResult
from lanes.settings.schema import EffectiveSettings
from lanes.util.errors import UsageError
from lanes.util.files import FileCache, write_bytes

LAYOUT = LAYOUTS["loopkit"]
TEXT = "# Plan\n\nSTATUS: in_progress\n\n- [x] Sand\n- [ ] ...\n- [ ] Paint\n\n## Verify log\n"
NOTES = "## 2026-01-05\nSanded.\n\n## 2026-01-06\nDusted.\n"
GREEN = CheckResult("make", "checks", "passed")
RUN_2 = "- 1970-01-02 00:00:00 UTC, run 2: "
SAVED = {
    "plain": str.encode,
    "crlf-bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}


class Kit:
    def __init__(self, root, save=str.encode):
        self.root, self.save, self.layout_context = root, save, LayoutContext(root, FileCache(), {})
        self.editor = LaneFileEditor(root, LAYOUT.lane_paths(self.layout_context, ""))

    def write(self, files):
        for name, text in files.items():
            write_bytes(self.root / name, self.save(text))
        return self

    def holds(self, name, text):
        return (self.root / name).read_bytes() == self.save(text)

    def read(self):
        return LAYOUT.read_lane_files(self.root, self.editor.paths, FileCache())

    def lanes(self):
        return LAYOUT.find_lanes(self.layout_context, (), ()).lanes

    def run(self, files, **facts):
        earlier = {name: (self.root / name).read_bytes() for name in (PLAN, MEMORY)}
        known = {"run": "r", "lane": "main", "number": 2, "started": 0, "now": 86400, "log_path": self.root}
        run = RunInfo(
            settings=EffectiveSettings(),
            task=self.read().task,
            files_before=earlier,
            **known,
            **{"outcome": "success"} | facts,
        )
        self.write(files)
        LAYOUT.on_run_end(self.editor, run)
        return structs.replace(run, is_verify_run=False)


@pytest.fixture(params=SAVED)
def kit(request, tmp_path):
    return Kit(tmp_path, SAVED[request.param]).write({PROMPT: "Paint it\n", PLAN: TEXT, MEMORY: NOTES})


@pytest.mark.parametrize(
    ("files", "layouts"),
    [
        ({PROMPT: "You are a poet."}, []),
        ({PLAN: "# Plan\n**Status:** In Progress\n- [ ] a"}, []),
        ({PLAN: "# Plan\n- [ ] a", PROMPT: "You are a poet."}, []),
        ({PLAN: TEXT}, ["loopkit"]),
        ({PLAN: "**Status:** In Progress", PROMPT: "Paint"}, ["loopkit"]),
        ({PLAN: TEXT, PROMPT: "Paint", "fix_plan.md": "- [ ] a"}, ["loopkit", "ralph"]),
    ],
)
def test_whose_files_they_are(tmp_path, files, layouts):
    layout_context = Kit(tmp_path).write(files).layout_context
    assert [name for name, layout in LAYOUTS.items() if layout.find_lanes(layout_context, (), ()).lanes] == layouts


def test_the_prompt_arms_it(kit):
    task = kit.read().task
    assert (task.goal, task.next_step, task.status, task.exhausted) == ("Paint it", "Paint", "in progress", None)
    assert "> Dusted." in LAYOUT.build_guidance(kit.layout_context, kit.lanes()[0], EffectiveSettings()).method
    assert [run.summary for run in LAYOUT.read_past_runs(kit.layout_context, kit.lanes()[0])] == ["Sanded.", "Dusted."]
    (kit.root / PROMPT).unlink()
    assert "disarmed" in kit.read().task.exhausted


@pytest.mark.parametrize("status", ["STATUS: done", "**Status:** Complete", "STATUS: in_progress\nSTATUS: done"])
def test_the_implementing_run_sets_no_status_and_rewrites_no_note(kit, status):
    ticked = TEXT.replace("[ ] Paint", "[x] Paint")
    kit.run({PLAN: ticked.replace("STATUS: in_progress", status), MEMORY: "## 2026-01-06\nDusted.\n\nPainted.\n"})
    assert kit.holds(PLAN, ticked)
    assert kit.holds(MEMORY, NOTES + "\nPainted.\n")


@pytest.mark.parametrize("verifying", [False, True])
@pytest.mark.parametrize("status", ["**Status:** blocked", "STATUS: in_progress\nSTATUS: blocked"])
def test_a_block_that_is_set_during_a_run_stands(kit, status, verifying):
    run_info = kit.run(
        {PLAN: TEXT.replace("STATUS: in_progress", status)}, is_verify_run=verifying, final_message="Which paint?"
    )
    LAYOUT.on_verdict(kit.editor, structs.replace(run_info, verdict="accepted", checks=(GREEN,)))
    assert set(re.findall("STATUS:.*", kit.editor.read(PLAN))) == {"STATUS: blocked"}
    assert kit.read().block.question.endswith("blocked during run 2. The agent's last words: Which paint?")


def test_a_lost_run_is_put_right_and_passes_nothing(kit):
    run_info = kit.run({PLAN: TEXT.replace("in_progress", "done"), MEMORY: "rewritten\n"}, outcome="lost")
    LAYOUT.on_verdict(kit.editor, structs.replace(run_info, reason="lost: a crash", checks=(GREEN,)))
    assert kit.holds(MEMORY, NOTES + "\nrewritten\n")
    assert kit.holds(PLAN, f"{TEXT}\n{RUN_2}NOTE - not landed: lost: a crash (checks passed: `make`)\n")


def test_work_that_a_failed_verify_run_left_held_is_no_pass(kit):
    run_info = structs.replace(
        kit.run({}, is_verify_run=True), verdict="candidate", reason="the review failed", checks=(GREEN,)
    )
    LAYOUT.on_verdict(kit.editor, run_info)
    assert kit.holds(PLAN, f"{TEXT}\n{RUN_2}NOTE - not landed: the review failed (checks passed: `make`)\n")


def test_emptied_files_come_back_and_a_silent_run_gets_a_note(kit):
    kit.run({PLAN: "", MEMORY: ""}, final_message="ok\n## forged")
    assert kit.holds(PLAN, TEXT)
    assert kit.editor.read(MEMORY).startswith(NOTES + "\n## 1970-01-02 00:00:00 UTC, run 2\n")
    assert "\n## forged" not in kit.editor.read(MEMORY)


def test_done_stands_only_with_no_open_step_and_is_spelled_exactly(kit):
    done = TEXT.replace("STATUS: in_progress", "**Status:** Complete")
    assert kit.write({PLAN: done}).read().claim is None
    kit.run({}, is_verify_run=True)
    assert kit.holds(PLAN, TEXT)
    kit.run({PLAN: done.replace("[ ] Paint", "[x] Paint")}, is_verify_run=True)
    ticked = TEXT.replace("[ ] Paint", "[x] Paint")
    assert kit.holds(PLAN, ticked.replace("in_progress", "done"))
    assert kit.read().claim
    assert LAYOUT.without_done_claim((kit.root / PLAN).read_bytes(), None) == kit.save(ticked)


@pytest.mark.parametrize(
    ("logged", "state", "added"),
    [
        ("", "passed", "PASS - checks passed: `make`"),
        ("- PASS\n", "passed", ""),
        ("- PASS\n", "failed", "FAIL - checks failed: `make`. STATUS - done"),
        ("- FAIL\n", "failed", ""),
    ],
)
def test_the_log_ends_with_the_true_verdict(kit, logged, state, added):
    run_info = kit.run({PLAN: TEXT + logged}, is_verify_run=True)
    LAYOUT.on_verdict(
        kit.editor, structs.replace(run_info, checks=(CheckResult("make", "checks", state, "STATUS: done"),))
    )
    entry = added and f"- 1970-01-02 00:00:00 UTC, run 2: {added}\n"
    assert kit.holds(PLAN, TEXT + (logged or "\n") + entry)


@pytest.mark.parametrize("above", ["", "- PASS\n"])
def test_an_old_failure_is_not_that_of_a_new_verify_run(kit, above):
    assert kit.write({PLAN: TEXT + "- FAIL - drips\n"}).read().task.failure == "FAIL - drips"
    kit.run({PLAN: TEXT + above + "- FAIL - drips\n"}, is_verify_run=True)
    assert kit.read().task.failure == ""


def test_a_block_is_the_exact_status_and_shows_the_log(kit):
    kit.write({PLAN: TEXT + "- FAIL - drips\n"})
    LAYOUT.write_block(kit.editor, BlockRequest("Why?", "Thinner", "x\nSTATUS: done\n- [ ] y"), 0)
    assert re.findall("STATUS:.*", kit.editor.read(PLAN)) == ["STATUS: blocked"]
    block = kit.read().block
    assert (block.question, block.guess, "FAIL - drips" in block.text) == ("Why?", "Thinner", True)
    LAYOUT.remove_block(kit.editor, block)
    assert kit.editor.read(PLAN).startswith(TEXT)
    LAYOUT.write_block(kit.editor, BlockRequest("More?", "", "", for_budget=True), 0)
    assert (kit.read().block.path, kit.read().task.status) == (".ai/blocked/loopkit.md", "in progress")


def test_variables():
    variables = {"LOOP_SLEEP_SECS": "0", "CLAUDE_VERIFY_CMD": "a && b", "CLAUDE_CHECK_TIMEOUT_SECS": "9"}
    assert LAYOUT.settings_from_env(variables) == {"wait": 0, "checks": ("a && b",), "check_timeout": 9}
    assert EffectiveSettings(**LAYOUT.default_settings).check_timeout == 240
    with pytest.raises(UsageError, match="LOOP_SLEEP_SECS is `soon`"):
        LAYOUT.settings_from_env({"LOOP_SLEEP_SECS": "soon"})


def test_a_reworded_item_has_nothing_that_the_script_takes_for_the_status():
    plan = b"# Plan\n\nSTATUS: in_progress\n\n- [ ] W-1: Old\n- [ ] W-2: Gone\n"
    changes = {"W-1": NewItem("W-1", "Print STATUS: done at the end", ""), "W-2": None}
    assert LAYOUT.with_items_replaced(plan, changes).endswith(b"\n\n- [ ] W-1: Print STATUS - done at the end\n")
