"""The interface that every scheduler implements."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

from msgspec import Struct

from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from runners.admission.scheduler_deadline import job_time_needed
from runners.schedulers.jobs import ScheduledJob, plan_jobs


class SchedulerConfig(NamedTuple):
    """A piece of generated configuration, for the operator to read."""

    place: str  # where the text goes, such as a file's path
    text: str


class ScheduleOptions(Struct, frozen=True):
    """The options given to the `schedule` command."""

    lanes: Sequence[str] = ()  # empty means all lanes
    timeout: float | None = None
    source: str = ""  # the URL or path from which a job installs loop-tui
    secrets: Sequence[str] = ()


class Scheduler(ABC):
    """Generates, installs and removes one scheduler's jobs for a repository.

    `install` and `remove` touch only what they created for this repository, and return a line for each change.
    """

    name: ClassVar[str]
    supported_options: ClassVar[tuple[str, ...]] = ("timeout",)  # fields of ScheduleOptions, besides `lanes`

    def __init__(self, reader: RepoReader, options: ScheduleOptions) -> None:
        self.reader, self.repo, self.options = reader, reader.repo, options

    @abstractmethod
    def configs(self) -> list[SchedulerConfig]:
        """Return the configuration for the jobs, without installing it."""

    @abstractmethod
    def install(self) -> list[str]:
        """Install the jobs of the named lanes. If none is named, replace all earlier jobs with the current ones."""

    @abstractmethod
    def remove(self) -> list[str]:
        """Remove the named lanes' jobs, or all jobs. The settings may be invalid and the lanes may be gone."""

    def installed_jobs(self) -> list[str]:
        """Return the names of this repository's jobs that are installed on this machine."""
        return []

    def notes(self) -> Iterator[str]:
        """Yield what the operator still has to do or should know."""
        yield from ()

    @cached_property
    def repo_state(self) -> RepoState:
        repo_state = self.reader.read_repo()
        repo_state.raise_if_errors()
        return repo_state

    @cached_property
    def jobs(self) -> list[ScheduledJob]:
        return plan_jobs(self.reader, self.repo_state, self.lanes_to_schedule(), shared_tick=not self.options.lanes)

    def lanes_to_schedule(self) -> list[str]:
        """Return the lanes to schedule: those named, or else all that are neither on demand nor retired."""
        repo_state = self.repo_state
        retired = {name for name, each in repo_state.histories.items() if each.is_retired}
        names = repo_state.select_lanes(list(self.options.lanes))
        return [name for name in names if self.options.lanes or name not in {*repo_state.on_demand, *retired}]

    def applies_to(self, job: str) -> bool:
        """Return whether the command applies to the job or lane with this name."""
        return not self.options.lanes or job in self.options.lanes

    def timeout(self, job: ScheduledJob) -> float | None:
        """Return the job's time limit in seconds, always a whole number of minutes, or None for no limit."""
        return self.options.timeout

    def time_needed(self, job: ScheduledJob) -> float:
        """Return the seconds that the job's slowest lane may need, rounded up to a whole minute."""
        return math.ceil(max(job_time_needed(self.repo_state.settings_of(lane)) for lane in job.lanes) / 60) * 60
