"""The run history of the Runs screen: the snapshot's recent runs, plus older pages loaded on demand."""

from msgspec import structs

from lanes.night import Night, RunRow
from lanes.run import NESTED
from lanes.run_views import RunPage
from runners.run_requests import RunsBefore


class RunHistory:
    """Merges pages of older runs from several repositories with the runs in the snapshot's timeline."""

    def __init__(self, since: float, prefixes: list[str]) -> None:
        self.since, self.prefixes = since, prefixes
        self._floors = dict.fromkeys(prefixes, since)  # how far back each unfinished repository is loaded
        self._earlier: dict[str, RunRow] = {}
        self._merged: tuple[Night, dict[str, RunRow]] | None = None

    @property
    def is_whole(self) -> bool:
        """Return whether every repository's runs are loaded back to the first."""
        return not self._floors

    def next_pages(self) -> list[RunsBefore]:
        """Return the queries for the next pages: first for every repository, then for the one loaded least far
        back.
        """
        floor = max(self._floors.values(), default=None)
        return [RunsBefore(prefix, at, at == self.since) for prefix, at in self._floors.items() if at == floor]

    def add(self, query: RunsBefore, page: RunPage) -> None:
        rows = (structs.replace(run, lane=query.lane + run.lane) for run in page.runs)
        self._earlier |= {key_of(run): run for run in rows}
        self._merged = None
        if page.floor is None:
            del self._floors[query.lane]
        else:
            self._floors[query.lane] = page.floor

    def runs(self, night: Night) -> dict[str, RunRow]:
        """Return the runs by key, newest first. The same object is returned until something changes."""
        if self._merged is None or (self._merged[0] is not night and self._merged[0] != night):
            # Stop where the least loaded repository stops, or other repositories' runs would hide the gap.
            floor = max(self._floors.values(), default=0)
            rows = {key: run for key, run in self._earlier.items() if run.started >= floor}
            rows |= {key_of(run): run for run in night.runs if run.role != NESTED}
            self._merged = night, dict(sorted(rows.items(), key=lambda item: -item[1].started))
        return self._merged[1]


def key_of(run: RunRow) -> str:
    return f"{run.lane} {run.id}"
