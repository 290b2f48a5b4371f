"""Converts lines of opencode's output stream to log events. opencode reports a tool call only after it ends."""

from lanes.model.events import Event, with_command
from lanes.util.text import format_count, last_line, one_line
from lanes.util.times import format_exact_duration
from runners.agents.json_fields import JsonFields
from runners.agents.text import parse_text_events

_SUBJECT_KEYS = ("command", "filePath", "pattern", "url", "query", "description", "name")
_MAX_TIMESTAMP = 4e9  # Unix seconds; later times are treated as invalid


def parse_events(line: bytes) -> list[Event]:
    message = JsonFields.parse(line)
    part, at = message["part"], timestamp_of(message, "timestamp")
    match message.text("type"):
        case "":
            return parse_text_events(line)
        case "text" | "reasoning" as kind if text := part.text("text").strip():
            return [Event("text" if kind == "text" else "thinking", text, at)]
        case "tool_use":
            state, call_id = part["state"], part.text("callID")
            failed = state.text("status") == "error" or state["metadata"].raw.get("exit") not in (0, None)
            event = Event(
                "tool", tool_subject(state), timestamp_of(state["time"], "start") or at, tool_name(part), call_id
            )
            return [
                with_command(event, state["input"].text("command")),
                Event(
                    "result",
                    _result_summary(state),
                    at,
                    "",
                    call_id,
                    failed,
                    output=state.text("error") or state.text("output"),
                ),
            ]
        case "retry":  # from our plugin
            wait = format_exact_duration(max(0, (timestamp_of(message, "next") or 0) - at) if at else 0)
            return [
                Event("retry", f"retry {message.count('attempt')} in {wait}: {one_line(message.text('message'))}", at)
            ]
        case "error":
            return [Event("bad", one_line(error_text(message["error"])), at)]
    return []


def timestamp_of(fields: JsonFields, key: str) -> float | None:
    """Return a timestamp field, given in milliseconds, as Unix seconds. Return None if it is missing or invalid."""
    seconds = (fields.number(key) or 0) / 1000
    return seconds if 0 < seconds < _MAX_TIMESTAMP else None


def error_text(error: JsonFields) -> str:
    return error["data"].text("message") or error.text("name")


def tool_name(part: JsonFields) -> str:
    return one_line(part.text("tool"), 30).capitalize()


def tool_subject(state: JsonFields) -> str:
    """Return one line that says what a tool call acts on, such as its command or file path."""
    return one_line(next(filter(None, map(state["input"].text, _SUBJECT_KEYS)), "") or state.text("title"))


def _result_summary(state: JsonFields) -> str:
    details = state["metadata"]
    if error := state.text("error"):
        return one_line(error)
    if change := details["filediff"]:
        return f"+{change.count('additions')} −{change.count('deletions')}"
    if content := state["input"].text("content"):
        return f"+{len(content.splitlines())}"
    if lines := details["display"].count("totalLines"):
        return format_count(lines, "line")
    # `output` also holds what the hooks added for the model.
    output = details.text("output") or state.text("output").partition("</task_result>")[0]
    return last_line(output).strip("= ")
