"""Reads the settings for budgets, leases, rewards, metrics, surfaces and triggers."""

from collections.abc import Mapping

from lanes import setting_values as read
from lanes.bridge import LEVELS, PRECONDITIONS, RESUME_EVENTS, TRIGGERS, Metric, Surface, Trigger
from lanes.budget import ATTEMPTS, DIMENSIONS, DISK, MINUTES, PERIODS, TOKENS, USD, Amounts, Budget
from lanes.reward import REWARDS, USUAL_WORTH, WEIGHTS
from lanes.settings import Policy
from lanes.yaml_tree import Node

MAX_DIFF = "max_diff_kib"
LEASE_KEYS = {
    "max_usd": USD,
    "max_tokens": TOKENS,
    "max_wall_clock_minutes": MINUTES,
    "max_disk_gb": DISK,
    MAX_DIFF: MAX_DIFF,
}
_THRESHOLDS = {ATTEMPTS: ATTEMPTS, USD: USD, TOKENS: TOKENS, "minutes": MINUTES}


def read_budget(node: Node) -> Budget | None:
    """Read a `budget:` setting. Returns None if it sets no limit."""
    readers: dict[str, read.Reader] = dict.fromkeys(DIMENSIONS, read.optional(read.amount))
    values = read.fields(node, readers | {"period": read.optional(read.choice(*PERIODS))})
    period = values.pop("period", None)
    limits = {name: limit for name, limit in values.items() if limit is not None}
    if period and not limits:
        raise read.Refusal(node, "a `period` needs a limit beside it, such as `usd: 30`")
    return Budget(limits, period) if limits else None


def _renamed(node: Node, names: Mapping[str, str]) -> Amounts:
    """Read a mapping of positive amounts, translating each key through `names`."""
    values = read.fields(node, dict.fromkeys(names, read.optional(read.above_zero)))
    return {names[key]: value for key, value in values.items() if value is not None}


def _metric(node: Node) -> Metric:
    values = read.fields(node, {"command": read.text, "target": read.number, "better": read.choice("higher", "lower")})
    if not (values.get("command", "").strip() and "target" in values):
        raise read.Refusal(node, "a metric needs a `command` and a `target`")
    return Metric(**values)


def _surface(node: Node) -> Surface:
    values = read.fields(node, {"paths": read.texts, "level": read.choice(*LEVELS), "goal": read.text})
    if not values.get("paths"):
        raise read.Refusal(node, "a surface needs `paths`")
    return Surface(**values)


def _triggers(node: Node) -> tuple[Trigger, ...]:
    given = read.fields(node, dict.fromkeys(TRIGGERS, read.texts) | {"evidence_stale_days": _days})
    return tuple(Trigger(kind, value) for kind, values in given.items() for value in values or ("",))


def _days(node: Node) -> tuple[str]:
    return (str(read.above_zero(node)),)


POLICY: dict[str, read.Reader] = {
    "lease": lambda node: _renamed(node, LEASE_KEYS),
    "no_reward": lambda node: Policy().no_reward | _renamed(node, _THRESHOLDS),
    "rewards": lambda node: read.fields(node, dict.fromkeys(USUAL_WORTH, read.choice(*REWARDS))),
    "roi": lambda node: read.fields(node, dict.fromkeys(WEIGHTS, read.amount)),
    "priority": read.number,
    "metrics": lambda node: {name: _metric(child) for name, child in read.mapping(node).items()},
    "surfaces": lambda node: {name: _surface(child) for name, child in read.mapping(node).items()},
    "triggers": _triggers,
    "requires": read.choices(*PRECONDITIONS),
    "resume_when": read.choices(*RESUME_EVENTS),
    "instruments": read.texts,
    "workers": read.optional(read.positive),
}
