"""Reading backlogs into a plan, and ticking them."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from lanes.backlogs.importing import plan_import
from lanes.backlogs.reading import find_backlogs, parse_pasted, read_backlog
from lanes.backlogs.sources import Source, landed_sources, note_landed, source_of
from lanes.backlogs.ticking import differs_only_in_marks, with_marks_of, with_source_mark
from lanes.layouts import DEFAULT_LAYOUT as LAYOUT
from lanes.util.errors import FileError
from lanes.util.files import read_bytes, write_bytes
from tests.support.samples import backlogs as samples
from tests.support.samples.backlogs import KIRO, KIRO_FILE, SPEC_KIT, SPEC_KIT_FILE

EMPTY = b"# Task\n\n## Plan\n\n## Decisions\n"


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "shop", samples.ALL)


def write(root, files):
    for name, text in files.items():
        write_bytes(root / name, text if isinstance(text, bytes) else text.encode())
    return root


def imported(root, path, plan=EMPTY):
    found = plan_import(read_backlog(root, Path(path)), LAYOUT.all_rows(plan))
    return LAYOUT.with_valid_items_added(plan, found.items, "plan.md")


def items(plan):
    return {item.id: item for item in LAYOUT.parse_items(plan.decode(), "plan.md")}


def order(plan):
    return " | ".join(" ".join([item.id, *item.needs]) for item in items(plan).values())


def mark(root, plan, item, *, done=True):
    sources = {key: source_of(each) for key, each in items(plan).items()}
    marked = with_source_mark(partial(read_bytes, root), sources[item], sources.values(), done=done)
    write(root, {sources[item].path: marked} if marked else {})
    return marked and marked.decode()


@pytest.mark.parametrize(
    ("paths", "expected", "left_out"),
    [
        ([KIRO_FILE, ".kiro/specs/export", ".kiro"], "2.1 | 2.2 2.1 | 4.1 2.2", ["2.3"]),
        (
            [SPEC_KIT_FILE, "specs"],
            "T002 | T003 | T005 T002 T003 | T006 T002 T003 T005 | T007 T005 T006 | T004 T007",
            [],
        ),
        ([samples.OPENSPEC_FILE, "openspec"], "1.2 | 2.1 1.2", []),
        (
            [samples.TASK_MASTER_FILE, ".taskmaster"],
            "3.1 2.1 2.2 | 3.2 2.1 2.2 | 3.3 3.1 2.1 2.2 | 7 | 2.1 | 2.2 2.1",
            ["4", "5"],
        ),
        (["backlog", "backlog/tasks"], "task-10 | TASK-2 task-10", []),
        (["backlog/tasks/task-10 - Table.md"], "task-10", ["TASK-2"]),
        ([samples.BEADS_FILE, ".beads"], "shop-c shop-b | shop-b shop-f | shop-f", ["shop-g"]),
    ],
)
def test_each_format_gives_its_open_items_in_a_safe_order_and_only_once(root, paths, expected, left_out):
    for path in paths:
        plan = imported(root, path)
        assert order(plan) == expected
        again = plan_import(read_backlog(root, root / path), LAYOUT.all_rows(plan))
        assert (again.items, again.known, list(again.left_out)) == ((), len(items(plan)), left_out)


def test_an_item_has_its_text_and_that_of_its_parent_as_text(root):
    csv = items(imported(root, KIRO_FILE))["2.1"]
    assert csv.title == "Export as CSV"
    assert all(words in csv.detail for words in ("RFC 4180", "Requirements: 2.1", "Both stream their rows"))
    search = items(imported(root, SPEC_KIT_FILE))
    assert [search[each].listed("paths") for each in ("T002", "T003")] == [
        ["src/search/index.py"],
        ["src/search/rank.py"],
    ]
    assert (search["T005"].title, "- [ ] Negation" in search["T005"].detail) == ("[US1] Parse the query", True)
    write(root, {"specs/001-search/spec.md": "Search"})
    assert "specs/001-search/spec.md" in read_backlog(root, Path(SPEC_KIT_FILE)).goal


def test_backlogs_are_found_and_other_files_are_not_taken_for_one(root):
    brief = "# Search\n\nAdd a search.\nIt is fast.\n\n## Done when\n\n- [ ] It finds a word\n"
    write(
        root, {"brief.md": brief, "specs/002-done/tasks.md": "- [x] T001 All\n", "specs/003/tasks.md": "", "docs/a": ""}
    )
    assert {each.tool: each.open_count for each in find_backlogs(root)} == {
        "Kiro": 3,
        "Spec Kit": 6,
        "OpenSpec": 2,
        "Task Master": 7,
        "Backlog.md": 2,
        "Beads": 3,
    }
    assert read_backlog(root, Path("brief.md")) is None
    for path, cause in {
        ".": "several backlogs",
        "docs": "no backlog",
        "no.md": "no such",
        "specs/003": "no task",
    }.items():
        with pytest.raises(FileError, match=cause):
            read_backlog(root, Path(path))


def test_a_plain_checklist_runs_in_its_order_if_it_is_numbered_and_states_no_other(root):
    text = "Keep it small.\n\n1. [ ] OAuth2 login\n   - [ ] Tokens\n2. [ ] Logout\n\n## Later\n\n- [ ] Themes\n"
    backlog = parse_pasted(text)
    found = plan_import(backlog, ())
    assert [(each.id, each.title, each.depends) for each in found.items] == [
        ("W-1", "OAuth2 login", ()),
        ("W-2", "Logout", ("W-1",)),
    ]
    assert (found.left_out, "Keep it small." in backlog.goal, "Logout" in backlog.goal) == (("Themes",), True, False)
    assert [each.depends for each in plan_import(parse_pasted("- [ ] Sand\n- [ ] Mow\n"), ()).items] == [(), ()]
    write(root, {"TODO.md": "- [ ] A-1: One\n- [ ] A-2: Two\n  Check: `make a`\n- [ ] A-3: Three\n  Depends: A-1\n"})
    plan = imported(root, "TODO.md")
    assert (order(plan), items(plan)["A-2"].checks) == ("A-1 | A-2 | A-3 A-1", ["make a"])


def test_a_second_import_adds_what_is_new_whatever_became_of_the_numbers(root):
    plan = imported(root, samples.OPENSPEC_FILE)
    plan = imported(root, KIRO_FILE, plan)
    assert order(plan) == "1.2 | 2.1 1.2 | export-2.1 | export-2.2 export-2.1 | export-4.1 export-2.2"
    renumbered = KIRO.replace("- [-] 2.2", "- [ ] 2.2 Export as XML\n- [-] 2.4").replace("Parse", "Read")
    plan = imported(write(root, {KIRO_FILE: renumbered}), KIRO_FILE, plan)
    assert order(plan).endswith("export-4.1 export-2.2 | export-2.2-2 export-2.1")
    assert imported(root, samples.OPENSPEC_FILE, imported(root, KIRO_FILE, plan)) == plan
    assert mark(root, plan, "export-2.2") == renumbered.replace("[-] 2.4", "[x] 2.4")


def test_what_an_earlier_plan_has_built_is_not_imported_again(root):
    backlog = read_backlog(root, Path(samples.TASK_MASTER_FILE))
    landed = [Source.parse(each.source) for each in plan_import(backlog, ()).items]
    assert plan_import(backlog, (), landed).items == ()
    write(root, {samples.TASK_MASTER_FILE: json.dumps({"tasks": [{"id": 7, "title": "Another project"}]})})
    assert [each.id for each in plan_import(read_backlog(root, Path(".taskmaster")), (), landed).items] == ["7"]


def test_a_tick_reaches_parents_and_checkpoints_and_comes_off_again(root):
    original = KIRO.replace("[-]", "[ ]").replace("]* ", "]*\xa0").replace("\n", "\r\n")
    plan = imported(write(root, {KIRO_FILE: original}), KIRO_FILE)
    assert mark(root, plan, "2.1") == original.replace("[ ] 2.1", "[x] 2.1")
    assert mark(root, plan, "2.1") is None
    ticked = mark(root, plan, "2.2")
    assert [line[6:9] for line in ticked.split("\n") if "[x]" in line] == ["1. ", "2. ", "2.1", "2.2", "3. "]
    assert differs_only_in_marks(original.encode(), ticked.encode())
    assert with_marks_of(ticked.encode() + b"A note", original.encode()) == original.encode() + b"A note"
    mark(root, plan, "2.1", done=False)
    assert mark(root, plan, "2.2", done=False) == original
    assert mark(root, imported(root, SPEC_KIT_FILE), "T005").count("[x]") == SPEC_KIT.count("[x]") + 3

    plan, form = imported(root, "backlog"), samples.BACKLOG_MD["backlog/tasks/task-2 - Form.md"]
    assert mark(root, plan, "TASK-2") == form.replace("status: Open", "status: Live")
    assert mark(root, plan, "TASK-2", done=False) == form


def test_only_a_markdown_file_in_the_repository_is_ever_ticked(root):
    write(root.parent, {"todo.md": "- [ ] Paint\n"})
    for path in (samples.BEADS_FILE, samples.TASK_MASTER_FILE, "../todo.md"):
        plan = imported(root, path)
        assert not any(mark(root, plan, each) for each in items(plan))
        assert str(root.parent) not in plan.decode()
    assert not any(Source(path, "1", "d").can_be_ticked for path in ("../todo.md", "/todo.md", ".git/a.md"))


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([(1, [2]), (2, [1])], "the dependencies form a cycle: 1 needs 2 needs 1"),
        ([(1, [9])], "`1` depends on `9`, which is no item"),
        ([(1, []), (1, [])], "two tasks have the id `1`"),
        (
            [(n, [(n + 1) % 99]) for n in range(99)],
            "the dependencies form a cycle: 0 needs 1 needs 2 needs … needs 98 needs 0",
        ),
        ([(n, []) for n in range(10_000)], "10,000 items are too many for one plan, which takes 5,000; split them up"),
    ],
    ids=["cycle", "unknown", "twice", "long cycle", "too many"],
)
def test_a_bad_backlog_gets_one_message(tmp_path, tasks, message):
    rows = [{"id": number, "title": "Paint", "dependencies": needs} for number, needs in tasks]
    with pytest.raises(FileError) as refusal:
        imported(write(tmp_path, {"tasks.json": json.dumps({"tasks": rows})}), "tasks.json")
    assert str(refusal.value) == f"tasks.json: {message}"


def test_entries_that_land_together_are_all_noted(tmp_path):
    sources = [Source(".beads/issues.jsonl", f"bd-{number}") for number in range(16)]
    with ThreadPoolExecutor(len(sources)) as pool:
        list(pool.map(lambda source: note_landed(tmp_path, source, is_landed=True), sources))
    assert set(landed_sources(tmp_path)) == set(sources)
