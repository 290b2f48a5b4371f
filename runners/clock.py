"""Time, as a thing that can be replaced."""

import select
import time


class Clock:
    def now(self) -> float:
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    def idle(self, descriptor: int, seconds: float) -> None:
        """Pass time in which nothing is running, until the descriptor can be read."""
        select.select([descriptor], [], [], max(0, seconds))
