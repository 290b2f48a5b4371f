"""Reading a reviewer's report."""

import pytest

from runners.agents.base import AgentReport
from runners.execution.review import parse_review


@pytest.mark.parametrize(
    ("words", "blockers", "notes"),
    [
        ("PASS", (), ()),
        ("I read it all.\n\n**PASS**", (), ()),
        ("No blockers found.", (), ()),
        ("BLOCKER: none\nNOTE: none", (), ()),
        ("## Blockers\nNone.\n## NOTES\n- slow", (), ("slow",)),
        ("The name is odd, but not a blocker.\nPASS", (), ()),
        ("Note: slow\nPASS", (), ("slow",)),
        ("NOTE: a.py:3 slow", (), ("a.py:3 slow",)),
        ("BLOCKER: No test covers it", ("No test covers it",), ()),
        ("1. **BLOCKER**: loses data\n- [NOTE] slow\nPASS", ("loses data",), ("slow",)),
        ("### BLOCKER\nloses data", ("loses data",), ()),
        ("Blockers:\n- loses data\nNOTE: slow", ("loses data",), ("slow",)),
        ("BLOCKER", ("(no reason was given)",), ()),
    ],
)
def test_a_clear_report_is_read(words, blockers, notes):
    found = parse_review(AgentReport("success", final_message=words))
    assert (found.blockers, found.notes, found.error) == (blockers, notes, "")


@pytest.mark.parametrize(
    "words",
    [
        "",
        "Looks good to me.",
        "I cannot PASS this.",
        "NOTE: none",
        "Note: I could not read the diff.",
        "There is one BLOCKER in a.py.\nPASS",
        "**Blocker** (severe) loses data\nNOTE: slow",
        "FAIL\nNOTE: slow",
    ],
)
def test_an_unclear_report_passes_nothing(words):
    assert "unclear" in parse_review(AgentReport("success", final_message=words)).error
