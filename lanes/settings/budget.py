"""Reads the settings for budgets, leases, rewards, metrics, surfaces and triggers."""

from collections.abc import Mapping

from lanes.formats.yaml_tree import YamlNode
from lanes.model.spending.budget import (
    ATTEMPTS,
    DEFAULT_BUDGET,
    DIMENSIONS,
    DISK,
    MINUTES,
    PERIODS,
    TOKENS,
    USD,
    Amounts,
    Budget,
)
from lanes.model.spending.metrics import SURFACE_LEVELS, TRIGGERS, Metric, RunTrigger, Surface
from lanes.model.spending.reward import DEFAULT_REWARDS, DEFAULT_WEIGHTS, REWARDS, Reward
from lanes.settings import values as read

NO_BUDGET = "none"
MAX_DIFF = "max_diff_kib"
LEASE_KEYS = {
    "max_usd": USD,
    "max_tokens": TOKENS,
    "max_wall_clock_minutes": MINUTES,
    "max_disk_gb": DISK,
    MAX_DIFF: MAX_DIFF,
}
DEFAULT_NO_REWARD: Amounts = {ATTEMPTS: 5}
_THRESHOLDS = {ATTEMPTS: ATTEMPTS, USD: USD, TOKENS: TOKENS, "minutes": MINUTES}


def read_repository_budget(node: YamlNode) -> Budget | None:
    """Read the top-level `budget:`. Only the word `none` lifts the default; a setting without a limit does not."""
    return None if read.is_word(node, NO_BUDGET) else read_budget(node) or DEFAULT_BUDGET


def read_budget(node: YamlNode) -> Budget | None:
    """Read a `budget:` setting. Returns None if it sets no limit."""
    if read.is_word(node, NO_BUDGET):
        return None
    if not isinstance(node.value, dict | None):
        raise read.InvalidValue(node, f"expected limits, such as {{usd: 30, period: day}}, or `{NO_BUDGET}`")
    readers: dict[str, read.ValueReader] = dict.fromkeys(DIMENSIONS, read.optional(read.non_negative))
    values = read.fields(node, readers | {"period": read.optional(read.choice(*PERIODS))})
    period = values.pop("period", None)
    limits = {name: limit for name, limit in values.items() if limit is not None}
    if period and not limits:
        raise read.InvalidValue(node, "a `period` needs a limit beside it, such as `usd: 30`")
    return Budget(limits, period) if limits else None


def read_lease(node: YamlNode) -> Amounts:
    """Read `lease:`, the caps for one run, by dimension."""
    return _read_amounts(node, LEASE_KEYS)


def read_no_reward(node: YamlNode) -> Amounts:
    """Read `no_reward:`. A threshold that it does not set keeps its default."""
    return DEFAULT_NO_REWARD | _read_amounts(node, _THRESHOLDS)


def read_rewards(node: YamlNode) -> dict[str, Reward]:
    """Read `rewards:`, the class of reward by event."""
    return read.fields(node, dict.fromkeys(DEFAULT_REWARDS, read.choice(*REWARDS)))


def read_roi(node: YamlNode) -> dict[str, float]:
    """Read `roi:`, the weights by name."""
    return read.fields(node, dict.fromkeys(DEFAULT_WEIGHTS, read.non_negative))


def _read_amounts(node: YamlNode, names: Mapping[str, str]) -> Amounts:
    """Read a mapping of positive amounts, translating each key through `names`."""
    values = read.fields(node, dict.fromkeys(names, read.optional(read.above_zero)))
    return {names[key]: value for key, value in values.items() if value is not None}


def read_metric(node: YamlNode) -> Metric:
    """Read one entry of `metrics:`."""
    values = read.fields(node, {"command": read.text, "target": read.number, "better": read.choice("higher", "lower")})
    if not (values.get("command", "").strip() and "target" in values):
        raise read.InvalidValue(node, "a metric needs a `command` and a `target`")
    return Metric(**values)


def read_surface(node: YamlNode) -> Surface:
    """Read one entry of `surfaces:`."""
    values = read.fields(node, {"paths": read.texts, "level": read.choice(*SURFACE_LEVELS), "goal": read.text})
    if not values.get("paths"):
        raise read.InvalidValue(node, "a surface needs `paths`")
    return Surface(**values)


def read_triggers(node: YamlNode) -> tuple[RunTrigger, ...]:
    """Read `triggers:`, giving one trigger for each value of each kind."""
    given = read.fields(node, dict.fromkeys(TRIGGERS, _read_trigger_values) | {"evidence_stale_days": _read_days})
    return tuple(RunTrigger(kind, value) for kind, values in given.items() for value in values)


def _read_trigger_values(node: YamlNode) -> tuple[str, ...]:
    """Read the names that a trigger is for. `true` or an empty list gives one empty name, and `false` gives none."""
    try:
        return ("",) if read.boolean(node) else ()
    except read.InvalidValue:
        return read.texts(node) or ("",)


def _read_days(node: YamlNode) -> tuple[str]:
    return (str(read.above_zero(node)),)
