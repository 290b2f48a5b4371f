"""Converts lines of Claude Code's output stream to log events."""

from lanes.events import Event, with_command
from lanes.text import counted, first_line, last_line, one_line
from lanes.times import exact_span, parse_iso
from runners.agents.fields import Fields
from runners.agents.text import text_events
from runners.hooks.wiring import LESSON, NOTE

_SUBJECT_KEYS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description", "subject", "skill")


def read_events(line: bytes) -> list[Event]:
    message = Fields.parse(line)
    kind = message.text("type")
    if not kind:
        return text_events(line)
    if kind == "stream_event":
        return []
    at = parse_iso(message.text("timestamp") or message.text("written_at"))
    if kind in ("assistant", "user"):
        events = (_block(kind, block, message, at) for block in message["message"].each("content"))
        return [event for event in events if event]
    if message.text("subtype") == "api_retry":
        cause = " ".join(str(part) for part in (message.count("error_status"), message.text("error")) if part)
        attempt = f"{message.count('attempt')}/{message.count('max_retries')}"
        return [Event("retry", f"retry {attempt} in {exact_span(message.count('retry_delay_ms') / 1000)}: {cause}", at)]
    if broken := broken_hook(message):
        return [Event("bad", broken, at)]
    if message.text("subtype") == "hook_response":
        notes = [line.removeprefix(NOTE) for line in message.text("stderr").split("\n") if line.startswith(NOTE)]
        return [
            Event("lesson" if text.startswith(LESSON) else "retry", text.removeprefix(LESSON), at) for text in notes
        ]
    if message.text("subtype") == "compact_boundary":
        return [Event("note", "context compacted", at)]
    if (limit := message["rate_limit_info"]).text("status") == "allowed_warning":
        window = limit.text("rateLimitType").replace("_", "-")
        return [Event("retry", f"{limit.number('utilization') or 0:.0%} of the {window} usage limit is used", at)]
    return []


def broken_hook(message: Fields) -> str:
    """Describe the hook failure that `message` reports, or return "" if it reports none.

    Exit status 2 is a deliberate denial, not a failure. After any other error, Claude Code lets the action through.
    """
    outcome, status = message.text("outcome"), message.count("exit_code")
    if message.text("subtype") != "hook_response" or outcome not in ("error", "cancelled") or status == 2:
        return ""
    cause = "timed out" if outcome == "cancelled" else last_line(message.text("stderr")) or f"exit {status}"
    return f"the {one_line(message.text('hook_event'), 30)} hook broke and let the action through: {cause}"


def subject_of(tool_input: Fields) -> str:
    """Return one line that says what a tool call acts on, such as its command or file path."""
    named = (tool_input.text(key) for key in (*_SUBJECT_KEYS, *tool_input.raw))
    return one_line(next(filter(None, named), ""))


def _block(role: str, block: Fields, message: Fields, at: float | None) -> Event | None:
    nested = bool(message.text("parent_tool_use_id"))
    match role, block.text("type"):
        case "assistant", "text" if text := block.text("text").strip():
            return Event("bad" if message.text("error") else "text", text, at, nested=nested)
        case "assistant", "thinking" if text := block.text("thinking").strip():
            return Event("thinking", text, at, nested=nested)
        case "assistant", "tool_use":
            name = one_line(block.text("name"), 30)
            event = Event("tool", subject_of(block["input"]), at, name, block.text("id"), nested=nested)
            return with_command(event, block["input"].text("command"))
        case "user", "tool_result":
            output = block.text("content") or "\n".join(part.text("text") for part in block.each("content"))
            details, call = message["tool_use_result"], block.text("tool_use_id")
            summary, patch = _summary(block, details, output), "\n".join(_changed_lines(details))
            return Event(
                "result", summary, at, "", call, block.flag("is_error"), nested, f"{output}\n{patch}".strip("\n")
            )
    return None


def _changed_lines(details: Fields) -> list[str]:
    return [line for hunk in details.each("structuredPatch") for line in hunk.texts("lines")]


def _summary(block: Fields, details: Fields, output: str) -> str:
    if block.flag("is_error"):
        return last_line(output.replace("<tool_use_error>", "").replace("</tool_use_error>", "")).strip("= ")
    if sha := details["gitOperation"]["commit"].text("sha"):
        return f"commit {sha[:7]}"
    if details.text("type") == "create":
        return f"+{len(details.text('content').splitlines())}"
    if changes := [line[:1] for line in _changed_lines(details)]:
        return f"+{changes.count('+')} −{changes.count('-')}"
    if details["file"]:
        return counted(details["file"].count("numLines"), "line")
    if details.text("agentId"):
        return first_line("\n".join(part.text("text") for part in details.each("content")))
    return "" if "stdout" in details.raw and not details.text("stdout") else last_line(output).strip("= ")
