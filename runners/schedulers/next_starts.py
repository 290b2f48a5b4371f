"""Works out each lane's next scheduled start, and whether one was missed, without asking any scheduler.

Installing a job and every scheduled start both record the next start. If that time passes and nothing newer is
recorded, the start was missed.
"""

import time
from collections.abc import Iterator, Sequence

from msgspec import structs

from lanes.formats.cron import next_start
from lanes.formats.workflow_file import GITHUB, WORKFLOW_PATH, parse_crons
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import REPOSITORY, ScheduleChanged
from lanes.record.store import Record
from lanes.util.errors import FileError
from lanes.util.files import modified_time
from lanes.util.text import format_names, one_line
from lanes.util.times import format_clock_time
from lanes.views.snapshot import NextStart, WorkerView

GRACE_SECONDS = 5 * 60
GITHUB_GRACE_SECONDS = 45 * 60  # GitHub starts jobs late when it is busy, and they must then install loop-tui


def record_next_start(record: Record, scheduler: str, cron: str, lanes: Sequence[str]) -> None:
    """Record the lanes' next scheduled start. An empty `cron` records that none is expected any more."""
    if not cron:
        record.add(REPOSITORY, ScheduleChanged(scheduler, tuple(lanes)))
        return
    is_utc = scheduler == GITHUB
    due = next_start(cron, record.now(), 0 if is_utc else None)
    record.add(
        REPOSITORY, ScheduleChanged(scheduler, tuple(lanes), cron, due, 0 if is_utc else time.localtime(due).tm_gmtoff)
    )


def record_refusal(record: Record, scheduler: str, lane: str, reason: str) -> None:
    """Record why a scheduled start was refused.

    This is shown until the next start, or until the lane runs or changes.
    """
    if schedule := record.repo_history().schedules.get(lane, {}).get(scheduler):
        record.add(REPOSITORY, structs.replace(schedule, lanes=(lane,), refusal=reason, refused=record.now()))


def schedules_by_lane(reader: RepoReader, repo_state: RepoState) -> dict[str, list[ScheduleChanged]]:
    """Return each lane's schedules.

    For GitHub the workflow file overrides the record, since a commit may change or remove it.
    """
    schedules = {
        lane: [each for scheduler, each in by_scheduler.items() if scheduler != GITHUB]
        for lane, by_scheduler in repo_state.history.schedules.items()
    }
    try:
        crons = reader.cache.read(reader.repo.root, WORKFLOW_PATH, parse_crons) or {}
    except FileError:
        crons = {}  # GitHub would not run an unreadable workflow either; `doctor` reports it
    for lane, cron in crons.items():
        known = repo_state.history.schedules.get(lane, {}).get(GITHUB)
        if known is None or known.cron != cron:
            since = min(modified_time(reader.repo.root / WORKFLOW_PATH) or 0, reader.record.now())
            known = ScheduleChanged(GITHUB, (), cron, next_start(cron, since, 0))
        schedules.setdefault(lane, []).append(known)
    return schedules


def with_next_starts(
    reader: RepoReader, repo_state: RepoState, workers: list[WorkerView], now: float
) -> list[WorkerView]:
    """Return the workers, with `schedule` filled in for those whose lane is scheduled."""
    next_starts = {}
    for lane, schedules in schedules_by_lane(reader, repo_state).items():
        if schedules and (lane_workers := [each for each in workers if each.lane == lane]):
            found = [_next_start_of(repo_state, each, lane_workers, now) for each in schedules]
            first = min(found, key=lambda each: (each.missed is None, not each.refusal, each.next))
            next_starts[lane] = structs.replace(first, next=min(each.next for each in found))
    return [
        structs.replace(each, schedule=next_starts[each.lane]) if each.lane in next_starts else each for each in workers
    ]


def missed_start_messages(workers: Sequence[WorkerView], now: float) -> Iterator[str]:
    """Yield a message for each scheduler that missed a start."""
    missed: dict[str, dict[str, float]] = {}
    for each in workers:
        if each.schedule and each.schedule.missed is not None:
            missed.setdefault(each.schedule.scheduler, {})[each.lane] = each.schedule.missed
    for scheduler, lanes in missed.items():
        yield f"{scheduler} did not start {format_names(list(lanes))} at {format_clock_time(min(lanes.values()), now)}"


def refused_start_messages(workers: Sequence[WorkerView]) -> Iterator[str]:
    """Yield a message for each scheduler and reason for which a last start was refused."""
    refused: dict[tuple[str, str], dict[str, None]] = {}
    for each in workers:
        if each.schedule and each.schedule.refusal:
            refused.setdefault((each.schedule.scheduler, each.schedule.refusal), {})[each.lane] = None
    for (scheduler, reason), lanes in refused.items():
        yield f"{scheduler}'s last start of {format_names(list(lanes))} was refused: {one_line(reason)}"


def _next_start_of(
    repo_state: RepoState, schedule: ScheduleChanged, lane_workers: list[WorkerView], now: float
) -> NextStart:
    """Return the next start under one schedule, with any missed or refused start."""

    def first_after(moment: float) -> float:
        return schedule.due if moment < schedule.due else next_start(schedule.cron, moment, schedule.utc_offset)

    # Most schedulers skip or put off a start while the previous job is still running.
    histories = [repo_state.histories[each.name] for each in lane_workers if each.name in repo_state.histories]
    is_busy = any(each.supervisor for each in histories) and all(each.state != "crashed" for each in lane_workers)
    is_over = all(each.state in ("done", "retired") for each in lane_workers)
    changed = max((each.since or 0 for each in histories), default=0)
    due = first_after(changed)
    # A start elsewhere shows only with the next fetch.
    known_until = (repo_state.remote_state.at or 0) if repo_state.remote_state else now
    is_late = known_until > due + (GITHUB_GRACE_SECONDS if schedule.scheduler == GITHUB else GRACE_SECONDS)
    missed = due if is_late and not (is_busy or is_over) else None
    refusal = schedule.refusal if schedule.refused >= changed else ""
    return NextStart(schedule.scheduler, schedule.cron, first_after(now), missed, refusal)
