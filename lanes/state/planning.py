"""Says whether a lane needs its planner, and which proposals wait for the operator."""

import hashlib

from lanes.model.worker_names import is_named_after_item
from lanes.record.histories.planning import Proposal
from lanes.record.histories.worker import SentSignal
from lanes.record.run import PLAN
from lanes.state.worker import Worker
from lanes.util.text import format_count


def goal_digest(worker: Worker) -> str:
    """Return what tells the lane's task from another. A first plan holds only for the task that it was made for."""
    words = worker.files.task.goal.split() if worker.files.task else []
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:16]


def waiting_proposals(worker: Worker) -> list[Proposal]:
    """Return the proposals that wait for the operator, oldest first. Only a lane's own worker has any."""
    task = worker.files.task
    if worker.spec.is_item or task is None or worker.history.is_retired:
        return []
    return [
        each
        for each in worker.lane_history.planning.proposals.values()
        if each.fact.origin != "first_plan" or (not task.items and each.fact.goal == goal_digest(worker))
    ]


def undecided_proposals(worker: Worker) -> list[Proposal]:
    """Return the waiting proposals that the operator has neither approved nor asked the planner to change."""
    decided = {sent.signal.proposal for sent in worker.history.pending_signals("approve_plan", "replan")}
    return [each for each in waiting_proposals(worker) if each.id not in decided]


def find_proposal(worker: Worker, proposal_id: str) -> Proposal | None:
    return next((each for each in waiting_proposals(worker) if each.id == proposal_id), None)


def planners_proposal(worker: Worker) -> Proposal | None:
    """Return the planner's own proposal, if one waits. It has at most one."""
    return next((each for each in waiting_proposals(worker) if each.is_planners), None)


def planner_requests(worker: Worker) -> list[SentSignal]:
    """Return the operator's requests that the planner has yet to answer."""
    return [sent for sent in worker.history.pending_signals("replan") if sent.signal.for_planner]


def is_planner_at_work(worker: Worker) -> bool:
    return any(run.role == PLAN for run in worker.history.open_runs.values())


def is_planner_requested(worker: Worker) -> bool:
    """Return whether the operator has asked for the planner, and it can begin. Of the holds, only a cancel stops it."""
    hold, task = worker.history.hold, worker.files.task
    is_stopped = worker.history.open_runs or (hold and hold.state in ("cancelled", "retired"))
    return bool(planner_requests(worker) and task and not is_stopped)


def needs_first_plan(worker: Worker) -> bool:
    """Return whether the lane has `workers` and a task without items, on which it must not run before it is planned.

    A task that was begun without a plan, as release 0.1 did, goes on without one.
    """
    spec, task, history = worker.spec, worker.files.task, worker.history
    if spec.is_item or not spec.is_planned_first or worker.settings.triggers or worker.files.claim:
        return False
    if task is None or task.unfilled or task.exhausted or worker.checklist or history.has_unlanded_work:
        return False
    has_had_items = any(map(is_named_after_item, worker.histories))
    return bool(has_had_items or history.verified_claim or not (worker.run_count and worker.run_count.used))


def is_planner_due(worker: Worker) -> bool:
    """Return whether the lane's next run is the planner's."""
    is_decided = waiting_proposals(worker) or worker.lane_history.planning.was_dropped or worker.history.open_runs
    return is_planner_requested(worker) or (needs_first_plan(worker) and not is_decided)


def describe_proposal(proposal: Proposal) -> str:
    """Return a short phrase for the proposal, such as "a plan of 12 items"."""
    fact = proposal.fact
    if fact.origin == "first_plan":
        return f"a plan of {format_count(len(fact.changes), 'item')}"
    if fact.origin == "replan" or fact.changes.affected_ids:
        return f"a change of plan ({fact.changes.describe()})"
    source = fact.item or "the last run"
    return f"a suggestion from {source} ({format_count(len(fact.changes), 'item')})"


def awaiting_text(proposals: list[Proposal]) -> str:
    """Say that these proposals wait."""
    if len(proposals) > 1:
        return f"{len(proposals)} proposals for the plan await your approval"
    return f"{describe_proposal(proposals[0])} awaits your approval"
