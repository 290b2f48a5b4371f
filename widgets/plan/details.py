"""Builds the Details tab of the Plan screen."""

from lanes.model.review import READY_FOR_REVIEW
from lanes.util.text import format_count, format_names
from lanes.util.times import format_clock_time
from lanes.views import wording
from lanes.views.snapshot import LaneView, WorkerView
from lanes.views.work.change_text import joined
from lanes.views.work.items import ItemView
from widgets.base.document import Paragraph, labelled
from widgets.lanes.checklist import ITEM_MARKS, checklist_rows, progress_rows
from widgets.lanes.rows import stack_rows
from widgets.plan.rows import now_text
from widgets.pull_requests import comment_rows, pull_request_rows

MAX_NAMED_ITEMS = 8
MAX_SIGNALS = 5


def item_details(item: ItemView, worker: WorkerView, lane: LaneView, now: float) -> list[Paragraph]:
    """Return an item's details: first what it needs or does, then its text, its place in the plan and its figures."""
    states = {each.id: each.state_word for each in lane.plan if each.id in item.depends} if item.depends else {}
    needed = [f"{each} ({states[each]})" if each in states else each for each in item.depends]
    dependents = [each.id for each in lane.plan if item.id in each.depends]
    figures = [
        item.agent,
        format_count(item.runs, "run") if item.runs else "no run yet",
        "" if item.cost_text == "?" else item.cost_text,
    ]
    signals = [each for each in (*lane.workers[0].signals, *worker.signals) if each.item == item.id]
    receipts = (
        f"{format_clock_time(each.sent, now)} {wording.signal_word(each)} {wording.receipt_state_text(each)}"
        + (f": “{each.text}”" if each.text else "")
        for each in signals[-MAX_SIGNALS:]
    )
    return [
        Paragraph(item.work.text, "text.bold", "Item"),
        *_state_rows(item, worker, now),
        *pull_request_rows(item.pull_request, worker),
        *stack_rows(worker),
        *comment_rows(worker),
        *labelled("Summary", [item.summary]),
        *labelled("Details", [item.details]),
        *labelled("Needs", [format_names(needed, MAX_NAMED_ITEMS)]),
        *labelled("Needed by", [format_names(dependents, MAX_NAMED_ITEMS)]),
        *labelled("Agent", [joined(*figures)]),
        *labelled("Branch", [item.branch if item.state == "review" else ""], "muted"),
        *labelled("Not landed", ["" if item.state == "review" else wording.unlanded_text(worker)], "muted"),
        *labelled("You sent", list(receipts), "muted"),
    ]


def _state_rows(item: ItemView, worker: WorkerView, now: float) -> list[Paragraph]:
    if worker.question:
        return [
            Paragraph(worker.question, "text.bold", "Question", label_style="warn"),
            *labelled("Best guess", [worker.guess]),
        ]
    if item.shown_state != item.state:  # its pull request has rows of its own
        return []
    if item.state == "review":
        return [] if item.reason == READY_FOR_REVIEW else [Paragraph(item.reason, "", "Held", label_style="warn")]
    text = joined(*now_text(item, worker, now))
    if item.state == "ready":
        text = "it starts first, once an agent is free" if item.is_moved_up else "it starts once an agent is free"
    elif item.state == "skipped":
        text = "the items that need it go on without it"
    return [Paragraph(text, "", item.state.capitalize(), label_style=ITEM_MARKS[item.state][1])] if text else []


def whole_lane_details(lane: LaneView) -> list[Paragraph]:
    """Return the details of a lane that has no items of its own: why that is so, and its checklist."""
    if lane.is_watched:
        note = "This lane is another tool's, and is only watched."
    elif lane.state == "unreadable":
        note = lane.reason
    elif lane.proposals or lane.is_planning:
        note = (
            "The planner is at work."
            if lane.is_planning
            else f"{lane.proposals[0].summary}\n\n{lane.proposals[0].report}"
        )
    elif lane.agents:
        note = "Its plan has no item yet."
    else:
        note = (
            "One agent works through this lane's task as a whole. Set `workers: 4` in .ai/loop.yaml to have four work "
            "on its items at once, each with its own branch, review and cost, and to steer them from here."
        )
    task = lane.task
    return [
        Paragraph(note, "bad" if lane.state == "unreadable" else "muted"),
        Paragraph(),
        *pull_request_rows(lane.pull_request, lane),
        *comment_rows(lane),
        *labelled("Goal", [task.goal if task else ""]),
        *progress_rows(lane),
        *labelled("Next step", [task.next_step if task else ""]),
        *checklist_rows(lane),
    ]
