"""The interface that every scheduler implements."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

from msgspec import Struct

from lanes.site import Site
from lanes.survey import Survey
from runners.job_time import time_for
from runners.schedulers.jobs import Job, jobs_of


class Document(NamedTuple):
    """A piece of generated configuration, for the operator to read."""

    place: str  # where the text goes, such as a file's path
    text: str


class Wishes(Struct, frozen=True):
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
    options: ClassVar[tuple[str, ...]] = ("timeout",)  # the `ScheduleOptions` that it supports, besides `lanes`

    def __init__(self, survey: Survey, wishes: Wishes) -> None:
        self.survey, self.repo, self.wishes = survey, survey.repo, wishes

    @abstractmethod
    def documents(self) -> list[Document]:
        """Return the configuration for the jobs, without installing it."""

    @abstractmethod
    def install(self) -> list[str]:
        """Install the jobs of the named lanes. If none is named, replace all earlier jobs with the current ones."""

    @abstractmethod
    def remove(self) -> list[str]:
        """Remove the named lanes' jobs, or all jobs. The settings may be invalid and the lanes may be gone."""

    def entries(self) -> list[str]:
        """Return the names of this repository's jobs that are installed on this machine."""
        return []

    def notes(self) -> Iterator[str]:
        """Yield what the operator still has to do or should know."""
        yield from ()

    @cached_property
    def site(self) -> Site:
        site = self.survey.site()
        site.require_sound()
        return site

    @cached_property
    def jobs(self) -> list[Job]:
        return jobs_of(self.survey, self.site, self.lanes(), shared_tick=not self.wishes.lanes)

    def lanes(self) -> list[str]:
        """Return the lanes to schedule: those named, or else all that are neither on demand nor retired."""
        site = self.site
        retired = {name for name, each in site.histories.items() if each.is_retired}
        names = site.select(list(self.wishes.lanes))
        return [name for name in names if self.wishes.lanes or name not in {*site.on_demand, *retired}]

    def concerns(self, job: str) -> bool:
        """Return whether the command applies to the job or lane with this name."""
        return not self.wishes.lanes or job in self.wishes.lanes

    def timeout(self, job: Job) -> float | None:
        """Return the job's time limit in seconds, always a whole number of minutes, or None for no limit."""
        return self.wishes.timeout

    def time_needed(self, job: Job) -> float:
        """Return the seconds that the job's slowest lane may need, rounded up to a whole minute."""
        return math.ceil(max(time_for(self.site.policy_of(lane)) for lane in job.lanes) / 60) * 60
