"""The serialisable view of a proposal, and its wording for the screen and `plan`."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import Struct

from lanes.model.planning.new_item import NewItem
from lanes.model.planning.plan_changes import ProposalOrigin
from lanes.state.items import MAX_STACK_DEPTH
from lanes.util.text import format_count


class ProposedItem(Struct, frozen=True):
    """One item that a proposal adds, changes or removes."""

    change: Literal["add", "change", "remove"]
    item: NewItem
    step: int  # 1 if it can start at once, and otherwise one more than the latest of its dependencies
    before: NewItem | None = None  # of a changed item


class ProposalView(Struct, frozen=True, kw_only=True):
    """All that the operator needs to decide on a proposal."""

    id: str
    origin: ProposalOrigin
    summary: str
    suggested_by: str = ""  # the item
    items: tuple[ProposedItem, ...]  # by step
    agents: int  # 0 in a lane without `workers`
    starts_lane: bool  # the lane is started, so approved items run at once
    is_being_changed: bool = False  # by the planner
    problem: str | None = None  # why it cannot be approved as it is
    text: str  # as Markdown, for editing
    draft: str | None = None  # the operator's last edit, if that was not taken


class ProposalLine(NamedTuple):
    """One line of a proposal as it is shown."""

    kind: Literal["step", "add", "change", "remove", "after", "check", "was", "paths", "details"]
    text: str
    label: str = ""  # the item's id on its first line, and a word on the others


def overview_text(view: ProposalView) -> str:
    """Say what approving the proposal leads to."""
    steps, checks = max((each.step for each in view.items), default=0), sum(map(_has_new_check, view.items))
    parts = []
    if not view.agents:
        parts.append("The lane has no `workers`, so one agent works through the list and no item's check is run.")
    elif view.origin == "first_plan":
        parts.append(f"{format_count(steps, 'step')}, with {format_count(view.agents, 'agent')} at a time.")
    if view.agents and checks:
        parts.append(
            f"It will run {format_count(checks, 'check')} that an agent wrote; read {'them' if checks > 1 else 'it'}."
        )
    if view.agents and steps > MAX_STACK_DEPTH + 1:
        parts.append(f"If you review the work, step {MAX_STACK_DEPTH + 2} and later wait for you.")
    return " ".join(parts)


def _has_new_check(proposed: ProposedItem) -> bool:
    is_old = proposed.change == "remove" or (proposed.before and proposed.before.check == proposed.item.check)
    return bool(proposed.item.check and not is_old)


def proposal_lines(view: ProposalView, *, with_details: bool) -> Iterator[ProposalLine]:
    """Yield the items in the order in which they can run. A check is always shown, and always whole."""
    for step, items in groupby(view.items, key=lambda each: each.step):
        if view.origin == "first_plan":
            yield ProposalLine("step", "Step 1: these can start at once" if step == 1 else f"Step {step}")
        for each in items:
            item = each.item
            yield ProposalLine(each.change, item.title, item.id)
            if each.change == "remove":
                continue
            if item.depends:
                yield ProposalLine("after", ", ".join(item.depends), "after")
            if item.check:
                yield ProposalLine("check", item.check, "check")
            if item.paths and with_details:
                yield ProposalLine("paths", ", ".join(item.paths), "paths")
            if item.details and (with_details or (each.before and each.before.details != item.details)):
                yield ProposalLine("details", item.details)
            if each.before:
                yield from _differences(each.before, item, with_details=with_details)


def _differences(old: NewItem, new: NewItem, *, with_details: bool) -> Iterator[ProposalLine]:
    """Yield what a changed item was, for each field that differs."""
    fields = {
        "title": (old.title, new.title),
        "after": (", ".join(old.depends), ", ".join(new.depends)),
        "check": (old.check, new.check),
        "paths": (", ".join(old.paths), ", ".join(new.paths)),
        **({"details": (old.details, new.details)} if with_details else {}),
    }
    for name, (before, after) in fields.items():
        if before != after:
            yield ProposalLine("was", f"{name}: {before or 'none'}", "was")
