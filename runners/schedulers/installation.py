"""Installs a schedule once that is safe, and removes it. The record learns of both."""

from lanes.errors import LoopError
from lanes.facts import REPOSITORY
from runners.diagnosis import diagnose
from runners.schedulers.base import Scheduler
from runners.schedulers.timetable import expect
from runners.tick import ticked_by_hand


def install(scheduler: Scheduler, now: float) -> list[str]:
    survey, jobs = scheduler.survey, scheduler.jobs
    if failures := [f"{each.subject}: {each.text}" for each in diagnose(survey, now) if each.level == "fail"]:
        raise LoopError("\n  ".join(["nothing was installed, as `loop-tui doctor` does not pass:", *failures]))
    if any(job.ticks for job in jobs) and not ticked_by_hand(survey.repo).exists():
        raise LoopError(
            "nothing was installed: run `loop-tui tick` yourself first, with a small budget, until it exits 0"
        )
    changes = scheduler.install()
    kept = {lane for job in jobs for lane in job.lanes}
    _forget(scheduler, kept)
    for job in jobs:
        expect(survey.record, scheduler.name, job.cron.text, job.lanes)
    return changes


def remove(scheduler: Scheduler) -> list[str]:
    changes = scheduler.remove()
    _forget(scheduler, set())
    return changes


def _forget(scheduler: Scheduler, kept: set[str]) -> None:
    record = scheduler.survey.record
    booked = [lane for lane, each in record.history(REPOSITORY).timetable.items() if scheduler.name in each]
    if gone := [lane for lane in booked if scheduler.concerns(lane) and lane not in kept]:
        expect(record, scheduler.name, "", gone)
