"""The schedulers on offer, and the start minutes and time limits of their jobs."""

import pytest

from lanes.record.facts import StartOptions
from lanes.settings.schema import EffectiveSettings
from runners.admission.scheduler_deadline import fit_to_deadline, job_time_needed
from runners.schedulers.jobs import staggered_minutes
from runners.schedulers.registry import SCHEDULERS


def test_every_scheduler_is_offered_under_its_own_name():
    assert [scheduler.name for scheduler in SCHEDULERS.values()] == list(SCHEDULERS)


def test_minutes_are_spread_and_never_zero_for_any_number_of_lanes():
    assert staggered_minutes(5) == [7, 19, 31, 43, 55]
    for count in range(1, 200):
        minutes = staggered_minutes(count)
        assert (len(minutes), len(set(minutes))) == (count, min(count, 59))
        assert set(minutes) <= set(range(1, 60))
        assert max(map(minutes.count, minutes)) == -(-count // 59)


@pytest.mark.parametrize(
    "policy", [EffectiveSettings(), EffectiveSettings(verify_run=True), EffectiveSettings(max_run=36000, wrap_up=30000)]
)
def test_wrap_up_and_max_run_lie_inside_the_timeout(policy):
    assert fit_to_deadline(policy, StartOptions(limit=(0, job_time_needed(policy))), 600) == policy
    for timeout, now in ((600, 0), (3600, 0), (3600, 1700)):
        within = fit_to_deadline(policy, StartOptions(limit=(0, timeout)), now)
        assert 0 < within.wrap_up_after < within.max_run
        assert now + within.max_run * (1 + policy.verify_run) <= timeout * 2 / 3
