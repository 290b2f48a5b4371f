"""The forms for signals that need input, for a new lane and for a spending cap.

Each signal form returns a signal that `make_signal` has validated.
"""

import re
from collections.abc import Sequence

from lanes import wording
from lanes.account import Account
from lanes.budget import ATTEMPTS, DIMENSIONS, DISK, MINUTES, REVIEW_MINUTES, TOKENS, USD
from lanes.errors import UsageError
from lanes.facts import Signal, SignalName
from lanes.new_settings import require_new_lane
from lanes.signal_values import CHILDREN, changed_budget, make_signal, pairs
from lanes.steering import Prospect
from lanes.text import listed, one_line
from lanes.views import LaneView
from tui.dialogs import Field, Form
from widgets.document import Paragraph, labelled

_LIMITS = {
    USD: "Dollars",
    TOKENS: "Tokens",
    ATTEMPTS: "Runs",
    MINUTES: "Minutes",
    REVIEW_MINUTES: "Review minutes",
    DISK: "Disk in GB",
}
_COMMAND_LINE = "To go on:"  # starts the line of a pause report that the form replaces


def reason_form(name: SignalName, title: str, text: Sequence[Paragraph], field: Field, verb: str) -> Form[Signal]:
    """Build a form with one field, whose text becomes the signal's reason."""
    return Form(title, verb, text, [field], read=lambda values: make_signal(name, reason=values[0]))


def revival_form(lane: LaneView, report: str) -> Form[Signal]:
    """Build the form that resumes a lane from a no-reward pause, with a refund and a new strategy."""
    lines = [text for text in report.split("\n") if not text.startswith(_COMMAND_LINE)]
    text = [Paragraph(each, "muted" if each.startswith("Run ") else "") for each in lines]

    def read(values: list[str]) -> Signal:
        return make_signal("resume", refund=_refund(values[0]), strategy=_untried(lane, values[1]))

    return Form(f"{lane.name} has earned no reward", "resume", text, _revival_fields(True), read=read, beside=True)


def refund_form(lane: LaneView, report: str) -> Form[Signal]:
    """Build the form that resumes a lane whose own budget is spent."""
    envelope = lane.economy.envelope("lane")
    assert envelope
    spent = [name for name in DIMENSIONS if envelope.used_up([name])]
    example = " ".join(f"{name}={_figure(envelope.budget[name] or 5)}" for name in spent)
    refills = envelope.refills is not None
    lasts = f" for this {envelope.period}" if envelope.period else ""
    text = [
        Paragraph(f"{report[0].upper()}{report[1:]}.", "text.bold"),
        Paragraph(f"A refund adds to the budget{lasts}, and the lane goes on.", "muted"),
    ]

    def read(values: list[str]) -> Signal:
        signal = make_signal("resume", refund=_refund(values[0]))
        if signal.refund and (missing := [name for name in spent if name not in signal.refund]):
            raise UsageError(f"it has run out of {listed(missing)}; try {example}")
        return signal

    hint = f"such as {example}"
    if refills:
        hint += "; or nothing, to wait for the refill"
    fields = [Field("Refund", hint, not refills)]
    return Form(f"Refund {lane.name}", "resume", text, fields, read=read, beside=True)


def budget_form(lane: LaneView, now: float) -> Form[Signal]:
    """Build the form that changes a lane's budget. Only the changed fields are sent."""
    budget, own, shared = lane.economy.budget, lane.economy.envelope("lane"), lane.economy.envelope("repository")
    limits = budget.limits if budget else {}
    before = {name: _figure(limits[name]) if name in limits else "" for name in _LIMITS}
    before["period"] = budget.period or "" if budget else ""
    fields = [Field(label, "no limit", False, before[name]) for name, label in _LIMITS.items()]
    fields.append(Field("Period", "day, week or month; without one it is a total", False, before["period"]))
    text = [
        Paragraph("It holds from the next lease on, until its `budget:` setting changes.", "muted"),
        *labelled("So far", [wording.envelope_text(own, now) if own else ""]),
        *labelled("All lanes", [wording.envelope_text(shared, now) if shared else ""]),
    ]

    def read(values: list[str]) -> Signal:
        given = dict(zip(before, (value.removeprefix("$") for value in values), strict=True))
        changes = {name: value or "none" for name, value in given.items() if value != before[name]}
        if not changes:
            raise UsageError("nothing is changed yet")
        signal = make_signal("change_resource_envelope", values=changes)
        if (after := changed_budget(budget, changes)).period and not after.limits:
            raise UsageError("a period needs a limit beside it")
        return signal

    return Form(f"The budget of {lane.name}", "set", text, fields, read=read, beside=True)


def target_form(lane: LaneView) -> Form[Signal]:
    """Build the form that gives one of a lane's metrics or surfaces a new target."""
    metrics, surfaces = {each.name: each for each in lane.economy.metrics}, lane.economy.surfaces
    names, paused = [*metrics, *surfaces], lane.obstacle is not None and lane.obstacle.cause == "no_reward"
    text = [
        *labelled("Metrics", list(map(wording.metric_text, metrics.values()))),
        *labelled("Surfaces", [f"{name}: {goal or 'no goal'}" for name, goal in surfaces.items()]),
        *labelled("Paused", ["A refund and a new strategy lift its no-reward pause too." if paused else ""], "warn"),
    ]
    fields = [
        Field("Which", listed(names), value=names[0] if len(names) == 1 else ""),
        Field("Target", "a number for a metric, a goal in words for a surface"),
        *(_revival_fields(False) if paused else ()),
    ]

    def read(values: list[str]) -> Signal:
        name, target, refund, strategy = [*values, "", ""][:4]
        if name not in names:
            raise UsageError(f"{lane.name} has no metric or surface `{one_line(name, 40)}`")
        given = {"metric" if name in metrics else "surface": name, "target": target}
        return make_signal(
            "change_bridge_target", values=given, refund=_refund(refund), strategy=_untried(lane, strategy)
        )

    return Form(f"A new target for {lane.name}", "set", text, fields, read=read, beside=True)


def split_form(lane: LaneView) -> Form[Signal]:
    """Build the form that splits a lane into new lanes."""
    text = [
        Paragraph(f"This retires {lane.name} for good. The new lanes divide its paths, its open items and its budget."),
        Paragraph("To choose their paths, write each as NAME=GLOB,GLOB.", "muted"),
        *labelled("Owns", [", ".join(lane.owns)]),
    ]

    def read(values: list[str]) -> Signal:
        words = values[0].split()
        owning = pairs(word for word in words if "=" in word)
        names = [name for word in words if "=" not in word for name in word.split(",") if name]
        if len({*names, *owning}) < 2:
            raise UsageError("name two lanes or more, with spaces between them")
        return make_signal("split_loop", values=({CHILDREN: ",".join(names)} if names else {}) | owning)

    fields = [Field("New lanes", f"such as {lane.name}-a {lane.name}-b")]
    return Form(f"Split {lane.name}?", "split", text, fields, read=read, beside=True, danger=True)


def lane_form(prospect: Prospect, place: str, typed: Sequence[str], problem: str) -> Form[list[str]]:
    """Build the form for a new lane, which returns its name, goal and check.

    After a failed attempt, pass the error as `problem` and the earlier values as `typed`.
    """
    usual, (name, goal, check) = " && ".join(prospect.checks), typed
    hint = f"{usual}  (type to replace it)" if usual else "What must pass for its work to land?"
    fields = [
        Field("Name", "such as search or api-docs", value=name),
        Field("Goal", "What should be true when the work is finished?", value=goal),
        Field("Check", hint, not usual, check),
    ]
    after = [
        *labelled("Problem", [problem], "bad"),
        *labelled("Commits", ["its task, its check and any loop files that are missing"], "muted"),
        *labelled("Moves", [prospect.moves], "warn"),
    ]

    def read(values: list[str]) -> list[str]:
        require_new_lane(values[0], values[2], prospect.taken)
        return values

    title = f"Add a lane to {place.rstrip('/')}" if place else "Add a lane"
    return Form(title, "add", [], fields, after, read=read, beside=True)


def cap_in(text: str) -> float | None:
    """Parse a spending cap in dollars. Return None for empty text, and raise UsageError for zero."""
    cap = changed_budget(None, {USD: text.removeprefix("$")}).limits.get(USD)
    if cap == 0:
        raise UsageError("a cap of $0 would let nothing run; leave it empty for no cap")
    return cap


def cap_form(cap: float | None) -> Form[tuple[float | None]]:
    """Build the form for the spending cap. It returns a 1-tuple, so that "no cap" differs from a dismissal."""
    text = [Paragraph("The most that each lane may spend from this start on. Budgets hold as well.", "muted")]
    fields = [Field("Dollars", "empty for no cap", False, _figure(cap) if cap else "")]
    return Form("Tonight's cap", "set", text, fields, read=lambda values: (cap_in(values[0]),), beside=True)


def _revival_fields(required: bool) -> list[Field]:
    return [
        Field("Refund", "dollars, or such as usd=5 attempts=3", required),
        Field("Strategy", "What will be different? The next run reads this", required),
    ]


def _refund(text: str) -> dict[str, str]:
    """Parse a refund such as `usd=5 attempts=3`. A bare number means dollars."""
    if text and "=" not in text:
        return {USD: text.removeprefix("$")}
    return pairs(filter(None, re.split(r"[,\s]+(?=[a-z])", text)))


def _untried(lane: LaneView, strategy: str) -> str:
    """Return the strategy, or raise UsageError if the lane has already tried it."""
    if strategy and Account(strategies=list(lane.economy.strategies)).has_tried(strategy):
        raise UsageError("that strategy has been used already; say what will be different")
    return strategy


def _figure(number: float) -> str:
    return f"{number:f}".rstrip("0").rstrip(".")
