"""A Textual driver that survives the loss of its terminal and does not wake up while idle."""

import codecs
import os
import select
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

# After a key the parser needs ticks for a while, to tell Esc from the start of a sequence.
TICK_SECONDS, TICK_AFTER_KEY_SECONDS = 0.1, 2.0


class _SafeOutput:
    """A stdout wrapper that ignores write errors.

    A write to a dead terminal would kill Textual's writer thread, and the app would then wait for that thread for ever.
    """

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


class _SelectableEvent(threading.Event):
    """A threading event that `select` can wait for."""

    def __init__(self) -> None:
        super().__init__()
        self._read_fd, self._write_fd = os.pipe()

    def set(self) -> None:
        if not self.is_set():
            super().set()
            os.write(self._write_fd, b".")

    def clear(self) -> None:
        if self.is_set():
            super().clear()
            os.read(self._read_fd, 1)

    def fileno(self) -> int:
        return self._read_fd


class TerminalDriver(LinuxDriver):
    """Textual's Linux driver, with safer output, signal handling and input."""

    exit_event: _SelectableEvent

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._file = _SafeOutput()  # type: ignore[assignment]
        self.exit_event = _SelectableEvent()

    def _sigtstp_application(self, *args: object) -> None:
        stop = super()._sigtstp_application
        # Deferred, because inside the signal handler it could wait for a lock that the interrupted code holds.
        if self._auto_restart:
            self._loop.call_soon_threadsafe(stop)
        else:
            stop()

    def _sigcont_application(self, *args: object) -> None:
        # A hang-up sends SIGCONT too, and the threads of a second start would keep the process alive.
        if self._must_signal_resume:
            super()._sigcont_application(*args)

    def run_input_thread(self) -> None:
        """Read and dispatch terminal input, blocking while there is none.

        Textual's own version wakes ten times a second, and dies on input that is not UTF-8, as from a Latin-1 keyboard.
        """
        parser, decode = XTermParser(), codecs.getincrementaldecoder("utf-8")("ignore").decode
        tick_until = 0.0
        with suppress(OSError):  # the terminal is gone, which ends the app in another way
            while not self.exit_event.is_set():
                timeout = TICK_SECONDS if time.monotonic() < tick_until else None
                if self.fileno in select.select([self.fileno, self.exit_event.fileno()], [], [], timeout)[0]:
                    if not (data := os.read(self.fileno, 4096)):
                        return
                    tick_until = time.monotonic() + TICK_AFTER_KEY_SECONDS
                    for message in parser.feed(text) if (text := decode(data)) else ():
                        self.process_message(message)
                for message in parser.tick():
                    self.process_message(message)
