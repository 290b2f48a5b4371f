"""Computes a run's reward from its evidence, never from what the agent says, and a lane's return on its cost."""

from collections.abc import Collection, Mapping
from typing import Literal

from msgspec import Struct

from lanes.model.spending.budget import ATTEMPTS, DISK, MINUTES, REVIEW_MINUTES, TOKENS, USD, Amounts, sum_amounts

Reward = Literal["primary", "secondary", "weak", "none", "negative"]
REWARDS: tuple[Reward, ...] = ("negative", "primary", "secondary", "weak", "none")  # the first that applies counts

# The events that evidence can show, and the reward for each unless the lane's settings override it.
DEFAULT_REWARDS: dict[str, Reward] = {
    "accepted_patch": "primary",
    "metric_target_progress": "primary",
    "validator_added": "secondary",
    "failure_cause_classified": "secondary",  # a confirmed lesson
    "new_failure": "weak",
    "non_reproducible_output": "none",  # a flaky check
    "cost_without_new_evidence": "none",
    "false_done_claim": "negative",
    "violated_gate": "negative",
}
UNSUPPORTED_CLAIM = "unsupported_claim"
DEFAULT_WEIGHTS: dict[str, float] = {
    "primary": 10,
    "secondary": 3,
    "weak": 1,
    "negative": 5,
    UNSUPPORTED_CLAIM: 8,
    USD: 1,
    TOKENS: 0.000002,
    MINUTES: 0.05,
    REVIEW_MINUTES: 0.5,
    DISK: 0.2,
}
WEAK_SHARE = 0.8


class SurfaceDelta(Struct, frozen=True):
    """One changed file of a surface, before and after a run."""

    surface: str
    level: str
    before_ref: str  # path@blob
    after_ref: str


class RewardEvidence(Struct, frozen=True, kw_only=True, gc=False):
    """What a run did, in enough detail to judge it without its transcript."""

    events: tuple[str, ...] = ()  # keys of DEFAULT_REWARDS
    contract: str = ""  # the task file, and the item
    owned: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # the first few files that it changed
    replaced: dict[str, str] = {}  # the blob that each of them had before it landed
    commands: tuple[str, ...] = ()
    validation: Literal["passed", "failed", "not_run"] = "not_run"
    fingerprint: str = ""
    deltas: tuple[SurfaceDelta, ...] = ()
    metrics: dict[str, tuple[float, float]] = {}  # before and after


def reward_for(events: Collection[str], overrides: Mapping[str, Reward]) -> Reward:
    """Return the reward for a run's events: the first of REWARDS that any earns. `overrides` replace the defaults."""
    found = {overrides.get(event, DEFAULT_REWARDS[event]) for event in events}
    return next((reward for reward in REWARDS if reward in found), "none")


def update_spend_since_reward(spend_since_reward: Amounts, reward: Reward, cost: Mapping[str, float]) -> Amounts:
    """Return the spend since the last reward, updated for one more run.

    A primary reward clears it, and a secondary one halves it. Otherwise the run's cost is added, at a discount for a
    weak reward.
    """
    if reward == "primary":
        return {}
    if reward == "secondary":
        return {name: amount / 2 for name, amount in spend_since_reward.items()}
    share = WEAK_SHARE if reward == "weak" else 1
    return sum_amounts(
        [spend_since_reward, {name: cost.get(name, 0) * share for name in (ATTEMPTS, USD, TOKENS, MINUTES)}]
    )


def dimension_at_threshold(spend_since_reward: Mapping[str, float], thresholds: Mapping[str, float]) -> str | None:
    """Return the first dimension in which the spend has reached its threshold, or None if there is none."""
    return next((name for name, threshold in thresholds.items() if spend_since_reward.get(name, 0) >= threshold), None)


def no_progress_reason(spent: str) -> str:
    """Return the reason for a no-reward pause, given what was spent, such as `5 runs` or `$2.25`."""
    return f"{spent} made no progress; resume it with a new approach"


def compute_roi(rewards: Mapping[str, float], spent: Mapping[str, float], overrides: Mapping[str, float]) -> float:
    """Return the weighted rewards divided by the weighted cost.

    `rewards` counts the runs of each class, and `overrides` replace default weights. A gigabyte that a run adds is
    assumed to be kept for an hour.
    """
    weights = {**DEFAULT_WEIGHTS, **overrides}
    gained = sum(weights[name] * rewards.get(name, 0) for name in ("primary", "secondary", "weak"))
    lost = sum(weights[name] * rewards.get(name, 0) for name in ("negative", UNSUPPORTED_CLAIM))
    cost = sum(weights[name] * spent.get(name, 0) for name in (USD, TOKENS, MINUTES, REVIEW_MINUTES, DISK))
    return (gained - lost) / max(cost, 1)


def roi_decision(roi: float, *, at_threshold: bool) -> str:
    """Return the recommendation for a lane with this return on investment."""
    if roi <= 0 and at_threshold:
        return "paused_no_reward"
    steps = (
        (2, "continue_or_increase_budget"),
        (1, "continue_with_same_budget"),
        (0.3, "continue_only_if_bridge_priority_high"),
    )
    return next((decision for minimum, decision in steps if roi >= minimum), "cooldown_or_pause")
