"""The base class for meters of agents that write one JSON event per line."""

from abc import abstractmethod

from msgspec import structs

from lanes.text import last_line, one_line
from runners.agents.base import Meter, Report
from runners.agents.fields import Fields
from runners.agents.text import TextMeter


class StreamMeter(Meter):
    """A meter that passes JSON events to `handle_event`, and keeps other lines to diagnose a failure."""

    def __init__(self) -> None:
        self._prose = TextMeter()
        self._spoke = False

    @abstractmethod
    def take(self, kind: str, message: Fields) -> None:
        """Process one event. `kind` is its `type` field."""

    def feed(self, line: bytes) -> None:
        message = Fields.parse(line)
        if kind := message.text("type"):
            self._spoke = True
            self.take(kind, message)
        elif not line.startswith(b'{"'):  # skip truncated events: they may quote any error message
            self._prose.feed(line)

    def without_result(self, status: int | None, stderr: str, now: float) -> Report:
        """Return the report for a run that ended with no result event, from its exit status and plain text."""
        report = self._prose.report(status, stderr, now)
        if report.outcome == "success":
            return Report("failed", "it exited without a result")
        silent = not self._spoke and not self._prose.last_lines
        if report.outcome == "failed" and status in (1, 2) and silent and stderr.strip():
            # A usage text may follow the cause.
            cause = next((line for line in stderr.split("\n") if line.lower().startswith("error")), "")
            return Report("launch_error", one_line(cause) or last_line(stderr))
        return structs.replace(report, outcome="failed") if report.outcome == "launch_error" and self._spoke else report
