"""Runs a program on its own pty and observes it as an operator would, optionally over a slow connection."""

import fcntl
import os
import random
import select
import subprocess
import termios
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from benchmarks.figures import MeasurementError
from benchmarks.processes import cpu_seconds

COLUMNS, ROWS = 120, 40
PACKET = 1400


class ProcessLoad(NamedTuple):
    """CPU use and terminal output, averaged over a period."""

    cpu: float  # per cent of one core, for the program on the terminal
    total_cpu: float  # with the other processes
    bytes_per_second: float


class BenchTerminal:
    """A running program and its pty.

    Text is searched for in the raw output, so it must be drawn in one style and in one piece.
    """

    def __init__(self, argv: Sequence[str | Path], folder: Path, env: Mapping[str, str]) -> None:
        self._pty, child_end = os.openpty()
        termios.tcsetwinsize(child_end, (ROWS, COLUMNS))
        self.rate_limit: float | None = None  # bytes a second; None means unlimited
        self.output = bytearray()
        self._began = time.monotonic()
        self._child = subprocess.Popen(
            argv,
            cwd=folder,
            env=env,
            stdin=child_end,
            stdout=child_end,
            stderr=child_end,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(child_end)
        self.process = psutil.Process(self._child.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.wait()
        os.close(self._pty)

    def press(self, keys: str) -> None:
        os.write(self._pty, keys.encode())

    def read_for(self, seconds: float) -> None:
        """Read the program's output for this many seconds."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._read(left)

    def wait_for(self, text: str, timeout: float = 60) -> float:
        """Wait until the program next draws the text, and return the milliseconds since it started."""
        sought, start, end = text.encode(), len(self.output), time.monotonic() + timeout
        while self.output.find(sought, start) < 0:
            if (left := end - time.monotonic()) <= 0:
                raise MeasurementError(f"{text!r} was not drawn in {timeout:g} s")
            start = max(start, len(self.output) - len(sought))
            self._read(left)
        return self.elapsed_ms()

    def elapsed_ms(self) -> float:
        """Return the milliseconds since the program started."""
        return (time.monotonic() - self._began) * 1000

    def measure_delays(self, act: Callable[[str], object], steps: Iterable[tuple[str, str]], gap: float) -> list[float]:
        """For each (cause, effect) step, return the milliseconds from `act(cause)` until `effect` is drawn."""
        delays = []
        for cause, effect in steps:
            self.read_for(gap * random.uniform(0.75, 1.25))  # so as not to fall into step with a timer
            began = self.elapsed_ms()
            act(cause)
            delays.append(self.wait_for(effect, 20) - began)
        return delays

    def measure_answer(self, keys: str, quiet: float = 0.2) -> float:
        """Press the keys, and return the milliseconds until the last output before a pause of `quiet` seconds."""
        began = answered = self.elapsed_ms()
        self.press(keys)
        while select.select([self._pty], [], [], quiet if answered > began else 20)[0]:
            self._read(0)
            answered = self.elapsed_ms()
        if answered == began:
            raise MeasurementError(f"nothing was drawn after {keys!r}")
        return answered - began

    def measure_load(self, seconds: float, others: Sequence[psutil.Process] = ()) -> ProcessLoad:
        """Measure the program, and the `others` with it, for this many seconds."""

        def totals() -> tuple[float, ...]:
            own = cpu_seconds([self.process])
            return 100 * own, 100 * (own + cpu_seconds(others)), len(self.output)

        before = totals()
        self.read_for(seconds)
        return ProcessLoad(*((after - start) / seconds for start, after in zip(before, totals(), strict=True)))

    def wait_until_idle(self) -> None:
        """Wait until the program's CPU use shows that its background work is done."""
        while self.measure_load(0.3).cpu > 15:
            if self.elapsed_ms() > 120_000:
                raise MeasurementError("the program never came to rest")

    def _read(self, timeout: float) -> None:
        if not select.select([self._pty], [], [], timeout)[0]:
            return
        try:
            data = os.read(self._pty, PACKET if self.rate_limit else 2**16)
        except OSError:
            raise MeasurementError(f"the program ended, with {bytes(self.output[-300:])!r}") from None
        if self.rate_limit:
            time.sleep(len(data) / self.rate_limit)
        self.output += data
