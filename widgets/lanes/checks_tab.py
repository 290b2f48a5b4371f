"""Builds the Checks tab: the check results, proof, review findings and gate decisions for a lane's work."""

from collections.abc import Sequence
from enum import Enum

from lanes.record.facts import CheckResult, EvidenceRecorded, GateDecision, Proof
from lanes.record.review_lines import FindingKind, finding_kind
from lanes.util.text import format_count
from lanes.util.times import format_exact_duration
from lanes.views.snapshot import WorkerView
from lanes.views.work.change_text import joined
from lanes.views.work.proof import proof_text
from widgets.base.document import Paragraph, labelled, with_label

OUTPUT_LINES = 12

_CHECK_MARKS = {
    "passed": ("✓", "good", ""),
    "flaky": ("~", "warn", "flaky"),
    "failed": ("✗", "bad", ""),
    "fails_on_base": ("✗", "warn", "fails on the base too"),
    "not_checked": ("○", "muted", "not checked"),
}
_GATE_MARKS = {"held": ("!", "warn"), "denied": ("✗", "bad"), "allowed": ("~", "info"), "waived": ("~", "info")}
_DIFF_STYLES = {"+": "good", "-": "bad"}
_FINDING_MARKS: dict[FindingKind, tuple[str, str]] = {
    "pass": ("✓", "good"),
    "note": ("~", "info"),
    "blocker": ("✗", "bad"),
    "error": ("✗", "bad"),
}


class _Section(Enum):
    """A group of check results, with its heading. The groups are shown in this order."""

    SETUP = "Set-up"
    COMMIT = "Commit"
    CHECKS = "Checks"
    DONE_WHEN = "Done when"


_SECTIONS_BY_PURPOSE = {"set-up": _Section.SETUP, "leftovers": _Section.COMMIT, "done check": _Section.DONE_WHEN}


def checks_tab(worker: WorkerView) -> list[Paragraph]:
    """Return a worker's Checks tab, including the checks that have not run yet."""
    evidence = worker.evidence
    results = list(evidence.checks if evidence else ())
    seen = {result.line for result in results}
    paragraphs: list[Paragraph] = []
    for section in _Section:
        rows = [row for result in results if _section_of(result) is section for row in _check_rows(result)]
        rows += [Paragraph(text, "muted", "", "○") for text in _not_run_lines(worker, section, seen)]
        paragraphs += with_label(section.value, rows)
    if not worker.checks:
        paragraphs[:0] = labelled("Checks", ["There are none, so every change waits for you."], "warn")
    if evidence:
        paragraphs += with_label("Proof", _proof_rows(evidence.proof))
        paragraphs += with_label("Reviewer", [_review_finding_row(text) for text in evidence.review])
        paragraphs += with_label("Gates", _gate_rows(evidence.gates))
    return paragraphs + labelled("Hooks", [worker.hook_warning], "bad")


def run_checks_tab(evidence: EvidenceRecorded) -> list[Paragraph]:
    """Return the Checks tab of one run, which lists only what actually ran."""
    rows: dict[str, list[Paragraph]] = {}
    for result in evidence.checks:
        rows.setdefault(_section_of(result).value, []).extend(_check_rows(result))
    rows["Proof"] = _proof_rows(evidence.proof)
    rows |= {"Reviewer": [_review_finding_row(text) for text in evidence.review], "Gates": _gate_rows(evidence.gates)}
    return [paragraph for heading, each in rows.items() for paragraph in with_label(heading, each)]


def _section_of(result: CheckResult) -> _Section:
    return _SECTIONS_BY_PURPOSE.get(result.purpose, _Section.CHECKS)


def _not_run_lines(worker: WorkerView, section: _Section, seen: set[str]) -> list[str]:
    """Return a line for each check or done-when clause of this section that has no result."""
    if section is _Section.CHECKS:
        return [f"{line} · not run yet" for line in worker.checks if line not in seen]
    if section is not _Section.DONE_WHEN:
        return []
    commands, clauses = (worker.task.commands, worker.task.done_when) if worker.task else ((), ())
    waiting = [line for line in dict.fromkeys((*worker.done_when, *commands)) if line not in (*seen, *worker.checks)]
    prose = [clause for clause in clauses if clause not in seen and not any(line in clause for line in commands)]
    return [
        *(f"{line} · runs when it claims to be done" for line in waiting),
        *(f"{text} · not checked" for text in prose),
    ]


def _check_rows(result: CheckResult) -> list[Paragraph]:
    mark, style, remark = _CHECK_MARKS[result.state]
    took = "" if result.seconds is None else format_exact_duration(result.seconds)
    text = joined(result.line, remark, result.summary, took)
    output = "\n".join(result.output.strip("\n").split("\n")[-OUTPUT_LINES:])
    row = Paragraph(text, "muted" if result.state == "not_checked" else "", "", mark, style)
    return [row, *([Paragraph(output, "muted", "", "│", "faint", repeat_mark=True)] if output.strip() else [])]


def _review_finding_row(text: str) -> Paragraph:
    return Paragraph(text, "", "", *_FINDING_MARKS[finding_kind(text)])


def _proof_rows(proof: Proof | None) -> list[Paragraph]:
    if proof is None:
        return []
    more = proof.failing_without - len(proof.names)
    names = [*proof.names, *([f"and {more} more"] if more > 0 and proof.names else [])]
    headline = Paragraph(proof_text(proof), "", "", *(("✓", "good") if proof.holds else ("○", "warn")))
    return [headline, *(Paragraph(name, "muted", "", " ") for name in names)]


def finding_rows(decision: GateDecision) -> list[Paragraph]:
    """Return the lines of a gate's detail, such as a weakened test with its failure and its diff."""
    lines = decision.detail.splitlines()
    repeats_reason = bool(lines) and lines[0] in decision.reason
    return [
        Paragraph(text, _DIFF_STYLES.get(text[:1], "muted"), "", "│", "faint", repeat_mark=True)
        for text in (lines[1:] if repeats_reason else lines)
    ]


def _gate_rows(decisions: Sequence[GateDecision]) -> list[Paragraph]:
    tripped = [each for each in decisions if each.decision != "passed"]
    rows = []
    for each in tripped:
        rows.append(Paragraph(f"{each.gate} {each.decision}: {each.reason}", "", "", *_GATE_MARKS[each.decision]))
        rows += finding_rows(each)
    if passed := len(decisions) - len(tripped):
        rows.append(Paragraph(f"{format_count(passed, 'other' if tripped else 'gate')} passed", "", "", "✓", "good"))
    return rows
