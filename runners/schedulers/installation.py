"""Installs a schedule after safety checks, or removes one, and notes either in the record."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lanes.errors import LoopError
from lanes.facts import REPOSITORY
from lanes.text import listed
from runners.diagnosis import diagnose
from runners.schedulers.base import Scheduler
from runners.schedulers.jobs import TICK, TICK_CRON
from runners.schedulers.timetable import expect
from runners.tick import ticked_by_hand


def install(scheduler: Scheduler, now: float) -> list[str]:
    """Install the scheduler's jobs, record their next starts, and return the changes.

    Raises LoopError if `doctor` fails, or if a job would run `tick` before the operator has run it successfully by
    hand.
    """
    survey, jobs = scheduler.survey, scheduler.jobs
    if failures := [f"{each.subject}: {each.text}" for each in diagnose(survey, now) if each.level == "fail"]:
        raise LoopError("\n  ".join(["nothing was installed, as `loop-tui doctor` does not pass:", *failures]))
    if any(job.ticks for job in jobs) and not ticked_by_hand(survey.repo).exists():
        raise LoopError(
            "nothing was installed: run `loop-tui tick` yourself first, with a small budget, until it exits 0"
        )
    _require_own_entries(scheduler)
    changes = scheduler.install()
    kept = {lane for job in jobs for lane in job.lanes}
    _forget(scheduler, kept)
    with _machines_zone():
        for job in jobs:
            expect(survey.record, scheduler.name, job.cron.text, job.lanes)
    return changes


def remove(scheduler: Scheduler) -> list[str]:
    """Remove the scheduler's jobs, record that their starts are no longer expected, and return the changes."""
    _require_own_entries(scheduler)
    changes = scheduler.remove()
    _forget(scheduler, set())
    return changes


def _require_own_entries(scheduler: Scheduler) -> None:
    """Raise LoopError if a named lane is started by the shared tick job.

    That job would keep starting the lane after a job of its own was added or removed.
    """
    timetable = scheduler.survey.record.history(REPOSITORY).timetable
    booked = {lane: timetable.get(lane, {}).get(scheduler.name) for lane in scheduler.wishes.lanes}
    ticked = [lane for lane, each in booked.items() if each and each.cron == TICK_CRON]
    entries = scheduler.entries() if ticked else []
    if TICK in entries and (sharing := [lane for lane in ticked if lane not in entries]):
        cure = f"pause it, or run `schedule {scheduler.name} --remove` and then install each lane by name"
        raise LoopError(f"nothing was changed, as the tick that looper lanes share starts {listed(sharing)}; {cure}")


@contextmanager
def _machines_zone() -> Iterator[None]:
    """Use the machine's time zone inside the block, since a scheduler does not see this shell's TZ."""
    zone = os.environ.pop("TZ", None)
    time.tzset()
    try:
        yield
    finally:
        if zone is not None:
            os.environ["TZ"] = zone
        time.tzset()


def _forget(scheduler: Scheduler, kept: set[str]) -> None:
    """Record that the scheduler no longer starts the lanes that the command applies to, except those in `kept`."""
    record = scheduler.survey.record
    booked = [lane for lane, each in record.history(REPOSITORY).timetable.items() if scheduler.name in each]
    if gone := [lane for lane in booked if scheduler.concerns(lane) and lane not in kept]:
        expect(record, scheduler.name, "", gone)
