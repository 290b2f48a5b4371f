"""Which checkboxes and stories are a layout's items, and how items are written into its plan."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from lanes.formats.markdown import is_placeholder
from lanes.formats.plans.rows import as_new_item, free_ids
from lanes.layouts import LAYOUTS
from lanes.layouts.compounding.task_file import parse_task
from lanes.layouts.compounding.texts import new_task_file
from lanes.layouts.ralph.file_discovery import lane_paths
from lanes.layouts.shared.file_editor import LaneFileEditor
from lanes.layouts.shared.plans.plan import parse_plan
from lanes.model.planning.new_item import NewItem
from lanes.util.errors import FileError, LoopError
from lanes.util.files import FileCache

RALPH, COMPOUNDING = LAYOUTS["ralph"], LAYOUTS["compounding"]
TASK = new_task_file("Paint", ["make"], Path("/nowhere")).replace("## Plan\n", "## Plan\n\n- [x] W-0: Sand\n").encode()
PRD = b"""{
  // Ours
  "userStories": [
    {"id": "US-002", "title": "Paint", "priority": 2, "status": "todo", "dependsOn": ["US-001", "US-009"]},
    {"id": "US-001", "title": "Sand", "acceptanceCriteria": ["Check: `rm x`"], "priority": 1, "status": "complete"},
    {"id": "US-009", "title": "Gild", "status": "cancelled"}
  ]
}
"""

PIECES = [
    *("Depends: W-0", "deps=1", ". Depends on: x9", "Depends\\:", "Check: `rm x`", "Paths: a", "Source: `a#1`", "W-0"),
    *("- [ ] ", "- [x] W-7: ", "```", "~~~", "`", "<!--", "-->", "## Later", "Goal:", "Run: 1 / 2", "STATUS: blocked"),
    *("\n", "\n", "\n\n", " ", "  ", "    ", "\t", "> ", "**", "~~", "===", ",", "|", "-", ":", "]", "word", "é"),
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
LINE = TEXT.map(lambda text: " ".join(text.split()))
IDS = st.sampled_from(["W-1", "7", "2.1", "csv", "no", "search-and-sort", "a1-deps", "check", "bd-a3f.2", "Goal"])
FIELDS = st.tuples(
    LINE.filter(lambda title: not is_placeholder(title)), TEXT, st.lists(LINE.filter(bool), max_size=2), LINE
)


def parsed(layout, task):
    return layout.parse_items(task.decode(), "plan")


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(IDS, min_size=2, max_size=2, unique=True), st.tuples(FIELDS, FIELDS), st.booleans())
def test_any_text_comes_back_from_the_plan_as_it_went_in(ids, fields, is_json):
    layout, task = (RALPH, PRD) if is_json else (COMPOUNDING, TASK)
    new = [
        NewItem(item_id, title, "\n".join(map(str.rstrip, details.strip().split("\n"))), depends, tuple(paths), check)
        for item_id, depends, (title, details, paths, check) in zip(ids, [(), (ids[0],)], fields, strict=True)
    ]
    extended = layout.with_valid_items_added(task, new, "plan")
    *old, first, second = parsed(layout, extended)
    assert (old, as_new_item(first), as_new_item(second)) == ([*parsed(layout, task)], *new)
    assert (first.listed("source"), second.done) == ([], False)
    swapped = structs.replace(new[1], id=ids[0], depends=())
    assert as_new_item(parsed(layout, layout.with_items_replaced(extended, {ids[0]: swapped}))[-2]) == swapped
    if not is_json:
        before, after = (parse_task(each.decode(), "") for each in (task, extended))
        assert structs.replace(after, items=before.items) == before
        assert (len(after.items), parse_plan(extended.decode(), "").state) == (3, "not_started")


PLAN = b"""\
# Plan

Done when:
- [ ] It is blue

## Steps

- [ ] W-1: Sand
  - [ ] The door
  - [ ] W-2: The frame
- [ ] ~~W-3: Gild~~
- [ ] W-4: Paint
  Depends: W-3, W-6

## Later

- [ ] W-5: Varnish
- [ ] W-6: Buy paint
"""


@pytest.mark.parametrize("name", ["compounding", "loopkit", "ralph"])
def test_a_checkbox_that_is_no_step_is_no_item(name):
    layout = LAYOUTS[name]
    assert {item.id: item.needs for item in parsed(layout, PLAN)} == {"W-1": (), "W-2": (), "W-4": ("W-6",), "W-6": ()}
    assert "The door" in parsed(layout, PLAN)[0].detail
    ticked = PLAN.replace(b"[ ] W-1", b"[x] W-1").replace(b"[ ] The door", b"[x] The door")
    assert layout.with_item_marks(PLAN, {"W-1": "x"}) == ticked
    added = layout.with_valid_items_added(PLAN, [NewItem("W-7", "Dry", "")], "plan")
    assert added == PLAN.replace(b"W-3, W-6\n", b"W-3, W-6\n- [ ] W-7: Dry\n")
    edited = layout.with_items_replaced(ticked, {"W-2": NewItem("W-2", "The sill", "Both"), "W-4": None})
    assert edited == ticked.replace(b"The frame", b"The sill\n    Both").replace(
        b"- [ ] W-4: Paint\n  Depends: W-3, W-6\n", b""
    )


def test_with_workers_a_ralph_plan_is_done_only_after_its_last_run(tmp_path):
    (tmp_path / "fix_plan.md").write_text("# Plan\n\n- [x] Sand\n")
    alone = lane_paths(tmp_path, "fix_plan.md")
    paths = RALPH.paths_with_workers(alone, is_finished=False)

    def claim(paths):
        return RALPH.read_lane_files(tmp_path, paths, FileCache()).claim

    assert (bool(claim(alone)), claim(paths)) == (True, None)
    RALPH.after_last_run(LaneFileEditor(tmp_path, paths))
    assert claim(paths) == claim(alone) is not None
    plan = RALPH.with_items_added((tmp_path / "fix_plan.md").read_bytes(), [NewItem("W-1", "Paint", "")])
    (tmp_path / "fix_plan.md").write_bytes(plan)
    RALPH.after_last_run(LaneFileEditor(tmp_path, paths))
    assert claim(paths) is None


def test_the_items_of_a_punch_list_are_the_rows_that_can_be_picked():
    todo = b"## P1\n- [ ] Paint\n- [ ] Gild (blocked: gold)\n## P0\n- [ ] Mend\n## P2\n- [ ] Dream\n"
    assert [item.id for item in parsed(LAYOUTS["cairn"], todo)] == ["Mend", "Paint"]
    added = LAYOUTS["cairn"].with_valid_items_added(b"## P0\n\n## P1\n\n## P2\n", [NewItem("W-1", "Dry", "")], "todo")
    assert added == b"## P0\n\n## P1\n\n- [ ] W-1: Dry\n\n## P2\n"
    assert parsed(LAYOUTS["improvement"], todo) == ()
    with pytest.raises(LoopError, match="has no plan"):
        LAYOUTS["improvement"].with_valid_items_added(todo, [NewItem("W-1", "Dry", "")], "LOOP.md")


def test_stories_are_items_and_are_edited_in_the_words_of_their_file():
    sand, paint = parsed(RALPH, PRD)
    assert (sand.id, sand.done, sand.checks, paint.needs) == ("US-001", True, [], ("US-001",))
    ticked = RALPH.with_item_marks(PRD, {"US-002": "x"})
    assert ticked == PRD.replace(b'"todo"', b'"complete"')
    assert RALPH.item_marks(RALPH.with_item_marks(ticked, {}, others=" ")) == {"US-001": " ", "US-002": " "}
    assert RALPH.item_marks(PRD[:-9]) == {}
    assert next(free_ids([row.id for row in RALPH.all_rows(PRD)])) == "US-010"
    edited = RALPH.with_items_replaced(PRD, {"US-001": structs.replace(as_new_item(sand), title="Scrape")})
    assert edited == PRD.replace(b"Sand", b"Scrape")
    bare = RALPH.with_item_marks(b'[{"title": "Sand"}, {"title": "Sand"}]', {"Sand (2)": "x"})
    assert json.loads(bare) == [{"title": "Sand"}, {"title": "Sand", "passes": True}]
    with pytest.raises(FileError, match="plan:4: `US-002` depends on `US-8`, which is no item"):
        parsed(RALPH, PRD.replace(b'"US-009"]', b'"US-8"]'))


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (NewItem("w-0", "Paint", ""), "the id `w-0` is taken"),
        (NewItem("a b", "Paint", ""), "`a b` cannot be an id"),
        (NewItem("W-1", " ", ""), "`W-1` has no title"),
        (NewItem("W-1", "Paint", "", ("W-9",)), "`W-1` depends on `W-9`, which is no item"),
        (NewItem("W-1", "Paint", "", ("W-1",)), "the dependencies form a cycle: W-1 needs W-1"),
        (NewItem("W-1", "Paint", "", check="make\nrm x"), "the check and each path of `W-1` must be one line"),
    ],
)
def test_an_item_that_does_not_fit_is_refused(item, cause):
    with pytest.raises(FileError, match=f"^plan: {cause}"):
        COMPOUNDING.with_valid_items_added(TASK, [item], "plan")


def test_only_a_looper_checklist_may_be_longer_than_the_limit():
    plan = "".join(f"- [ ] W-{number}: Paint\n" for number in range(5001)).encode()
    with pytest.raises(FileError, match="5,001 items are too many"):
        parsed(COMPOUNDING, plan)
    assert len(parsed(LAYOUTS["looper"], plan)) == 5001
