"""Parses the KEY=VALUE values that signals take. Each parser raises UsageError for a bad or missing value."""

import re
from collections.abc import Mapping
from typing import cast

from lanes.formats.yaml_tree import YamlNode
from lanes.model.spending.budget import DIMENSIONS, PERIODS, Amounts, Budget, Period
from lanes.settings import values as read
from lanes.settings.schema import LANE_NAME, LANE_NAME_RULE
from lanes.util.errors import UsageError
from lanes.util.text import one_line

RESET_KEY = "reset"  # in a `resume`, it resets the count of commits
CHILDREN_KEY = "children"
BUDGET_KEYS = (*DIMENSIONS, "period")
TARGET_KEYS = ("metric", "surface", "target")
_NO_VALUE = ("none", "null", "")


def parse_reset(values: Mapping[str, str]) -> dict[str, str]:
    """Return the values without a `reset` that is turned off, because the key's presence is what counts."""
    return {key: value for key, value in values.items() if value.lower() not in ("false", "no", "0")}


def parse_review_minutes(values: Mapping[str, str]) -> dict[str, str]:
    """Return the time that the operator's review took, if it is given, as a plain number."""
    return {key: str(_parse_number("minutes", value, read.non_negative)) for key, value in values.items()}


def parse_budget(values: Mapping[str, str]) -> dict[str, str]:
    """Return the limits and the period of a new budget, as they were typed."""
    if not values:
        raise UsageError("change_resource_envelope needs a value, such as --set usd=30")
    apply_budget_values(None, values)
    return dict(values)


def parse_target(values: Mapping[str, str]) -> dict[str, str]:
    """Return a metric with its target as a plain number, or a surface with its target in words."""
    if not (values.get("target") and ("metric" in values) != ("surface" in values)):
        raise UsageError("change_bridge_target needs --set metric=ID or --set surface=ID, and --set target=VALUE")
    if values.get("metric"):
        return {**values, "target": str(_parse_number("target", values["target"], read.number))}
    return dict(values)


def parse_split(values: Mapping[str, str]) -> dict[str, str]:
    """Return the new lanes of a split, as they were typed."""
    parse_split_children(values)
    return dict(values)


def parse_refund(refund: Mapping[str, str]) -> Amounts:
    """Return the amounts of a refund, each of which must be above zero."""
    return {key: _parse_number(key, value, read.above_zero) for key, value in refund.items()}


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


def _parse_number(key: str, value: str, reader: read.ValueReader) -> float:
    try:
        return float(reader(YamlNode(0, value)))
    except read.InvalidValue as invalid:
        raise UsageError(f"{key}={one_line(value, 40)}: {invalid.cause}") from None
