"""Loop files in the shapes that people really keep them in."""

import json
import os
import time

import pytest

from lanes.formats.json_file import parse_json
from lanes.layouts import LAYOUTS, find_watched_lanes, read_watched_lanes
from lanes.layouts.base import LayoutContext
from lanes.layouts.shared.plans.dated_entries import parse_past_runs
from lanes.reader.discovery import discover_lanes
from lanes.record.histories.worker import WorkerHistory
from lanes.settings.schema import EffectiveSettings, RepoSettings
from lanes.state.external_processes import ExternalProcess
from lanes.state.status import status_of
from lanes.state.worker import Worker
from lanes.util.errors import FileError
from lanes.util.files import FileCache, append_lines, decode, write_bytes

RALPH = LAYOUTS["ralph"]
PLAN = "# Plan\n\n- [x] Build\n- [ ] Paint\n"
BLUEPRINT = "# Blueprint\n\n- [x] W-1: Build\n- [_] W-2: Prime\n- [ ] W-3: Paint\n"
COMMENTED = """// the shed
{"userStories": [ /* "passes": true, ] */
  {"id": "A", "title": "See http://a/*b*/,]", "passes": true, "steps": ["x",],}, // é
  {"id": "B", "title": "Paint", "passes": %s /* soon */,},
],}"""
BEADS, PLUGIN = ".beads/issues.jsonl", ".claude/ralph-loop.local.md"


def stories(key, field, *values):
    rows = [{"id": "ABC"[number], "title": "Wall", field: value} for number, value in enumerate(values)]
    return json.dumps({key: rows} if key else rows, indent=1)


def write(root, files):
    for name, text in files.items():
        write_bytes(root / name, text if isinstance(text, bytes) else text.encode())


def lanes(root, files, histories=None):
    write(root, files)
    return discover_lanes(root, FileCache(), RepoSettings(), histories or {}, ()).specs


def only_worker(root, files):
    (spec,) = lanes(root, files).values()
    found = LAYOUTS[spec.layout].read_lane_files(root, spec.paths, FileCache())
    return Worker(spec=spec, settings=EffectiveSettings(), files=found, history=WorkerHistory())


def marks(task):
    return "".join("x" if item.done else "_" if item.candidate else "o" for item in task.items)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"ralph/prd.json": stories("stories", "status", "Complete", "in-progress", "skipped")}, "xo"),
        ({"prd.json": stories(None, "complete", True, False)}, "xo"),
        ({"ralph/prd.json": stories("features", "passes", True, False)}, "xo"),
        ({"prd.json": COMMENTED % "false"}, "xo"),
        ({".ralph/fix_plan.md": PLAN}, "xo"),
        ({"PROMPT.md": "Track the work in .agent/TODO.md.", ".agent/TODO.md": PLAN}, "xo"),
        ({"PROMPT.md": "Go", "fix_plan.md": "## 1. Wall\n- Build **[COMPLETE]**\n## 2.\n- Paint [DONE]\n"}, "xx"),
        ({"PROMPT.md": "Go", "fix_plan.md": "## 1. Wall [COMPLETE]\n- Bricks\n## 2. Paint\n## Notes\n"}, "xo"),
        ({"Docs/Stage0_Blueprint.md": BLUEPRINT}, "x_o"),
    ],
)
def test_progress_is_read(tmp_path, files, expected):
    worker = only_worker(tmp_path, files)
    assert (worker.name, marks(worker.files.task), worker.files.problem) == ("main", expected, None)
    signalled = lanes(tmp_path, {}, {"main": WorkerHistory()})
    assert signalled == {"main": worker.spec}


@pytest.mark.parametrize(
    ("files", "state", "message"),
    [
        ({"prd.json": ""}, "unreadable", "prd.json: is empty"),
        ({".ai/task.md": "\n"}, "unreadable", ".ai/task.md: is empty"),
        ({"prd.json": stories("stories", "status", "nearly")}, "unreadable", 'prd.json:6: the status "nearly"'),
        ({"prd.json": COMMENTED % "fals"}, "unreadable", "prd.json:4: not valid JSON"),
        ({"PROMPT.md": "Go", "fix_plan.md": ""}, "idle", "fix_plan.md is empty"),
        ({"PROMPT.md": "Go", ".claude/IMPLEMENTATION_PLAN.md": ""}, "idle", ".claude/IMPLEMENTATION_PLAN.md is empty"),
        ({"PROMPT.md": "Go", "fix_plan.md": "Wall: ok"}, "idle", "no item was recognised in fix_plan.md"),
        ({"PROMPT.md": "Go", "fix_plan.md": "- Wall [DONE]"}, "idle", "fix_plan.md marks every item as complete"),
    ],
)
def test_an_empty_or_strange_file_gets_a_message(tmp_path, files, state, message):
    status = status_of(only_worker(tmp_path, files), 0)
    assert (status.state, status.reason[: len(message)]) == (state, message)


def test_weak_signs_add_no_lane_beside_a_real_one(tmp_path):
    files = {"docs/blueprint.md": BLUEPRINT, "fix_plan.md": PLAN, "prd.json": "", ".ai/task.md": "Run: 0 / 3"}
    assert {name: spec.layout for name, spec in lanes(tmp_path, files).items()} == {"main": "compounding"}


def test_a_story_waits_for_its_dependencies_and_is_marked_in_the_files_own_words(tmp_path):
    rows = [
        {"id": "A", "title": "Paint", "priority": 1, "Status": "todo", "dependencies": ["B"]},
        {"id": "B", "title": "Build", "priority": 2, "Status": "todo"},
        {"id": "C", "title": "Dig", "Status": "complete"},
    ]
    before = json.dumps({"features": rows}).encode()
    worker = only_worker(tmp_path, {"prd.json": before})
    method = RALPH.build_guidance(LayoutContext(tmp_path, FileCache(), {}), worker.spec, worker.settings).method
    assert worker.files.task.next_step_id == "B"
    assert 'Set its `Status` to "complete".' in method
    assert RALPH.without_done_claim(before.replace(b"todo", b"complete"), before) == before
    assert RALPH.without_done_claim((COMMENTED % "true").encode(), None).decode() == COMMENTED % "false"


@pytest.mark.parametrize("text", ["{'a': 1}", "[1,,]", "[1] /* open", "[1,]\0x", "// only"])
def test_other_faults_of_json_are_still_refused(text):
    with pytest.raises(FileError, match=r"a\.json:1: not valid JSON"):
        parse_json(text, "a.json", object)


def test_bold_labels_lose_their_markup():
    (run,) = parse_past_runs("## 2026-03-04 10:00\n**Story**: A - Build\n**Result:** fine\n", "progress.txt")
    assert run.summary == "Story: A - Build Result: fine"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("text", ["é\n", "| “café” | 5 € | ±°§ |\n|---|---|---|\n", "Größe\n" * 2000], ids=range(3))
def test_text_is_read_and_edited_in_its_encoding(encoding, text):
    bom = "\ufeff" if "16" in encoding else ""
    data = (bom + text).encode(encoding)
    assert decode(data) == text
    added = "thé &#8594;\n" if encoding == "cp1252" else "thé →\n"
    assert append_lines(data, "thé →\n") == data + added.encode(encoding)


def watched(root, files, processes=()):
    write(root, files)
    (lane,) = read_watched_lanes(root, FileCache(), processes, find_watched_lanes(root, ())).values()
    return lane


def test_a_beads_backlog(tmp_path):
    def issue(name, status, kind="task", priority=2, **links):
        needs = [{"depends_on_id": other, "type": link.replace("_", "-")} for link, other in links.items()]
        row = {"id": name, "title": "T", "status": status, "issue_type": kind, "priority": priority}
        return json.dumps(row | {"dependencies": needs or None}) + "\n"

    rows = [
        issue("a", "closed"),
        issue("b", "open", blocks="a", parent_child="e"),
        issue("c", "open", priority=0, blocks="b"),
        issue("d", "tombstone"),
        issue("e", "open", "epic"),
        issue("f", "in_progress"),
    ]
    lane = watched(tmp_path, {BEADS: "".join(rows)})
    assert (marks(lane.task), lane.task.next_step) == ("oxoo", "b: T")
    assert lane.reason.startswith("1 ready, 1 in progress")
    assert watched(tmp_path, {BEADS: rows[0] + "[]"}).reason.startswith(f"{BEADS}:2: ")
    assert watched(tmp_path, {BEADS: ""}).reason.startswith(f"{BEADS} is empty")
    assert lanes(tmp_path, {}) == {}


def test_the_ralph_plugin_runs_only_in_a_session_that_is_older_than_its_loop(tmp_path):
    def state(started, active="true"):
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(started))
        fields = f'active: {active}\niteration: 3\nmax_iterations: 20\ncompletion_promise: "a "b""\nstarted_at: "{at}"'
        return {PLUGIN: f"---\n{fields}\n---\n\nPaint it\n\n---\n"}

    session, now = [ExternalProcess(os.getpid(), ("claude",), tmp_path)], time.time()
    lane = watched(tmp_path, state(now), session)
    assert (lane.state, lane.count.used, lane.count.limit, lane.task.title) == ("running", 3, 20, "Paint it")
    assert watched(tmp_path, state(now)).state == "idle"
    assert watched(tmp_path, state(now - 86400 * 30), session).state == "idle"
    assert watched(tmp_path, state(now, "false"), session).state == "idle"
    assert watched(tmp_path, {PLUGIN: ""}).reason == f"{PLUGIN}: is empty"
