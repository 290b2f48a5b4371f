"""Computes the summary of a period from a snapshot."""

from collections.abc import Iterator, Sequence

from lanes import wording
from lanes.crew_views import whole_lanes
from lanes.morning import Leftover, Morning, Standing
from lanes.night import Night, Wait
from lanes.run import IMPLEMENT
from lanes.views import LaneView, Snapshot


def morning_of(snapshot: Snapshot, now: float) -> Morning:
    """Summarise the snapshot's lanes and the runs in its timeline."""
    night, lanes = snapshot.night or Night(now), wording.in_order(whole_lanes(snapshot.lanes))
    ours = [run for run in night.runs if run.verified]
    work = [run for run in ours if run.role == IMPLEMENT]
    paid = [run for run in ours if run.ended is not None and run.ended >= night.since and run.outcome != "launch_error"]
    known = [run.usd for run in paid if run.usd is not None]
    done = [lane for lane in lanes if lane.state == "done" and (lane.since or 0) >= night.since]
    return Morning(
        since=night.since,
        needs_you=tuple(filter(None, (_need(lane, now) for lane in lanes))),
        moving=_standings([lane for lane in lanes if lane.state in wording.MOVING and not lane.needs_you], now),
        done=_standings(done, now),
        claimed=_standings([lane for lane in lanes if lane.state == "claimed"], now),
        runs=sum(run.ended is None or run.ended >= night.since for run in work),
        landed=tuple(run for run in work if run.verdict == "accepted" and (run.settled or 0) >= night.since),
        held=sum(run.verdict == "candidate" for run in work),
        red=sum(run.verdict in ("failed_checks", "conflict") for run in work),
        false_claims=sum(run.false_claim for run in work),
        unverified=len(night.runs) - len(ours),
        usd=sum(known) if known or not paid else None,
        partial=len(known) < len(paid),
        estimated=any(run.estimated for run in paid),
        envelope=snapshot.envelope,
        limited_seconds=_covered([wait for wait in night.waits if wait.state == "limited"], now),
        leftovers=tuple(each for lane in snapshot.lanes for each in _leftovers(lane)),
    )


def _need(lane: LaneView, now: float) -> Standing | None:
    """Return the lane's summary line if it needs the operator, otherwise None.

    That includes a lane that keeps working on top of a candidate, and one that is idle because its cap is spent.
    """
    if lane.needs_you:
        return _standings([lane], now)[0]
    matters = [matter for worker in lane.workers or (lane,) for matter in worker.matters]
    held = next((each for each in matters if each.kind == "candidate" and not each.underway), None)
    if held:
        return Standing(lane.name, "review", held.summary, held.since)
    capped = next((each for each in matters if each.scope == "cap"), None)
    return Standing(lane.name, lane.state, capped.summary, capped.since) if capped else None


def _standings(lanes: Sequence[LaneView], now: float) -> tuple[Standing, ...]:
    return tuple(
        Standing(each.name, each.state, each.question or wording.now_text(each, now)[0], each.since) for each in lanes
    )


def _covered(waits: Sequence[Wait], now: float) -> float:
    """Return the seconds covered by at least one wait, so that overlapping waits count once."""
    total, reached = 0.0, 0.0
    for wait in sorted(waits, key=lambda wait: wait.start):
        end = now if wait.end is None else wait.end
        total, reached = total + max(0, end - max(wait.start, reached)), max(reached, end)
    return total


def _leftovers(worker: LaneView) -> Iterator[Leftover]:
    if worker.orphan:
        yield Leftover("orphan", worker.name, f"pid {worker.orphan} outlived its supervisor")
    if worker.lock and worker.lock.stale and not worker.slot:
        yield Leftover("stale lock", worker.name, f"left by {worker.lock.holder}")
    if worker.supervisor_pid is None:
        if worker.unlanded and not worker.candidates:
            yield Leftover("unlanded", worker.name, f"{worker.unlanded} on {worker.branch}")
        for signal in worker.signals:
            if signal.state in ("requested", "acknowledged"):
                yield Leftover("untaken signal", worker.name, signal.name.removesuffix("_after_current"))
