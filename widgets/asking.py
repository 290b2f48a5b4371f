"""Keeps a page's answer up to date, without holding up the keys."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.widget import Widget

from lanes.errors import LoopError

Answer = TypeVar("Answer")
PATIENCE = 0.5  # seconds, after which the answers that have come are shown without the rest


class Asking(Generic[Answer]):
    """One question at a time. `answered` redraws the page, which asks again if the version has moved meanwhile."""

    def __init__(self, page: Widget, answered: Callable[[], None]) -> None:
        self._page, self._answered = page, answered
        self._version: object = None
        self._busy = False
        self.answers: dict[str, Answer] = {}  # by the prefix of the repository
        self.problems: list[str] = []

    def want(self, version: object, prefixes: list[str], ask: Callable[[str], Answer]) -> None:
        if version != self._version and not self._busy:
            self._version, self._busy = version, True
            self._page.run_worker(self._fetch(prefixes, ask))

    async def _fetch(self, prefixes: list[str], ask: Callable[[str], Answer]) -> None:
        """One repository must neither hide the others nor hold them up."""
        asked = {prefix: asyncio.ensure_future(_attempt(ask, prefix)) for prefix in prefixes}
        late = set(asked.values())
        while late:
            late = (await asyncio.wait(late, timeout=PATIENCE))[1]
            if late and len(late) < len(asked):
                self._show(asked)
        self._busy = False
        self._show(asked)

    def _show(self, asked: "dict[str, asyncio.Task[Answer | Exception]]") -> None:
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
