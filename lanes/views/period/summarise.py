"""Computes the summary of a period from a snapshot."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import structs

from lanes.model.spending.cost import sum_costs
from lanes.record.run import IMPLEMENT
from lanes.views import wording
from lanes.views.period.summary import LaneSummary, LeftoverView, OpenPullRequest, Summary
from lanes.views.snapshot import LaneView, Snapshot, WorkerView
from lanes.views.totals import RUNNING_STATES, count_active
from lanes.views.work.change_text import WorkView
from lanes.views.work.proof import proof_text_of
from lanes.views.work.timeline import RunRow, RunTimeline, WaitPeriod
from lanes.views.workers import group_by_lane


def build_summary(snapshot: Snapshot, now: float) -> Summary:
    """Summarise the snapshot's lanes and the runs in its timeline."""
    timeline, unsorted = snapshot.timeline or RunTimeline(now), group_by_lane(snapshot.workers)
    lanes = wording.sort_lanes(unsorted)
    own_runs = [run for run in timeline.runs if run.verified]
    implement_runs = [run for run in own_runs if run.role == IMPLEMENT]
    cost = sum_costs(run.cost for run in charged_runs(timeline))
    active = count_active(snapshot.workers)
    done = [lane for lane in lanes if lane.state == "done" and (lane.since or 0) >= timeline.since]
    return Summary(
        since=timeline.since,
        needs_you=tuple(filter(None, (_needs_you_line(each, now) for lane in lanes for each in lane.workers))),
        moving=_lane_summaries([each for lane in lanes for each in _moving(lane)], now),
        done=_lane_summaries(done, now),
        claimed=_lane_summaries([lane for lane in lanes if lane.state == "claimed"], now),
        running=active.running,
        waiting=active.waiting,
        runs=len(counted_runs(timeline)),
        landed=tuple(run for run in implement_runs if run.has_landed and (run.settled or 0) >= timeline.since),
        held=_count_held(implement_runs, snapshot),
        red=sum(run.verdict in ("failed_checks", "conflict") for run in implement_runs),
        false_claims=sum(run.false_claim for run in implement_runs),
        unverified=len(timeline.runs) - len(own_runs),
        usd=cost.known_usd,
        partial=cost.partial,
        estimated=cost.estimated,
        envelope=snapshot.balance,
        unseen=snapshot.unseen,
        pull_requests=tuple(filter(None, map(_open_pull_request, snapshot.workers))),
        limited_seconds=_covered_seconds([wait for wait in timeline.waits if wait.state == "limited"], now),
        leftovers=tuple(each for lane in unsorted for each in _find_leftovers(lane)),
    )


def counted_runs(timeline: RunTimeline) -> list[RunRow]:
    """Return our working runs that were active in the period."""
    own = (run for run in timeline.runs if run.verified and run.role == IMPLEMENT)
    return [run for run in own if run.ended is None or run.ended >= timeline.since]


def charged_runs(timeline: RunTimeline) -> list[RunRow]:
    """Return the runs whose cost falls in the period."""
    ends = ((run, run.ended if run.verified else run.ended or run.started) for run in timeline.runs)
    return [run for run, end in ends if end is not None and end >= timeline.since]


def _moving(lane: LaneView) -> Sequence[WorkerView]:
    """Return the lane if it is active or, if it needs the operator, those of its workers that are at work even so."""
    if lane.needs_you:
        return [worker for worker in lane.workers if worker.state in RUNNING_STATES and not worker.needs_you]
    return [lane] if lane.state in wording.ACTIVE_STATES else []


def _count_held(runs: Sequence[RunRow], snapshot: Snapshot) -> int:
    """Count the held runs. Those of one item count once, and not at all if they go on without a decision."""
    held = Counter(run.lane for run in runs if run.verdict == "candidate")
    for worker in snapshot.workers:
        if worker.is_item or worker.opens_pull_requests:
            to_decide = sum(each.kind == "candidate" and not each.pull_request for each in worker.inbox_items)
            held[worker.name] = min(held[worker.name], to_decide)
    return held.total()


def _open_pull_request(worker: WorkerView) -> OpenPullRequest | None:
    if (pull := worker.open_pull_request) is None:
        return None
    work = worker.work or WorkView()
    return OpenPullRequest(worker.lane, worker.item if worker.is_item else "", work.title, work.figures, pull)


def _needs_you_line(worker: WorkerView, now: float) -> LaneSummary | None:
    """Return the summary line of a lane or of an item if it needs the operator, otherwise None.

    That includes one that keeps working on top of a candidate or a red commit, and a lane whose cap is spent or
    whose plan has a proposed change.
    """
    held = [each for each in worker.inbox_items if each.kind == "candidate" and each.needs_you]
    candidate = next((each for each in held if not each.pending_signal), None)
    other = next((each for each in worker.inbox_items if each.kind == "red" or each.scope == "cap"), None)
    other = other or next(iter(worker.proposals), None)
    if not (worker.needs_you or candidate or other):
        return None
    line = _lane_summaries([worker], now)[0]
    line = structs.replace(
        line, held_runs=tuple(each.run for each in held if not (each.pending_signal or each.pull_request))
    )
    if worker.needs_you:
        return structs.replace(
            line, proof=proof_text_of(held[-1].evidence) if held and line.state == "review" else None
        )
    if candidate:
        proof = proof_text_of(candidate.evidence)
        return structs.replace(line, state="review", text=candidate.summary, since=candidate.since, proof=proof)
    return structs.replace(line, text=other.summary, since=other.since) if other else None


def _lane_summaries(workers: Sequence[WorkerView], now: float) -> tuple[LaneSummary, ...]:
    return tuple(
        LaneSummary(
            each.lane,
            each.state,
            each.question or wording.activity_text(each, now)[0],
            each.since,
            each.is_verified,
            item=each.item if each.is_item else "",
            title=_title_of(each),
            figures=each.work.figures if each.work and each.is_about_work else "",
        )
        for each in workers
    )


def _title_of(worker: WorkerView) -> str:
    if worker.is_item:
        return worker.item_title
    if worker.state in ("done", "claimed"):
        return worker.task.title if worker.task else ""
    return worker.work.title if worker.work and worker.is_about_work else ""


def _covered_seconds(waits: Sequence[WaitPeriod], now: float) -> float:
    """Return the seconds covered by at least one wait, so that overlapping waits count once."""
    total, reached = 0.0, 0.0
    for wait in sorted(waits, key=lambda wait: wait.start):
        end = now if wait.end is None else wait.end
        total, reached = total + max(0, end - max(wait.start, reached)), max(reached, end)
    return total


def _find_leftovers(lane: LaneView) -> Iterator[LeftoverView]:
    for worker in lane.workers:
        yield from _leftovers_of(worker, lane)


def _leftovers_of(worker: WorkerView, lane: LaneView) -> Iterator[LeftoverView]:
    item = worker.item if worker.is_item else ""
    if worker.orphan_pid:
        yield LeftoverView("orphan", lane.name, f"pid {worker.orphan_pid} is still running, though loop-tui died", item)
    if worker.lock and worker.lock.stale and not worker.is_item:
        yield LeftoverView("stale lock", lane.name, f"left by {worker.lock.holder}")
    if lane.supervisor_pid is None:
        if worker.unlanded and not worker.candidates:
            yield LeftoverView("unlanded", lane.name, wording.unlanded_text(worker), item)
        for signal in worker.signals:
            if signal.state in ("requested", "acknowledged"):
                yield LeftoverView("untaken signal", lane.name, wording.signal_word(signal), item)
