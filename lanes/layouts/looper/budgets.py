"""Converts a loop's resource envelope, lease and no-reward thresholds into the engine's budget types."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from lanes.formats.yaml_tree import YamlNode
from lanes.layouts.looper.catalogue import LooperCatalogue
from lanes.layouts.looper.records import ENVELOPE, LooperRecord, as_file_errors, fields_of, normalise_key
from lanes.model.spending.budget import (
    ATTEMPTS,
    DIMENSIONS,
    MINUTES,
    TOKENS,
    USD,
    Amounts,
    Budget,
    Period,
    period_bounds,
    subtract_amounts,
)
from lanes.settings import values as read
from lanes.settings.budget import LEASE_KEYS
from lanes.util.files import modified_time
from lanes.util.text import one_line
from lanes.util.times import parse_timestamp

Warn = Callable[[YamlNode, str], None]

_PERIODS: dict[Period, str] = {
    "day": r"daily|day|nightly|1d|24h|\d{4}_\d\d_\d\d",
    "week": r"weekly|week|1w|7d|\d{4}_w\d\d",
    "month": r"monthly|month|\d{4}_\d\d",
}
_THRESHOLDS = {
    **{name: name for name in (ATTEMPTS, USD, TOKENS, MINUTES)},
    **dict.fromkeys(("minutes", "wall_clock"), MINUTES),
}


def find_envelope(loop: LooperRecord, catalogue: LooperCatalogue) -> LooperRecord | None:
    """Return the envelope that the loop names, or else the last one that names the loop, preferring an active one."""
    if named := read.optional_text(loop.get("resource_envelope_ref")):
        return catalogue.find(ENVELOPE, named)
    own = [
        each for each in catalogue.of_kind(ENVELOPE) if str(each.get("loop_id").value).casefold() == loop.id.casefold()
    ]
    return next((each for each in reversed(own) if is_active(each)), own[-1] if own else None)


def is_active(envelope: LooperRecord) -> bool:
    return normalise_key(str(envelope.get("status").value or "active")) == "active"


def parse_limits(envelope: LooperRecord) -> Amounts:
    """Return the limits in the envelope's `budget`. Raises FileError if it has none."""
    with as_file_errors(envelope.file):
        if limits := _parse_amounts(envelope.get("budget")):
            return limits
        raise read.InvalidValue(envelope.get("budget"), "an envelope needs a `budget`, such as `usd: 30`")


def remaining_budget(envelope: LooperRecord, root: Path, now: float) -> Budget:
    """Return the envelope's limits minus its `spent`. An inactive envelope allows no attempts.

    In a budget that refills, `spent` counts only for the period in which it was written.
    """
    limits = parse_limits(envelope)
    with as_file_errors(envelope.file):
        period, spent = _parse_period(envelope), _parse_amounts(envelope.get("spent"))
        written = parse_timestamp(read.optional_text(envelope.get("updated_at")) or "") or modified_time(
            root / envelope.file
        )
    if not is_active(envelope):
        return Budget(limits | {ATTEMPTS: 0})
    is_current = period is None or (written or now) >= period_bounds(period, now)[0]
    return Budget(subtract_amounts(limits, spent) if is_current else limits, period, envelope.id, limits)


def parse_lease(node: YamlNode, warn: Warn) -> Amounts:
    return dict(
        _known_amounts(node, {key.removeprefix("max_"): name for key, name in LEASE_KEYS.items()}, "lease", warn)
    )


def parse_thresholds(node: YamlNode, warn: Warn) -> Amounts:
    return dict(_known_amounts(node, _THRESHOLDS, "threshold", warn))


def _known_amounts(node: YamlNode, known: Mapping[str, str], what: str, warn: Warn) -> Iterator[tuple[str, float]]:
    """Yield the dimension and the amount for each known key, and warn of every other key."""
    for key, child in fields_of(node).items():
        name = known.get(re.sub(r"^max_|no_reward_|_without_reward$", "", key))
        if name is None:
            warn(child, f"the {what} `{one_line(key, 60)}` is not enforced")
        elif child.value is not None:
            yield name, read.above_zero(child)


def _parse_amounts(node: YamlNode) -> Amounts:
    """Parse amounts by dimension. A misspelt dimension is an error, since an ignored cap is worse than none."""
    given = YamlNode(node.line, {key: child for key, child in fields_of(node).items() if key != "period"})
    values = read.fields(given, dict.fromkeys(DIMENSIONS, read.optional(read.non_negative)))
    return {name: amount for name, amount in values.items() if amount is not None}


def _parse_period(envelope: LooperRecord) -> Period | None:
    """Return the period after which the envelope refills, from its `period` or else from a word in its id."""
    node = fields_of(envelope.get("budget")).get("period") or envelope.get("period")
    if node.value is None:
        words = re.findall(r"daily|nightly|weekly|monthly", envelope.id.lower())
        return next((period for period, form in _PERIODS.items() if words and re.fullmatch(form, words[-1])), None)
    word = normalise_key(read.text(node))
    period = next((period for period, form in _PERIODS.items() if re.fullmatch(form, word)), None)
    if period is None and word not in ("total", "once"):
        raise read.InvalidValue(node, "expected a period: day, week, month or total")
    return period
