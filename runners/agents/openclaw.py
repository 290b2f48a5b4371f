"""The adapter for OpenClaw, whose output is one JSON object at the end of the run, on one line or several."""

from msgspec import structs

from lanes.model.types import Tokens
from lanes.util.text import last_line, to_printable
from runners.agents.base import AgentReport
from runners.agents.error_messages import classify_api_error
from runners.agents.json_fields import JsonFields
from runners.agents.preset import PresetAgent
from runners.agents.text import TextMeter, parse_text_events

_MAX_RESULT_BYTES = 2**24


class OpenclawMeter(TextMeter):
    """The meter for OpenClaw. It treats the output as plain text if there is no result object."""

    def __init__(self) -> None:
        super().__init__()
        self._result_json = bytearray()

    def feed(self, line: bytes) -> None:
        super().feed(line)
        if line.startswith(b"{"):
            self._result_json.clear()
        if len(self._result_json) < _MAX_RESULT_BYTES:
            self._result_json += line

    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        result = JsonFields.parse(bytes(self._result_json))
        if "ok" not in result.raw:
            return super().report(status, stderr, now)
        final_message = to_printable(result.text("final"))
        if result.flag("ok"):
            report = AgentReport("success", last_line(final_message))
        elif result.text("status") == "timeout":
            report = AgentReport("timeout", "it ran past its own deadline")
        else:
            report = classify_api_error(result["error"].text("message") or final_message or stderr, 0, now)
        tokens = Tokens(*map(result["usage"].count, ("input", "output", "cacheRead", "cacheWrite")))
        usd = result.number("costUsd") or None
        return structs.replace(report, tokens=tokens if tokens.total else None, usd=usd, final_message=final_message)


ADAPTER = PresetAgent(
    # Raise its own ten-minute timeout, so that `max_run` is the limit that applies.
    command_line="openclaw agent exec --message-file {prompt_file} --cwd {workspace} --json --timeout 86400",
    auto_approve_args="",
    event_parser=parse_text_events,
    meter_factory=OpenclawMeter,
)
