"""Decides which budgets apply to a lane: its own, the cap of its start, the repository's, or else the defaults."""

from collections.abc import Collection

from msgspec import structs

from lanes.model.spending.budget import DEFAULT_RUN_BUDGET, BudgetBalance
from lanes.reader.repo_state import RepoState
from lanes.record.budget_balances import (
    budget_in_force,
    cap_balance,
    default_balance,
    lane_balance,
    repository_balance,
    worker_histories,
)
from lanes.record.histories.lane import LaneHistory
from lanes.record.histories.worker import WorkerHistory
from lanes.settings.agent_programs import reports_cost
from lanes.settings.schema import EffectiveSettings
from lanes.state.worker import Worker


def shared_balance(repo_state: RepoState, now: float, *, uncapped: Collection[str] = ()) -> BudgetBalance | None:
    """Return the balance of the repository's budget, or None if it has none or no lane needs the default.

    The caps of the lanes in `uncapped` are ignored, as a new start would lift them.
    """
    budget, slots = repo_state.settings.budget, repo_state.settings.max_parallel
    workers = _slots_by_lane(repo_state, repo_state.specs)
    if budget is None:
        return None
    if not budget.is_default:
        return repository_balance(budget, repo_state.histories, workers, slots, now)
    lanes = {*repo_state.specs, *repo_state.on_demand}
    bounded = {lane for lane in lanes if _has_own_bound(repo_state, lane, ignore_cap=lane in uncapped)}
    if lanes and bounded == lanes:
        return None
    paying = {lane: n for lane, n in workers.items() if lane not in bounded and has_costs(repo_state.settings_of(lane))}
    return default_balance(budget, repo_state.histories, bounded, paying, slots, now)


def with_budgets(repo_state: RepoState, worker: Worker, now: float, *, ignore_cap: bool = False) -> Worker:
    """Return the worker with the balance of each budget that applies to it, the repository's last.

    With `ignore_cap`, they are those that would apply after a start without a cap.
    """
    if worker.history.is_retired:
        return worker
    lane = worker.spec.lane
    settings = structs.replace(worker.settings, budget=repo_state.settings_of(lane).budget)
    cap = None if ignore_cap else _lane_history(repo_state, lane).cap
    shared = shared_balance(repo_state, now, uncapped=[lane]) if ignore_cap else repo_state.balance
    if shared and shared.is_default:
        is_bounded = _has_own_bound(repo_state, lane, ignore_cap=ignore_cap)
        if not is_bounded and worker.run_count is None and _hides_cost(worker):
            settings = structs.replace(settings, budget=DEFAULT_RUN_BUDGET)
        if is_bounded or not has_costs(settings):
            shared = None
    own = None
    if settings.budget or worker.lane_history.budget_change:
        histories, sharing = worker_histories(lane, repo_state.histories), _sharing_histories(repo_state, lane)
        own = lane_balance(worker.lane_history, histories, settings.budget, settings.workers or 1, now, sharing)
    workers = _slots_by_lane(repo_state, [*repo_state.specs, *repo_state.on_demand]) if cap else {}
    capped = cap and cap_balance(cap, repo_state.histories, workers, repo_state.settings.max_parallel)
    return structs.replace(worker, settings=settings, balances=tuple(filter(None, (own, capped, shared))))


def _slots_by_lane(repo_state: RepoState, lanes: Collection[str]) -> dict[str, int]:
    """Return how many runs each of the lanes may have at once."""
    return {lane: repo_state.settings_of(lane).workers or 1 for lane in lanes}


def has_costs(settings: EffectiveSettings) -> bool:
    """Return whether the lane's agent or its reviewer reports what it costs."""
    return any(reports_cost(agent.use) for agent in (settings.agent, settings.reviewer) if agent)


def _hides_cost(worker: Worker) -> bool:
    """Return whether the agent cannot report its cost or, as with a model that it has no price for, mostly does not."""
    return (
        not reports_cost(worker.settings.agent.use)
        or sum(each.unpriced_runs - each.priced_runs for each in worker.worker_histories) > 0
    )


def _has_own_bound(repo_state: RepoState, lane: str, *, ignore_cap: bool) -> bool:
    """Return whether the operator has given the lane a budget or a cap."""
    lane_history = _lane_history(repo_state, lane)
    budget = budget_in_force(lane_history, repo_state.settings_of(lane).budget)
    return bool((budget and budget.limits) or (lane_history.cap and not ignore_cap))


def _lane_history(repo_state: RepoState, lane: str) -> LaneHistory:
    return repo_state.histories[lane].lane_history if lane in repo_state.histories else LaneHistory()


def _sharing_histories(repo_state: RepoState, lane: str) -> list[WorkerHistory]:
    """Return the histories of the workers of other lanes that share this lane's named budget."""

    def budget_name(lane: str) -> str:
        return budget.name if (budget := repo_state.settings_of(lane).budget) else ""

    if not (name := budget_name(lane)):
        return []
    others = (other for other in repo_state.specs if other != lane and budget_name(other) == name)
    return [history for other in others for history in worker_histories(other, repo_state.histories)]
