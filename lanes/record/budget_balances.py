"""Computes the balance of each budget that applies to a lane, from the workers' histories."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import structs

from lanes.model.spending.budget import (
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
from lanes.record.facts import CapSet
from lanes.record.histories.lane import LaneHistory
from lanes.record.histories.worker import WorkerHistory
from lanes.settings.agent_programs import reports_cost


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
    return changed.budget if changed and _as_written(changed.seen) == _as_written(configured) else configured


def _as_written(budget: Budget | None) -> object:
    return None if budget is None or budget.is_default else budget.configured


def lane_balance(
    lane_history: LaneHistory,
    histories: list[WorkerHistory],
    configured: Budget | None,
    workers: int,
    now: float,
    sharing_histories: Sequence[WorkerHistory] = (),
) -> BudgetBalance | None:
    """Return the balance of the lane's own budget, or None if it has none.

    `sharing_histories` are those of the workers of other lanes that share the same budget.
    """
    budget = budget_in_force(lane_history, configured)
    if not (budget and budget.limits):
        return None
    refunds = lane_history.refunds.in_period(budget.period, now)
    limits = {name: limit + refunds.get(name, 0) for name, limit in budget.limits.items()}
    contenders = workers - sum(len(history.active_runs) for history in histories)
    return _balance("lane", structs.replace(budget, limits=limits), [*histories, *sharing_histories], contenders, now)


def total_usd(lane: str, histories: Mapping[str, WorkerHistory]) -> float:
    """Return all the dollars that the lane has been charged."""
    return sum(history.spend.total.get(USD, 0) for history in worker_histories(lane, histories))


def cap_balance(
    cap: CapSet, histories: Mapping[str, WorkerHistory], workers: Mapping[str, int], slots: int
) -> BudgetBalance:
    """Return the balance of a cap, over all the lanes of its start.

    What a lane spent under the cap still counts after the operator has started that lane again.
    """
    lane_histories = {name: history.lane_history for name, history in histories.items() if name == lane_of(name)}
    spent_before = {
        lane: each.cap.spent_before for lane, each in lane_histories.items() if each.cap and each.cap.id == cap.id
    }
    spent = sum(max(0, total_usd(lane, histories) - before) for lane, before in spent_before.items())
    spent += sum(each.spent_under_earlier_caps.get(cap.id, 0) for each in lane_histories.values())
    ready = _count_ready(histories, {lane: count for lane, count in workers.items() if lane in spent_before})
    return BudgetBalance(
        scope="cap",
        budget={USD: cap.usd or 0},
        spent=sum_amounts([{USD: spent}]),
        reserved=reserved_amounts(history for name, history in histories.items() if lane_of(name) in spent_before),
        takers=min(ready, _count_free_slots(histories, slots)),
        cap_id=cap.id,
        lanes=tuple(sorted(spent_before)),
    )


def repository_balance(
    budget: Budget, histories: Mapping[str, WorkerHistory], workers: Mapping[str, int], slots: int, now: float
) -> BudgetBalance:
    """Return the balance of the budget that all lanes share."""
    contenders = min(_count_ready(histories, workers), _count_free_slots(histories, slots))
    return _balance("repository", budget, list(histories.values()), contenders, now)


def default_balance(
    budget: Budget,
    histories: Mapping[str, WorkerHistory],
    bounded_lanes: Collection[str],
    paying_workers: Mapping[str, int],
    slots: int,
    now: float,
) -> BudgetBalance:
    """Return the balance of the default budget, which counts only costs that agents report.

    `bounded_lanes` have a budget or a cap of their own, and no part in it. `paying_workers` take leases from it. One
    more share than they need is kept free, so that a lane that is added or resumed need not wait for a run to end.
    """
    counted = [history for name, history in histories.items() if lane_of(name) not in bounded_lanes]
    spent = subtract_amounts(
        sum_amounts(history.spend.in_period(budget.period, now) for history in counted),
        sum_amounts(history.assumed_spend.in_period(budget.period, now) for history in counted),
    )
    reserved = sum_amounts(
        subtract_amounts(run.lease.amounts, run.nested_charges)
        for history in counted
        for run in history.active_runs
        if run.lease and reports_cost(run.dialect)
    )
    contenders = min(_count_ready(histories, paying_workers) + 1, _count_free_slots(histories, slots))
    return structs.replace(_balance("repository", budget, [], contenders, now), spent=spent, reserved=reserved)


def _count_ready(histories: Mapping[str, WorkerHistory], workers: Mapping[str, int]) -> int:
    """Return how many more runs could want a lease now. `workers` says how many each lane may have at once."""
    active = Counter(lane_of(name) for name, each in histories.items() if each.active_runs)
    stopped = {name for name, each in histories.items() if each.hold or each.verified_claim}
    return sum(max(0, count - active[lane]) for lane, count in workers.items() if lane not in stopped)


def _count_free_slots(histories: Mapping[str, WorkerHistory], slots: int) -> int:
    return slots - sum(len(each.active_runs) for each in histories.values())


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
        is_default=budget.is_default,
    )
