"""Keeps a page's answer up to date, without holding up the keys."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.widget import Widget

from lanes.errors import LoopError

Answer = TypeVar("Answer")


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
        answers, problems = {}, []
        for prefix in prefixes:
            try:
                answers[prefix] = await asyncio.to_thread(ask, prefix)
            except (LoopError, OSError) as error:  # one repository must not hide the others
                problems.append(str(error))
        self.answers, self.problems, self._busy = answers, problems, False
        if self._page.display:
            self._answered()
