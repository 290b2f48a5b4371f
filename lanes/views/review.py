"""Reads the labelled lines in which the record stores a review."""

from typing import Literal

FindingKind = Literal["pass", "note", "blocker"]


def finding_kind(stored_line: str) -> FindingKind:
    """Return the kind of one stored line. The error of a review that failed has no label, and counts as a blocker."""
    if stored_line == "PASS":
        return "pass"
    return "note" if stored_line.startswith("NOTE") else "blocker"
