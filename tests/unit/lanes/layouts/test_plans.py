from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanes.layouts.shared.plans.dated_entries import DatedEntry, parse_past_runs
from lanes.layouts.shared.plans.plan import parse_plan, parse_prompt
from lanes.layouts.shared.plans.status import with_exact_status, with_status_restored, with_status_value
from lanes.layouts.shared.plans.verify_log import entry_passed, with_log_entry
from lanes.util.errors import FileError
from lanes.util.files import split_lines, with_lf

DAY = 1_767_571_200  # 2026-01-05


def plan_of(text):
    return parse_plan(with_lf(text), "plan.md")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Status: IN_PROGRESS", "in progress"),
        ("STATUS: not_started <!-- or done -->", "not started"),
        ("**Status:** Completed (both halves)", "done"),
        ("**Status:** In Progress (part A complete)", "in progress"),
        ("**Status: ✅ Complete**", "done"),
        ("## Steps\n\n## Status: complete", "done"),
        ("## Status\n\nBlocked on the keys", "blocked"),
        ("**Status**: 2/2 built, now tests", "2/2 built, now tests"),
        ("> Status: Active", "Active"),
        ("Status: Complete rewrite pending", "Complete rewrite pending"),
        ("## Status: A Complete | B Pending", "A Complete | B Pending"),
        ("Status: Complete | B Pending", "Complete | B Pending"),
        ("Status: units 1-2 done; 3 left", "units 1-2 done; 3 left"),
        ("## Walls\n- **Status:** ✅ Completed", None),
        ("## Walls\n**STATUS: PARKED** - later", None),
        ("## Phase 1\nSTATUS: done", None),
        ("## Steps\n- [x] a\n\nSTATUS: done", "done"),
        ("```\nSTATUS: COMPLETE\n```\nTESTS_STATUS: PASSING", None),
        ("```markdown\n```bash\nSTATUS: done\n```", None),
        ("STATUS: [OPEN|COMPLETE]", None),
        ("STATUS: not_started / in_progress / blocked / done", None),
        ("STATUS: done\n**Status:** Complete", "done"),
    ],
)
def test_status_forms(text, expected):
    status = plan_of(f"# Plan\n\n{text}\n").status
    assert (status and status.display_text) == expected


def test_status_lines_that_disagree_are_refused_with_both_lines():
    with pytest.raises(FileError, match=r"plan\.md:5: the status is `done` here and `in_progress` on line 2"):
        plan_of("# Plan\nSTATUS: in_progress\n## Steps\n\nSTATUS: done\n")


@pytest.mark.parametrize(
    "log",
    [
        "## Verification Log\n\n2026-01-05: tests - pass.\n2026-01-05: tests - failed.\n\n## Summary\n- other",
        "## verify log\n(none yet)\n* **5 Jan 2026** PASS\n  - detail\n* Jan 5, 2026: FAIL",
        "## Verify log\n### Iteration 1 (2026/01/05)\n- Verdict: pass\n### Iteration 2 (2026/01/05)\n- Tests: ❌",
        "**Verify log:**\n| Day | Verdict |\n|-|-|\n| 2026-01-05 | pass |\n| 2026-01-05 | fail |",
        "## Verify log\n- 2026-01-05T00:00Z PASS\n```\n- 2026-01-05 PASS",
    ],
)
def test_a_log_is_read_and_added_to_in_any_style(log):
    entries = plan_of(log).log.entries
    assert [(entry.at, entry_passed(entry)) for entry in entries] == [(DAY, True), (DAY, False)][
        : 1 if "```" in log else 2
    ]
    after = plan_of(with_log_entry(log, "plan.md", ["- 2026-01-06: FAIL - new"]))
    assert (len(after.log.entries), after.failure) == (len(entries) + 1, "FAIL - new")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("PASS - handles failed logins", True),
        ("12 passed, 0 failed", True),
        ("`! grep FAIL log` - pass", True),
        ("tests failed at first, then pass", True),
        ("PASS for the checks, FAIL for the verifier", False),
        ("lint passed, 2 tests failing", False),
        ("looked at it", None),
        ("NOTE - no checks ran: failed", None),
    ],
)
def test_verdicts(words, expected):
    assert entry_passed(DatedEntry(0, f"- 2026-01-05, run 2: {words}")) is expected


def test_only_dated_entries_are_runs():
    text = (
        "# Log\nStarted: 5 Jan 2026\n---\n## Patterns\n- a\n## 2026-01-05 01:00 - US-1\n- b\n---\n## 01/02/2026 - c\n"
    )
    assert [(run.started, run.summary) for run in parse_past_runs(text, "log")] == [(DAY + 3600, "US-1 - b")]


def test_a_prompt_gives_its_goal_and_definition_of_done():
    prompt = parse_prompt("# Goal spec\n## Task\nPaint it\n## Definition of done\n- [ ] It is red\n", "PROMPT.md")
    assert (prompt.goal, prompt.done_when, prompt.unfilled) == ("Paint it", ("It is red",), False)
    assert parse_prompt("# Task\n<!-- say what -->\n<the task>\n", "PROMPT.md").unfilled


PIECES = ["# Plan", "## Verify log", "## Status", "STATUS: done", "**Status:** x", "Status:", "- [x] a", "```", "<!--"]
PIECES += ["- 2026-01-05 FAIL", "2026-13-45 99:99", "---", "", "**Goal:**", "## Task", "\x0c", "\u2028"]
LINE = st.tuples(st.sampled_from(PIECES) | st.text(max_size=6), st.sampled_from(["\n", "\r\n"])).map("".join)
TEXTS = st.lists(LINE, max_size=10).map("".join)


def is_within(few, many):
    rest = iter(many)
    return all(line in rest for line in few)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(TEXTS)
def test_no_text_crashes_a_reader_and_edits_keep_all_other_lines(text):
    with suppress(FileError):
        parse_prompt(with_lf(text), "")
        parse_past_runs(with_lf(text), "")
        plan_of(text)
    assert is_within(split_lines(text), split_lines(with_log_entry(text, "", ["- 2026-01-06: PASS"])))
    others = [line for line in split_lines(text) if "status" not in line.lower()]
    blocked = with_exact_status(text, "", "blocked")
    assert plan_of(blocked).state == "blocked"
    for changed in (blocked, with_status_value(text, "", "in progress"), with_status_restored(blocked, "", text)):
        assert is_within(others, split_lines(changed))
