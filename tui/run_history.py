"""The run history of the Runs screen: the snapshot's recent runs, plus older pages loaded on demand."""

from msgspec import structs

from lanes.record.run import NESTED
from lanes.views.work.runs import RunPage
from lanes.views.work.timeline import RunRow, RunTimeline
from runners.api.work.runs import GetRunPage


class RunHistory:
    """Merges pages of older runs from several repositories with the runs in the snapshot's timeline."""

    def __init__(self, since: float, prefixes: list[str]) -> None:
        self.since, self.prefixes = since, prefixes
        self._loaded_back_to = dict.fromkeys(prefixes, since)  # how far back each unfinished repository is loaded
        self._earlier: dict[str, RunRow] = {}
        self._merged: tuple[RunTimeline, dict[str, RunRow]] | None = None

    @property
    def is_complete(self) -> bool:
        """Return whether every repository's runs are loaded back to the first."""
        return not self._loaded_back_to

    def next_pages(self) -> list[GetRunPage]:
        """Return the queries for the next pages: first of every repository, then of the one loaded least far."""
        floor = max(self._loaded_back_to.values(), default=None)
        return [GetRunPage(prefix, at, at == self.since) for prefix, at in self._loaded_back_to.items() if at == floor]

    def add(self, query: GetRunPage, page: RunPage) -> None:
        rows = (structs.replace(run, lane=query.lane + run.lane) for run in page.runs)
        self._earlier |= {run_key(run): run for run in rows}
        self._merged = None
        if page.next_before is None:
            del self._loaded_back_to[query.lane]
        else:
            self._loaded_back_to[query.lane] = page.next_before

    def runs(self, timeline: RunTimeline) -> dict[str, RunRow]:
        """Return the runs by key, newest first. The same object is returned until something changes."""
        if self._merged is None or (self._merged[0] is not timeline and self._merged[0] != timeline):
            # Stop where the least loaded repository stops, or other repositories' runs would hide the gap.
            floor = max(self._loaded_back_to.values(), default=0)
            rows = {key: run for key, run in self._earlier.items() if run.started >= floor}
            rows |= {run_key(run): run for run in timeline.runs if run.role != NESTED}
            self._merged = timeline, dict(sorted(rows.items(), key=lambda item: -item[1].started))
        return self._merged[1]


def run_key(run: RunRow) -> str:
    return f"{run.lane} {run.id}"
