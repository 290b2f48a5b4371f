"""The forms for signals that need input, for a new lane and for a spending cap.

Each signal form returns a signal that `make_signal` has validated.
"""

import re
from collections.abc import Sequence

from lanes.model.spending.budget import ATTEMPTS, DIMENSIONS, DISK, MINUTES, REVIEW_MINUTES, TOKENS, USD
from lanes.record.facts import ReportLine, Signal
from lanes.record.histories.lane import LaneHistory
from lanes.record.signal_parsing import make_signal, parse_pairs
from lanes.record.signals.types import SignalName
from lanes.record.signals.values import CHILDREN_KEY, apply_budget_values
from lanes.util.errors import UsageError
from lanes.util.text import format_names, one_line
from lanes.views import wording
from lanes.views.dialogs import NewLanePreview
from lanes.views.snapshot import LaneView
from runners.admission.no_reward import ALREADY_TRIED
from runners.commands.init.settings import validate_new_lane, validate_task
from tui.dialogs.base import FormDialog, FormField
from widgets.base.document import Paragraph, labelled

_LIMIT_LABELS = {
    USD: "Dollars",
    TOKENS: "Tokens",
    ATTEMPTS: "Runs",
    MINUTES: "Minutes",
    REVIEW_MINUTES: "Review minutes",
    DISK: "Disk in GB",
}


def reason_form(
    name: SignalName, title: str, text: Sequence[Paragraph], field: FormField, verb: str
) -> FormDialog[Signal]:
    """Build a form with one field, whose text becomes the signal's reason."""
    return FormDialog(title, verb, text, [field], parse=lambda values: make_signal(name, reason=values[0]))


def no_reward_form(lane: LaneView, report: Sequence[ReportLine]) -> FormDialog[Signal]:
    """Build the form that resumes a lane from a no-reward pause, with a new strategy and a refund of any budget."""
    text = [Paragraph(str(line), "muted" if line.kind == "run" else "") for line in report if line.kind != "resume"]

    def parse(values: list[str]) -> Signal:
        strategy, refund = [*values, ""][:2]
        return make_signal("resume", strategy=_require_new_strategy(lane, strategy), refund=_parse_refund(lane, refund))

    fields = _no_reward_fields(lane, required=True)
    return FormDialog(f"{lane.name} made no progress", "resume", text, fields, parse=parse, inline_labels=True)


def refund_form(lane: LaneView, report: str) -> FormDialog[Signal]:
    """Build the form that resumes a lane whose own budget is spent."""
    balance = lane.budget_view.balance("lane")
    assert balance
    spent = [name for name in DIMENSIONS if balance.exhausted_dimension([name])]
    amounts = {name: _format_number(balance.budget[name] or 5) for name in spent}
    example = f"${amounts[USD]}" if spent == [USD] else " ".join(f"{name}={each}" for name, each in amounts.items())
    refills = balance.refills is not None
    period_text = f" for this {balance.period}" if balance.period else ""
    text = [
        Paragraph(f"{report[0].upper()}{report[1:]}.", "text.bold"),
        Paragraph(f"Say how much more it may spend{period_text}, and it goes on.", "muted"),
    ]

    def parse(values: list[str]) -> Signal:
        signal = make_signal("resume", refund=_parse_refund(lane, values[0]))
        if signal.refund and (missing := [_LIMIT_LABELS[name] for name in spent if name not in signal.refund]):
            raise UsageError(f"it needs more of: {format_names(missing)}; try {example}")
        return signal

    hint = f"such as {example}"
    if refills:
        hint += "; or nothing, to wait for the refill"
    fields = [FormField("Add", hint, not refills)]
    return FormDialog(f"Add to the budget of {lane.name}", "resume", text, fields, parse=parse, inline_labels=True)


def budget_form(lane: LaneView, now: float) -> FormDialog[Signal]:
    """Build the form that changes a lane's budget. Only the changed fields are sent."""
    budget = lane.budget_view.budget
    lane_balance = lane.budget_view.balance("lane")
    repo_balance = lane.budget_view.balance("repository")
    limits = budget.limits if budget else {}
    before = {name: _format_number(limits[name]) if name in limits else "" for name in _LIMIT_LABELS}
    before["period"] = budget.period or "" if budget else ""
    fields = [FormField(label, "no limit", False, before[name]) for name, label in _LIMIT_LABELS.items()]
    fields.append(FormField("Period", "day, week or month; without one it is a total", False, before["period"]))
    text = [
        Paragraph("It holds from the next run on, until its `budget:` setting changes.", "muted"),
        *labelled("So far", [wording.balance_text(lane_balance, now) if lane_balance else ""]),
        *labelled("All lanes", [wording.balance_text(repo_balance, now) if repo_balance else ""]),
    ]

    def parse(values: list[str]) -> Signal:
        given = dict(zip(before, (value.removeprefix("$") for value in values), strict=True))
        changes = {name: value or "none" for name, value in given.items() if value != before[name]}
        if not changes:
            raise UsageError("nothing is changed yet")
        signal = make_signal("change_resource_envelope", values=changes)
        if (after := apply_budget_values(budget, changes)).period and not after.limits:
            raise UsageError("a period needs a limit beside it")
        return signal

    return FormDialog(f"The budget of {lane.name}", "set", text, fields, parse=parse, inline_labels=True)


def target_form(lane: LaneView) -> FormDialog[Signal]:
    """Build the form that gives one of a lane's metrics or surfaces a new target."""
    metrics, surfaces = {each.name: each for each in lane.budget_view.metrics}, lane.budget_view.surfaces
    names = [*metrics, *surfaces]
    paused = lane.resume_requirement is not None and lane.resume_requirement.cause == "no_reward"
    text = [
        *labelled("Metrics", list(map(wording.metric_text, metrics.values()))),
        *labelled("Surfaces", [f"{name}: {goal or 'no goal'}" for name, goal in surfaces.items()]),
        *labelled(
            "Paused", ["It made no progress. Fill in all the fields to resume it too." if paused else ""], "warn"
        ),
    ]
    fields = [
        FormField("Which", format_names(names), value=names[0] if len(names) == 1 else ""),
        FormField("Target", "a number for a metric, a goal in words for a surface"),
        *(_no_reward_fields(lane, required=False) if paused else ()),
    ]

    def parse(values: list[str]) -> Signal:
        name, target, strategy, refund = [*values, "", ""][:4]
        if name not in names:
            raise UsageError(f"{lane.name} has no metric or surface `{one_line(name, 40)}`")
        given = {"metric" if name in metrics else "surface": name, "target": target}
        return make_signal(
            "change_bridge_target",
            values=given,
            refund=_parse_refund(lane, refund),
            strategy=_require_new_strategy(lane, strategy),
        )

    return FormDialog(f"A new target for {lane.name}", "set", text, fields, parse=parse, inline_labels=True)


def split_form(lane: LaneView, commits: Sequence[Paragraph] = ()) -> FormDialog[Signal]:
    """Build the form that splits a lane into new lanes."""
    text = [
        Paragraph(f"This retires {lane.name} for good. The new lanes divide its paths, its open items and its budget."),
        Paragraph("To choose their paths, write each as NAME=GLOB,GLOB.", "muted"),
        *labelled("Owns", [", ".join(lane.owns)]),
        *commits,
    ]

    def parse(values: list[str]) -> Signal:
        words = values[0].split()
        paths_by_lane = parse_pairs(word for word in words if "=" in word)
        names = [name for word in words if "=" not in word for name in word.split(",") if name]
        if len({*names, *paths_by_lane}) < 2:
            raise UsageError("name two lanes or more, with spaces between them")
        return make_signal("split_loop", values=({CHILDREN_KEY: ",".join(names)} if names else {}) | paths_by_lane)

    fields = [FormField("New lanes", f"such as {lane.name}-a {lane.name}-b")]
    return FormDialog(f"Split {lane.name}?", "split", text, fields, parse=parse, inline_labels=True, danger=True)


def new_lane_form(preview: NewLanePreview, prefix: str, typed: Sequence[str], problem: str) -> FormDialog[list[str]]:
    """Build the form for a new lane, which returns its name, goal and check.

    After a failed attempt, pass the error as `problem` and the earlier values as `typed`.
    """
    default_check, (name, goal, check) = " && ".join(preview.checks), typed
    hint = f"{default_check}  (type to replace it)" if default_check else "What must pass for its work to land?"
    fields = [
        FormField("Name", "such as search or api-docs", value=name),
        FormField("Goal", "What should be true when the work is finished?", value=goal),
        FormField("Check", hint, not default_check, check),
    ]
    after = [
        *labelled("Problem", [problem], "bad"),
        *labelled("Commits", [", ".join(preview.commits) or "nothing"], "muted"),
        *labelled("Moves", [preview.moves], "warn"),
    ]

    def parse(values: list[str]) -> list[str]:
        validate_new_lane(values[0], values[2], preview.taken_names)
        validate_task(values[1], ())
        return values

    title = f"Add a lane to {prefix.rstrip('/')}" if prefix else "Add a lane"
    return FormDialog(title, "add", [], fields, after, parse=parse, inline_labels=True)


def parse_cap(text: str) -> float | None:
    """Parse a spending cap in dollars. Return None for empty text, and raise UsageError for zero."""
    cap = apply_budget_values(None, {USD: text.removeprefix("$")}).limits.get(USD)
    if cap == 0:
        raise UsageError("a cap of $0 would let nothing run; leave it empty for no cap")
    return cap


def cap_form(cap: float | None) -> FormDialog[tuple[float | None]]:
    """Build the form for the spending cap. It returns a 1-tuple, so that "no cap" differs from a dismissal."""
    text = [
        Paragraph(
            "The most that these lanes may spend together, until you start them again. "
            "It replaces the default budget; one that you have set holds as well.",
            "muted",
        )
    ]
    fields = [FormField("Dollars", "empty for no cap", False, _format_number(cap) if cap else "")]
    return FormDialog(
        "Tonight's cap", "set", text, fields, parse=lambda values: (parse_cap(values[0]),), inline_labels=True
    )


def _no_reward_fields(lane: LaneView, *, required: bool) -> list[FormField]:
    """Return the field for a new strategy and, only if the lane has a budget, the one for a refund."""
    fields = [FormField("New approach", "What will be different? The next run reads this", required)]
    if lane.resume_requirement and lane.resume_requirement.needs_refund:
        fields.append(FormField("Add to budget", f"{_LIMIT_LABELS[_refund_dimension(lane)]}, such as 5", required))
    return fields


def _refund_dimension(lane: LaneView) -> str:
    """Return the dimension that a bare number adds to: dollars, unless the lane's budget does not limit those."""
    limits = lane.budget_view.budget.limits if lane.budget_view.budget else {}
    return next((name for name in DIMENSIONS if name in limits), USD)


def _parse_refund(lane: LaneView, text: str) -> dict[str, str]:
    """Parse a refund such as `5`, `$5` or `usd=5 attempts=3`."""
    if text and "=" not in text:
        return {USD if text.startswith("$") else _refund_dimension(lane): text.removeprefix("$")}
    return parse_pairs(filter(None, re.split(r"[,\s]+(?=[a-z])", text)))


def _require_new_strategy(lane: LaneView, strategy: str) -> str:
    """Return the strategy, or raise UsageError if the lane has already tried it."""
    if strategy and LaneHistory(strategies=list(lane.budget_view.strategies)).has_tried(strategy):
        raise UsageError(ALREADY_TRIED)
    return strategy


def _format_number(number: float) -> str:
    return f"{number:f}".rstrip("0").rstrip(".")
