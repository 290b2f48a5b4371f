"""Chooses the persona for a run, in a lane that rotates through a list of them."""

from lanes.model import Persona
from lanes.personas import read_personas
from lanes.text import first_line
from runners.chronicle import describe
from runners.duty import Duty
from runners.past_runs import all_runs


def next_persona(duty: Duty) -> Persona | None:
    """Return the next run's persona, or None if the lane has none. The list is read again for every run."""
    lane = duty.lane
    if lane.policy.personas is None:
        return None
    personas = read_personas(duty.repo.root, duty.survey.cache, lane.policy.personas)
    iteration = lane.files.task.iteration if lane.files.task else None
    turn = lane.history.runs - lane.history.turned_away if iteration is None else iteration
    return personas[turn % len(personas)]


def recent_runs(duty: Duty, persona: Persona | None) -> list[str]:
    """Return a one-line summary of each recent run for the persona's prompt, including external runners' runs."""
    if persona is None or not persona.history:
        return []
    runs = [run for run in all_runs(duty.survey, duty.site, duty.name) if run.parent is None and run.reason]
    runs = runs[-persona.history :]
    subjects = {
        each.sha: each.subject for each in describe(duty.repo.git, [sha for run in runs for sha in run.commits])
    }
    return [
        f"{run.persona or 'run'} {run.number}: "
        + first_line("; ".join([*filter(None, map(subjects.get, run.commits)), run.reason]))
        for run in runs
    ]
