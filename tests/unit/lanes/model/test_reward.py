"""Spend since the last reward, return on investment, and budget periods."""

import pytest

from lanes.model.spending.budget import period_bounds
from lanes.model.spending.reward import compute_roi, roi_decision, update_spend_since_reward
from lanes.util.times import parse_iso


@pytest.mark.parametrize(
    ("reward", "after"),
    [("primary", {}), ("secondary", {"usd": 2}), ("weak", {"usd": 8}), ("none", {"usd": 9}), ("negative", {"usd": 9})],
)
def test_the_accumulator(reward, after):
    assert update_spend_since_reward({"usd": 4}, reward, {"usd": 5}) == after


def test_roi_weighs_review_time_and_disk_too_and_settings_may_change_the_weights():
    earned = {"primary": 2, "secondary": 1, "negative": 1}
    spent = {"usd": 3, "tokens": 500_000, "wall_clock_minutes": 20, "human_review_minutes": 6, "disk_gb": 5}
    assert compute_roi(earned, spent, {}) == pytest.approx(18 / 9)
    assert compute_roi(earned, spent, {"negative": 14, "usd": 0}) == pytest.approx(9 / 6)
    assert [roi_decision(roi, at_threshold=False) for roi in (2, 1, 0.3, 0.29)] == [
        "continue_or_increase_budget",
        "continue_with_same_budget",
        "continue_only_if_bridge_priority_high",
        "cooldown_or_pause",
    ]


@pytest.mark.parametrize(
    ("period", "start", "end"),
    [("day", "2028-02-29", "2028-03-01"), ("week", "2028-02-28", "2028-03-06"), ("month", "2028-02-01", "2028-03-01")],
)
def test_periods_are_those_of_the_utc_calendar(period, start, end):
    assert period_bounds(period, parse_iso("2028-02-29T23:59:00Z")) == (parse_iso(start), parse_iso(end))
