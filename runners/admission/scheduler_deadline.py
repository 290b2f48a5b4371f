"""Fits a run into the time limit of a scheduler's job."""

from msgspec import structs

from lanes.record.facts import StartOptions
from lanes.settings.schema import EffectiveSettings

MARGIN = 300  # seconds for everything but checks, allowed once before the agent and once after it


def job_time_needed(settings: EffectiveSettings) -> float:
    """Return the seconds that a job needs for set-up, each agent's full `max_run`, and the checks."""
    return _agents_per_run(settings) * settings.max_run + 2 * _overhead(settings)


def fit_to_deadline(settings: EffectiveSettings, options: StartOptions, now: float) -> EffectiveSettings:
    """Return the settings with `max_run` cut to leave time to check and land the work. `wrap_up` follows `max_run`."""
    if options.limit is None:
        return settings
    began, ends = options.limit
    left = ends - now - min(_overhead(settings), (ends - began) / 3)
    return structs.replace(settings, max_run=min(settings.max_run, max(1, left // _agents_per_run(settings))))


def is_too_late(options: StartOptions, now: float) -> bool:
    """Return whether half of the job's time has passed."""
    return options.limit is not None and now > sum(options.limit) / 2


def _agents_per_run(settings: EffectiveSettings) -> int:
    return 2 if settings.reviewer or settings.verify_run else 1


def _overhead(settings: EffectiveSettings) -> float:
    return settings.check_timeout + MARGIN
