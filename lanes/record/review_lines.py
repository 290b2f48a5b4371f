"""Writes and reads the labelled lines in which the record stores a review."""

from collections.abc import Sequence
from typing import Literal

FindingKind = Literal["pass", "note", "blocker", "error"]

_BLOCKER, _NOTE, _PASS = "BLOCKER: ", "NOTE: ", "PASS"


def format_findings(blockers: Sequence[str], notes: Sequence[str]) -> tuple[str, ...]:
    """Return the lines to store for a review that came to a result."""
    return (*(_BLOCKER + text for text in blockers), *(_NOTE + text for text in notes)) or (_PASS,)


def finding_texts(stored_lines: Sequence[str], kind: FindingKind) -> tuple[str, ...]:
    """Return the stored lines of one kind, without their labels."""
    label = {"blocker": _BLOCKER, "note": _NOTE}.get(kind, "")
    return tuple(line.removeprefix(label) for line in stored_lines if finding_kind(line) == kind)


def finding_kind(stored_line: str) -> FindingKind:
    """Return the kind of one stored line. The error of a review that failed has no label."""
    if stored_line == _PASS:
        return "pass"
    if stored_line.startswith(_NOTE):
        return "note"
    return "blocker" if stored_line.startswith(_BLOCKER) else "error"
