"""The inbox's queries, and the request that charges the operator's review time."""

from contextlib import closing

from lanes.budget import REVIEW_MINUTES
from lanes.changes import Changes, FileChange
from lanes.facts import Charged
from lanes.record import Record
from lanes.survey import Survey
from lanes.views import Reply
from runners.changes import changes_of, patch_of
from runners.requests import Query, Request


class ChangesOf(Query[Changes], frozen=True):
    """Asks for the commits and files of one run's candidate."""

    run: str

    def answer(self, survey: Survey, now: float) -> Changes:
        lane = survey.named(self.lane)
        return changes_of(survey.repo.git, survey.site().base, lane.history, self.run, lane.spec.paths.notes)


class PatchOf(Query[str], frozen=True):
    """Asks for one file's patch between two commits."""

    old: str
    new: str
    file: FileChange

    def answer(self, survey: Survey, now: float) -> str:
        return patch_of(survey.repo.git, self.old, self.new, self.file)


class BookReview(Request, frozen=True):
    """Charges the minutes that the operator spent on a review to the lane's budgets."""

    minutes: float
    run: str = ""

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        with closing(Record(survey.repo, lambda: now)) as record:
            record.add(self.lane, Charged({REVIEW_MINUTES: self.minutes}, self.run))
        return []
