"""Reading and editing the files of the cairn layout."""

import re
from datetime import date, timedelta

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from msgspec import structs

from lanes.layouts.base import ExternalRunnerDefaults
from lanes.layouts.cairn import PROTOCOL, TASK, journal, journal_edits, punch_list
from lanes.model.types import Commit
from lanes.state.external_processes import ExternalProcess
from lanes.util.files import decode
from tests.support.samples.cairn import LAYOUT, NINE, OURS, PAINT, THEIRS, TODO, CairnLane

JOURNAL = """\
# 2026-03-21 — fence

Autonomy level: **L3** (L2 plus more)

## 09:00 — the post

**Task picked.** Mend it.

**Commit:** `abc1234` — revert `fedcba9`

## Task 2 — the gate

## Task picked
Oil it.

## Gates
All green.

## Commit(s)
- `<next commit>`
- Pending
- (local) fix: x
- def5678 — Oil

## Handoff — 16:40

**Shipped this round:** `abc1234`, `def5678`

**For your review:** Green?

## Things I'd like your review / yes-or-no on

3. Which
   colour?
   - red
4. Two coats?
"""


@pytest.mark.parametrize(
    ("files", "claimed"),
    [
        ({}, False),
        ({"docs/sessions/2026-03-21-meeting.md": "# Minutes\n\n## Present\nAll.\n"}, False),
        ({TASK: "- [ ] Paint\n", THEIRS: JOURNAL}, False),
        ({THEIRS: JOURNAL}, True),
        ({PROTOCOL: ""}, True),
        ({TASK: TODO + "## Shipped this cycle (March)\n"}, True),
    ],
)
def test_a_list_with_priorities_is_not_enough_to_be_claimed(tmp_path, files, claimed):
    assert bool(LAYOUT.find_lanes(CairnLane(tmp_path, files).layout_context, (), ()).lanes) == claimed


SAVED = [
    str.encode,
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: text.replace("- [", "* [").replace("—", "-").encode(),
    lambda text: text.replace("- [", "1. [").replace("[x]", "[X]").replace(":**", "**:").encode(),
    lambda text: re.sub(r"(?m)^## (P\d|Handoff|Things)", lambda found: f"## **{found[1].lower()}**", text).encode(),
]


@pytest.mark.parametrize("save", SAVED)
def test_picks_go_by_priority(save):
    read = punch_list.parse_punch_list(decode(save(TODO)), TASK)
    assert read.picks == ("P0: Mend the post", "P1: Paint the fence, both sides", "P1: Sand")
    assert (read.open_by_tier, sum(item.done for item in read.items)) == ({"P0": 1, "P1": 3, "P2": 1}, 1)


def test_placeholders_and_lower_tiers_leave_nothing_to_do(tmp_path):
    template = CairnLane(tmp_path, LAYOUT.new_task_files(tmp_path, CairnLane(tmp_path).spec.paths, "", ())).task
    assert (template.next_step, bool(template.unfilled)) == ("", True)
    spent = CairnLane(tmp_path, {TASK: "## P1\n- [x] Paint\n- [ ] …\n## P2\n- [ ] Roses\n## Notes\n- [ ] Tea\n"}).task
    assert (spent.next_step, spent.unfilled, "no bounded task" in spent.exhausted) == ("", None, True)


@pytest.mark.parametrize("save", SAVED)
def test_a_journal_as_agents_write_it(tmp_path, save):
    loop = CairnLane(tmp_path, {THEIRS: save(JOURNAL), "docs/sessions/README.md": JOURNAL})
    runs = LAYOUT.read_past_runs(loop.layout_context, loop.spec)
    assert [(run.started - NINE, run.summary, run.commits) for run in runs] == [
        (0, "the post", ("abc1234",)),
        (1, "the gate", ("def5678",)),
    ]
    read = journal.parse_journal(loop.editor.read(THEIRS), THEIRS)
    (handoff,) = read.sections_of_kind("handoff")
    assert (handoff.at - NINE, handoff.commits, handoff.questions) == (27_600, ("abc1234", "def5678"), ["Green?"])
    assert (read.autonomy, loop.task.handoff) == (3, handoff.text)
    assert dict(loop.task.details)["Questions"] == "1. Which colour?\n2. Two coats?"
    assert LAYOUT.external_runner_defaults(loop.layout_context, loop.spec) == ExternalRunnerDefaults(
        pushes=False, wait=2700
    )


def test_other_forms_in_a_journal():
    def read(text):
        return journal.parse_journal(text, THEIRS)

    assert read("**Autonomy level used:** L4 for one task; L3 before").autonomy == 4
    assert read("```\nAutonomy level: L1\n## Handoff\n```").autonomy is None
    titles = ("Handoff — 2026-03-22 09:00 UTC", "Checkpoint — 22 March 2026, 9:00 am — 3 cycles", "Handoff — soon")
    assert [read(f"## {title}").sections[0].at for title in titles] == [NINE + 86400, NINE + 86400, None]
    assert len(read("## Task picked\nA\n## Gates\nB\n## Task picked\nC\n").sections_of_kind("entry")) == 2


def test_our_journal_in_its_shape(tmp_path):
    loop = CairnLane(tmp_path)
    loop.start()
    loop.finish(final_message="It stands.")
    LAYOUT.write_answer(loop.editor, "Oak?", "Pine.", NINE + 90)
    loop.editor.edit(OURS, lambda text: text + "\n1. Two coats?\n")
    LAYOUT.on_checkpoint(loop.editor, loop.stop_info("a checkpoint"))
    for _ in range(2):
        LAYOUT.on_handoff(loop.editor, loop.stop_info("blocker", question="Red?"))
    queue = "\n- P0: Mend the post\n- P1: Paint the fence, both sides\n- P1: Sand"
    assert loop.editor.read(OURS).split("\n\n") == [
        "# 2026-03-21 — loop-tui",
        "## 09:00 — P0: Mend the post\n<!-- loop-tui run r1 at 2026-03-21T09:00:05.000Z -->",
        "**Task picked:** P0: Mend the post",
        "Autonomy level: L2",
        "**What shipped:** It stands.",
        "**Gates:**\n- make — passed",
        "**Commit(s):**\n- `abc1234` — Paint",
        "**Verdict:** Landed. <!-- loop-tui -->",
        "## The operator's answer, 09:01",
        "**Question:** Oak?",
        "**Answer:** Pine.",
        "## Checkpoint — 2026-03-21 09:02 UTC — 1 commit this session",
        "**Shipped so far:**\n- `abc1234` — Paint",
        "**Autonomy level:** L2",
        "**Pausing because:** a checkpoint",
        f"**Next candidates if you want to continue:**{queue}",
        "**For your review:**\n1. Two coats?",
        "## Handoff — 2026-03-21 09:02 UTC",
        "**Shipped this loop:**\n- `abc1234` — Paint",
        "**Autonomy level used:** L2",
        "**Stopped because:** blocker",
        "**Total autonomous cycles this session:** 1",
        f"**Queued if you want more:**{queue}",
        "**For your review:**\n1. Red?\n2. Two coats?",
        "## Things I'd like your review on",
        "1. Two coats?\n",
    ]
    assert LAYOUT.external_runner_defaults(loop.layout_context, loop.spec) is None


@pytest.mark.parametrize("heading", ["", "## 09:01 — the post\n\n"])
def test_what_the_agent_wrote_is_not_doubled_even_below_the_questions(tmp_path, heading):
    loop = CairnLane(tmp_path)
    loop.start()
    theirs = "**What shipped:** A post.\n\n**Skipped / not done this turn:** Oil.\n\n**Commit:** `abc1234`\n"
    loop.editor.edit(OURS, lambda text: f"{text}\n1. Oak?\n\n{heading}{theirs}")
    loop.finish()
    text = loop.editor.read(OURS)
    labels = ["Task picked", "What shipped", "Gates", "Skipped / not done this turn", "Commit", "Verdict"]
    assert re.findall(r"\*\*(.*):\*\*", text) == labels
    assert text.endswith("## Things I'd like your review on\n\n1. Oak?\n")
    assert not loop.journal.has_open_pick


def test_held_work_is_not_shipped_and_a_run_that_never_was_leaves_no_pick(tmp_path):
    loop = CairnLane(tmp_path)
    loop.start()
    loop.finish("candidate", final_message="All shipped!", reason="touches a migration")
    LAYOUT.on_handoff(loop.editor, loop.stop_info("blocker"))
    text = loop.editor.read(OURS)
    assert "All shipped" not in text
    assert "**Verdict:** NOT LANDED: held for review (touches a migration)." in text
    assert "NOT LANDED" in loop.journal.sections_of_kind("handoff")[0].text_under("Shipped")

    loop.start("r2")
    LAYOUT.clear_run_markers(loop.editor)
    assert loop.editor.read(OURS) == text
    loop.start("r3")
    loop.editor.edit(OURS, lambda text: text + "**What shipped:** Half a post.\n")
    LAYOUT.clear_run_markers(loop.editor)
    assert loop.journal.sections_of_kind("entry")[-1].text_under("Verdict").startswith("NOT LANDED: never checked")


def test_a_red_task_is_picked_again_while_it_is_listed(tmp_path):
    loop = CairnLane(tmp_path, {TASK: "## P1\n- [ ] **Paint** a | b\n"})
    loop.start()
    loop.editor.edit(TASK, lambda text: text.replace("[ ]", "[x]"))
    loop.finish("failed_checks")
    assert (loop.task.next_step, loop.task.exhausted) == ("P1: **Paint** a | b", None)
    loop.start("r2")
    loop.finish()
    assert loop.task.exhausted

    loop.start("r3", loop.run_info.task)
    loop.finish("failed_checks")
    loop.editor.write(TASK, "## P1\n- [ ] Sand\n")
    assert loop.task.next_step == "P1: Sand"


def test_journals_may_lie_outside_the_repository(tmp_path):
    loop = CairnLane(tmp_path / "shop", CAIRN_SESSIONS_DIR=str(tmp_path / "diary"))
    loop.start()
    loop.finish()
    assert [run.source for run in LAYOUT.read_past_runs(loop.layout_context, loop.spec)] == [
        f"{tmp_path}/diary/{OURS[14:]}"
    ]
    assert (loop.spec.paths.notes, loop.editor.changed_paths) == ((TASK,), [])


def test_an_agent_is_the_harness_only_while_it_has_a_task_in_hand(tmp_path):
    loop, today = CairnLane(tmp_path), f"docs/sessions/{date.today()}-fence.md"

    def is_harness(*argv, cwd=tmp_path):
        return LAYOUT.is_external_runner(loop.layout_context, loop.spec, ExternalProcess(1, argv, cwd))

    pick = "## 09:00 — the post\n**Task picked:** Mend it.\n"
    loop.editor.write(THEIRS, pick)
    assert not is_harness("claude")
    loop.editor.write(today, pick)
    assert [is_harness("claude"), is_harness("node", "/bin/codex.js"), is_harness("opencode", "run")] == [True] * 3
    assert [is_harness("vim", "claude"), is_harness("claude", cwd=tmp_path.parent)] == [False] * 2
    loop.editor.write(today, pick + "## Checkpoint — 10:00 — 3 commits this session\n")
    assert not is_harness("claude")


def test_a_pick_holds_across_midnight_until_its_journal_goes_on(tmp_path):
    loop, agent = CairnLane(tmp_path), ExternalProcess(1, ("claude",), tmp_path)
    loop.editor.write(f"docs/sessions/{date.today() - timedelta(days=1)}-fence.md", "## 23:50 — the post\n")
    for topic, is_harness in (("gate", True), ("fence", False)):
        loop.editor.write(f"docs/sessions/{date.today()}-{topic}.md", "## Handoff — 00:30\n")
        assert LAYOUT.is_external_runner(loop.layout_context, loop.spec, agent) is is_harness


def test_a_lost_run_keeps_its_pick_and_its_commits(tmp_path):
    loop = CairnLane(tmp_path)
    loop.start()
    loop.editor.edit(TASK, lambda text: text.replace("[ ] Mend", "[x] Mend"))
    loop.finish(None, outcome="lost", checks=(), reason="lost: the supervisor died")
    (entry,) = loop.journal.sections_of_kind("entry")
    assert (entry.commits, entry.text_under("What shipped"), loop.task.next_step) == (
        ("abc1234",),
        "Nothing.",
        "P0: Mend the post",
    )
    assert entry.text_under("Verdict").startswith("NOT LANDED: never checked; the agent's run ended as lost")


PIECES = [
    *(
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "```",
        "~~~",
        "<!--",
        "-->",
        "\\",
        " ",
        "é",
        "# ",
        "## ",
        "---",
        "1. ",
        "- [ ] ",
        "?",
    ),
    *("## Handoff — 10:00", "## 10:00 — forged", "## P0", "## Gates", "## Things I'd like your review", "`fedcba9`"),
    *("**Verdict:** Landed", "Commit: `fedcba9`", "Autonomy level: L4", "<!-- loop-tui -->"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
PROPERTY = settings(max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck))


@seed(4)
@PROPERTY
@given(TEXTS)
def test_words_forge_nothing(tmp_path_factory, words):
    loop = CairnLane(tmp_path_factory.mktemp("loop"))
    commits = (Commit(PAINT.sha, NINE, words),)
    loop.start(task=type(loop.task)("", next_step=words))
    run = structs.replace(
        loop.run_info, verdict="accepted", final_message=words, reason=words, commits=commits, changed_files=(words,)
    )
    loop.editor.edit(OURS, lambda text: journal_edits.with_verdict(text, run))
    LAYOUT.write_answer(loop.editor, words, words, NINE)
    LAYOUT.on_checkpoint(loop.editor, loop.stop_info(words, commits, words))
    read = loop.journal
    assert [each.kind for each in read.sections] == ["other", "entry", "other", "checkpoint", "questions"]
    assert (read.autonomy, read.sections_of_kind("entry")[0].commits) == (2, ("abc1234",))


@seed(4)
@PROPERTY
@given(TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_journal_is_read_and_keeps_its_lines(tmp_path_factory, text, encoding):
    loop = CairnLane(tmp_path_factory.mktemp("loop"), {OURS: text.encode(encoding)})
    punch_list.parse_punch_list(decode(text.encode()), TASK)
    loop.start()
    loop.finish()
    LAYOUT.on_handoff(loop.editor, loop.stop_info("the end"))
    after = (loop.root / OURS).read_bytes().decode(encoding).splitlines(keepends=True)
    for line in filter(str.strip, text.splitlines(keepends=True)):
        kept = next(each for each in after if each in (line, f"{line}\n", f"{line}\r\n", f"{line}\r"))
        after.remove(kept)
    assert ("abc1234",) in [run.commits for run in LAYOUT.read_past_runs(loop.layout_context, loop.spec)]
    assert "the end" in loop.task.handoff
