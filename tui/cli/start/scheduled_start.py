"""The extra steps that `run` and `tick` take when a scheduler has started them."""

import os
import time
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress

from lanes.formats.cron import parse_cron
from lanes.formats.workflow_file import GITHUB
from lanes.reader.repo_reader import RepoReader
from lanes.repo.paths import Repo
from lanes.state.status import status_of
from lanes.util.errors import UsageError
from lanes.util.times import format_iso
from runners.commands.launch import LaunchResult
from runners.remote.sync import push_remote
from runners.schedulers.next_starts import record_next_start, record_refusal
from runners.schedulers.registry import SCHEDULERS
from tui.cli.common import print_text

LOG_NAME, MAX_LOG_BYTES = "schedule.log", 2**20


def job_time_limit(args: Namespace) -> tuple[float, float] | None:
    """Return the job's start time and deadline, or None without `--timeout`."""
    now = time.time()
    return (now, now + args.timeout) if args.timeout else None


def record_scheduled_start(reader: RepoReader, args: Namespace) -> None:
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
    lanes = args.lanes or list(reader.read_repo().specs)
    if scheduler != GITHUB:
        _redirect_output_to_log(reader.repo)
        print_text(f"{format_iso(time.time())} {scheduler}: {args.command} {' '.join(lanes)}")
    record_next_start(reader.record, scheduler, cron.text, lanes)


def record_refused_starts(reader: RepoReader, args: Namespace, launches: Iterable[LaunchResult]) -> None:
    """Record why a scheduled start of an idle lane was refused.

    Nobody reads a job's output, so a lane that is refused at every start would otherwise just look idle.
    """
    if not args.scheduled:
        return
    refused = [
        (reader.read_named_worker(each.lane), each.reason)
        for each in launches
        if each.failed and not each.supervisor_id
    ]
    idle_refusals = {
        worker.spec.lane: reason for worker, reason in refused if status_of(worker, time.time()).state == "idle"
    }
    for name, reason in idle_refusals.items():
        record_refusal(reader.record, args.scheduled[0], name, reason)
    if idle_refusals:
        push_remote(reader)


def _redirect_output_to_log(repo: Repo) -> None:
    """Redirect stdout and stderr to the schedule log, rotating it if it is too large.

    Cron would mail the output, and launchd and Windows would drop it.
    """
    repo.make_state_dir()
    log = repo.state_dir / LOG_NAME
    with suppress(FileNotFoundError):
        if log.stat().st_size > MAX_LOG_BYTES:
            log.replace(log.with_suffix(".old.log"))
    with log.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
