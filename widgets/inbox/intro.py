"""Builds the text above a diff in the inbox: what the change is, why it waits, and how it was checked."""

from collections.abc import Sequence

from lanes.record.review_lines import finding_kind
from lanes.util.text import first_line, format_count, format_names
from lanes.views import wording
from lanes.views.inbox import InboxRow
from lanes.views.inbox_item import InboxItem
from lanes.views.inbox_landed import LandedRow
from lanes.views.work.change_text import joined
from lanes.views.work.proof import proof_text, proof_text_of
from widgets.base.document import Paragraph, labelled, with_label
from widgets.inbox.rows import in_progress_text, reason_text
from widgets.lanes.checks_tab import finding_rows
from widgets.pull_requests import comment_count_text, pull_request_rows


def held_intro(row: InboxRow, evidence_key: str) -> list[Paragraph]:
    item, comments = row.item, comment_count_text(row.worker)
    results = item.evidence.checks if item.evidence else ()
    not_passed = [f"{each.line}: {each.state.replace('_', ' ')}" for each in results if each.state != "passed"]
    passed = len(results) - len(not_passed)
    checks = joined(*not_passed, (f"{passed} passed" if not_passed else "all passed") if passed else "") or "none ran"
    findings = [text for text in (item.evidence.review if item.evidence else ()) if finding_kind(text) != "pass"]
    more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
    proof, gates = (item.evidence.proof, item.evidence.gates) if item.evidence else (None, ())
    is_sound = passed and not not_passed and (proof is None or proof.holds)
    return [
        *decision_status(row),
        Paragraph(row.title, "text.bold", "Change"),
        *([why_held(item)] if reason_text(row) else []),
        *pull_request_rows(row.worker.open_pull_request, row.worker),
        *labelled("Comments", [comments and f"{comments}; {evidence_key} shows them"]),
        *labelled("Built on", [wording.built_on_text(row.worker)], "warn"),
        *labelled("With", [earlier_runs_text(row)], "muted"),
        *labelled("Checks", [joined(checks, proof_text_of(item.evidence))], "good" if is_sound else "warn"),
        *labelled("Reviewer", [first_line(text, 200) + more for text in findings[:1]]),
        *with_label("Finding", [text for gate in gates if gate.decision == "held" for text in finding_rows(gate)]),
    ]


def landed_intro(row: LandedRow) -> list[Paragraph]:
    if (only := row.only) is None:
        left_out = row.among - len(row.changes)
        more = f" The other {format_count(left_out, 'change')} follow once these are seen." if left_out else ""
        return [
            Paragraph(f"The riskiest first. A file that several of them edit is shown once.{more}", "muted"),
            Paragraph(),
        ]
    proof = only.proof
    return [
        Paragraph(only.title, "text.bold", "Landed"),
        *pull_request_rows(only.pull_request),
        *labelled("Risk", [joined(*only.risks)], "warn"),
        *labelled("Flaky", [f"{each.line}: {each.summary}" for each in only.flaky_checks], "warn"),
        *labelled("Proof", [proof_text(proof) if proof and proof.holds else ""], "good"),
    ]


def decision_status(row: InboxRow) -> list[Paragraph]:
    """Return a paragraph saying that a decision on the row is under way or was refused, if either is so."""
    item = row.item
    if item.pending_signal == "attach":
        return labelled("Talking", ["You are in its conversation. Leave that before you decide."], "accent")
    if item.pending_signal:
        when = "once the run in flight has ended" if row.worker.active and item.pending_signal != "replan" else "now"
        return labelled("Decided", [f"{in_progress_text(item).capitalize()} {when}; nothing more is needed."], "accent")
    return labelled("Refused", [item.refusal], "bad")


def why_held(item: InboxItem) -> Paragraph:
    gates = f" (gate: {', '.join(item.blocking_gates)})" if item.blocking_gates else ""
    return Paragraph(item.summary + gates, "warn" if gates else "", "Held" if gates else "State", label_style="warn")


def earlier_runs_text(row: InboxRow) -> str:
    """Return a sentence naming the earlier runs that are accepted with this work, or "" if there are none."""
    if row.item.pull_request and not row.worker.is_item:
        others = sum(each.in_pull_request for each in row.worker.candidates) - 1
        return f"The pull request also has the work of {format_count(others, 'earlier run')}." if others else ""
    earlier = row.stacked_candidates[0]
    return f"The work of {runs_text(earlier)} is part of it, and is accepted with it." if earlier else ""


def runs_text(items: Sequence[InboxItem]) -> str:
    """Return the items' run numbers as a phrase that starts with "run" or "runs"."""
    return f"run{'s' if len(items) > 1 else ''} {format_names([str(each.number) for each in items], 6)}"
