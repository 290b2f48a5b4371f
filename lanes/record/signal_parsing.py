"""Builds and validates a signal from the operator's input: a command line, a dialog or a row in a file."""

import re
from collections.abc import Iterable, Mapping
from typing import cast, get_args

from lanes.formats.yaml_tree import YamlNode
from lanes.model.budget import DIMENSIONS, PERIODS, REVIEW_MINUTES, Amounts, Budget, Period
from lanes.record.facts import Signal, SignalName
from lanes.record.history import RESET_KEY
from lanes.settings import values as read
from lanes.settings.schema import LANE_NAME, LANE_NAME_RULE
from lanes.util.errors import UsageError
from lanes.util.text import one_line

CHILDREN_KEY = "children"
_NO_VALUE = ("none", "null", "")
_TAKES_REFUND = ("resume", "change_bridge_target")
_KEYS: dict[str, tuple[str, ...]] = {
    "resume": (RESET_KEY,),
    "accept": (REVIEW_MINUTES,),
    "reject": (REVIEW_MINUTES,),
    "change_resource_envelope": (*DIMENSIONS, "period"),
    "change_bridge_target": ("metric", "surface", "target"),
}


def parse_pairs(words: Iterable[str]) -> dict[str, str]:
    """Parse KEY=VALUE words. Raises UsageError for any other word, or for a key with two different values."""
    found: dict[str, str] = {}
    for word in words:
        key, equals, value = (part.strip() for part in word.partition("="))
        if not (key and equals):
            raise UsageError(f"`{one_line(word, 60)}`: expected KEY=VALUE, such as usd=5")
        if found.setdefault(key, value) != value:
            raise UsageError(f"`{one_line(key, 60)}` is given twice")
    return found


def make_signal(
    name: str,
    *,
    run: str = "",
    reason: str = "",
    values: Mapping[str, str] = {},
    refund: Mapping[str, str] = {},
    strategy: str = "",
) -> Signal:
    """Return a signal with its values normalised. Raises UsageError if the name or a value is invalid."""
    name = "pause_after_current" if name == "pause" else name
    if name not in get_args(SignalName):
        raise UsageError(f"there is no signal `{one_line(name, 60)}`; {read.suggestion(name, get_args(SignalName))}")
    if (refund or strategy) and name not in _TAKES_REFUND:
        raise UsageError(f"a refund and a strategy go with {' or '.join(_TAKES_REFUND)}")
    if strategy and not any(map(str.isalnum, strategy)):
        raise UsageError("the strategy is empty")
    if name == "split_loop":
        parse_split_children(values)
    else:
        _require_known(values, _KEYS.get(name, ()), name)
    if name == "change_resource_envelope":
        if not values:
            raise UsageError("change_resource_envelope needs a value, such as --set usd=30")
        apply_budget_values(None, values)
    if name == "change_bridge_target" and not (values.get("target") and ("metric" in values) != ("surface" in values)):
        raise UsageError("change_bridge_target needs --set metric=ID or --set surface=ID, and --set target=VALUE")
    if name in ("accept", "reject") and values:
        values = {REVIEW_MINUTES: str(_parse_number("minutes", values[REVIEW_MINUTES], read.non_negative))}
    if values.get("metric"):
        values = {**values, "target": str(_parse_number("target", values["target"], read.number))}
    _require_known(refund, DIMENSIONS, "a refund")
    amounts = {key: _parse_number(key, value, read.above_zero) for key, value in refund.items()}
    kept = {
        key: value for key, value in values.items() if key != RESET_KEY or value.lower() not in ("false", "no", "0")
    }
    return Signal(cast(SignalName, name), run, reason, values=kept, refund=amounts, strategy=strategy.strip())


def apply_budget_values(budget: Budget | None, values: Mapping[str, str]) -> Budget:
    """Return the budget with these values applied. Others stay as they are; `none` removes a limit or the period."""
    limits: Amounts = dict(budget.limits) if budget else {}
    period = budget.period if budget else None
    for key, value in values.items():
        if key == "period":
            if value.lower() not in (*PERIODS, *_NO_VALUE):
                raise UsageError(f"period: {read.suggestion(value, (*PERIODS, 'none'))}")
            period = cast(Period, value.lower()) if value.lower() in PERIODS else None
        elif value.lower() in _NO_VALUE:
            limits.pop(key, None)
        else:
            limits[key] = _parse_number(key, value, read.non_negative)
    return Budget(limits, period)


def parse_split_children(values: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """Return the lanes that a split is to create, each with the globs that it is to own, if any are given."""
    named = dict.fromkeys(filter(None, re.split(r"[\s,]+", values.get(CHILDREN_KEY, ""))), "")
    children = named | {key: value for key, value in values.items() if key != CHILDREN_KEY}
    if len(children) < 2:
        raise UsageError("split_loop needs two lanes or more: --set children=a,b, or --set a=GLOB,GLOB for each")
    if bad := next((name for name in children if not re.fullmatch(LANE_NAME, name)), None):
        raise UsageError(f"`{one_line(bad, 60)}`: {LANE_NAME_RULE}")
    return {name: tuple(filter(None, map(str.strip, globs.split(",")))) for name, globs in children.items()}


def _require_known(values: Mapping[str, str], known: tuple[str, ...], what: str) -> None:
    for key in values:
        if key not in known:
            advice = f"; {read.suggestion(key, known)}" if known else ""
            raise UsageError(f"{what} takes no `{one_line(key, 60)}`{advice}")


def _parse_number(key: str, value: str, reader: read.ValueReader) -> float:
    try:
        return float(reader(YamlNode(0, value)))
    except read.InvalidValue as invalid:
        raise UsageError(f"{key}={one_line(value, 40)}: {invalid.cause}") from None
