"""The adapter for Gemini CLI."""

import re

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
_HTTP_STATUS_BY_EXIT_STATUS: dict[int | None, int] = {
    status % 256: status for status in (400, 401, 403, 404, 413, 429, 500, 502, 503, 504)
}
_WRAPPED_ERROR = re.compile(r"\[API Error: (.*)\]", re.DOTALL)  # whatever its cause; general advice may follow
_RETRY_DELAY = re.compile(r"retry (?:in|after) (\d{1,7})(?:\.\d+)?s\b")
_LONGEST_RATE_LIMIT = 120  # seconds; a longer wait is a usage limit
_NOTICE = re.compile(r"YOLO mode|Warning:|Ripgrep|\s*$")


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
            if status in _OUTCOME_BY_EXIT_STATUS:  # its last line may be only advice
                cause = " ".join([line for line in stderr.split("\n") if not _NOTICE.match(line)][-2:])
                report = structs.replace(report, detail=one_line(cause) or report.detail)
        elif self._result.text("status") == "success":
            report = AgentReport("success", last_line(final_message))
        else:
            report = self._classify_error(self._result["error"].text("message"), status, now)
        cached = stats.count("cached")
        # Thinking is billed as output, but only the total includes it.
        output = max(stats.count("output_tokens"), stats.count("total_tokens") - stats.count("input_tokens"))
        tokens = Tokens(max(0, stats.count("input_tokens") - cached), output, cached)
        outcome = _OUTCOME_BY_EXIT_STATUS.get(status, report.outcome)
        return structs.replace(
            report, outcome=outcome, tokens=tokens if tokens.total else None, final_message=final_message
        )

    def _classify_error(self, message: str, status: int | None, now: float) -> AgentReport:
        wrapped = _WRAPPED_ERROR.match(message)
        text = wrapped[1] if wrapped else message
        # Google says this of every quota, also of one that refills each minute. A limit of 0 never refills.
        if "exceeded your current quota" in text and not re.search(r"limit: 0\b(?!\.\d)", text):
            seconds = int(delay[1]) if (delay := _RETRY_DELAY.search(text)) else 0
            if seconds > _LONGEST_RATE_LIMIT:
                return AgentReport("usage_limit", one_line(text), resets_at=now + seconds)
            return AgentReport("rate_limited", one_line(text))
        http_status = _HTTP_STATUS_BY_EXIT_STATUS.get(status, 0)
        report = classify_api_error(text, http_status, now, is_first_call=not self.has_responded)
        return structs.replace(report, outcome="api_error") if wrapped and report.outcome == "failed" else report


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
