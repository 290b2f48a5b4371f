"""Builds a lane's Task and Signals tabs."""

import re

from lanes.model.types import Task
from lanes.util.text import format_count, one_line
from lanes.util.times import format_clock_time
from lanes.views import wording
from lanes.views.snapshot import LaneView, SignalView, WorkerView
from widgets.base.document import Paragraph, labelled
from widgets.lanes.checklist import checklist_rows, progress_rows
from widgets.pull_requests import comment_rows, pull_request_rows

_NO_SANDBOX = {
    "off": "none: its agents and checks have all your rights",
    "unavailable": "none: the kernel has no Landlock",
}
MAX_COMMITS = 10
MAX_SIGNALS = 50
MAX_CONTRACT_LINES = 12
MAX_LABEL_LENGTH = 10

_GOAL_FENCE = re.compile(r" *`{3,}text")  # opens the further lines of a goal
_GOAL_OR_DONE_LABEL = re.compile(r"[-#*_ ]*(?:goal|done when)\b[*_ ]*(?::|$)", re.IGNORECASE)
_BULLET = re.compile(r"^ *(?:\d+[.)]|[-*+])(?: \[.\])? ")
_RECEIPT_MARKS = {
    "requested": ("…", "warn"),
    "acknowledged": ("…", "info"),
    "in_effect": ("✓", "good"),
    "refused": ("✗", "bad"),
}


def task_tab(worker: WorkerView, now: float, *, root: str) -> list[Paragraph]:
    """Return the Task tab: the task and its checklist, then where and how the lane works."""
    task = worker.task
    if task is None:
        paragraphs = [Paragraph(f"There is no readable task in {worker.task_path}.", "muted")]
    else:
        paragraphs = [
            *labelled("Task", [task.title], "text.bold"),
            *labelled("Goal", [task.goal if task.goal.rstrip(".") != task.title.rstrip(".") else ""]),
            *labelled("Done when", task.done_when),
            *labelled("Contract", [_rest_of_contract(task)]),
            *progress_rows(worker),
            *labelled("Latest", [worker.work.text] if worker.work else []),
            *pull_request_rows(worker.pull_request, worker),
            *comment_rows(worker),
            *labelled("Summary", [worker.work.summary] if worker.work else []),
            *labelled("Status", [task.status]),
            *labelled("Idle", [task.exhausted], "warn"),
            *labelled("Persona", [worker.persona]),
            *(each for label, text in task.details for each in labelled(one_line(label, MAX_LABEL_LENGTH), [text])),
            *labelled("Next step", [task.next_step]),
            *labelled("Handoff", [task.handoff]),
            *checklist_rows(worker),
        ]
    commits = [f"{commit.sha[:7]}  {format_clock_time(commit.at, now)}  {commit.subject}" for commit in worker.commits]
    return [
        *paragraphs,
        Paragraph(),
        *labelled("Host", [wording.host_text(worker, now)]),
        *labelled("Owns", [", ".join(worker.owns)]),
        *labelled("Schedule", [wording.schedule_text(worker, now)]),
        *labelled("Lock", [wording.lock_text(worker, now)]),
        *labelled("Not landed", [wording.unlanded_text(worker)], "warn"),
        *labelled("Commits", commits[:MAX_COMMITS]),
        *labelled("Sandbox", [_NO_SANDBOX.get(worker.sandbox, "")], "warn"),
        *labelled("Layout", [worker.layout], "muted"),
        *labelled("File", [worker.task_path], "muted"),
        *labelled(
            "Workspace",
            [worker.workdir or "" if worker.workspace_kind.is_private else "none: it works in your checkout"],
            "muted",
        ),
        *labelled("Log", [*(run.log.removeprefix(f"{root}/") for run in worker.active), worker.external_log], "muted"),
    ]


def _rest_of_contract(task: Task) -> str:
    """Return the contract's text without its goal and done-when clauses, which are shown separately."""
    shown_elsewhere, kept, is_shown_elsewhere = _alphanumeric(" ".join([task.goal, *task.done_when])), [], False
    for text in task.contract.split("\n"):
        label = _GOAL_OR_DONE_LABEL.match(text)
        if is_shown_elsewhere and _GOAL_FENCE.fullmatch(text):
            continue
        is_shown_elsewhere = (
            bool(label or is_shown_elsewhere)
            and _alphanumeric(text[label.end() :] if label else _BULLET.sub("", text)) in shown_elsewhere
        )
        if text.strip() and not is_shown_elsewhere:
            kept.append(re.sub(r"\*\*([^*]+)\*\*", r"\1", text))
    more = (
        [f"and {format_count(len(kept) - MAX_CONTRACT_LINES, 'more line')} in the file"]
        if len(kept) > MAX_CONTRACT_LINES
        else []
    )
    return "\n".join([*kept[:MAX_CONTRACT_LINES], *more])


def _alphanumeric(text: str) -> str:
    """Return only the letters and digits, for comparing texts whatever their formatting."""
    return "".join(filter(str.isalnum, text))


def signals_tab(worker: WorkerView, now: float) -> list[Paragraph]:
    """Return the Signals tab: each signal sent to the lane or its items with its receipt, newest first."""
    workers = worker.workers if isinstance(worker, LaneView) else (worker,)
    signals = sorted((signal for each in workers for signal in each.signals), key=lambda signal: signal.sent)
    if not signals:
        return [Paragraph("No signal has been sent to this lane. Each one shows here with its receipt.", "muted")]
    return [paragraph for signal in reversed(signals[-MAX_SIGNALS:]) for paragraph in _signal_paragraphs(signal, now)]


def _signal_paragraphs(signal: SignalView, now: float) -> list[Paragraph]:
    mark, style = _RECEIPT_MARKS[signal.state]
    state = wording.receipt_state_text(signal, verbose=True)
    label = f"{format_clock_time(signal.sent, now)}  {wording.signal_word(signal)} {one_line(signal.item, 16)}".rstrip()
    receipt = Paragraph(": ".join(filter(None, (state, signal.reason))), "", label, mark, style)
    remarks = filter(None, (signal.text and f"“{signal.text}”", signal.given))
    return [receipt, *(Paragraph(text, "muted", "", " ") for text in remarks)]
