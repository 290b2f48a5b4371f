"""The adapter for any program with plain text output. The exit status decides the outcome; the cost is unknown."""

import re
from collections import deque

from lanes.model.events import Event
from lanes.settings.agent import AgentSettings
from lanes.util.errors import UsageError
from lanes.util.text import last_line
from runners.agents.base import AccessLevel, Agent, AgentReport, Meter
from runners.agents.error_messages import describe_exit, match_known_error

NOT_RUNNABLE = (126, 127)  # the exit statuses of a shell or `env` that cannot run the program
_USAGE_ERROR = re.compile(r"(?ims)^usage: .*^(?:[\w. -]+: )?error: ")  # it does not accept its command line


def parse_text_events(line: bytes) -> list[Event]:
    # A progress bar redraws its line with carriage returns; keep only the last version.
    text = line.decode("utf-8", "replace").rstrip().rpartition("\r")[2]
    return [Event("text", text)] if text else []


class TextMeter(Meter):
    """The meter for plain text output. It keeps the last lines, to find the cause of a failure."""

    def __init__(self) -> None:
        self.last_lines: deque[bytes] = deque(maxlen=200)

    def feed(self, line: bytes) -> None:
        if line.strip():
            self.last_lines.append(line[:2000])

    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        stdout = b"\n".join(self.last_lines).decode("utf-8", "replace")
        if status == 0:
            return AgentReport("success", last_line(stdout), final_message=stdout)
        if known_error := match_known_error(stderr, now) or match_known_error(stdout, now):
            return known_error
        detail = ": ".join(filter(None, (describe_exit(status), last_line(stderr) or last_line(stdout))))
        never_began = not stdout and (status in NOT_RUNNABLE or (status == 2 and _USAGE_ERROR.search(stderr[-8000:])))
        return AgentReport("launch_error" if never_began else "failed", detail)


class TextAgent(Agent):
    """An agent with plain text output. It has no default command line, so the settings must give a `command`."""

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: AccessLevel = "work") -> list[str]:
        raise UsageError("an agent whose output is text needs a `command`")

    def parse_events(self, line: bytes) -> list[Event]:
        return parse_text_events(line)

    def create_meter(self) -> TextMeter:
        return TextMeter()


ADAPTER = TextAgent()
