"""A Ralph loop whose work is a plan in Markdown."""

import re

from lanes.layouts.plans import lines
from lanes.layouts.plans.plan import Plan, parse_plan
from lanes.layouts.plans.status import with_status_of, with_value
from lanes.markdown import is_placeholder

UNDER_WAY = "in progress"


def why_done(plan: Plan) -> str:
    if plan.state == "done":
        return "Its status is done"
    return "Every item is ticked" if plan.steps and not plan.open_steps and plan.state != "blocked" else ""


def reopened(text: str, name: str, earlier: str | None) -> str:
    """Without a done status, and with an open item: those ticked since `earlier`, or failing that the last one."""
    before = parse_plan(earlier, name) if earlier is not None else None
    if _parse(text, name).state == "done":
        if earlier is not None and before and before.state not in ("done", "blocked"):
            text = with_status_of(text, name, earlier)
        else:
            text = with_value(text, name, UNDER_WAY)
    if not why_done(_parse(text, name)):
        return text
    ticked = {
        line: item.text for line, item in lines.document_of(text, name).rows.items() if not is_placeholder(item.text)
    }
    known = {step.text for step in before.steps if step.done} if before else set(ticked.values())
    rows = lines.split(text)
    for line in [line for line, words in ticked.items() if words not in known] or [max(ticked)]:
        rows[line] = re.sub(r"\[\s*[xX✓✔]\s*\]", "[ ]", rows[line], count=1)
    return "".join(rows)


def _parse(text: str, name: str) -> Plan:
    return parse_plan(lines.unified(text), name)
