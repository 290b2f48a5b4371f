"""The base class for meters of agents that write one JSON event per line."""

from abc import abstractmethod

from msgspec import structs

from lanes.util.text import last_line, one_line
from runners.agents.base import AgentReport, Meter, is_session_id
from runners.agents.json_fields import JsonFields
from runners.agents.text import TextMeter


class StreamMeter(Meter):
    """A meter that passes JSON events to `handle_event`, and keeps other lines to diagnose a failure."""

    session_field = ""  # of the events that name the session

    def __init__(self) -> None:
        self._text_meter = TextMeter()
        self._saw_event = False

    @abstractmethod
    def handle_event(self, kind: str, message: JsonFields) -> None:
        """Process one event. `kind` is its `type` field."""

    def feed(self, line: bytes) -> None:
        message = JsonFields.parse(line)
        if kind := message.text("type"):
            self._saw_event = True
            if not self.session and is_session_id(session := message.text(self.session_field)):
                self.session = session
            self.handle_event(kind, message)
        elif not line.startswith(b'{"'):  # skip truncated events: they may quote any error message
            self._text_meter.feed(line)

    def report_without_result(self, status: int | None, stderr: str, now: float) -> AgentReport:
        """Return the report for a run that ended with no result event, from its exit status and plain text."""
        report = self._text_meter.report(status, stderr, now)
        if report.outcome == "success":
            return AgentReport("failed", "it exited without a result")
        no_output = not self._saw_event and not self._text_meter.last_lines
        if report.outcome == "failed" and status in (1, 2) and no_output and stderr.strip():
            # A usage text may follow the cause.
            cause = next((line for line in stderr.split("\n") if line.lower().startswith("error")), "")
            return AgentReport("launch_error", one_line(cause) or last_line(stderr))
        return (
            structs.replace(report, outcome="failed")
            if report.outcome == "launch_error" and self._saw_event
            else report
        )
