"""Finds the repository's jobs in every scheduler."""

from collections.abc import Iterator
from functools import partial

from lanes.formats.workflow_file import GITHUB, WORKFLOW_PATH, is_our_workflow
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.util.errors import LoopError
from lanes.util.files import read_text
from lanes.util.text import format_names
from runners.commands.clean import Leftover
from runners.schedulers.base import ScheduleOptions, Scheduler
from runners.schedulers.registry import SCHEDULERS
from runners.uninstall.checkout_files import remove_empty_folders


def installed_schedules(reader: RepoReader, repo_state: RepoState) -> Iterator[Leftover]:
    """Yield the jobs of each scheduler. Raises LoopError if one that the record names cannot be asked."""
    recorded = {name for by_scheduler in repo_state.history.schedules.values() for name in by_scheduler}
    for name, kind in SCHEDULERS.items():
        scheduler = kind(reader, ScheduleOptions())
        try:
            jobs = scheduler.installed_jobs()
        except LoopError:
            if name in recorded:
                raise
            continue  # most machines lack most schedulers
        if jobs:
            yield Leftover(f"the {name} schedule of {format_names(jobs, 8)}", scheduler.remove)
        elif name == GITHUB and is_our_workflow(read_text(reader.repo.root, WORKFLOW_PATH) or ""):
            yield Leftover(f"the workflow {WORKFLOW_PATH}, once you push that", partial(_remove_workflow, scheduler))


def _remove_workflow(scheduler: Scheduler) -> None:
    scheduler.remove()
    remove_empty_folders((scheduler.repo.root / WORKFLOW_PATH).parent, scheduler.repo.root)
