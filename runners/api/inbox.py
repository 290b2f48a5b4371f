"""The inbox's queries, and the request that charges the operator's review time."""

from contextlib import closing

from lanes.model.budget import REVIEW_MINUTES
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import CostCharged
from lanes.record.store import Record
from lanes.views.changes import CandidateChanges, FileChange
from lanes.views.snapshot import Reply
from runners.api.base import Query, Request
from runners.git.file_changes import candidate_changes, file_patch


class GetCandidateChanges(Query[CandidateChanges], frozen=True):
    """Asks for the commits and files of one run's candidate."""

    run: str

    def answer(self, reader: RepoReader, now: float) -> CandidateChanges:
        worker = reader.read_named_worker(self.lane)
        return candidate_changes(
            reader.repo.git, reader.read_repo().base, worker.history, self.run, worker.spec.paths.notes
        )


class GetFilePatch(Query[str], frozen=True):
    """Asks for one file's patch between two commits."""

    old: str
    new: str
    file: FileChange

    def answer(self, reader: RepoReader, now: float) -> str:
        return file_patch(reader.repo.git, self.old, self.new, self.file)


class ChargeReviewTime(Request, frozen=True):
    """Charges the minutes that the operator spent on a review to the lane's budgets."""

    minutes: float
    run: str = ""

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        with closing(Record(reader.repo, lambda: now)) as record:
            record.add(self.lane, CostCharged({REVIEW_MINUTES: self.minutes}, self.run))
        return []
