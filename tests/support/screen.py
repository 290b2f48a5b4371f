"""The control room in this process, for tests that need no terminal."""

import asyncio
import time

import pytest

from tui.app import LoopApp


def text_of(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(pilot, wanted, timeout=60):
    """Return the screen's text once it holds `wanted`, or once `wanted(text)` is true."""
    matches = wanted if callable(wanted) else lambda text: wanted in text
    deadline = time.monotonic() + timeout
    while not matches(text := text_of(pilot.app)):
        if time.monotonic() > deadline:
            pytest.fail(f"never showed {wanted!r}:\n{text}")
        await pilot.pause(0.02)
    return text


def drive(control, script, size=(80, 24), beside=()):
    async def run():
        async with LoopApp(control, *beside).run_test(size=size) as pilot:
            await script(pilot)

    asyncio.run(run())


def row(screen, lane):
    """The lane's line in the table."""
    return next((line for line in screen.split("\n") if line[1:].startswith(f"{lane} ") and line[0] in " ▌"), "")
