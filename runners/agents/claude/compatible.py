"""Parses the output of Cursor and Grok Build, which follows Claude Code's format."""

from collections.abc import Sequence

from msgspec import structs

from lanes.model.events import Event
from lanes.util.text import one_line
from runners.agents.base import AgentReport
from runners.agents.claude import events as claude
from runners.agents.claude.meter import ClaudeMeter
from runners.agents.json_fields import JsonFields


def parse_events(line: bytes) -> list[Event]:
    message = JsonFields.parse(line)
    if message.text("type") != "tool_call":
        return claude.parse_events(line)
    # Cursor's own format: {"shellToolCall": {"args": …, "result": …}}
    name = next(iter(message["tool_call"].raw), "")
    call, call_id = message["tool_call"][name], message.text("call_id")
    if message.text("subtype") == "started":
        return [
            Event("tool", claude.tool_subject(call["args"]), None, one_line(name.removesuffix("ToolCall"), 30), call_id)
        ]
    result = call["result"]
    outcome = result[next(iter(result.raw), "")]
    output = "\n".join(filter(None, map(outcome.text, outcome.raw)))
    return [Event("result", "", None, "", call_id, bool(result) and "success" not in result.raw, output=output)]


class ClaudeCompatibleMeter(ClaudeMeter):
    """The meter for agents that imitate Claude Code's output."""

    usage_spellings = (
        *ClaudeMeter.usage_spellings,
        ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"),  # Cursor's
    )

    def prints_before_first_call(self, argv: Sequence[str]) -> bool:
        return False  # an imitation may not

    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        """Return the report with a cost or token count of zero treated as unknown, which is what it may mean."""
        report = super().report(status, stderr, now)
        tokens = report.tokens if report.tokens and report.tokens.total else None
        return structs.replace(report, usd=report.usd or None, tokens=tokens)
