"""Builds the views of a lane's items, and makes those of their workers agree with them."""

import re
from functools import lru_cache
from textwrap import dedent

from msgspec import structs

from lanes.backlogs.sources import Source, shown_path
from lanes.model.planning.new_item import MAX_ITEMS
from lanes.model.types import WorkerState
from lanes.model.worker_names import branch_of
from lanes.record.histories.item import ItemTotals
from lanes.settings.agent import agent_name
from lanes.state.status import WorkerStatus, is_waiting_for_other_items
from lanes.state.worker import Worker
from lanes.util.text import clip
from lanes.views.work.change_text import item_work, needed_proof_text
from lanes.views.work.items import ItemView, title_of
from lanes.views.work.pull_request_reading import pull_request_of
from runners.admission.attach import can_converse
from runners.admission.plan import Plan, PlannedItem

MAX_TEXT_LENGTH = 4000


def item_views(worker: Worker, now: float) -> tuple[ItemView, ...]:
    """Return a view of each item, in the plan's order. Only the own worker of a lane with `workers` has any."""
    if worker.spec.is_item or not worker.checklist:
        return ()
    plan, totals = Plan(worker, now), dict[str, ItemTotals]()
    for history in worker.worker_histories:
        for item_id, each in history.item_history.totals.items():
            known = totals.get(item_id)
            totals[item_id] = ItemTotals(known.runs + each.runs, known.cost + each.cost) if known else each
    return tuple(_view(row, plan, totals.get(row.item.id) or ItemTotals()) for row in _own_rows(plan))


def _own_rows(plan: Plan) -> list[PlannedItem]:
    """Return the plan's rows. After a split, the open items and those that they need are in the new lanes' plans."""
    if not any(
        each.signal.name == "split_loop" and each.state == "in_effect" for each in plan.lane.history.sent_signals
    ):
        return plan.rows
    needed = {each for row in plan.rows if not row.item.done for each in row.item.needs}
    return [row for row in plan.rows if row.item.done and row.item.id not in needed]


def _view(row: PlannedItem, plan: Plan, totals: ItemTotals) -> ItemView:
    item, history, status = row.item, row.history, row.status
    latest = next(iter(history.open_runs.values()), history.last_run) if totals.runs else None
    if status.state in ("waiting", "ready", "blocked"):
        agent, model = plan.lane.settings.agent, history.item_history.model
        agent_text = agent_name(structs.replace(agent, model=model) if model else agent)
    else:
        agent_text = latest.agent if latest else ""
    change, proof = item_work(history.item_history)
    return ItemView(
        id=item.id,
        title=title_of(item),
        state=status.state,
        worker=row.worker,
        details=_details_text(item.text, item.detail),
        reason=status.reason,
        has_question=status.state == "blocked" and row.worker in plan.lane.item_blocks,
        depends=item.needs,
        waits_for=status.waits_for,
        until=status.until,
        chain_length=plan.chain_lengths.get(item.id, 0),
        is_moved_up=bool(history.item_history.moved_up_at),
        branch=branch_of(row.worker) if history.open_runs or history.has_unlanded_work else None,
        agent=agent_text,
        model=history.item_history.model,
        has_session=bool(history.conversations.sessions or history.open_runs)
        and can_converse(plan.lane.settings.agent),
        runs=totals.runs,
        cost=totals.cost,
        summary=history.item_history.summary,
        change=change,
        short_proof=needed_proof_text(change, proof),
        since=max(latest.started, history.settled_at) if latest else None,
        pull_request=pull_request_of(history),
    )


@lru_cache(maxsize=2 * MAX_ITEMS)
def _details_text(text: str, detail: str) -> str:
    """Return an item's text without its first line and its dependencies, which have fields of their own."""
    lines = [*text.split("\n")[1:], *dedent(detail).split("\n")]
    shown = (_with_plain_source(line) for line in lines if not line.startswith("Depends: "))
    return clip("\n".join(shown).strip(), MAX_TEXT_LENGTH)


def _with_plain_source(line: str) -> str:
    """Return the line. If it names the item's source, leave out the marks that only loop-tui needs."""
    if not (found := re.fullmatch(r"Source: `(.+#.*)`", line)):
        return line
    source = Source.parse(found[1])
    return f"Source: {shown_path(source.path)}" + (f", {source.key}" if source.key else "")


def status_as_item(status: WorkerStatus, worker: Worker, lane: Worker, item: ItemView | None) -> WorkerStatus:
    """Return the status of an item's worker as its lane and its plan have it.

    By itself the worker knows neither that the lane will start it again, nor that the lane has the same trouble.
    """
    if status.state == "unreadable" or (status.state == "crashed" and lane.has_crashed):
        return structs.replace(status, needs_you=False)
    if item is None or item.is_closed or worker.history.supervisor:
        return status
    if item.state == "blocked":
        return WorkerStatus("blocked", item.reason, status.since, needs_you=True)
    if item.state == "verifying" and lane.is_supervised:
        return WorkerStatus("verifying", item.reason, status.since)
    is_on_forge = status.state == "idle"  # any other held work gives it another state
    if worker.history.candidates and not (is_on_forge or is_waiting_for_other_items(worker.history)):
        return status
    state: WorkerState = "waiting" if lane.is_working else "idle"
    return WorkerStatus(state, item.reason or "ready for its next run", status.since, until=item.until)
