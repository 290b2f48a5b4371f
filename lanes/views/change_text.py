"""Words a piece of work in one line, the same way in every view: its title, its size and its proof.

For example: `Export orders as CSV · +120 −8 · 2 new tests · ready for review`.
"""

from lanes.model.review import ChangeSummary
from lanes.record.facts import Proof
from lanes.record.run import Run
from lanes.util.text import format_count, one_line


def title_text(item_title: str, change: ChangeSummary | None) -> str:
    """Return the item's title, or else the change's subject. It is "" for a run of release 0.1, which stored none."""
    return one_line(item_title or (change.subject if change else ""))


def size_text(change: ChangeSummary | None) -> str:
    """Return a size such as `+120 −8`, or "" if it is not known. Renamed and binary files have no lines to count."""
    if change is None:
        return ""
    if change.added or change.removed:
        return f"+{change.added:,} −{change.removed:,}"
    return format_count(change.files, "file") if change.files else "notes only"


def short_proof_text(proof: Proof | None) -> str:
    """Return the proof in a few words, or "" if none was looked for. `proof_text` has the whole sentence."""
    if proof is None:
        return ""
    if proof.failing_without:
        return format_count(proof.failing_without, "new test")
    if proof.was_red_before:
        return "fixes a check"
    return "tests prove nothing" if proof.new_tests else "no new tests"


def figures_text(change: ChangeSummary | None, proof: Proof | None) -> str:
    """Return the size and the proof, as far as they are known. A change to the loop's notes needs no proof."""
    needs_proof = change is None or change.files or (proof and proof.holds)
    return joined(size_text(change), short_proof_text(proof) if needs_proof else "")


def proof_of(run: Run) -> Proof | None:
    return run.evidence.proof if run.evidence else None


def work_text(run: Run) -> str:
    """Return the title, the size and the proof of a run's work, as far as they are known."""
    return joined(title_text(run.title, run.change), figures_text(run.change, proof_of(run)))


def joined(*parts: str | None) -> str:
    """Join the parts of a row, leaving out those that are empty."""
    return " · ".join(filter(None, parts))
