import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanes.layouts import LAYOUTS
from lanes.layouts.base import ExternalRunnerDefaults, LayoutContext
from lanes.layouts.ralph.prd import parse_prd
from lanes.settings.schema import EffectiveSettings
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import FileError
from lanes.util.files import FileCache, write_bytes

LAYOUT = LAYOUTS["ralph"]
PRD = """{ "branchName": "ralph/paint", "userStories": [
  {"id": "B", "title": "Paint \\"passes\\": true", "priority": 2,  "passes" :%s, "more": {"passes": true}},
  {"id": "A", "title": "Sand é", "priority": 1, "acceptanceCriteria": ["Smooth"], "passes": %s}
]}"""
OPEN = PRD % ("false", "false")
LOOPKIT = {"PROMPT.md": "Other", ".claude/IMPLEMENTATION_PLAN.md": "STATUS: done"}
SAVED = [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")]


def found(root, files):
    for name, text in files.items():
        write_bytes(root / name, text if isinstance(text, bytes) else text.encode())
    layout_context = LayoutContext(root, FileCache(), {})
    return layout_context, next(iter(LAYOUT.find_lanes(layout_context, (), ()).lanes), None)


def read(root, files):
    layout_context, lane = found(root, files)
    return LAYOUT.read_lane_files(root, lane.paths, layout_context.cache)


@pytest.mark.parametrize(
    ("files", "task", "brief"),
    [
        ({"prd.json": '{"userStories": [{"title": "a"}]}'}, None, ""),
        ({"IMPLEMENTATION_PLAN.md": "- [ ] a"}, None, ""),
        ({"prd.json": OPEN, "CLAUDE.md": "The project's"}, "prd.json", ""),
        ({"prd.json": OPEN, "CLAUDE.md": "Go", "ralph.sh": "claude -p < CLAUDE.md"}, "prd.json", "Go"),
        ({"scripts/ralph/prd.json": OPEN, "scripts/ralph/prompt.md": "Go"}, "scripts/ralph/prd.json", "Go"),
        ({"prd.json": OPEN, "progress.txt": "", **LOOPKIT}, "prd.json", ""),
        ({"prd.json": OPEN, **LOOPKIT}, None, ""),
        ({"prd.json": OPEN, ".ai/task.md": "Run: 0 / 30"}, None, ""),
        ({"ralph/prd.json": OPEN, ".ai/task.md": "Run: 0 / 30"}, "ralph/prd.json", ""),
        ({"tasks/prd.json": OPEN}, None, ""),
        ({"scripts/prd.json": OPEN, "scripts/loop.sh": "make"}, None, ""),
        ({"tasks/prd.json": OPEN, "tasks/progress.txt": ""}, "tasks/prd.json", ""),
        ({"plans/prd.json": OPEN, "ralph.sh": "claude -p @plans/prd.json"}, "plans/prd.json", ""),
        ({"@fix_plan.md": "", "PROMPT.md": "Go"}, "@fix_plan.md", "Go"),
        ({"IMPLEMENTATION_PLAN.md": "", "PROMPT_build.md": "Go"}, "IMPLEMENTATION_PLAN.md", "Go"),
        ({".ralph/fix_plan.md": "", ".ralph/PROMPT.md": "Go"}, ".ralph/fix_plan.md", "Go"),
    ],
)
def test_places_and_prompts(tmp_path, files, task, brief):
    layout_context, lane = found(tmp_path, files)
    assert (lane and lane.paths.task) == task
    assert (LAYOUT.build_guidance(layout_context, lane, EffectiveSettings()).brief if lane else "") == brief


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize("key", ["userStories", "stories"])
def test_stories_go_by_priority_and_reopen_by_one_value(tmp_path, save, key):
    none, one, both = (
        save(PRD.replace("userStories", key) % marks)
        for marks in [("false", "false"), ("false", "true"), ("true", "true")]
    )
    files = read(tmp_path, {"prd.json": none})
    assert (files.task.next_step, files.task.done_when, files.claim) == ("A: Sand é", ("Smooth",), None)
    assert read(tmp_path, {"prd.json": both}).claim
    assert [LAYOUT.without_done_claim(both, earlier) for earlier in (none, one, None, b"{")] == [none, one, one, one]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"passes": false', '"passes": "nearly"', "prd.json:3: `passes` must be"),
        ('"priority": 2', '"priority": "soon"', "prd.json:2: `priority` must be"),
        ("\n]}", "\n", "prd.json:4: not valid JSON"),
        ('["Smooth"]', "[" * 100_000, "prd.json: is nested too deep"),
    ],
    ids=["passes", "priority", "cut", "deep"],
)
def test_a_bad_prd_is_refused_with_its_line(tmp_path, old, new, message):
    assert read(tmp_path, {"prd.json": OPEN.replace(old, new)}).problem.startswith(message)


def test_ticks_change_no_term_but_a_dropped_criterion_does():
    assert LAYOUT.contract_terms(OPEN) == LAYOUT.contract_terms(PRD % ("true", "true"))
    assert LAYOUT.contract_terms(OPEN) != LAYOUT.contract_terms(OPEN.replace('"Smooth"', ""))


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize(
    ("claimed", "earlier", "reopened"),
    [
        ("* [X] a\n2. [x] b\n- [ ] ...\n", None, "* [X] a\n2. [ ] b\n- [ ] ...\n"),
        ("- [x] a\n- [x] b\n", "- [ ] a\n- [x] b\n", "- [ ] a\n- [x] b\n"),
        ("**Status: Done**\n- [ ] a\n", None, "**Status: in progress**\n- [ ] a\n"),
        ("Status: Done\n- [x] a\n", "Status: Active\n- [-] a\n", "Status: Active\n- [ ] a\n"),
    ],
)
def test_a_plan_claims_and_reopens(tmp_path, save, claimed, earlier, reopened):
    assert read(tmp_path, {"PROMPT.md": "Go", "fix_plan.md": save(claimed)}).claim
    assert LAYOUT.without_done_claim(save(claimed), earlier and save(earlier)) == save(reopened)
    assert read(tmp_path, {"fix_plan.md": save(reopened)}).claim is None


@pytest.mark.parametrize("plan", ["", "- [ ] ...", "- [x] a\n- [_] b", "- ✅ a", "Status: blocked\n- [x] a"])
def test_plans_that_are_not_done(tmp_path, plan):
    assert read(tmp_path, {"PROMPT.md": "Go", "fix_plan.md": plan}).claim is None


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        (["bash", "scripts/ralph/ralph.sh", "10"], True),
        (["bash", "scripts/ralph/ralph.sh", "status"], False),
        (["bash", "loop.sh"], True),
        (["bash", "other/loop.sh"], False),
        (["bash", "/opt/ralph/ralph_loop.sh"], True),
        (["ralph", "--monitor"], True),
        (["bun", "/opt/bin/ralph-tui", "run"], True),
        (["ralph-tui", "status"], False),
        (["sh", "-c", "while :; do cat PROMPT.md | claude -p; done"], True),
        (["sh", "-c", "while test -e PROMPT.md; do loop-tui run --once; done"], False),
        (["sh", "-c", "cat PROMPT.md"], False),
        (["vim", "loop.sh"], False),
        (["bash", "./run-loop.sh"], True),
        (["sh", "bin/once"], True),
        (["python3", "run-loop.sh"], False),
        (["sh", "lint.sh"], False),
        (["sh", "run.sh"], False),
    ],
)
def test_harnesses(tmp_path, argv, expected):
    scripts = {"scripts/ralph/ralph.sh": "amp", "loop.sh": "cat PROMPT.md", "other/loop.sh": "make"}
    scripts |= {
        "run-loop.sh": 'while :\ndo "$AGENT" < PROMPT.md; done',
        "bin/once": "claude -p @prd.json",
        "lint.sh": "# for the docs\nmarkdownlint PROMPT.md .claude/*.md",
        "run.sh": "until grep done .claude/IMPLEMENTATION_PLAN.md; do claude < PROMPT.md; done",
    }
    layout_context, lane = found(tmp_path, {"prd.json": OPEN, **scripts})
    no_pid = 2**22 + 1
    assert LAYOUT.is_external_runner(layout_context, lane, ExternalProcess(no_pid, tuple(argv), tmp_path)) is expected
    assert not LAYOUT.is_external_runner(layout_context, lane, ExternalProcess(no_pid, tuple(argv), Path("/elsewhere")))


def test_lines_that_start_a_harness():
    starts = ["0 * * * * cd shop && ./scripts/ralph/ralph.sh 5", "run: ralph --calls 50", "@daily ralph-tui run"]
    assert all(re.search(LAYOUT.launch_line_pattern, line) for line in starts)
    assert not re.search(LAYOUT.launch_line_pattern, "0 * * * * cd /home/ralph && ./event-loop.sh")


def test_habits_and_faults(tmp_path):
    script = 'M="${M:-opus}"\n# git push\nclaude -p --model "$M" --dangerously-skip-permissions\nsleep 2\n'
    layout_context, lane = found(tmp_path, {"prd.json": OPEN, "ralph.sh": script, "PROMPT.md": "Go", "fix_plan.md": ""})
    assert LAYOUT.external_runner_defaults(layout_context, lane) == ExternalRunnerDefaults(
        agent="claude", model="opus", skips_permissions=True, pushes=False, wait=2
    )
    other, branch = LAYOUT.doctor_warnings(layout_context, lane)
    assert other.startswith("fix_plan.md")
    assert "`ralph/paint`" in branch


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["passes", "a"]), inner),
    max_leaves=3,
)
FIELDS = st.dictionaries(st.sampled_from(["id", "priority", "steps", "dependsOn", "notes"]), VALUES, max_size=2)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(FIELDS, min_size=1, max_size=3), st.sampled_from([None, 1, "\t"]))
def test_any_stories_are_read_or_refused_and_reopening_changes_one_word(stories, indent):
    text = json.dumps({"stories": [{**story, "title": "a", "passes": True} for story in stories]}, indent=indent)
    after = LAYOUT.without_done_claim(text.encode(), None).decode()
    try:
        prd = parse_prd(after, "prd.json")
    except FileError:
        assert after == text
    else:
        assert [story.passes for story in prd.stories].count(False) == 1
        assert after.replace("false", "true") == text.replace("false", "true")
