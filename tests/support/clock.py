"""A fake clock for a supervisor in the test's own process."""

from lanes.util.times import parse_iso
from runners.process.clock import Clock

LONGEST_TEST = 2 * 86400


class FakeClock(Clock):
    """A clock that advances only when the supervisor waits, and then at once. `on_idle` is called at each wait."""

    def __init__(self, start="2030-01-07T01:00:00Z", on_idle=lambda: None):
        self.start, self.elapsed, self.on_idle = parse_iso(start), 0.0, on_idle

    def now(self):
        return self.start + self.elapsed

    def monotonic(self):
        return self.elapsed

    def wait_readable(self, descriptor, seconds):
        assert self.elapsed < LONGEST_TEST, "the supervisor would wait for ever"
        self.elapsed += max(0, seconds)
        self.on_idle()
