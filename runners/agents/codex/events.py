"""Converts lines of Codex's output stream to log events."""

import re
import shlex

from lanes.model.events import Event, with_command
from lanes.util.text import last_line, one_line
from runners.agents.json_fields import JsonFields
from runners.agents.text import parse_text_events

RECONNECTING = "Reconnecting"


def parse_events(line: bytes) -> list[Event]:
    message = JsonFields.parse(line)
    match message.text("type"):
        case "":
            return parse_text_events(line)
        case "error" if message.text("message").startswith(RECONNECTING):
            return [Event("retry", one_line(message.text("message")))]
        case "turn.failed":  # an `error` event has said the same just before
            return [Event("bad", one_line(message["error"].text("message")))]
        case "item.started" if call := _tool_event(message["item"]):
            return [call]
        case "item.completed":
            return _completion_events(message["item"])
    return []


def _tool_event(item: JsonFields) -> Event | None:
    match item.text("type"):
        case "command_execution":
            name, subject = "Bash", _strip_shell_wrapper(item.text("command"))
        case "file_change":
            name, subject = "Edit", ", ".join(change.text("path") for change in item.objects("changes"))
        case "mcp_tool_call":
            name, subject = item.text("tool"), item.text("server")
        case "collab_tool_call":
            name, subject = item.text("tool"), item.text("prompt")
        case "web_search":
            name, subject = "WebSearch", item.text("query")
        case _:
            return None
    event = Event("tool", one_line(subject), None, one_line(name, 30), item.text("id"))
    return with_command(event, subject) if name == "Bash" else event


def _completion_events(item: JsonFields) -> list[Event]:
    match item.text("type"):
        case "agent_message" | "reasoning" as kind if text := item.text("text").strip():
            return [Event("thinking" if kind == "reasoning" else "text", text)]
        case "error":  # only ever a warning
            return [Event("note", one_line(item.text("message")))]
    if _tool_event(item) is None:
        return []
    failed = item.text("status") in ("failed", "declined") or item.raw.get("exit_code") not in (0, None)
    output = item.text("aggregated_output") or item["error"].text("message")
    summary = last_line(output).strip("= ")
    output = output or "\n".join(part.text("text") for part in item["result"].objects("content"))
    if failed and not summary:
        summary = f"exit {item.count('exit_code')}" if item.count("exit_code") else "failed"
    return [Event("result", summary, None, "", item.text("id"), failed, output=output)]


def _strip_shell_wrapper(command: str) -> str:
    """Return the command that the model wrote, without the `sh -c` that Codex wraps it in."""
    found = re.match(r"\S*sh -l?c (.*)", command[:20_000], re.DOTALL)
    try:
        return " ".join(shlex.split(found[1])) if found else command
    except ValueError:
        return command
