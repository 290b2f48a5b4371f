"""Runs an app on a terminal that may disappear at any moment, as it does when an SSH connection drops."""

import asyncio
import os
import select
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from textual.app import App

MAX_THREADS = 64  # so that calls waiting on a slow connection leave threads for the other repositories


def run_on_terminal(app: App[None], *, mouse: bool) -> int:
    """Run the app until it quits, is signalled or loses its terminal, and return its exit status."""
    exit_signals = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)
    handlers = [signal.getsignal(number) for number in exit_signals]

    async def run() -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(MAX_THREADS))
        for number in exit_signals:
            loop.add_signal_handler(number, app.exit)
        threading.Thread(target=_exit_on_hang_up, args=(loop, app), daemon=True).start()
        await app.run_async(mouse=mouse)

    try:
        asyncio.run(run())
    finally:
        for number, handler in zip(exit_signals, handlers, strict=True):
            signal.signal(number, handler)
    return app.return_code or 0


def _exit_on_hang_up(loop: asyncio.AbstractEventLoop, app: App[None]) -> None:
    """Block until the terminal hangs up, then exit the app. SIGHUP may be ignored or never sent."""
    poller = select.poll()
    poller.register(0, select.POLLHUP)
    if any(events & select.POLLNVAL for _, events in poller.poll()):
        return  # macOS cannot poll a terminal
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    with suppress(RuntimeError):  # the app has ended already
        loop.call_soon_threadsafe(app.exit)
