"""Converts a loop's resource envelope, lease and no-reward thresholds into the engine's budget types."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from lanes import setting_values as read
from lanes.budget import ATTEMPTS, DIMENSIONS, MINUTES, TOKENS, USD, Amounts, Budget, Period, bounds, less
from lanes.economy_settings import LEASE_KEYS
from lanes.files import modified
from lanes.layouts.looper.catalogue import Catalogue
from lanes.layouts.looper.records import ENVELOPE, Record, fields_of, refusals_in, spelling
from lanes.text import one_line
from lanes.times import parse_moment
from lanes.yaml_tree import Node

Warn = Callable[[Node, str], None]

_PERIODS: dict[Period, str] = {
    "day": r"daily|day|nightly|1d|24h|\d{4}_\d\d_\d\d",
    "week": r"weekly|week|1w|7d|\d{4}_w\d\d",
    "month": r"monthly|month|\d{4}_\d\d",
}
_THRESHOLDS = {
    **{name: name for name in (ATTEMPTS, USD, TOKENS, MINUTES)},
    **dict.fromkeys(("minutes", "wall_clock"), MINUTES),
}


def envelope_of(loop: Record, catalogue: Catalogue) -> Record | None:
    """Return the envelope that the loop names, or else the last one that names the loop, preferring an active one."""
    if named := read.optional_text(loop.get("resource_envelope_ref")):
        return catalogue.find(ENVELOPE, named)
    own = [each for each in catalogue.all(ENVELOPE) if str(each.get("loop_id").value).casefold() == loop.id.casefold()]
    return next((each for each in reversed(own) if is_active(each)), own[-1] if own else None)


def is_active(envelope: Record) -> bool:
    return spelling(str(envelope.get("status").value or "active")) == "active"


def limits_of(envelope: Record) -> Amounts:
    """Return the limits in the envelope's `budget`. Raises FileError if it has none."""
    with refusals_in(envelope.file):
        if limits := _amounts(envelope.get("budget")):
            return limits
        raise read.Refusal(envelope.get("budget"), "an envelope needs a `budget`, such as `usd: 30`")


def budget_of(envelope: Record, root: Path, now: float) -> Budget:
    """Return the envelope's limits minus its `spent`. An inactive envelope allows no attempts.

    In a budget that refills, `spent` counts only for the period in which it was written.
    """
    limits = limits_of(envelope)
    with refusals_in(envelope.file):
        period, spent = _period(envelope), _amounts(envelope.get("spent"))
        written = parse_moment(read.optional_text(envelope.get("updated_at")) or "") or modified(root / envelope.file)
    if not is_active(envelope):
        return Budget(limits | {ATTEMPTS: 0})
    is_current = period is None or (written or now) >= bounds(period, now)[0]
    return Budget(less(limits, spent) if is_current else limits, period, envelope.id, limits)


def lease_of(node: Node, warn: Warn) -> Amounts:
    return dict(_known(node, {key.removeprefix("max_"): name for key, name in LEASE_KEYS.items()}, "lease", warn))


def thresholds_of(node: Node, warn: Warn) -> Amounts:
    return dict(_known(node, _THRESHOLDS, "threshold", warn))


def _known(node: Node, known: Mapping[str, str], what: str, warn: Warn) -> Iterator[tuple[str, float]]:
    """Yield the dimension and the amount for each known key, and warn of every other key."""
    for key, child in fields_of(node).items():
        name = known.get(re.sub(r"^max_|no_reward_|_without_reward$", "", key))
        if name is None:
            warn(child, f"the {what} `{one_line(key, 60)}` is not enforced")
        elif child.value is not None:
            yield name, read.above_zero(child)


def _amounts(node: Node) -> Amounts:
    """Parse amounts by dimension. A misspelt dimension is an error, since an ignored cap is worse than none."""
    given = Node(node.line, {key: child for key, child in fields_of(node).items() if key != "period"})
    values = read.fields(given, dict.fromkeys(DIMENSIONS, read.optional(read.amount)))
    return {name: amount for name, amount in values.items() if amount is not None}


def _period(envelope: Record) -> Period | None:
    """Return the period after which the envelope refills, from its `period` or else from a word in its id."""
    node = fields_of(envelope.get("budget")).get("period") or envelope.get("period")
    if node.value is None:
        words = re.findall(r"daily|nightly|weekly|monthly", envelope.id.lower())
        return next((period for period, form in _PERIODS.items() if words and re.fullmatch(form, words[-1])), None)
    word = spelling(read.text(node))
    period = next((period for period, form in _PERIODS.items() if re.fullmatch(form, word)), None)
    if period is None and word not in ("total", "once"):
        raise read.Refusal(node, "expected a period: day, week, month or total")
    return period
