"""The operator's messages have none of the engine's own words. CONTRIBUTING.md says what to write instead."""

import ast
import re

import pytest

from tests import ROOT

ENGINE_WORDS = re.compile(
    r"\b(?:candidates?|offered|leas(?:es?|ed)|envelopes?|refund(?:s|ed)?|reward(?:s|ed)?|strateg(?:y|ies)|roi|slots?"
    r"|workers?|supervis(?:ors?|e[sd]?)|unlanded|held for review|is red)\b",
    re.IGNORECASE,
)
# Code in backticks, flags and file names keep the names that they were released with.
NAMES = re.compile(r"`[^`]*`|(?<![\w-])--[a-z-]+|[\w/*]+\.(?:log|lock|json)\b")
ALLOWED = (
    # Looper's lanes, ledgers and rules, which have its vocabulary.
    "lanes/layouts/looper/",
    "runners/ledgers/",
    "runners/commands/tick.py",
    "runners/landing/rewards/tool_changes.py",
    "runners/maintenance/audit_record.py",
    # What we read or write in the words of another tool, or of an earlier release.
    "lanes/layouts/cairn/journal",
    "lanes/layouts/shared/verdict_text.py",
    "lanes/record/release_0_1.py",
    # What only an agent reads.
    "runners/execution/prompts/run.py",
)
# Labels that these files show only for a Looper lane.
LOOPER_LABELS = {
    ("tui/cli/report/runs.py", "REWARD"),
    ("widgets/runs/rows.py", "REWARD"),
    ("widgets/runs/tabs.py", "Reward"),
    ("widgets/spend/budget_tab.py", "ROI"),
    ("widgets/spend/detail.py", "ROI"),
}


def texts_in(node):
    """Yield each string literal with its line, except docstrings. An f-string is one text, with `{}` for each value."""
    if isinstance(node, ast.JoinedStr):
        yield node.lineno, "".join(each.value if isinstance(each, ast.Constant) else "{}" for each in node.values)
        children = [each for each in node.values if not isinstance(each, ast.Constant)]
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.lineno, node.value
        children = []
    else:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        children = [] if is_docstring else ast.iter_child_nodes(node)
    for child in children:
        yield from texts_in(child)


def engine_words_in(source):
    """Return the lines and texts that have an engine word. A single word in lower case is a key, and no message."""
    texts = texts_in(ast.parse(source)) if ENGINE_WORDS.search(source) else ()
    messages = ((line, text) for line, text in texts if " " in text or text[:1].isupper())
    return [(line, text) for line, text in messages if ENGINE_WORDS.search(NAMES.sub("", text))]


@pytest.mark.parametrize(
    ("source", "is_found"),
    [
        ('say(f"{count} free slots")', True),
        ("say(f\"{'Lease' if a else b}\")", True),
        ('"""Grants a lease."""\nkind = "candidate"', False),
        ('say(f"give {worker} --refund, or set `workers: {count}`")', False),
    ],
)
def test_only_the_prose_of_a_message_is_searched(source, is_found):
    assert bool(engine_words_in(source)) == is_found


def test_no_message_has_an_engine_word():
    paths = (
        path.relative_to(ROOT) for top in ("lanes", "runners", "tui", "widgets") for path in (ROOT / top).rglob("*.py")
    )
    searched = (path for path in paths if not path.as_posix().startswith(ALLOWED))
    found = [
        f"{path}:{line}: {text}"
        for path in searched
        for line, text in engine_words_in((ROOT / path).read_text())
        if (path.as_posix(), text) not in LOOPER_LABELS
    ]
    assert not found, "\n".join(found)
