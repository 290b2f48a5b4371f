"""The extra steps that `run` and `tick` take when a scheduler has started them."""

import os
import time
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress

from lanes.cron import parse_cron
from lanes.errors import UsageError
from lanes.repo import Repo
from lanes.state import status_of
from lanes.survey import Survey
from lanes.times import stamp
from runners.contact import tell
from runners.launch import Launch
from runners.schedulers.timetable import expect, note_refusal
from runners.schedulers.workflow_file import GITHUB
from tui.cli.common import say
from tui.cli.parser import SCHEDULERS

LOG, LONGEST_LOG = "schedule.log", 2**20


def job_limit(args: Namespace) -> tuple[float, float] | None:
    """Return the job's start time and deadline, or None without `--timeout`."""
    now = time.time()
    return (now, now + args.timeout) if args.timeout else None


def report_in(survey: Survey, args: Namespace) -> None:
    """Record that the scheduler started this job, and send the output to a log (except on GitHub).

    Call this before anything can refuse the start, so that a refused start is not reported as a missed one.
    """
    if not args.scheduled:
        return
    scheduler, text = args.scheduled
    if scheduler not in SCHEDULERS:
        raise UsageError(f"--scheduled: the scheduler is one of {', '.join(SCHEDULERS)}")
    try:
        cron = parse_cron(text)
    except ValueError as error:
        raise UsageError(f"--scheduled: {error}") from None
    lanes = args.lanes or list(survey.site().specs)
    if scheduler != GITHUB:
        _print_to_log(survey.repo)
        say(f"{stamp(time.time())} {scheduler}: {args.command} {' '.join(lanes)}")
    expect(survey.record, scheduler, cron.text, lanes)


def report_refusals(survey: Survey, args: Namespace, launches: Iterable[Launch]) -> None:
    """Record why a scheduled start of an idle lane was refused.

    Nobody reads a job's output, so a lane that is refused at every start would otherwise just look idle.
    """
    if not args.scheduled:
        return
    refused = [(survey.named(each.lane), each.reason) for each in launches if each.failed and not each.shift]
    unseen = {lane.spec.lane: reason for lane, reason in refused if status_of(lane, time.time()).state == "idle"}
    for name, reason in unseen.items():
        note_refusal(survey.record, args.scheduled[0], name, reason)
    if unseen:
        tell(survey)


def _print_to_log(repo: Repo) -> None:
    """Redirect stdout and stderr to the schedule log, rotating it if it is too large.

    Cron would mail the output, and launchd and Windows would drop it.
    """
    repo.make_state_dir()
    log = repo.state_dir / LOG
    with suppress(FileNotFoundError):
        if log.stat().st_size > LONGEST_LOG:
            log.replace(log.with_suffix(".old.log"))
    with log.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
