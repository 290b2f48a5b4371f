"""Builds the details that the operator needs to decide on an inbox row, with their choices."""

import re
from collections.abc import Mapping, Sequence

from msgspec import structs

from lanes.record.facts import ReportLine, ReportLineKind
from lanes.util.text import first_line, format_count, format_usd
from lanes.util.times import format_clock_time
from lanes.views import wording
from lanes.views.inbox import InboxRow
from lanes.views.inbox_item import InboxItem
from lanes.views.snapshot import WorkerView
from lanes.views.work.changes import Changes
from widgets.base.document import Paragraph, labelled
from widgets.inbox.intro import decision_status, earlier_runs_text, why_held
from widgets.lanes.checks_tab import checks_tab
from widgets.lanes.rows import item_heading, stack_rows
from widgets.pull_requests import comment_rows, pull_request_rows

MAX_COMMITS = 20
_SHOWN_LABEL = r"(?i)[-#*_ ]*(?:my |the )?(?:question|best guess)[*_:\s]*"  # in a block file

_REPORT_LABELS: dict[ReportLineKind, str] = {"spent": "Spent", "causes": "Causes", "run": "Runs", "strategy": "Tried"}


def inbox_details(
    row: InboxRow, changes: Changes | None, keys: Mapping[str, str], now: float, *, root: str
) -> list[Paragraph]:
    """Return the row's details and choices. `keys` has the key for each decision that applies to it."""
    item, worker = row.item, row.worker
    goal = labelled("Goal", [worker.task.goal if worker.task and not row.is_repository_wide else ""], "muted")
    match item.kind:
        case "question":
            details = _question_details(row)
        case "candidate":
            details = [
                *([] if item.pull_request else [why_held(item)]),
                *pull_request_rows(worker.open_pull_request or item.pull_request, worker),
                *comment_rows(worker),
                *stack_rows(worker),
                *labelled("Agent says", [changes.summary if changes else ""]),
                *labelled("With", [earlier_runs_text(row)]),
                *labelled("Commits", changes.commits if changes else ()),
                *checks_tab(structs.replace(worker, evidence=item.evidence)),
            ]
        case "plan":
            details = [_headline("Proposed", item), *labelled("Items", item.report.split("\n"))]
        case "red":
            details = [
                _headline("Failed", item),
                *labelled("Commits", [f"{worker.unlanded} on {worker.branch}; a run that fixes them clears this"]),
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
                _headline("Not done" if item.report else "Not checked", item),
                *labelled("Plan", [wording.items_text(worker) and f"{wording.items_text(worker)} items ticked"]),
                *checks_tab(structs.replace(worker, evidence=item.evidence)),
            ]
        case "crash" | "halt":
            details = [
                _headline(worker.state.capitalize(), item),
                *labelled("Advice", [item.report]),
                *_stopped_worker_details(worker, now, root),
            ]
    choices = [] if item.pending_signal else _choices(row, keys)
    # The decision comes before the long evidence, so that a small screen shows it.
    headline_rows = (
        2 if (item.kind == "question" and worker.guess) or (item.pull_request and item.pull_request.url) else 1
    )
    lead = [*decision_status(row), *item_heading(row.worker), *details[:headline_rows], *choices]
    asked_for = labelled("Details", [row.plan_item.details if row.plan_item else ""], "muted")
    return [*lead, Paragraph(), *details[headline_rows:], *asked_for, *goal]


def _headline(label: str, item: InboxItem) -> Paragraph:
    style = "bad" if item.kind in ("crash", "red") or (item.kind == "claim" and item.report) else "warn"
    return Paragraph(item.summary, "text.bold", label, label_style=style)


def _question_details(row: InboxRow) -> list[Paragraph]:
    worker = row.worker
    already_shown = [text.strip() for text in f"{worker.question}\n{worker.guess}".split("\n") if text.strip()]
    rest = [
        text
        for text in row.item.report.split("\n")
        if text.strip() and not (text.rstrip().endswith(tuple(already_shown)) or re.fullmatch(_SHOWN_LABEL, text))
    ]
    context: list[Paragraph] = []
    label = "Context" if worker.is_question_ours else "Agent says"
    for text, following in zip(rest, [*rest[1:], "#"], strict=False):
        if not text.startswith("#"):
            context.append(Paragraph(text, "", "" if context else label))
        elif context and not following.startswith("#"):  # the label stands for the first heading
            context.append(Paragraph(text.lstrip("# "), "muted.bold", ""))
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
        *labelled("Latest runs", run_costs),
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
        *labelled("Not landed", [wording.unlanded_text(worker)], "warn"),
        *labelled("Lock", [wording.lock_text(worker, now) if worker.lock else ""]),
        *labelled("Log", [run.log.removeprefix(f"{root}/") for run in worker.active], "muted"),
    ]


def _choices(row: InboxRow, keys: Mapping[str, str]) -> list[Paragraph]:
    texts = {
        "approve_plan": "see it, then approve, edit, change or drop it",
        "best_guess": "take the best guess",
        "answer": "answer in your own words",
        "accept": "accept it, if the checks pass",
        "reject": "reject with a reason; the work is saved",
        "approve": "reset the count of commits, and let it go on"
        if row.worker.resume_requirement
        else "approve, and let it go on",
        "new_approach": "give it a new approach",
        "refund": "add to its budget",
        "recover": "recover: end what is left, keep the work, and go on",
        "verify": "check again that it is done" if row.item.report else "check that it is done",
        "reopen": "reopen it, and let it go on",
        "resume": "resume it",
        "start": "start it again, with a new cap" if row.item.scope == "cap" else "start it again",
        "cancel": "cancel: end what is left, keep the work, and stop "
        + ("the item" if row.worker.is_item else "the lane"),
        "retry_item": "try it again, from the work that it has",
        "skip_item": "skip it; its work is saved, and the items that need it go on",
    }
    if row.item.pull_request:
        texts |= {"accept": "merge it, through the forge", "reject": "close it, with a reason; the work is saved"}
    elif row.worker.opens_pull_requests:
        texts["accept"] = "push it for a pull request, if the checks pass"
    paragraphs = [
        Paragraph(texts[name], "", "" if index else "Decide", key, "accent.bold")
        for index, (name, key) in enumerate(keys.items())
    ]
    if row.is_repository_wide:
        return labelled("Decide", ["Raise `budget:` in the repository's settings, or let it wait."])
    return paragraphs
