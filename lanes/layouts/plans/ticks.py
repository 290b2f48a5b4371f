"""Unticks checklist items, and withdraws the done status, in a Markdown plan."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from lanes.layouts.plans import lines
from lanes.layouts.plans.status import states_in

_TICK = r"\[\s*[xX✓✔]\s*\]"


def ticked_since(text: str, name: str, earlier: str) -> list[int]:
    """Return the line numbers of the items that were ticked since `earlier`. Items may have identical text."""
    known = Counter(item.text for item in lines.document_of(earlier, name).items() if item.done)
    new = []
    for line, item in lines.document_of(text, name).rows.items():
        known[item.text] -= item.done
        if item.done and known[item.text] < 0:
            new.append(line)
    return new


def unticked(text: str, numbers: Iterable[int]) -> str:
    """Return the text with the checkboxes on these lines cleared."""
    rows = lines.split(text)
    for number in numbers:
        rows[number] = re.sub(_TICK, "[ ]", rows[number], count=1)
    return "".join(rows)


def without_progress(text: str, name: str, earlier: str, withdraw_done: Callable[[str], str]) -> str:
    """Untick the items that were ticked since `earlier`, and withdraw a done status that is new or relies on them."""
    new = ticked_since(text, name, earlier)
    is_undone = "done" in states_in(text, name) and (new or "done" not in states_in(earlier, name))
    return withdraw_done(unticked(text, new)) if is_undone else unticked(text, new)
