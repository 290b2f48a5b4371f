"""Computes the balance of each budget that applies to a lane, from the workers' histories."""

from collections.abc import Iterable, Mapping, Sequence

from lanes.account import Account
from lanes.budget import USD, Amounts, Budget, Envelope, Scope, bounds, less, summed
from lanes.crew import lane_of
from lanes.facts import REPOSITORY, Orders
from lanes.history import History


def crew_of(lane: str, histories: Mapping[str, History]) -> list[History]:
    """Return the histories of all the lane's workers."""
    return [history for name, history in histories.items() if name != REPOSITORY and lane_of(name) == lane]


def reserved_by(histories: Iterable[History]) -> Amounts:
    """Return the amounts that active runs still hold on lease.

    What their nested runs have spent is subtracted, because it has been charged already.
    """
    return summed(less(run.lease.amounts, run.nested) for history in histories for run in history.leases if run.lease)


def budget_in_force(account: Account, given: Budget | None) -> Budget | None:
    """Return the budget that a signal set, or the configured one if the settings have changed since."""
    changed = account.envelope
    is_in_force = changed and (changed.seen and changed.seen.terms) == (given and given.terms)
    return changed.budget if changed and is_in_force else given


def lane_envelopes(
    account: Account,
    crew: list[History],
    given: Budget | None,
    orders: Orders | None,
    workers: int,
    now: float,
    sharers: Sequence[History] = (),
) -> list[Envelope]:
    """Return the balances of the lane's own budget and of the cap that it was started with, where it has them.

    `sharers` are the histories of the workers of other lanes that share the same budget.
    """
    envelopes, takers = [], workers - sum(len(history.leases) for history in crew)
    if (budget := budget_in_force(account, given)) and budget.limits:
        refunds = account.refunds.within(budget.period, now)
        limits = {name: limit + refunds.get(name, 0) for name, limit in budget.limits.items()}
        envelopes.append(_envelope("lane", Budget(limits, budget.period), [*crew, *sharers], takers, now))
    if orders and orders.cap is not None:
        spent = less(summed(history.spend.total for history in crew), {USD: orders.spent_before})
        envelopes.append(
            Envelope(scope="cap", budget={USD: orders.cap}, spent=spent, reserved=reserved_by(crew), takers=takers)
        )
    return envelopes


def repository_envelope(
    budget: Budget, histories: Mapping[str, History], workers: Iterable[str], slots: int, now: float
) -> Envelope:
    """Return the balance of the budget that all lanes share."""
    every = [history for name, history in histories.items() if name != REPOSITORY]
    idle = [histories.get(name) or History() for name in workers]
    wanting = sum(not (history.leases or history.hold or history.verified_claim) for history in idle)
    return _envelope("repository", budget, every, min(wanting, slots - sum(len(each.leases) for each in every)), now)


def _envelope(scope: Scope, budget: Budget, histories: list[History], takers: int, now: float) -> Envelope:
    return Envelope(
        scope=scope,
        budget=budget.limits,
        spent=summed(history.spend.within(budget.period, now) for history in histories),
        reserved=reserved_by(histories),
        period=budget.period,
        refills=bounds(budget.period, now)[1] if budget.period else None,
        takers=takers,
    )
