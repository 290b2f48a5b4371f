"""Detects and withdraws the done claim of a Ralph loop whose work is a Markdown plan."""

from lanes.files import with_lf
from lanes.layouts.plans import lines, ticks
from lanes.layouts.plans.plan import Plan, parse_plan
from lanes.layouts.plans.status import with_status_of, with_value
from lanes.markdown import is_placeholder

UNDER_WAY = "in progress"


def why_done(plan: Plan) -> str:
    """Return why the plan counts as done, or an empty string if it does not."""
    if plan.state == "done":
        return "Its status is done"
    return "Every item is ticked" if plan.steps and not plan.open_steps and plan.state != "blocked" else ""


def without_claim(text: str, name: str, earlier: str | None) -> str:
    """Withdraw the plan's done status, and make sure that an item is open.

    If every item is ticked, untick those that were ticked since `earlier`, or else the last one.
    """
    if _parse(text, name).state == "done":
        text = _without_done(text, name, earlier)
    if not why_done(_parse(text, name)):
        return text
    new = [] if earlier is None else ticks.ticked_since(text, name, earlier)
    steps = [line for line, item in lines.document_of(text, name).rows.items() if not is_placeholder(item.text)]
    return ticks.unticked(text, set(new).intersection(steps) or steps[-1:])


def without_ticks(text: str, name: str, earlier: str) -> str:
    """Untick the items that were ticked since `earlier`, and withdraw a done status that is new or relies on them."""
    return ticks.without_progress(text, name, earlier, lambda text: _without_done(text, name, earlier))


def _without_done(text: str, name: str, earlier: str | None) -> str:
    """Restore the earlier status, or set "in progress" if that is unknown, done or blocked."""
    if earlier is None or _parse(earlier, name).state in ("done", "blocked"):
        return with_value(text, name, UNDER_WAY)
    return with_status_of(text, name, earlier)


def _parse(text: str, name: str) -> Plan:
    return parse_plan(with_lf(text), name)
