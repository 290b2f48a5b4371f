"""Runs the Textual app in the test's own process, for tests that need no terminal.

Textual's Pilot guesses that a key has been handled when the process uses little CPU time for 20 ms. On a busy machine
that is also true of a process that is waiting for a core. `WaitingPilot` checks the state of the event loop instead.
"""

import asyncio
import time

import pytest
from textual.pilot import Pilot

from tui.app import LoopApp

TIMEOUT = 60


class WaitingPilot(Pilot):
    """A Pilot whose inputs return only when the app has handled them, finished their queries and drawn the result.

    What arrives unasked, such as a new snapshot, must still be awaited with `until`.
    """

    def __init__(self, app):
        super().__init__(app)
        self._loop, self._queries = asyncio.get_running_loop(), set()
        run_in_executor = self._loop.run_in_executor  # which is what `asyncio.to_thread` calls

        def run_and_track(*args):
            self._queries.add(query := run_in_executor(*args))
            query.add_done_callback(self._queries.discard)
            return query

        self._loop.run_in_executor = run_and_track

    async def press(self, *keys, wait_for_queries=True):
        """Press each key in turn. Pass `wait_for_queries=False` while the test keeps a query from finishing."""
        for key in keys:
            await self.wait_until_idle(wait_for_queries=wait_for_queries)
            await super().press(key)
        await self.wait_until_idle(wait_for_queries=wait_for_queries)

    async def click(self, *args, **options):
        await self.wait_until_idle()
        hit = await super().click(*args, **options)
        await self.wait_until_idle()
        return hit

    async def resize_terminal(self, width, height):
        await super().resize_terminal(width, height)
        await self.wait_until_idle()

    async def wait_until_idle(self, *, wait_for_queries=True):
        """Wait until no task can run, no query is running in a thread, and the screen is up to date."""
        __tracebackhide__ = True
        deadline = time.monotonic() + TIMEOUT
        await asyncio.sleep(0)
        while self._loop._ready or (wait_for_queries and self._queries) or self._has_more_to_draw():
            if time.monotonic() > deadline:
                pytest.fail(f"the app never became idle; {len(self._queries)} queries are running")
            await asyncio.sleep(0.002)
            await asyncio.sleep(0)

    def _has_more_to_draw(self):
        """Return whether one of Textual's timers is about to resize, lay out or repaint the screen."""
        if not (self.app.is_running and self.app.screen_stack):
            return False
        screen = self.app.screen
        return bool(
            self.app._resize_timer
            or screen._layout_required
            or screen._scroll_required
            or screen._repaint_required
            or screen._dirty_widgets
            or screen._callbacks
        )


def drive(control, script, size=(80, 24), others=(), preferences=None):
    """Run `await script(pilot)` against an app that shows the repositories of `control` and `others`."""

    async def run():
        app = LoopApp(control, *others, preferences=preferences)
        pilot = WaitingPilot(app)  # before the app starts, so that it sees the first queries too
        async with app.run_test(size=size):
            await pilot.wait_until_idle(wait_for_queries=False)
            await script(pilot)

    asyncio.run(run())


def text_of(app):
    """Return the text on the screen."""
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(pilot, wanted, timeout=TIMEOUT):
    """Return the screen's text once it holds `wanted`, or once `wanted(text)` is true.

    Only a fully drawn screen is examined, so the text that is returned shows all that came with `wanted`.
    """
    __tracebackhide__ = True
    matches = wanted if callable(wanted) else lambda text: wanted in text
    deadline = time.monotonic() + timeout
    while True:
        await pilot.wait_until_idle(wait_for_queries=False)
        if matches(text := text_of(pilot.app)):
            return text
        if time.monotonic() > deadline:
            pytest.fail(f"never showed {wanted!r}:\n{text}")
        await asyncio.sleep(0.02)


def row(screen, lane):
    """Return the lane's line in the table, or "" if there is none."""
    return next((line for line in screen.split("\n") if line[1:].startswith(f"{lane} ") and line[0] in " ▌"), "")


def patches_of(answer):
    """Return the commits and the patches of an answer to the diff viewer, as one text."""
    return "\n".join(text for each in answer for text in (*each.commits, *(file.patch for file in each.files)))
