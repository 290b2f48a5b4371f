"""Builds the views of a lane's items."""

from lanes.model.worker_names import branch_of
from lanes.record.item_history import ItemTotals
from lanes.state.worker import Worker
from lanes.util.text import one_line
from lanes.views.items import ItemView
from runners.admission.plan import Plan, PlannedItem


def item_views(worker: Worker, now: float) -> tuple[ItemView, ...]:
    """Return a view of each item, in the plan's order. Only the own worker of a lane with `workers` has any."""
    if worker.spec.is_item or not worker.checklist:
        return ()
    plan, totals = Plan(worker, now), dict[str, ItemTotals]()
    for history in worker.worker_histories:
        for item_id, each in history.item_history.totals.items():
            known = totals.get(item_id) or ItemTotals()
            totals[item_id] = ItemTotals(known.runs + each.runs, known.cost + each.cost)
    return tuple(_view(row, plan, totals.get(row.item.id) or ItemTotals()) for row in plan.rows)


def _view(row: PlannedItem, plan: Plan, totals: ItemTotals) -> ItemView:
    item, history, status = row.item, row.history, row.status
    latest = next(iter(history.open_runs.values()), history.last_run) if totals.runs else None
    return ItemView(
        id=item.id,
        title=one_line(item.title),
        state=status.state,
        worker=row.worker,
        reason=status.reason,
        depends=item.needs,
        waits_for=status.waits_for,
        until=status.until,
        chain_length=plan.chain_lengths.get(item.id, 0),
        branch=branch_of(row.worker) if history.open_runs or history.has_unlanded_work else None,
        slot=latest.slot if latest else None,
        agent=latest.agent if latest else "",
        model=history.item_history.model,
        runs=totals.runs,
        usd=totals.cost.known_usd,
        is_estimated=totals.cost.estimated,
        summary=history.item_history.summary,
    )
