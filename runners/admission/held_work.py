"""Decides when to pause a worker that keeps adding to work that cannot land.

Each run builds on the one before, so once a run is held, all later ones are held with it. Held work earns no reward
until the operator decides, and so never reaches the no-reward pause.
"""

from collections.abc import Sequence

from lanes.model.spending.budget import ATTEMPTS, sum_amounts
from lanes.model.spending.reward import dimension_at_threshold
from lanes.record.facts import EnginePaused
from lanes.record.run import Run
from lanes.state.worker import Worker
from lanes.util.text import format_count


def due_pause(worker: Worker, held_runs: Sequence[Run]) -> EnginePaused | None:
    """Return the pause if the worker's held runs have cost as much as `no_reward` allows, or else None.

    Runs from before the operator's last resume do not count.
    """
    history = worker.history
    if history.hold or worker.files.claim or not worker.is_working:
        return None
    counted = [run for run in held_runs if run.started >= history.resumed_at and not _is_held_as_asked(worker, run)]
    costs = ((run.rewarded.cost if run.rewarded else {}) | {ATTEMPTS: 1} for run in counted)
    if not dimension_at_threshold(sum_amounts(costs), worker.settings.no_reward):
        return None
    cause = history.candidates[counted[0].id].reason
    return EnginePaused(
        "held_work", f"the work of {format_count(len(counted), 'run')} is held; review it, or resume: {cause}"
    )


def _is_held_as_asked(worker: Worker, run: Run) -> bool:
    """Return whether nothing is wrong with the run's work, so that more on top of it is still worth its cost.

    That is so if it only waits for the checkout, or if the operator reviews all of the lane's work and no gate objects.
    """
    candidate = worker.history.candidates[run.id]
    reviews_all = worker.settings.is_reviewed_by_people or not worker.checks
    return candidate.cleared or (reviews_all and not run.is_held_by_gate)
