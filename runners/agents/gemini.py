"""The adapter for Gemini CLI."""

from msgspec import structs

from lanes.model.events import Event
from lanes.model.types import Outcome, Tokens
from lanes.util.text import last_line, one_line, to_printable
from runners.agents.base import AgentReport
from runners.agents.claude.events import tool_subject
from runners.agents.error_messages import classify_api_error
from runners.agents.json_fields import JsonFields
from runners.agents.preset import PresetAgent
from runners.agents.sandbox_needs import GOOGLE_CLOUD
from runners.agents.stream_meter import StreamMeter
from runners.agents.text import parse_text_events

_OUTCOME_BY_EXIT_STATUS: dict[int | None, Outcome] = {
    41: "auth_error",
    42: "launch_error",  # its input
    52: "launch_error",  # its settings
    53: "max_turns",
    55: "launch_error",  # the folder is not trusted
}


def parse_events(line: bytes) -> list[Event]:
    message = JsonFields.parse(line)
    call_id = message.text("tool_id")
    match message.text("type"):
        case "":
            return parse_text_events(line)
        case "message" if message.text("role") == "assistant" and (text := message.text("content")):
            return [Event("text", text, is_chunk=True)]
        case "tool_use":
            return [
                Event(
                    "tool", tool_subject(message["parameters"]), None, one_line(message.text("tool_name"), 30), call_id
                )
            ]
        case "tool_result":
            output = message["error"].text("message") or message.text("output")
            return [
                Event("result", last_line(output), None, "", call_id, message.text("status") == "error", output=output)
            ]
        case "error":
            return [Event("bad", one_line(message.text("message")))]
    return []


class GeminiMeter(StreamMeter):
    """The meter for Gemini CLI, which reports tokens but no cost."""

    def __init__(self) -> None:
        super().__init__()
        self._text_chunks: list[str] = []  # the assistant's text since its last tool call
        self._result = JsonFields(None)

    def handle_event(self, kind: str, message: JsonFields) -> None:
        if kind == "message" and message.text("role") == "assistant":
            self._text_chunks.append(message.text("content"))
            self.has_responded = True
        elif kind == "tool_use":
            self.has_responded = True
            self._text_chunks.clear()
        elif kind == "result":
            self.finished, self._result = True, message

    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        final_message, stats = to_printable("".join(self._text_chunks)), self._result["stats"]
        if not self.finished:
            report = self.report_without_result(status, stderr, now)
        elif self._result.text("status") == "success":
            report = AgentReport("success", last_line(final_message))
        else:
            error = self._result["error"].text("message")
            report = classify_api_error(error, 0, now, is_first_call=not self.has_responded)
        cached = stats.count("cached")
        # Thinking is billed as output, but only the total includes it.
        output = max(stats.count("output_tokens"), stats.count("total_tokens") - stats.count("input_tokens"))
        tokens = Tokens(max(0, stats.count("input_tokens") - cached), output, cached)
        outcome = _OUTCOME_BY_EXIT_STATUS.get(status, report.outcome)
        return structs.replace(
            report, outcome=outcome, tokens=tokens if tokens.total else None, final_message=final_message
        )


ADAPTER = PresetAgent(
    command_line="gemini -p {prompt} --output-format stream-json",
    auto_approve_args="--approval-mode=yolo",
    auto_approve_env={"GEMINI_CLI_TRUST_WORKSPACE": "true"},  # it does not auto-approve in an untrusted folder
    event_parser=parse_events,
    meter_factory=GeminiMeter,
    providers={"GOOGLE_GENAI_USE_VERTEXAI": GOOGLE_CLOUD},
    npm_package="@google/gemini-cli",
    secret_variables=("GEMINI_API_KEY",),
)
