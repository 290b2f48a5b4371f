"""Parses the output of Gemini CLI."""

from msgspec import structs

from lanes.events import Event
from lanes.model import Outcome, Tokens
from lanes.text import last_line, one_line, plain
from runners.agents.base import Report
from runners.agents.claude.events import subject_of
from runners.agents.complaints import read_api_error
from runners.agents.fields import Fields
from runners.agents.stream import StreamMeter
from runners.agents.text import text_events

_BY_STATUS: dict[int | None, Outcome] = {42: "launch_error", 53: "max_turns"}


def read_events(line: bytes) -> list[Event]:
    message = Fields.parse(line)
    call = message.text("tool_id")
    match message.text("type"):
        case "":
            return text_events(line)
        case "message" if message.text("role") == "assistant" and (text := message.text("content").strip()):
            return [Event("text", text)]
        case "tool_use":
            return [
                Event("tool", subject_of(message["parameters"]), None, one_line(message.text("tool_name"), 30), call)
            ]
        case "tool_result":
            output = message["error"].text("message") or message.text("output")
            return [
                Event("result", last_line(output), None, "", call, message.text("status") == "error", output=output)
            ]
        case "error":
            return [Event("bad", one_line(message.text("message")))]
    return []


class GeminiMeter(StreamMeter):
    """The meter for Gemini CLI, which reports tokens but no cost."""

    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []  # the assistant's text since its last tool call
        self._result = Fields(None)

    def take(self, kind: str, message: Fields) -> None:
        if kind == "message" and message.text("role") == "assistant":
            self._pieces.append(message.text("content"))
        elif kind == "tool_use":
            self._pieces.clear()
        elif kind == "result":
            self.finished, self._result = True, message

    def report(self, status: int | None, stderr: str, now: float) -> Report:
        words, stats = plain("".join(self._pieces)), self._result["stats"]
        if not self.finished:
            ending = self.without_result(status, stderr, now)
        elif self._result.text("status") == "success":
            ending = Report("success", last_line(words))
        else:
            ending = read_api_error(self._result["error"].text("message"), 0, now)
        cached = stats.count("cached")
        tokens = Tokens(max(0, stats.count("input_tokens") - cached), stats.count("output_tokens"), cached)
        outcome = _BY_STATUS.get(status, ending.outcome)
        return structs.replace(ending, outcome=outcome, tokens=tokens if tokens.total else None, words=words)
