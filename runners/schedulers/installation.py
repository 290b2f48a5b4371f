"""Installs a schedule after safety checks, or removes one, and notes either in the record."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from lanes.model.doctor_finding import DoctorFinding
from lanes.util.errors import LoopError
from lanes.util.text import format_names
from runners.commands.tick import manual_tick_marker
from runners.schedulers.base import Scheduler
from runners.schedulers.jobs import TICK_CRON, TICK_JOB
from runners.schedulers.next_starts import record_next_start


def install(scheduler: Scheduler, findings: Iterable[DoctorFinding]) -> list[str]:
    """Install the scheduler's jobs, record their next starts, and return the changes.

    Raises LoopError if doctor's `findings` hold a failure, or if a job would run `tick` before the operator has run it
    successfully by hand.
    """
    reader, jobs = scheduler.reader, scheduler.jobs
    if failures := [f"{each.subject}: {each.text}" for each in findings if each.level == "fail"]:
        raise LoopError("\n  ".join(["nothing was installed, as `loop-tui doctor` does not pass:", *failures]))
    if any(job.runs_tick for job in jobs) and not manual_tick_marker(reader.repo).exists():
        raise LoopError(
            "nothing was installed: run `loop-tui tick` yourself first, with a small budget, until it exits 0"
        )
    _require_no_shared_tick(scheduler)
    changes = scheduler.install()
    kept = {lane for job in jobs for lane in job.lanes}
    _record_unscheduled(scheduler, kept)
    with _machine_time_zone():
        for job in jobs:
            record_next_start(reader.record, scheduler.name, job.cron.text, job.lanes)
    return changes


def remove(scheduler: Scheduler) -> list[str]:
    """Remove the scheduler's jobs, record that their starts are no longer expected, and return the changes."""
    _require_no_shared_tick(scheduler)
    changes = scheduler.remove()
    _record_unscheduled(scheduler, set())
    return changes


def _require_no_shared_tick(scheduler: Scheduler) -> None:
    """Raise LoopError if a named lane is started by the shared tick job.

    That job would keep starting the lane after a job of its own was added or removed.
    """
    recorded = scheduler.reader.record.repo_history().schedules
    schedules = {lane: recorded.get(lane, {}).get(scheduler.name) for lane in scheduler.options.lanes}
    ticked = [lane for lane, each in schedules.items() if each and each.cron == TICK_CRON]
    installed = scheduler.installed_jobs() if ticked else []
    if TICK_JOB in installed and (sharing := [lane for lane in ticked if lane not in installed]):
        advice = f"pause it, or run `schedule {scheduler.name} --remove` and then install each lane by name"
        raise LoopError(
            f"nothing was changed, as the tick that looper lanes share starts {format_names(sharing)}; {advice}"
        )


@contextmanager
def _machine_time_zone() -> Iterator[None]:
    """Use the machine's time zone inside the block, since a scheduler does not see this shell's TZ."""
    zone = os.environ.pop("TZ", None)
    time.tzset()
    try:
        yield
    finally:
        if zone is not None:
            os.environ["TZ"] = zone
        time.tzset()


def _record_unscheduled(scheduler: Scheduler, kept: set[str]) -> None:
    """Record that the scheduler no longer starts the lanes that the command applies to, except those in `kept`."""
    record = scheduler.reader.record
    scheduled = [lane for lane, each in record.repo_history().schedules.items() if scheduler.name in each]
    if gone := [lane for lane in scheduled if scheduler.applies_to(lane) and lane not in kept]:
        record_next_start(record, scheduler.name, "", gone)
