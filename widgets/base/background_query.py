"""Runs a page's query against each repository in the background, so that key presses are not delayed."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.widget import Widget

from lanes.util.errors import LoopError

ResultT = TypeVar("ResultT")
PARTIAL_RESULTS_DELAY = 0.5  # seconds after which the results so far are shown without the rest


class BackgroundQuery(Generic[ResultT]):
    """Keeps the latest result of one query for each repository, and runs one round of queries at a time.

    `on_result` redraws the page, which queries again if the version has changed in the meantime.
    """

    def __init__(self, page: Widget, on_result: Callable[[], None]) -> None:
        self._page, self._on_result = page, on_result
        self._version: object = None
        self._busy = False
        self.results: dict[str, ResultT] = {}  # by repository prefix
        self.problems: list[str] = []

    @property
    def is_busy(self) -> bool:
        return self._busy

    def request(self, version: object, prefixes: list[str], query: Callable[[str], ResultT]) -> None:
        """Run `query` for each repository prefix, unless this `version` was requested or a round is running."""
        if version != self._version and not self._busy:
            self._version, self._busy = version, True
            self._page.run_worker(self._fetch(prefixes, query))

    async def _fetch(self, prefixes: list[str], query: Callable[[str], ResultT]) -> None:
        """Query all repositories at once, so that a slow or failing one neither hides nor delays the others."""
        tasks = {prefix: asyncio.ensure_future(_query_in_thread(query, prefix)) for prefix in prefixes}
        pending = set(tasks.values())
        while pending:
            pending = (await asyncio.wait(pending, timeout=PARTIAL_RESULTS_DELAY))[1]
            if pending and len(pending) < len(tasks):
                self._publish(tasks)
        self._busy = False
        self._publish(tasks)

    def _publish(self, tasks: "dict[str, asyncio.Task[ResultT | Exception]]") -> None:
        """Store the results so far and redraw the page. A repository that has not answered keeps its old result."""
        results, problems = {}, []
        for prefix, task in tasks.items():
            if not task.done() and prefix in self.results:
                results[prefix] = self.results[prefix]
            elif not task.done():
                problems.append(f"{prefix.rstrip('/')} has not answered yet")
            elif isinstance(result := task.result(), Exception):
                problems.append(str(result))
            else:
                results[prefix] = result
        self.results, self.problems = results, problems
        if self._page.display:
            self._on_result()


async def _query_in_thread(query: Callable[[str], ResultT], prefix: str) -> ResultT | Exception:
    try:
        return await asyncio.to_thread(query, prefix)
    except (LoopError, OSError) as error:
        return error
