"""What the Task and Signals tabs say about a lane."""

from lanes import wording
from lanes.text import counted, one_line
from lanes.times import clock_time
from lanes.views import LaneView, SignalView
from widgets.document import Paragraph, labelled

MOST_COMMITS = 10
LONGEST_LABEL = 10

_RECEIPTS = {
    "requested": ("…", "warn"),
    "acknowledged": ("…", "info"),
    "in_effect": ("✓", "good"),
    "refused": ("✗", "bad"),
}


def task_tab(lane: LaneView, now: float, *, root: str) -> list[Paragraph]:
    task = lane.task
    if task is None:
        paragraphs = [Paragraph(f"There is no readable task in {lane.task_path}.", "muted")]
    else:
        boxes = [
            Paragraph(
                item.text,
                "muted" if item.done else "",
                "" if index else "Plan",
                *(("✓", "good") if item.done else ("?", "info") if item.candidate else ("○", "muted")),
            )
            for index, item in enumerate(task.items)
        ]
        left_out = lane.boxes.total - len(boxes) if lane.boxes else 0
        paragraphs = [
            *labelled("Task", [task.title], "text.bold"),
            *labelled("Goal", [task.goal if task.goal.rstrip(".") != task.title.rstrip(".") else ""]),
            *labelled("Done when", task.done_when),
            *labelled("Status", [task.status]),
            *labelled("Idle", [task.exhausted], "warn"),
            *labelled("Persona", [lane.persona]),
            *(each for label, text in task.details for each in labelled(one_line(label, LONGEST_LABEL), [text])),
            *boxes,
            *labelled("" if boxes else "Plan", [_left_out(left_out, bool(boxes))], "muted"),
            *labelled("Next step", [task.next_step]),
            *labelled("Handoff", [task.handoff]),
        ]
    commits = [f"{commit.sha[:7]}  {clock_time(commit.at, now)}  {commit.subject}" for commit in lane.commits]
    return [
        *paragraphs,
        Paragraph(),
        *labelled("Owns", [", ".join(lane.owns)]),
        *labelled("Lock", [wording.lock_text(lane, now)]),
        *labelled("Unlanded", [lane.unlanded and f"{lane.unlanded} on {lane.branch}"], "warn"),
        *labelled("Commits", commits[:MOST_COMMITS]),
        *labelled("Layout", [lane.layout], "muted"),
        *labelled("File", [lane.task_path], "muted"),
        *labelled("Worktree", ["none: it works in your checkout" if lane.in_place else lane.workdir or ""], "muted"),
        *labelled("Log", [*(run.log.removeprefix(f"{root}/") for run in lane.active), lane.log], "muted"),
    ]


def _left_out(number: int, some_shown: bool) -> str:
    if not number:
        return ""
    return f"and {counted(number, 'more item')}" if some_shown else f"{counted(number, 'item')}, all ticked"


def signals_tab(lane: LaneView, now: float) -> list[Paragraph]:
    if not lane.signals:
        return [Paragraph("No signal has been sent to this lane. Each one shows here with its receipt.", "muted")]
    return [paragraph for signal in reversed(lane.signals) for paragraph in _signal(signal, now)]


def _signal(signal: SignalView, now: float) -> list[Paragraph]:
    mark, style = _RECEIPTS[signal.state]
    state = wording.receipt_state(signal).replace("requested", "requested, not acknowledged")
    label = f"{clock_time(signal.sent, now)}  {signal.name.removesuffix('_after_current')}"
    receipt = Paragraph(": ".join(filter(None, (state, signal.reason))), "", label, mark, style)
    remarks = filter(None, (signal.text and f"“{signal.text}”", signal.given))
    return [receipt, *(Paragraph(text, "muted", "", " ") for text in remarks)]
