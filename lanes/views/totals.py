"""The counts and sums over workers that `status`, `brief` and the screen all show."""

from collections.abc import Sequence
from typing import NamedTuple

from lanes.model.spending.cost import CostTotal, sum_costs
from lanes.model.worker_names import lane_of
from lanes.views.snapshot import Snapshot, SpendView, Totals, WorkerView

RUNNING_STATES = ("running", "verifying", "stopping", "stalled")
WAITING_STATES = ("waiting", "limited")


class ActiveCounts(NamedTuple):
    """How many workers are at work, and how many wait and will go on by themselves."""

    running: int
    waiting: int


def count_active(workers: Sequence[WorkerView]) -> ActiveCounts:
    """Count the active workers, as the table of lanes shows them.

    One that is at work counts even if its lane needs the operator. A waiting lane counts only if none of its items do.
    """
    known = [worker for worker in workers if not worker.cut_off]
    running = [worker.lane for worker in known if worker.state in RUNNING_STATES]
    waiting = [worker for worker in known if worker.state in WAITING_STATES and not worker.needs_you]
    items = {each.name for each in waiting if each.is_item and (each.supervisor_pid or each.open_pull_request)}
    items |= {item.worker for worker in known for item in worker.items_between_runs}
    lanes = {worker.name for worker in waiting if not worker.is_item} - {*running, *map(lane_of, items)}
    return ActiveCounts(len(running), len(items) + len(lanes))


def totals_of(snapshot: Snapshot) -> Totals:
    """Return the totals of all time, with those of the workers that no longer exist."""
    return add_up([*snapshot.workers, *(each for part in snapshot.repositories for each in part.former_workers)])


def add_up(parts: Sequence[Totals | WorkerView]) -> Totals:
    """Return the totals of several workers."""
    spends = [each.spent for each in parts if each.runs or each.spent.usd != 0]
    tokens = [each.tokens for each in spends]
    spent = SpendView(
        usd=sum_costs(CostTotal.of_run(each.usd) for each in spends).known_usd,
        tokens=None if tokens and all(each is None for each in tokens) else sum(filter(None, tokens)),
        partial=any(each.partial for each in spends),
        subscription=any(each.subscription for each in spends),
        estimated=any(each.estimated for each in spends),
    )
    return Totals(
        runs=sum(each.runs for each in parts),
        landings=sum(each.landings for each in parts),
        unverified_runs=sum(each.unverified_runs for each in parts),
        spent=spent,
    )
