"""Grants leases, and reclaims those whose supervisor is gone. Every grant is made in a record transaction."""

import time

from msgspec import Struct, structs

from lanes.budget import Lease, grant
from lanes.economy_settings import MAX_DIFF
from lanes.facts import Bid
from lanes.files import read_tail
from lanes.history import History
from lanes.lane import Lane
from lanes.run import Run
from lanes.survey import Survey
from runners.activity import HEARTBEAT
from runners.duty import Duty
from runners.leases import book_ending
from runners.metering import Metering
from runners.ranking import ahead_of, bid_of
from runners.sweep import sweep


class Standing(Struct, frozen=True):
    """Whether a worker can have a slot and the checkout, given the other workers that wait for them."""

    bid: Bid
    slot_is_free: bool
    checkout_taken: str  # the worker that is using the checkout or is ahead in the queue for it; "" if none


def standing_of(duty: Duty, lane: Lane) -> Standing:
    """Rank the worker against the others that are waiting, and return what is available to it."""
    histories = duty.record.histories()
    begun = sum(history.runs for history in histories.values())
    bid = bid_of(lane, begun)
    bids = [
        (name, history.bid)
        for name, history in histories.items()
        if history.bid and name != duty.name and duty.survey.lock(name).is_held()
    ]
    for_slots, for_checkout = ([each for each in bids if each[1].wants == wants] for wants in ("slot", "checkout"))
    taken = ""
    if lane.policy.in_place:
        taken = duty.checkout_taken_by() or next(iter(ahead_of(duty.name, bid, for_checkout, begun)), "")
    is_free = free_slots(duty) > len(ahead_of(duty.name, bid, for_slots, begun))
    return Standing(structs.replace(bid, wants="checkout") if taken else bid, is_free, taken)


def free_slots(duty: Duty) -> int:
    """Return how many more runs `max_parallel` allows at this moment."""
    return duty.site.settings.max_parallel - sum(len(history.leases) for history in duty.record.histories().values())


def lease_for(lane: Lane, *, is_attempt: bool) -> Lease | None:
    """Return a lease from the worker's budgets, or None if they cannot fund a run.

    `worker` must have been read in the transaction that records the run.
    """
    amounts = grant(lane.envelopes, lane.policy.lease, is_attempt=is_attempt)
    return None if amounts is None else Lease(amounts, lane.policy.lease.get(MAX_DIFF))


def reclaim(survey: Survey, now: float, *, sparing: str = "") -> list[str]:
    """Kill and charge each run whose supervisor is dead or has stopped its heartbeat, and return their ids.

    Runs of the worker `except_worker` are skipped. A run's work stays in its workspace for the worker's next start.
    """
    reclaimed = []
    for name, history in survey.record.histories().items():
        for run in history.leases if name != sparing else ():
            if cause := _why_forfeit(survey, name, history, run):
                job, grace = history.shift and history.shift.job, survey.site().policy_of(name).kill_grace
                if history.shift and job:
                    sweep(history.shift.id, [job.keeper, job.child], grace, job.child)
                book_lost(survey, run, cause, now)
                reclaimed.append(run.id)
    return reclaimed


def book_lost(survey: Survey, run: Run, cause: str, now: float) -> None:
    """Record a run as lost, and charge it for the usage that its logs show. Its processes must have ended."""
    folder = survey.repo.run_dir(run.id)
    report = Metering(survey.repo, run.id, run.dialect).report(None, now)
    last_sign = max((path.stat().st_mtime for path in folder.glob("*")), default=run.started)
    seconds = max(0, min(last_sign, now) - run.started)
    book_ending(survey.record, run.lane, run.id, structs.replace(report, outcome="lost", detail=cause), seconds)


def _why_forfeit(survey: Survey, name: str, history: History, run: Run) -> str:
    """Return why the run's lease should be reclaimed, or "" if its supervisor is still responsive."""
    if history.shift and history.shift.host:
        is_alive = survey.site().lives_elsewhere(name, history)
        return "" if is_alive else f"{history.shift.host} fell silent, and its lock expired"
    if not (history.shift and history.shift.process.is_alive()):
        return "its supervisor died"
    beat = read_tail(survey.repo.run_dir(run.id) / HEARTBEAT, 40)
    is_silent = run.lease and beat.removeprefix("-").isdigit() and time.monotonic() - int(beat) > run.lease.ttl
    return "its lease expired without a heartbeat" if is_silent else ""
