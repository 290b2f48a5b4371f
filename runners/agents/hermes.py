"""The adapter for Hermes, whose output is plain text."""

import re

from lanes.model.types import Outcome
from lanes.util.text import one_line
from runners.agents.base import AgentReport
from runners.agents.error_messages import classify_api_error
from runners.agents.preset import PresetAgent
from runners.agents.text import TextMeter, parse_text_events

# It prints these before it calls any model.
_START_FAILURES: dict[str, Outcome] = {
    "It looks like Hermes isn't configured yet": "auth_error",
    "Failed to initialize agent:": "launch_error",
}
_PROVIDER_ERROR = re.compile(r"(?:API call failed.{0,30}: )?HTTP (\d{3}): ")
_SESSION_LINE = re.compile(r"^session_id: .*", re.MULTILINE)  # always the last on stderr, where it would hide the cause


class HermesMeter(TextMeter):
    """The meter for Hermes, which exits with 1 and explains on stdout when it or its provider fails."""

    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        lines = [line.decode("utf-8", "replace").strip() for line in self.last_lines] if status == 1 else []
        for index, line in enumerate(lines[:3]):  # a warning may come first
            for start, outcome in _START_FAILURES.items():
                if line.startswith(start):
                    return AgentReport(outcome, one_line(" ".join(lines[index : index + 2])))
        if lines and (error := _PROVIDER_ERROR.match(lines[-1])):
            return classify_api_error(lines[-1], int(error[1]), now)
        return super().report(status, _SESSION_LINE.sub("", stderr), now)


ADAPTER = PresetAgent(
    command_line="hermes chat --quiet -q {prompt}",
    auto_approve_args="--yolo",
    event_parser=parse_text_events,
    meter_factory=HermesMeter,
)
