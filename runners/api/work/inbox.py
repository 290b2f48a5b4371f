"""The request that charges the operator's review time."""

from contextlib import closing

from lanes.model.spending.budget import REVIEW_MINUTES
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import CostCharged
from lanes.record.store import Record
from lanes.views.snapshot import Reply
from runners.api.base import Request


class ChargeReviewTime(Request, frozen=True):
    """Charges the minutes that the operator spent on a review to the lane's budgets."""

    minutes: float
    run: str = ""

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        with closing(Record(reader.repo, lambda: now)) as record:
            record.add(self.lane, CostCharged({REVIEW_MINUTES: self.minutes}, self.run))
        return []
