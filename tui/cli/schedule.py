"""The `schedule` command: prints, installs or removes the jobs with which a scheduler starts lanes."""

import sys
import time
from argparse import Namespace

from lanes.errors import UsageError
from lanes.text import plain
from runners.contact import tell
from runners.schedulers import installation
from runners.schedulers.base import Document, Scheduler, Wishes
from runners.schedulers.kinds import SCHEDULERS
from tui.cli.common import fresh_survey_of, say, say_json, say_table, survey_of

_OPTIONS = {"timeout": "--timeout", "source": "--source", "secrets": "--secret"}


def schedule(args: Namespace) -> int:
    """Print the scheduler's files, or install or remove its jobs."""
    kind = SCHEDULERS[args.kind]
    if unused := [flag for name, flag in _OPTIONS.items() if getattr(args, name) and name not in kind.options]:
        raise UsageError(f"{unused[0]} does nothing for {kind.name}")
    timeout = args.timeout and max(60, args.timeout // 60 * 60)
    acts = args.install or args.remove
    survey = fresh_survey_of(args) if acts else survey_of(args)
    scheduler = kind(survey, Wishes(args.lanes or (), timeout, args.source, args.secrets))
    if args.remove:
        documents, changes, notes = [], installation.remove(scheduler), []
    else:
        documents = scheduler.documents()
        changes = installation.install(scheduler, time.time()) if args.install else []
        notes = list(scheduler.notes())
    if acts and (trouble := tell(survey)):
        notes.append(f"other machines have yet to hear of this: {trouble}")
    jobs = [] if args.remove else _jobs(scheduler)

    if args.json:
        files = [each._asdict() for each in documents]
        say_json(kind=kind.name, jobs=jobs, files=files, changes=changes, notes=notes)
        return 0
    if acts:
        say("\n".join(changes) or ("There was nothing to remove." if args.remove else "It is installed already."))
    if args.install:
        say_table([[", ".join(job.lanes), job.cron.text] for job in scheduler.jobs])
    elif not args.remove:
        _print(documents)
    for note in notes:
        print(f"note: {plain(note)}", file=sys.stderr)
    return 0


def _jobs(scheduler: Scheduler) -> list[dict[str, object]]:
    return [
        {"name": job.name, "lanes": job.lanes, "cron": job.cron.text, "timeout": scheduler.timeout(job)}
        for job in scheduler.jobs
    ]


def _print(documents: list[Document]) -> None:
    """Print the files under headings. A single file's heading goes to stderr, so that stdout can be redirected."""
    for index, document in enumerate(documents):
        heading = f"==> {document.place} <=="
        if len(documents) > 1:
            say(f"\n{heading}" if index else heading)
        else:
            print(plain(heading), file=sys.stderr)
        say(document.text.removesuffix("\n"))
