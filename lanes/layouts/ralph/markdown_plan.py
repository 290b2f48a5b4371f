"""Reads the progress of a Ralph loop whose work is a Markdown plan, and withdraws its done claim."""

from msgspec import structs

from lanes.formats.markdown import MarkdownDocument, is_placeholder
from lanes.layouts.shared.plans import checkboxes
from lanes.layouts.shared.plans.plan import MarkdownPlan, parse_plan
from lanes.layouts.shared.plans.status import with_status_restored, with_status_value
from lanes.model.types import Item, Task

IN_PROGRESS = "in progress"


def done_reason(plan: MarkdownPlan) -> str | None:
    """Return why the plan counts as done, or None if it does not."""
    if plan.state == "done":
        return "Its status is done"
    return "Every item is ticked" if plan.steps and not plan.open_steps and plan.state != "blocked" else None


def with_marked_items(task: Task, plan: MarkdownPlan, items: tuple[Item, ...]) -> Task:
    """Return the task of a plan that has no checkbox, with the items that it marks in words, and a notice.

    Those marks are shown but make no done claim, because which lines are items is only inferred.
    """
    if not items:
        notice = None if plan.status else f"no item was recognised in {plan.name}; write each as `- [ ] TEXT`"
        return structs.replace(task, notice=task.notice or notice)
    step = next((item.text for item in items if not item.done), "")
    notice = f"{plan.name} marks {'its items in words' if step else 'every item as complete'}"
    advice = "" if plan.status else "; only checkboxes or `Status: done` end the loop"
    return structs.replace(task, items=items, next_step=step, notice=notice + advice)


def without_done_claim(text: str, name: str, earlier: str | None) -> str:
    """Withdraw the plan's done status, and make sure that an item is open.

    If every item is ticked, untick those that were ticked since `earlier`, or else the last one.
    """
    if parse_plan(text, name).state == "done":
        text = _without_done_status(text, name, earlier)
    if not done_reason(parse_plan(text, name)):
        return text
    new = [] if earlier is None else checkboxes.lines_ticked_since(text, name, earlier)
    steps = [line for line, item in MarkdownDocument(text, name).rows.items() if not is_placeholder(item.text)]
    return checkboxes.untick_lines(text, set(new).intersection(steps) or steps[-1:])


def with_items_reopened(text: str, name: str, earlier: str) -> str:
    """Untick the items that were ticked since `earlier`, and withdraw a done status that is new or relies on them."""
    return checkboxes.without_progress(text, name, earlier, lambda text: _without_done_status(text, name, earlier))


def _without_done_status(text: str, name: str, earlier: str | None) -> str:
    """Restore the earlier status, or set "in progress" if that is unknown, done or blocked."""
    if earlier is None or parse_plan(earlier, name).state in ("done", "blocked"):
        return with_status_value(text, name, IN_PROGRESS)
    return with_status_restored(text, name, earlier)
