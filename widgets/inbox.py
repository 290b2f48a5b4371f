"""Builds an inbox row's cells, and the details that the operator needs to decide on it."""

from collections.abc import Mapping, Sequence

from msgspec import structs
from rich.cells import cell_len

from lanes.record.facts import ReportLine, ReportLineKind
from lanes.record.review_lines import finding_kind
from lanes.util.text import first_line, format_count, format_names, format_usd
from lanes.util.times import format_clock_time, format_duration
from lanes.views import wording
from lanes.views.changes import CandidateChanges
from lanes.views.inbox import InboxRow
from lanes.views.inbox_item import InboxItem, InboxKind
from lanes.views.proof import proof_text_of
from lanes.views.snapshot import WorkerView
from widgets.base.canvas import span
from widgets.base.document import Paragraph, labelled, with_label
from widgets.base.table import Cell, Column
from widgets.lanes.checks_tab import checks_tab, finding_rows
from widgets.lanes.rows import item_heading, stack_rows

MAX_COMMITS = 20

_KIND_MARKS: dict[InboxKind, tuple[str, str, str]] = {
    "question": ("?", "question", "warn"),
    "candidate": ("◆", "candidate", "info"),
    "plan": ("◆", "plan", "info"),
    "red": ("✗", "red commit", "bad"),
    "checkpoint": ("‖", "checkpoint", "info"),
    "no_reward": ("‖", "no reward", "warn"),
    "budget": ("‖", "budget", "warn"),
    "claim": ("?", "claim", "info"),
    "crash": ("✗", "crash", "bad"),
    "halt": ("!", "", "warn"),
}
_IN_PROGRESS_WORDS = {
    "answer": "answering",
    "approve_plan": "approving",
    "replan": "replanning",
    "attach": "talking",
    "accept": "accepting",
    "reject": "rejecting",
    "resume": "resuming",
    "cancel": "cancelling",
    "verify": "verifying",
    "reopen": "reopening",
    "retry_item": "retrying",
    "skip_item": "skipping",
}
_REPORT_LABELS: dict[ReportLineKind, str] = {"spent": "Spent", "causes": "Causes", "run": "Runs", "strategy": "Tried"}


def kind_mark(row: InboxRow) -> tuple[str, str, str]:
    """Return the symbol, word and style for the row's kind."""
    item = row.item
    if item.blocking_gates:
        return "!", "gate", "warn"
    if item.kind == "claim" and item.report:
        return "✗", "false claim", "bad"
    symbol, word, style = _KIND_MARKS[item.kind]
    if item.kind == "candidate" and row.worker.is_item:
        word = "review"
    return symbol, word or row.worker.state, style


def in_progress_text(item: InboxItem) -> str:
    """Return the word, such as "accepting", for the decision that is being carried out."""
    return _IN_PROGRESS_WORDS.get(item.pending_signal, item.pending_signal)


def inbox_columns(rows: Sequence[InboxRow]) -> list[Column]:
    widest = max((cell_len(row.owner) for row in rows), default=0)
    return [Column("LANE", min(24, max(4, widest))), Column("NEEDS", 13), Column("FOR", 6, right=True), Column("WHAT")]


def inbox_cells(row: InboxRow, now: float) -> list[Cell]:
    item, (symbol, word, style) = row.item, kind_mark(row)
    what = f"run {item.number} · {item.summary}" if item.number else item.summary
    if row.worker.is_item:
        built_on = row.worker.built_on and f"built on {format_names(row.worker.built_on)}"
        what = " · ".join(filter(None, (row.worker.item_title, built_on or "", item.summary)))
    if row.worker.cut_off:
        texts = row.owner, f"{symbol} {word}", "" if item.since is None else format_duration(now - item.since)
        return [*(span(text, "faint") for text in texts), (span(what, "faint"), span(" · cut off", "warn"))]
    return [
        span(row.owner, "muted" if item.pending_signal else "text.bold"),
        span(f"◐ {in_progress_text(item)}", "accent") if item.pending_signal else span(f"{symbol} {word}", style),
        span("" if item.since is None else format_duration(max(0, now - item.since)), "muted"),
        (span(what, "muted" if item.pending_signal else ""), span(" · refused" if item.refusal else "", "bad")),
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


def candidate_summary(row: InboxRow) -> list[Paragraph]:
    """Return the short summary that is shown above a candidate's diff."""
    item = row.item
    results = item.evidence.checks if item.evidence else ()
    not_passed = [f"{each.line}: {each.state.replace('_', ' ')}" for each in results if each.state != "passed"]
    passed = len(results) - len(not_passed)
    checks = " · ".join([*not_passed, f"{passed} passed"] if passed else not_passed) or "none ran"
    findings = [text for text in (item.evidence.review if item.evidence else ()) if finding_kind(text) != "pass"]
    more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
    proof, gates = (item.evidence.proof, item.evidence.gates) if item.evidence else (None, ())
    return [
        *decision_status(row),
        *item_heading(row.worker),
        _why_held(item),
        *stack_rows(row.worker),
        *labelled("Checks", [checks], "good" if passed and not not_passed else "warn"),
        *labelled("Proof", [proof_text_of(item.evidence)], "good" if proof and proof.holds else "warn"),
        *labelled("Reviewer", [first_line(text, 200) + more for text in findings[:1]]),
        *labelled("With", [earlier_runs_text(row)], "muted"),
        *with_label("Finding", [text for gate in gates if gate.decision == "held" for text in finding_rows(gate)]),
    ]


def earlier_runs_text(row: InboxRow) -> str:
    """Return a sentence naming the earlier runs that are accepted with this candidate, or "" if there are none."""
    earlier = row.stacked_candidates[0]
    return f"The work of {runs_text(earlier)} is part of it, and is accepted with it." if earlier else ""


def runs_text(items: Sequence[InboxItem]) -> str:
    """Return the items' run numbers as a phrase that starts with "run" or "runs"."""
    return f"run{'s' if len(items) > 1 else ''} {format_names([str(each.number) for each in items], 6)}"


def inbox_details(
    row: InboxRow, changes: CandidateChanges, keys: Mapping[str, str], now: float, *, root: str
) -> list[Paragraph]:
    """Return the row's details and choices. `keys` has the key for each decision that applies to it."""
    item, worker = row.item, row.worker
    goal = labelled("Goal", [worker.task.goal if worker.task and not row.is_repository_wide else ""], "muted")
    match item.kind:
        case "question":
            details = _question_details(row)
        case "candidate":
            details = [
                _why_held(item),
                *stack_rows(worker),
                *labelled("Summary", [row.plan_item.summary if row.plan_item else ""]),
                *labelled("With", [earlier_runs_text(row)]),
                *labelled("Commits", changes.commits),
                *checks_tab(structs.replace(worker, evidence=item.evidence)),
            ]
        case "plan":
            details = [_headline("Proposed", item), *labelled("Items", item.report.split("\n"))]
        case "red":
            details = [
                _headline("Failed", item),
                *labelled("Unlanded", [f"{worker.unlanded} on {worker.branch}; a run that mends it clears this"]),
                *checks_tab(structs.replace(worker, evidence=item.evidence)),
            ]
        case "checkpoint":
            commits = [f"{each.sha[:7]}  {format_clock_time(each.at, now)}  {each.subject}" for each in worker.commits]
            details = [
                _headline("Paused", item),
                *labelled("Commits", commits[:MAX_COMMITS]),
                *labelled("Handoff", [worker.task.handoff if worker.task else ""]),
                *labelled("Next step", [worker.task.next_step if worker.task else ""]),
            ]
        case "no_reward":
            details = [_headline("Paused", item), *_pause_report(item.report_lines)]
        case "budget":
            details = [_headline("Stopped", item), *_spending_details(row, now)]
        case "claim":
            details = [
                _headline("Disproved" if item.report else "Untested", item),
                *labelled("Plan", [wording.items_text(worker) and f"{wording.items_text(worker)} items ticked"]),
                *checks_tab(structs.replace(worker, evidence=item.evidence)),
            ]
        case "crash" | "halt":
            details = [_headline(worker.state.capitalize(), item), *_stopped_worker_details(worker, now, root)]
    choices = [] if item.pending_signal else _choices(row, keys)
    # The decision comes before the long evidence, so that a small screen shows it.
    headline_rows = 2 if item.kind == "question" and worker.guess else 1
    lead = [*decision_status(row), *item_heading(row.worker), *details[:headline_rows], *choices]
    asked_for = labelled("Details", [row.plan_item.details if row.plan_item else ""], "muted")
    return [*lead, Paragraph(), *details[headline_rows:], *asked_for, *goal]


def _headline(label: str, item: InboxItem) -> Paragraph:
    style = "bad" if item.kind in ("crash", "red") or (item.kind == "claim" and item.report) else "warn"
    return Paragraph(item.summary, "text.bold", label, label_style=style)


def _why_held(item: InboxItem) -> Paragraph:
    gates = f"{', '.join(item.blocking_gates)}: " if item.blocking_gates else ""
    return Paragraph(gates + item.summary, "text.bold", "Gate" if gates else "Held", label_style="warn")


def _question_details(row: InboxRow) -> list[Paragraph]:
    worker = row.worker
    already_shown = [text.strip() for text in f"{worker.question}\n{worker.guess}".split("\n") if text.strip()]
    rest = [
        text
        for text in row.item.report.split("\n")
        if text.strip() and not text.rstrip().endswith(tuple(already_shown))
    ]
    context: list[Paragraph] = []
    for text, following in zip(rest, [*rest[1:], "#"], strict=False):
        if not text.startswith("#"):
            context.append(Paragraph(text, "", "" if context else "Context"))
        elif not following.startswith("#"):
            context.append(Paragraph(text.lstrip("# "), "muted.bold", "" if context else "Context"))
    return [
        Paragraph(worker.question, "text.bold", "Question", label_style="warn"),
        *labelled("Best guess", [worker.guess]),
        *context,
        *labelled("Handoff", [worker.task.handoff if worker.task and not worker.is_item else ""]),
    ]


def _pause_report(lines: Sequence[ReportLine]) -> list[Paragraph]:
    """Lay out the report of a no-reward pause, without what the headline and the choices already say."""
    paragraphs, last = [], ""
    for line in lines:
        if line.kind in ("reason", "resume"):
            continue
        label = _REPORT_LABELS.get(line.kind, line.label)
        paragraphs.append(Paragraph(str(line) if line.kind == "run" else line.text, "", "" if label == last else label))
        last = label
    return paragraphs


def _spending_details(row: InboxRow, now: float) -> list[Paragraph]:
    budget_view = row.worker.budget_view
    balance = budget_view.balance(row.item.scope)
    run_costs = [
        f"{each.item} run {each.number}  {format_usd(each.usd, estimated=each.estimated)}  {each.reason}".lstrip()
        for each in budget_view.run_costs
        if not row.is_repository_wide
    ]
    items_text = "" if row.is_repository_wide else wording.items_text(row.worker)
    return [
        *labelled("Budget", [wording.balance_text(balance, now) if balance else ""]),
        *labelled(
            "Plan", [items_text and f"{items_text} items ticked · {format_count(row.worker.landings, 'landing')}"]
        ),
        *labelled("Bought", run_costs),
    ]


def _stopped_worker_details(worker: WorkerView, now: float, root: str) -> list[Paragraph]:
    """Return what a crashed or stopped worker left: its runs in flight, last action, work, lock and logs."""
    doing = f"{worker.latest_event.name} {first_line(worker.latest_event.text)}".strip() if worker.latest_event else ""
    return [
        *labelled(
            "In flight",
            [
                f"{run.item} run {run.number}, begun {format_clock_time(run.started, now)}".lstrip()
                for run in worker.active
            ],
        ),
        *labelled("Last did", [doing]),
        *labelled("Unlanded", [wording.unlanded_text(worker)], "warn"),
        *labelled("Lock", [wording.lock_text(worker, now) if worker.lock else ""]),
        *labelled("Log", [run.log.removeprefix(f"{root}/") for run in worker.active], "muted"),
    ]


def _choices(row: InboxRow, keys: Mapping[str, str]) -> list[Paragraph]:
    texts = {
        "approve_plan": "see it, then approve, edit, change or drop it",
        "best_guess": "take the best guess",
        "answer": "answer in your own words",
        "accept": "accept: waive the gates, and keep it if the checks pass",
        "reject": "reject with a reason; the work is saved",
        "approve": "reset the count of commits, and let it go on"
        if row.worker.resume_requirement
        else "approve, and let it go on",
        "refund": "refund it, with a new strategy" if row.item.kind == "no_reward" else "refund it",
        "recover": "recover: end what is left, keep the work, and go on",
        "verify": "test the claim again" if row.item.report else "test the claim",
        "reopen": "reopen: set the claim aside, and go on",
        "resume": "resume it",
        "start": "start it again, with a new cap" if row.item.scope == "cap" else "start it again",
        "cancel": "cancel: end what is left, keep the work, and hold "
        + ("the item" if row.worker.is_item else "the lane"),
        "retry_item": "try it again, from the work that it has",
        "skip_item": "skip it; its work is saved, and the items that need it go on",
    }
    paragraphs = [
        Paragraph(texts[name], "", "" if index else "Decide", key, "accent.bold")
        for index, (name, key) in enumerate(keys.items())
    ]
    if row.is_repository_wide:
        return labelled("Decide", ["Raise the repository's `budget:` in its settings, or let it wait."])
    return paragraphs
