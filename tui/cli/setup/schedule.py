"""The `schedule` command: prints, installs or removes the jobs with which a scheduler starts lanes."""

import sys
import time
from argparse import Namespace

from lanes.util.errors import UsageError
from lanes.util.text import to_printable
from runners.doctor.checks import diagnose
from runners.remote.sync import push_remote
from runners.schedulers import installation
from runners.schedulers.base import ScheduleOptions, Scheduler, SchedulerConfig
from runners.schedulers.registry import SCHEDULERS
from tui.cli.common import open_reader, open_synced_reader, print_json, print_table, print_text

_OPTIONS = {"timeout": "--timeout", "source": "--source", "secrets": "--secret"}


def schedule(args: Namespace) -> int:
    """Print the scheduler's files, or install or remove its jobs."""
    kind = SCHEDULERS[args.kind]
    if unused := [
        flag for name, flag in _OPTIONS.items() if getattr(args, name) and name not in kind.supported_options
    ]:
        raise UsageError(f"{unused[0]} does nothing for {kind.name}")
    timeout = args.timeout and max(60, args.timeout // 60 * 60)
    changes_jobs = args.install or args.remove
    reader = open_synced_reader(args) if changes_jobs else open_reader(args)
    scheduler = kind(reader, ScheduleOptions(args.lanes or (), timeout, args.source, args.secrets))
    if args.remove:
        documents, changes, notes = [], installation.remove(scheduler), []
    else:
        documents = scheduler.configs()
        changes = installation.install(scheduler, diagnose(reader, time.time())) if args.install else []
        notes = list(scheduler.notes())
    if changes_jobs and (error := push_remote(reader)):
        notes.append(f"other machines have yet to hear of this: {error}")
    jobs = [] if args.remove else _jobs_json(scheduler)

    if args.json:
        files = [each._asdict() for each in documents]
        print_json(kind=kind.name, jobs=jobs, files=files, changes=changes, notes=notes)
        return 0
    if changes_jobs:
        print_text(
            "\n".join(changes) or ("There was nothing to remove." if args.remove else "It is installed already.")
        )
    if args.install:
        print_table([[", ".join(job.lanes), job.cron.text] for job in scheduler.jobs])
    elif not args.remove:
        _print_files(documents)
    for note in notes:
        print(f"note: {to_printable(note)}", file=sys.stderr)
    return 0


def _jobs_json(scheduler: Scheduler) -> list[dict[str, object]]:
    return [
        {"name": job.name, "lanes": job.lanes, "cron": job.cron.text, "timeout": scheduler.timeout(job)}
        for job in scheduler.jobs
    ]


def _print_files(documents: list[SchedulerConfig]) -> None:
    """Print the files under headings. A single file's heading goes to stderr, so that stdout can be redirected."""
    for index, document in enumerate(documents):
        heading = f"==> {document.place} <=="
        if len(documents) > 1:
            print_text(f"\n{heading}" if index else heading)
        else:
            print(to_printable(heading), file=sys.stderr)
        print_text(document.text.removesuffix("\n"))
