"""Finds the revisions that run although the lane's start has used its time or its runs.

The operator reviews in the morning, after `--until` has passed, and expects the changes at once.
"""

from lanes.record.facts import StartOptions
from lanes.state.worker import Worker
from runners.admission.plan import Plan


def owed_revisions(lane: Worker, options: StartOptions, now: float) -> list[str]:
    """Return the workers whose revision can run, and was asked for during this start or is what it is for."""
    supervisor = lane.history.supervisor
    if supervisor is None or lane.spec.is_item or options.runs == 0:
        return []
    owed = [
        name
        for name, history in lane.histories.items()
        if history.is_owed_a_run and not history.review.is_from_forge
        if options.revisions_only or (history.review.requested_at >= supervisor.since and not options.scheduled)
    ]
    if not (owed and lane.spec.shares_checklist):
        return owed
    stuck = {
        row.worker
        for row in Plan(lane, now, options).rows
        if row.status.state not in ("ready", "running", "verifying") and not row.status.until
    }
    return [name for name in owed if name not in stuck]
