"""Relays the operator's terminal to a pseudo-terminal on which another process runs a program, as ssh does."""

import fcntl
import os
import re
import select
import signal
import termios
import time
import tty
from collections.abc import Callable
from contextlib import suppress

import psutil

POLL_SECONDS = 0.1
_CHUNK = 2**16
# A program that was killed may have left these on: colours, a hidden cursor, the mouse, focus, pastes and key codes.
_RESET = b"\x1b[0m\x1b[?25h\x1b[?1000;1002;1003;1004;1006;2004;2031l\x1b[>4m"
_RESET_KEYS, _LEAVE_SCREEN = b"\x1b[<u", b"\x1b[?1049l"
_SWITCH = re.compile(rb"\x1b\[(?:\?1049([hl])|([<>])\d*u)")


class TerminalLost(Exception):
    """The operator's terminal has hung up."""


class TerminalRelay:
    """A pseudo-terminal with the size and the settings of ours. Closing it hangs up on whatever runs there."""

    def __init__(self, *, may_suspend: bool) -> None:
        """`may_suspend` is false under a suspended screen, which cannot tell whether a shell would continue it."""
        self._may_suspend = may_suspend
        self._master, self._slave = os.openpty()  # while we hold the slave, the master can be read without error
        self.path = os.ttyname(self._slave)
        self._settings = termios.tcgetattr(0)
        self._switches: dict[bytes, bool] = {}  # what undoes each mode, and whether the program has it on
        termios.tcsetattr(self._slave, termios.TCSANOW, self._settings)
        os.set_blocking(self._master, False)
        self._copy_size()

    def close(self) -> None:
        os.close(self._master)
        os.close(self._slave)

    def relay(self, goes_on: Callable[[], bool]) -> None:
        """Pass on every key, all output and each change of size for as long as `goes_on`. Raises TerminalLost."""
        earlier = signal.signal(signal.SIGWINCH, lambda *_: self._copy_size())
        try:
            self._copy_size()
            tty.setraw(0, termios.TCSANOW)
            self._pump(goes_on)
        except (OSError, termios.error) as error:
            raise TerminalLost from error
        finally:
            signal.signal(signal.SIGWINCH, earlier)
            with suppress(OSError, termios.error):
                _write_all(b"".join(undo for undo, is_on in self._switches.items() if is_on) + _RESET)
                termios.tcsetattr(0, termios.TCSAFLUSH, self._settings)

    def _pump(self, goes_on: Callable[[], bool]) -> None:
        typed, next_poll = b"", 0.0
        while True:
            readable, writable, _ = select.select([0, self._master], [self._master] if typed else [], [], POLL_SECONDS)
            if 0 in readable:
                if not (data := os.read(0, _CHUNK)):
                    raise TerminalLost
                typed += data
            if writable:
                with suppress(BlockingIOError):
                    typed = typed[os.write(self._master, typed) :]
            if self._master in readable:
                self._show_output()
            if time.monotonic() >= next_poll:
                if not goes_on():
                    return self._show_output()
                self._follow_suspension()
                next_poll = time.monotonic() + POLL_SECONDS

    def _show_output(self) -> None:
        with suppress(BlockingIOError):
            for _ in range(16):
                data = os.read(self._master, _CHUNK)
                for screen, keys in _SWITCH.findall(data):
                    self._switches[_LEAVE_SCREEN if screen else _RESET_KEYS] = screen == b"h" or keys == b">"
                _write_all(data)

    def _follow_suspension(self) -> None:
        """If the program has been stopped, as by Ctrl+Z, stop too, and continue it when the shell continues us.

        With no shell to return to, the system does not stop us, and so the program goes on at once.
        """
        try:
            group = os.tcgetpgrp(self._master)
            if group <= 0 or psutil.Process(group).status() != psutil.STATUS_STOPPED:
                return
        except (OSError, psutil.Error):
            return
        if self._may_suspend:
            self._show_output()
            termios.tcsetattr(0, termios.TCSADRAIN, self._settings)
            os.killpg(0, signal.SIGTSTP)
            tty.setraw(0, termios.TCSANOW)
            self._copy_size()
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGCONT)

    def _copy_size(self) -> None:
        with suppress(OSError):
            fcntl.ioctl(self._master, termios.TIOCSWINSZ, fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8)))


def _write_all(data: bytes) -> None:
    while data:
        select.select([], [1], [])
        with suppress(BlockingIOError):
            data = data[os.write(1, data) :]
