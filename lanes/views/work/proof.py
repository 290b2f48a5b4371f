"""Puts the proof of a change into words, which are the same on every screen and in every report."""

from lanes.record.facts import EvidenceRecorded, Proof
from lanes.util.text import format_count


def proof_text(proof: Proof) -> str:
    """Return what fails without the change, and the count of tests before and after it where that is known."""
    if failing := proof.failing_without:
        finding = f"{format_count(failing, 'new test')} {'fails' if failing == 1 else 'fail'} without this change"
    elif proof.was_red_before:
        finding = f"`{proof.was_red_before}` failed before this task, and passes now"
    else:
        finding = "no test covers this change"
    if proof.tests_after is None:
        return finding
    if proof.tests_before is None:
        return f"{finding} · {format_count(proof.tests_after, 'test')} after"
    return f"{finding} · {format_count(proof.tests_before, 'test')} before, {proof.tests_after} after"


def proof_text_of(evidence: EvidenceRecorded | None) -> str | None:
    """Return the `proof_text` of a run's evidence, or None if no proof was looked for."""
    return proof_text(evidence.proof) if evidence and evidence.proof else None
