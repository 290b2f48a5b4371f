"""Unticks checklist items, and withdraws the done status, in a Markdown plan."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from lanes.formats.markdown import MarkdownDocument
from lanes.layouts.shared.plans.status import parse_states
from lanes.util.files import split_lines

_TICKED_BOX = r"\[\s*[xX✓✔]\s*\]"


def lines_ticked_since(text: str, name: str, earlier: str) -> list[int]:
    """Return the line numbers of the items that were ticked since `earlier`. Items may have identical text."""
    known = Counter(item.text for item in MarkdownDocument(earlier, name).items() if item.done)
    new = []
    for line, item in MarkdownDocument(text, name).rows.items():
        known[item.text] -= item.done
        if item.done and known[item.text] < 0:
            new.append(line)
    return new


def untick_lines(text: str, numbers: Iterable[int]) -> str:
    """Return the text with the checkboxes on these lines cleared."""
    rows = split_lines(text)
    for number in numbers:
        rows[number] = re.sub(_TICKED_BOX, "[ ]", rows[number], count=1)
    return "".join(rows)


def without_progress(text: str, name: str, earlier: str, withdraw_done: Callable[[str], str]) -> str:
    """Untick the items that were ticked since `earlier`, and withdraw a done status that is new or relies on them."""
    new = lines_ticked_since(text, name, earlier)
    must_withdraw_done = "done" in parse_states(text, name) and (new or "done" not in parse_states(earlier, name))
    return withdraw_done(untick_lines(text, new)) if must_withdraw_done else untick_lines(text, new)
