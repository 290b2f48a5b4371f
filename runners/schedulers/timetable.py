"""Works out each lane's next scheduled start, and whether one was missed, without asking any scheduler.

Installing a job and every scheduled start both record the next start. If that time passes and nothing newer is
recorded, the start was missed.
"""

import time
from collections.abc import Iterator, Sequence

from msgspec import structs

from lanes.cron import next_start
from lanes.errors import FileError
from lanes.facts import REPOSITORY, Scheduled
from lanes.files import modified
from lanes.record import Record
from lanes.site import Site
from lanes.survey import Survey
from lanes.text import listed, one_line
from lanes.times import clock_time
from lanes.views import Appointment, LaneView
from runners.schedulers.workflow_file import GITHUB, WORKFLOW, parse_crons

GRACE = 5 * 60
GITHUB_GRACE = 45 * 60  # GitHub starts jobs late when it is busy, and they must then install loop-tui


def expect(record: Record, scheduler: str, cron: str, lanes: Sequence[str]) -> None:
    """Record the lanes' next scheduled start. An empty `cron` records that none is expected any more."""
    if not cron:
        record.add(REPOSITORY, Scheduled(scheduler, tuple(lanes)))
        return
    is_utc = scheduler == GITHUB
    due = next_start(cron, record.now(), 0 if is_utc else None)
    record.add(
        REPOSITORY, Scheduled(scheduler, tuple(lanes), cron, due, 0 if is_utc else time.localtime(due).tm_gmtoff)
    )


def note_refusal(record: Record, scheduler: str, lane: str, reason: str) -> None:
    """Record why a scheduled start was refused. This is shown until the next start, or until the lane runs or
    changes.
    """
    if booked := record.history(REPOSITORY).timetable.get(lane, {}).get(scheduler):
        record.add(REPOSITORY, structs.replace(booked, lanes=(lane,), refusal=reason, refused=record.now()))


def bookings(survey: Survey, site: Site) -> dict[str, list[Scheduled]]:
    """Return each lane's schedules.

    For GitHub the workflow file overrides the record, since a commit may change or remove it.
    """
    booked = {
        lane: [each for scheduler, each in by_scheduler.items() if scheduler != GITHUB]
        for lane, by_scheduler in site.history.timetable.items()
    }
    try:
        crons = survey.cache.read(survey.repo.root, WORKFLOW, parse_crons) or {}
    except FileError:
        crons = {}  # GitHub would not run an unreadable workflow either; `doctor` reports it
    for lane, cron in crons.items():
        known = site.history.timetable.get(lane, {}).get(GITHUB)
        if known is None or known.cron != cron:
            since = min(modified(survey.repo.root / WORKFLOW) or 0, survey.record.now())
            known = Scheduled(GITHUB, (), cron, next_start(cron, since, 0))
        booked.setdefault(lane, []).append(known)
    return booked


def with_appointments(survey: Survey, site: Site, workers: list[LaneView], now: float) -> list[LaneView]:
    """Return the workers, with `schedule` filled in for those whose lane is scheduled."""
    appointments = {}
    for lane, booked in bookings(survey, site).items():
        if booked and (crew := [each for each in workers if each.lane == lane]):
            found = [_appointment(site, each, crew, now) for each in booked]
            first = min(found, key=lambda each: (each.missed is None, not each.refusal, each.next))
            appointments[lane] = structs.replace(first, next=min(each.next for each in found))
    return [
        structs.replace(each, schedule=appointments[each.lane]) if each.lane in appointments else each
        for each in workers
    ]


def missed_starts(workers: Sequence[LaneView], now: float) -> Iterator[str]:
    """Yield a message for each scheduler that missed a start."""
    missed: dict[str, dict[str, float]] = {}
    for each in workers:
        if each.schedule and each.schedule.missed is not None:
            missed.setdefault(each.schedule.scheduler, {})[each.lane] = each.schedule.missed
    for scheduler, lanes in missed.items():
        yield f"{scheduler} did not start {listed(list(lanes))} at {clock_time(min(lanes.values()), now)}"


def refused_starts(workers: Sequence[LaneView]) -> Iterator[str]:
    """Yield a message for each scheduler and reason for which a last start was refused."""
    refused: dict[tuple[str, str], dict[str, None]] = {}
    for each in workers:
        if each.schedule and each.schedule.refusal:
            refused.setdefault((each.schedule.scheduler, each.schedule.refusal), {})[each.lane] = None
    for (scheduler, reason), lanes in refused.items():
        yield f"{scheduler}'s last start of {listed(list(lanes))} was refused: {one_line(reason)}"


def _appointment(site: Site, booked: Scheduled, crew: list[LaneView], now: float) -> Appointment:
    """Return the next start under one schedule, with any missed or refused start."""

    def first_after(moment: float) -> float:
        return booked.due if moment < booked.due else next_start(booked.cron, moment, booked.utc_offset)

    # Most schedulers skip or put off a start while the previous job is still running.
    histories = [site.histories[each.name] for each in crew if each.name in site.histories]
    is_busy = any(each.shift for each in histories) and all(each.state != "crashed" for each in crew)
    is_over = all(each.state in ("done", "retired") for each in crew)
    changed = max((each.since or 0 for each in histories), default=0)
    due = first_after(changed)
    heard = (site.heard.at or 0) if site.heard else now  # a start elsewhere shows only with the next fetch
    is_late = heard > due + (GITHUB_GRACE if booked.scheduler == GITHUB else GRACE)
    missed = due if is_late and not (is_busy or is_over) else None
    refusal = booked.refusal if booked.refused >= changed else ""
    return Appointment(booked.scheduler, booked.cron, first_after(now), missed, refusal)
