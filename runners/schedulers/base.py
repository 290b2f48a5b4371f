"""What every scheduler can do."""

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
    place: str  # where it belongs
    text: str


class Wishes(Struct, frozen=True):
    lanes: Sequence[str] = ()  # with none, all
    timeout: float | None = None
    source: str = ""  # from which loop-tui is installed
    secrets: Sequence[str] = ()


class Scheduler(ABC):
    """Whatever installs or removes touches only what it has made for this repository, and returns what changed."""

    name: ClassVar[str]
    options: ClassVar[tuple[str, ...]] = ("timeout",)  # the wishes that it can honour, beside `lanes`

    def __init__(self, survey: Survey, wishes: Wishes) -> None:
        self.survey, self.repo, self.wishes = survey, survey.repo, wishes

    @abstractmethod
    def documents(self) -> list[Document]: ...

    @abstractmethod
    def install(self) -> list[str]:
        """The jobs of the lanes that were named, or else all jobs in place of all earlier ones."""

    @abstractmethod
    def remove(self) -> list[str]:
        """It needs neither sound settings nor that the lanes still exist."""

    def entries(self) -> list[str]:
        """The names of the jobs that this machine's scheduler has."""
        return []

    def notes(self) -> Iterator[str]:
        """What is left for the operator to do or to know."""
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
        site = self.site
        retired = {name for name, each in site.histories.items() if each.is_retired}
        names = site.select(list(self.wishes.lanes))
        return [name for name in names if self.wishes.lanes or name not in {*site.on_demand, *retired}]

    def concerns(self, job: str) -> bool:
        return not self.wishes.lanes or job in self.wishes.lanes

    def timeout(self, job: Job) -> float | None:
        """Whole minutes, in seconds."""
        return self.wishes.timeout

    def time_needed(self, job: Job) -> float:
        return math.ceil(max(time_for(self.site.policy_of(lane)) for lane in job.lanes) / 60) * 60
