"""Grants leases, and reclaims those whose supervisor is gone. Every grant is made in a record transaction."""

import time

from msgspec import Struct, structs

from lanes.model.spending.budget import USD, Lease, grant_amounts
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import SlotBid
from lanes.record.histories.worker import SupervisorInfo, WorkerHistory
from lanes.record.run import Run
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import reports_cost
from lanes.settings.budget import MAX_DIFF
from lanes.state.worker import Worker
from lanes.util.files import read_tail
from runners.admission.slot_ranking import slot_bid, workers_ahead
from runners.budget.charge import record_run_end
from runners.budget.conversation_cost import conversation_report, read_transcript
from runners.budget.usage import UsageReader
from runners.context.worker_context import WorkerContext
from runners.process.kill_orphans import kill_orphans
from runners.process.run_files import HEARTBEAT


class SlotAvailability(Struct, frozen=True):
    """Whether a worker can have a slot and the checkout, given the other workers that wait for them."""

    bid: SlotBid
    slot_is_free: bool
    checkout_taken_by: str  # the worker that is using the checkout or is ahead in the queue for it; "" if none


def slot_availability(context: WorkerContext, worker: Worker) -> SlotAvailability:
    """Rank the worker against the others that are waiting, and return what is available to it."""
    histories = context.record.histories()
    runs_started = sum(history.runs for history in histories.values())
    bid = slot_bid(worker, runs_started)
    bids = [
        (name, history.bid)
        for name, history in histories.items()
        if history.bid and name != context.name and context.reader.supervisor_lock(name).is_held()
    ]
    for_slots, for_checkout = ([each for each in bids if each[1].wants == wants] for wants in ("slot", "checkout"))
    taken_by = ""
    if not worker.settings.workspace_kind.is_private:
        taken_by = context.checkout_taken_by() or next(
            iter(workers_ahead(context.name, bid, for_checkout, runs_started)), ""
        )
    is_free = count_free_slots(context) > len(workers_ahead(context.name, bid, for_slots, runs_started))
    return SlotAvailability(structs.replace(bid, wants="checkout") if taken_by else bid, is_free, taken_by)


def count_free_slots(context: WorkerContext) -> int:
    """Return how many more runs `max_parallel` allows at this moment."""
    return context.repo_state.settings.max_parallel - sum(
        not run.attach for history in context.record.histories().values() for run in history.active_runs
    )


def lease_for(worker: Worker, *, is_attempt: bool, agent: AgentSettings | None = None) -> Lease | None:
    """Return a lease from the worker's budgets, or None if they cannot fund a run.

    `worker` must have been read in the transaction that records the run. `agent` is for a run that is neither an
    attempt nor a review.
    """
    settings = worker.settings
    agent = agent or (settings.agent if is_attempt else settings.reviewer or settings.agent)
    default = next((each for each in worker.balances if each.is_default and USD in each.budget), None)
    balances = [each for each in worker.balances if each is not default or reports_cost(agent.use)]
    amounts = grant_amounts(balances, settings.lease, is_attempt=is_attempt)
    if amounts is None:
        return None
    by_default = default in balances and USD not in settings.lease
    return Lease(amounts, settings.lease.get(MAX_DIFF), usd_by_default=by_default)


def reclaim_leases(reader: RepoReader, now: float, *, except_worker: str = "") -> list[str]:
    """Kill and charge each run whose supervisor is dead or has stopped its heartbeat, and return their ids.

    Runs of the worker `except_worker` are skipped. A run's work stays in its workspace for the worker's next start.
    """
    reclaimed = []
    for name, history in reader.record.histories().items():
        for run in history.active_runs if name != except_worker else ():
            if cause := _why_reclaim(reader, name, history, run):
                spawned = history.supervisor and history.supervisor.last_spawned
                grace = reader.read_repo().settings_of(name).kill_grace
                if history.supervisor and spawned and not _is_of_another_copy(reader, name, history.supervisor):
                    kill_orphans(history.supervisor.id, [spawned.keeper, spawned.child], grace, spawned.child)
                record_lost_run(reader, run, cause, now)
                reclaimed.append(run.id)
    return reclaimed


def record_lost_run(reader: RepoReader, run: Run, cause: str, now: float) -> None:
    """Record a run as lost, and charge it for the usage that its logs show. Its processes must have ended."""
    folder = reader.repo.run_dir(run.id)
    if run.attach:
        report = conversation_report(read_transcript(folder, run), folder)
    else:
        report = UsageReader(reader.repo, run.id, run.dialect).final_report(None, now)
    last_write = max((path.stat().st_mtime for path in folder.glob("*")), default=run.started)
    seconds = max(0, min(last_write, now) - run.started)
    record_run_end(reader.record, run.lane, run.id, structs.replace(report, outcome="lost", detail=cause), seconds)


def _why_reclaim(reader: RepoReader, name: str, history: WorkerHistory, run: Run) -> str | None:
    """Return why the run's lease should be reclaimed, or None if its supervisor is still responsive."""
    if history.supervisor and history.supervisor.host:
        is_alive = reader.read_repo().is_supervised_remotely(name, history)
        return None if is_alive else f"{history.supervisor.host} fell silent, and its lock expired"
    if not (history.supervisor and history.supervisor.process.is_alive()):
        return "loop-tui crashed during the run"
    if _is_of_another_copy(reader, name, history.supervisor):
        return "it runs in the repository that this one is a copy of"
    if reader.has_died(name, history.supervisor):
        return "loop-tui crashed during the run"
    heartbeat = read_tail(reader.repo.run_dir(run.id) / HEARTBEAT, 40)
    is_silent = (
        run.lease and heartbeat.removeprefix("-").isdigit() and time.monotonic() - int(heartbeat) > run.lease.ttl
    )
    return "loop-tui stopped responding during the run" if is_silent else None


def _is_of_another_copy(reader: RepoReader, name: str, supervisor: SupervisorInfo) -> bool:
    """Return whether the supervisor belongs to another copy of the repository."""
    if supervisor.repo_identity:
        return supervisor.is_of_another_copy(reader.repo.identity)
    # Release 0.1 stored no identity. Its supervisor is a process of its own, which holds the lock while it lives.
    return supervisor.process.is_alive() and not reader.supervisor_lock(name).is_held()
