"""Chooses the persona for a run, in a lane that rotates through a list of them."""

from lanes.formats.personas import read_personas
from lanes.model.types import Persona
from lanes.record.run import IMPLEMENT
from lanes.util.text import first_line
from runners.context.worker_context import WorkerContext
from runners.git.commits import describe_commits
from runners.logs.external_runs import all_runs


def next_persona(context: WorkerContext) -> Persona | None:
    """Return the next run's persona, or None if the lane has none. The list is read again for every run."""
    worker = context.worker
    if worker.settings.personas is None:
        return None
    personas = read_personas(context.repo.root, context.reader.cache, worker.settings.personas)
    iteration = worker.files.task.iteration if worker.files.task else None
    index = sum(each.runs - each.uncounted_runs for each in worker.worker_histories) if iteration is None else iteration
    return personas[index % len(personas)]


def recent_run_summaries(context: WorkerContext, persona: Persona | None) -> list[str]:
    """Return a one-line summary of each recent run for the persona's prompt, including external runners' runs."""
    if persona is None or not persona.history:
        return []
    runs = [
        run
        for run in all_runs(context.reader, context.repo_state, context.name)
        if run.role == IMPLEMENT and run.reason
    ]
    runs = runs[-persona.history :]
    subjects = {
        each.sha: each.subject
        for each in describe_commits(context.repo.git, [sha for run in runs for sha in run.commits])
    }
    return [
        f"{run.persona or 'run'} {run.number}: "
        + first_line("; ".join([*filter(None, map(subjects.get, run.commits)), run.reason]))
        for run in runs
    ]
