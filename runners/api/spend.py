"""The Spend screen's query."""

from typing import ClassVar

from lanes.reader.repo_reader import RepoReader
from lanes.views.spending import SpendReport
from runners.api.base import Query


class GetSpendReport(Query[SpendReport], frozen=True):
    """Asks what a repository's lanes have spent since a given time, and on what."""

    shares_reader: ClassVar[bool] = True

    since: float
    utc_offset: int = 0  # of the viewer, in seconds

    def answer(self, reader: RepoReader, now: float) -> SpendReport:
        from runners.budget.report import build_spend_report  # the first frame does not need it

        return build_spend_report(reader, self.since, now, self.utc_offset)
