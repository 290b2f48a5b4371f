"""Words a piece of work in one line, the same way in every view: its title, its size and its proof.

For example: `Export orders as CSV · +120 −8 · 2 new tests · ready for review`.
"""

from msgspec import Struct

from lanes.model.review import ChangeSummary
from lanes.model.types import Verdict
from lanes.record.facts import Proof
from lanes.record.histories.item import ItemHistory
from lanes.record.run import PLAN, REVIEW, Run
from lanes.util.text import format_count, one_line

TO_REVIEW, QUESTION = "to review", "question"  # as a state, on every screen
VERDICT_WORDS: dict[Verdict, str] = {
    "accepted": "landed",
    "candidate": TO_REVIEW,
    "failed_checks": "failed",
    "conflict": "conflict",
    "rejected": "rejected",
    "undone": "undone",
    "unchanged": "no change",
}


class WorkView(Struct, frozen=True, omit_defaults=True):
    """What a lane or an item has built, in words."""

    title: str = ""
    figures: str = ""  # its size and its proof
    summary: str = ""  # its agent's last message

    @property
    def text(self) -> str:
        return joined(self.title, self.figures)


def title_text(item_title: str, change: ChangeSummary | None) -> str:
    """Return the item's title, or else the change's subject. It is "" for a run of release 0.1, which stored none."""
    return one_line(item_title or (change.subject if change else ""))


def run_title(role: str, number: int, title: str, *, is_conversation: bool = False) -> str:
    """Return what leads a run's row: the `title_text` of its work, or else which run it is."""
    if is_conversation:
        return f"Your conversation: {title}" if title else "Your conversation"
    if role == PLAN:
        return "Planning"
    if role == REVIEW:
        return f"Review of run {number}"
    return title or (f"Run {number}" if number else "A run")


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


def needed_proof_text(change: ChangeSummary | None, proof: Proof | None) -> str:
    """Return the `short_proof_text`, unless it would only say that a change to the loop's notes has no test."""
    return short_proof_text(proof) if change is None or change.files or (proof and proof.holds) else ""


def figures_text(change: ChangeSummary | None, proof: Proof | None) -> str:
    """Return the size and the proof, as far as they are known."""
    return joined(size_text(change), needed_proof_text(change, proof))


def proof_of(run: Run) -> Proof | None:
    return run.evidence.proof if run.evidence else None


def work_text(run: Run) -> str:
    """Return the title, the size and the proof of a run's work, as far as they are known."""
    return joined(title_text(run.title, run.change), figures_text(run.change, proof_of(run)))


def item_work(history: ItemHistory) -> tuple[ChangeSummary | None, Proof | None]:
    """Return the change and the proof of an item's unlanded work or, if it has none, of all its landings together."""
    parts = [history.unlanded] if history.unlanded else list(history.landed.values())
    if len(parts) < 2:
        return (parts[0].change, parts[0].proof) if parts else (None, None)
    changes, proofs = [each.change for each in parts], [each.proof for each in parts if each.proof]
    change = ChangeSummary(
        changes[0].subject,
        max(each.files for each in changes),  # they may overlap, so this is the least that it can be
        sum(each.added for each in changes),
        sum(each.removed for each in changes),
        any(each.changes_tests for each in changes),
    )
    proof = Proof(
        sum(each.new_tests for each in proofs),
        sum(each.failing_without for each in proofs),
        was_red_before=max((each.was_red_before for each in proofs), default=""),
    )
    return change, proof if proofs else None


def joined(*parts: str | None) -> str:
    """Join the parts of a row, leaving out those that are empty."""
    return " · ".join(filter(None, parts))
