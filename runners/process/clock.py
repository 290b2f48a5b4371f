"""The supervisor's source of time."""

import time

from runners.process.wakeup import wait_readable


class Clock:
    """The real clock. Tests and the demo substitute their own."""

    def now(self) -> float:
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    def wait_readable(self, descriptor: int, seconds: float) -> None:
        """Wait until the descriptor is readable or `seconds` have passed. Use it only while nothing is running."""
        wait_readable([descriptor], seconds)

    def wait_beside_work(self, descriptor: int, seconds: float) -> None:
        """Wait likewise while other threads are at work, so that time must not jump ahead."""
        wait_readable([descriptor], seconds)
