"""Computes the balance of each budget that applies to a lane, from the workers' histories."""

from collections.abc import Iterable, Mapping, Sequence

from lanes.model.budget import (
    USD,
    Amounts,
    Budget,
    BudgetBalance,
    BudgetScope,
    period_bounds,
    subtract_amounts,
    sum_amounts,
)
from lanes.model.worker_names import lane_of
from lanes.record.facts import StartOptions
from lanes.record.history import WorkerHistory
from lanes.record.lane_history import LaneHistory


def worker_histories(lane: str, histories: Mapping[str, WorkerHistory]) -> list[WorkerHistory]:
    """Return the histories of all the lane's workers."""
    return [history for name, history in histories.items() if lane_of(name) == lane]


def reserved_amounts(histories: Iterable[WorkerHistory]) -> Amounts:
    """Return the amounts that active runs still hold on lease.

    What their nested runs have spent is subtracted, because it has been charged already.
    """
    return sum_amounts(
        subtract_amounts(run.lease.amounts, run.nested_charges)
        for history in histories
        for run in history.active_runs
        if run.lease
    )


def budget_in_force(lane_history: LaneHistory, configured: Budget | None) -> Budget | None:
    """Return the budget that a signal set, or the configured one if the settings have changed since."""
    changed = lane_history.budget_change
    is_in_force = changed and (changed.seen and changed.seen.configured) == (configured and configured.configured)
    return changed.budget if changed and is_in_force else configured


def lane_balances(
    lane_history: LaneHistory,
    histories: list[WorkerHistory],
    configured: Budget | None,
    options: StartOptions | None,
    workers: int,
    now: float,
    sharing_histories: Sequence[WorkerHistory] = (),
) -> list[BudgetBalance]:
    """Return the balances of the lane's own budget and of the cap that it was started with, where it has them.

    `sharing_histories` are those of the workers of other lanes that share the same budget.
    """
    balances = []
    contenders = workers - sum(len(history.active_runs) for history in histories)
    if (budget := budget_in_force(lane_history, configured)) and budget.limits:
        refunds = lane_history.refunds.in_period(budget.period, now)
        limits = {name: limit + refunds.get(name, 0) for name, limit in budget.limits.items()}
        balances.append(
            _balance("lane", Budget(limits, budget.period), [*histories, *sharing_histories], contenders, now)
        )
    if options and options.cap is not None:
        spent = subtract_amounts(sum_amounts(history.spend.total for history in histories), {USD: options.spent_before})
        balances.append(
            BudgetBalance(
                scope="cap",
                budget={USD: options.cap},
                spent=spent,
                reserved=reserved_amounts(histories),
                takers=contenders,
            )
        )
    return balances


def repository_balance(
    budget: Budget, histories: Mapping[str, WorkerHistory], workers: Iterable[str], slots: int, now: float
) -> BudgetBalance:
    """Return the balance of the budget that all lanes share."""
    all_histories = list(histories.values())
    current_histories = [histories.get(name) or WorkerHistory() for name in workers]
    ready_count = sum(
        not (history.active_runs or history.hold or history.verified_claim) for history in current_histories
    )
    return _balance(
        "repository",
        budget,
        all_histories,
        min(ready_count, slots - sum(len(each.active_runs) for each in all_histories)),
        now,
    )


def _balance(
    scope: BudgetScope, budget: Budget, histories: list[WorkerHistory], contenders: int, now: float
) -> BudgetBalance:
    return BudgetBalance(
        scope=scope,
        budget=budget.limits,
        spent=sum_amounts(history.spend.in_period(budget.period, now) for history in histories),
        reserved=reserved_amounts(histories),
        period=budget.period,
        refills=period_bounds(budget.period, now)[1] if budget.period else None,
        takers=contenders,
    )
