"""Shows the app on a terminal that may vanish at any moment, as it does when an SSH link drops."""

import asyncio
import os
import select
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from textual.drivers.linux_driver import LinuxDriver

from runners.fleet import AnyControl
from tui.app import LoopApp
from tui.frugal_app import FrugalApp
from tui.preferences import Preferences

MOST_THREADS = 64  # so that calls which wait for a slow link leave some for the other repositories


class _Output:
    """A write to a dead terminal would end Textual's writer thread, and the app would then wait for it for ever."""

    def __init__(self) -> None:
        assert sys.__stdout__
        self._stream = sys.__stdout__

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def fileno(self) -> int:
        return self._stream.fileno()


class _Driver(LinuxDriver):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._file = _Output()  # type: ignore[assignment]

    def _sigcont_application(self, *args: object) -> None:
        # A hang-up sends SIGCONT too, and the threads of a second start would keep the process alive.
        if self._must_signal_resume:
            super()._sigcont_application(*args)

    def run_input_thread(self) -> None:
        while not self.exit_event.is_set():
            try:
                super().run_input_thread()
            except UnicodeDecodeError:
                continue  # a key of a Latin-1 keyboard
            except OSError:
                return  # the terminal is gone, which `_await_hang_up` sees too


def show(*controls: AnyControl, preferences: Preferences, label: str = "") -> int:
    app = FrugalApp(*controls, label=label, driver=_Driver, preferences=preferences)
    endings = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)
    handlers = [signal.getsignal(number) for number in endings]

    async def run() -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(MOST_THREADS))
        for number in endings:
            loop.add_signal_handler(number, app.exit)
        threading.Thread(target=_await_hang_up, args=(loop, app), daemon=True).start()
        await app.run_async(mouse=preferences.mouse)

    try:
        asyncio.run(run())
    finally:
        for number, handler in zip(endings, handlers, strict=True):
            signal.signal(number, handler)
    return app.return_code or 0


def _await_hang_up(loop: asyncio.AbstractEventLoop, app: LoopApp) -> None:
    """SIGHUP may be ignored, or never sent. Textual would then read the end of its input again and again."""
    watch = select.poll()
    watch.register(0, select.POLLHUP)
    if any(events & select.POLLNVAL for _, events in watch.poll()):
        return  # macOS cannot poll a terminal
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    with suppress(RuntimeError):  # the app has ended already
        loop.call_soon_threadsafe(app.exit)
