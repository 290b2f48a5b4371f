"""Fits a run into the time limit of a scheduler's job."""

from msgspec import structs

from lanes.facts import Orders
from lanes.settings import Policy

MARGIN = 300  # seconds for everything but checks, allowed once before the agent and once after it


def time_for(policy: Policy) -> float:
    """Return the seconds that a job needs for set-up, each agent's full `max_run`, and the checks."""
    return _agents(policy) * policy.max_run + 2 * _around(policy)


def fitted(policy: Policy, orders: Orders, now: float) -> Policy:
    """Return the settings with `max_run` cut to leave time to check and land the work. `wrap_up` follows `max_run`."""
    if orders.limit is None:
        return policy
    began, ends = orders.limit
    left = ends - now - min(_around(policy), (ends - began) / 3)
    return structs.replace(policy, max_run=min(policy.max_run, max(1, left // _agents(policy))))


def is_too_late(orders: Orders, now: float) -> bool:
    """Return whether half of the job's time has passed."""
    return orders.limit is not None and now > sum(orders.limit) / 2


def _agents(policy: Policy) -> int:
    return 2 if policy.reviewer or policy.verify_run else 1


def _around(policy: Policy) -> float:
    return policy.check_timeout + MARGIN
