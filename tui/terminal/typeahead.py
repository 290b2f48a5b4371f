"""Handles a burst of keys, as over a slow connection, one at a time, so that each sees the effect of the last.

Textual sends every key to whatever has the focus when it arrives, although an earlier key may be about to move the
focus.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from textual.app import App
from textual.events import Event

# A key bubbles up to its binding, whose message bubbles up in turn, and that may open a dialog.
ROUNDS = 3
TIMEOUT_SECONDS = 1  # a widget that is being removed may never answer


class Typeahead:
    """A queue that dispatches each input event only after the previous one has been handled."""

    def __init__(self, app: App[None], dispatch: Callable[[Event], Awaitable[None]]) -> None:
        self._app, self._dispatch = app, dispatch
        self._queue: deque[Event] = deque()  # the first is being handled

    def add(self, event: Event) -> None:
        self._queue.append(event)
        if len(self._queue) == 1:
            self._app.run_worker(self._dispatch_all())

    async def _dispatch_all(self) -> None:
        while self._queue:
            await self._dispatch(self._queue[0])
            with suppress(TimeoutError):
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    for _ in range(ROUNDS):
                        await self._wait_for_handlers()
            self._queue.popleft()

    async def _wait_for_handlers(self) -> None:
        """Wait until each node from the focused widget up to the app has handled its queued messages."""
        if not self._app.screen_stack:
            return
        for node in (self._app.focused or self._app.screen).ancestors_with_self:
            handled = asyncio.Event()
            if node.call_later(handled.set):
                await handled.wait()
