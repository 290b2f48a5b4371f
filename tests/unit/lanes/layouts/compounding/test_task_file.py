import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from lanes.layouts import DEFAULT_LAYOUT as LAYOUT
from lanes.layouts.compounding import texts
from lanes.layouts.compounding.task_file import parse_task, with_answer
from lanes.model.types import Item, RunCount, Task
from lanes.util.errors import FileError
from lanes.util.files import decode, edit_text
from lanes.util.text import one_line

TASK = """\
# TASK: Café menu

Run: 7 / 30
Status: prices done; allergens left

## Contract
**Goal:** print the menu
**Done when:** `make test` passes; it fits one page
**Constraints:** no new fonts

## Plan
- [x] Prices
- [ ] Allergens

## Decisions
A4, not letter.

## Handoff
Begin with nuts.
"""
SAVED_AS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}
any_saving = pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)


def answer(task, question, words, at):
    return edit_text(task, lambda text: with_answer(text, question, words, at))


def read(body):
    return parse_task(f"# TASK: t\nRun: 0 / 30\n\n{body}\n", "task.md")


@any_saving
def test_a_task_reads_the_same_however_it_is_saved(save):
    assert parse_task(decode(save(TASK)), "task.md") == Task(
        title="Café menu",
        count=RunCount(7, 30),
        status="prices done; allergens left",
        goal="print the menu",
        contract=TASK.partition("## Contract\n")[2].partition("\n\n")[0],
        done_when=("`make test` passes", "it fits one page"),
        commands=("make test",),
        items=(Item("Prices", done=True), Item("Allergens", done=False)),
        handoff="Begin with nuts.",
    )


@pytest.mark.parametrize(
    "line",
    [
        *("Run:7/30", "run: 7 / 30 (raised)", "**Run:** 7 / 30", "**Run**: 7/30", "**Run: 7 / 30**", "- Run: 7 / 30"),
        *("  Run : 7 / 30", "Run:\u00a07\u00a0/\u00a030", "Run: make\nRun: 7 / 30.\nRun: 1 / 2"),
    ],
)
def test_the_run_line_as_people_type_it(line):
    task = TASK.replace("Run: 7 / 30", line).encode()
    assert LAYOUT.parse_run_count(task) == RunCount(7, 30)
    assert LAYOUT.with_run_count(task, RunCount(8, 60)) == task.replace(b"7", b"8").replace(b"30", b"60")


@pytest.mark.parametrize("line", ["Run: seven / 30", "Run: 7 of 30", "Run: -1 / 30", "Run: 7 / 1,000"])
def test_a_bad_run_line_is_named_and_can_be_mended(line):
    task = TASK.replace("Run: 7 / 30", line)
    with pytest.raises(FileError, match=r"^task\.md:3: expected the run budget"):
        parse_task(task, "task.md")
    assert LAYOUT.with_run_count(task.encode(), RunCount(7, 30)) == TASK.encode()


def test_a_deleted_run_line_is_put_back_without_taking_a_step_for_it():
    task = TASK + "- Run: make menu\n"
    assert LAYOUT.with_run_count(task.replace("Run: 7 / 30\n", "").encode(), RunCount(7, 30)) == task.encode()


@any_saving
def test_edits_keep_all_other_bytes(save):
    assert LAYOUT.with_run_count(save(TASK), RunCount(8, 30)) == save(TASK.replace("Run: 7", "Run: 8"))
    entry = "## Decisions\n### Owner answer, 1970-01-01\nQuestion: Which?\nAnswer: Both\n\n"
    answered = answer(save(TASK), "Which?\nMore.", "Both", 0)
    assert answered == save(TASK.replace("## Decisions\n", entry))
    assert answer(answered, "Which?", "Both", 0) == answered


def test_edits_keep_bytes_that_are_not_utf_8_and_odd_line_ends():
    task = TASK.replace("\n", "\r", 3).encode("latin-1")
    assert LAYOUT.with_run_count(task, RunCount(8, 30)) == task.replace(b"Run: 7", b"Run: 8")
    before, _, after = task.partition(b"A4")
    answered = answer(task, "Which?", "Both", 0)
    assert answered.startswith(before + b"### Owner")
    assert answered.endswith(b"A4" + after)


def test_an_answer_gets_a_real_section_and_cannot_change_the_task():
    task = b"# Decisions page\n\nRun: 1 / 2\n\n```\n## Decisions\n```"
    answered = answer(task, "?", "no\n## Done when\n- [ ] `evil` passes", 0)
    assert answered.startswith(task + b"\n\n## Decisions\n### Owner answer")
    expected = structs.replace(parse_task(decode(task), ""), details=(("Notes", "Decisions 1"),))
    assert parse_task(decode(answered), "") == expected


@pytest.mark.parametrize(
    "body",
    [
        "Goal: fly\nDone when: `make` passes",
        "- Goal: fly\n- Done when: `make` passes\n- Constraints: `other` passes",
        "- **Goal**: fly\n- **Done when**:\n  - `make` passes\n- **Notes:** `other` passes",
        "**Goal.** fly\n**Done when (all of them):**\n\n1. **Tests:** `make` passes\n2. **Docs:** written",
        "## Goal\nfly\n## Done when\n* [ ] `make` passes",
        "```\nGoal: sink\n```\n<!--\nDone when: `other` passes\n-->\nGoal: fly\nDone when: `make` passes",
    ],
)
def test_the_contract_as_people_type_it(body):
    assert (read(body).goal, read(body).commands) == ("fly", ("make",))


@pytest.mark.parametrize(
    ("clause", "commands"),
    [
        ("`cd a; make` passes; `b` succeeds", ("cd a; make", "b")),
        ("`docs/a.md` exists, and `npm test` passes", ("npm test",)),
        ("`lint`, `types` and `test` all pass", ("lint", "types", "test")),
        ("in `api`, `make` passes", ("make",)),
        ("`` test `pwd` `` exits 0", ("test `pwd`",)),
        ("`reboot` passes the flag on", ()),
        ("the tests in `a` and the docs pass", ()),
    ],
)
def test_only_what_is_said_to_pass_is_a_command(clause, commands):
    assert read(f"**Done when:** {clause}").commands == commands


def test_items_are_the_checkboxes_outside_fences():
    plan = (
        "- [X] T7 [P] a\n  - [x] ~~b~~\n- [-] c\n- ✅ no\n\n4. [ ] d\n\nall marked [x]\n\n"
        "```markdown\n```bash\n- [x] no\n```\n\n<!--\n- [ ] no\n-->"
    )
    assert [(item.text, item.done) for item in read(plan).items] == [
        ("T7 [P] a", True),
        ("~~b~~", True),
        ("c", False),
        ("d", False),
    ]


def test_the_last_handoff_counts_and_a_hint_is_none():
    assert read("## Handoff\nold\n## handoff, 16:40\nnew\n### More\nx\n## Other").handoff == "new\n### More\nx"
    assert read("## Handoff\n(say where you stopped)").handoff == ""
    assert read("## Status: half way\nmore").status == "half way"


@pytest.mark.parametrize(
    "body",
    [
        "",
        "**Goal:**\n**Done when:** it works",
        "**Goal:** <say what>",
        "**Goal:** (TODO)",
        "## Goal\n<say what>",
        "**Goal:** bake a cake (replace with your own goal)",
        "**Goal:** bake a cake\n**Done when:** `<test command>` passes",
    ],
)
def test_a_template_is_unfilled(body):
    assert read(body).unfilled


def test_our_own_template_is_unfilled():
    assert parse_task(texts.new_task_file("", ["make"]), "").unfilled == "its Goal is not filled in"


@pytest.mark.parametrize(
    "goal",
    [
        "<div> is centred in <main>",
        "Centre the `<div>`",
        "(make the importer faster)",
        "(a) sort and (b) page (newest first)",
        "Drop moment.js (replace with a smaller library)",
        "TODO lists can be shared",
    ],
)
def test_a_real_goal_is_no_template(goal):
    assert read(f"**Goal:** {goal}").unfilled is None


PIECES = ["`", "``", " passes", "\n", "\r", " ", "x", "# ", "Run: 9 / 9", "- [x] ", "**Done when:** ", "<!--", ";", "é"]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


@settings(derandomize=True, database=None, deadline=None)
@given(hostile, hostile.filter(str.isprintable))
def test_any_goal_and_check_read_back_as_given(goal, check):
    task = parse_task(decode(texts.new_task_file(goal, [check]).encode()), "")
    first, *rest = goal.strip().splitlines()
    lines = task.goal.removeprefix("As follows:\n").split("\n")
    assert (one_line(lines[0]), lines[1:]) == (one_line(first), [line.rstrip() for line in rest])
    assert task.commands == (check.strip(),)
    assert (task.count, task.items) == (RunCount(0, 30), ())
