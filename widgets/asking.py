"""Runs a page's query against each repository in the background, so that key presses are not delayed."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.widget import Widget

from lanes.errors import LoopError

Answer = TypeVar("Answer")
PATIENCE = 0.5  # seconds after which the results so far are shown without the rest


class Asking(Generic[Answer]):
    """Keeps the latest result of one query for each repository, and runs one round of queries at a time.

    `on_result` redraws the page, which queries again if the version has changed in the meantime.
    """

    def __init__(self, page: Widget, answered: Callable[[], None]) -> None:
        self._page, self._answered = page, answered
        self._version: object = None
        self._busy = False
        self.answers: dict[str, Answer] = {}  # by repository prefix
        self.problems: list[str] = []

    def want(self, version: object, prefixes: list[str], ask: Callable[[str], Answer]) -> None:
        """Run `query` for each repository prefix, unless this `version` was already requested or a round is
        running.
        """
        if version != self._version and not self._busy:
            self._version, self._busy = version, True
            self._page.run_worker(self._fetch(prefixes, ask))

    async def _fetch(self, prefixes: list[str], ask: Callable[[str], Answer]) -> None:
        """Query all repositories at once, so that a slow or failing one neither hides nor delays the others."""
        asked = {prefix: asyncio.ensure_future(_attempt(ask, prefix)) for prefix in prefixes}
        late = set(asked.values())
        while late:
            late = (await asyncio.wait(late, timeout=PATIENCE))[1]
            if late and len(late) < len(asked):
                self._show(asked)
        self._busy = False
        self._show(asked)

    def _show(self, asked: "dict[str, asyncio.Task[Answer | Exception]]") -> None:
        """Store the results so far and redraw the page. A repository that has not answered keeps its old result."""
        answers, problems = {}, []
        for prefix, task in asked.items():
            if not task.done() and prefix in self.answers:
                answers[prefix] = self.answers[prefix]
            elif not task.done():
                problems.append(f"{prefix.rstrip('/')} has not answered yet")
            elif isinstance(result := task.result(), Exception):
                problems.append(str(result))
            else:
                answers[prefix] = result
        self.answers, self.problems = answers, problems
        if self._page.display:
            self._answered()


async def _attempt(ask: Callable[[str], Answer], prefix: str) -> Answer | Exception:
    try:
        return await asyncio.to_thread(ask, prefix)
    except (LoopError, OSError) as error:
        return error
