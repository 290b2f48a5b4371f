"""Converts lines of Claude Code's output stream to log events."""

from lanes.model.events import Event, with_command
from lanes.util.text import first_line, format_count, last_line, one_line
from lanes.util.times import format_exact_duration, parse_iso
from runners.agents.json_fields import JsonFields
from runners.agents.text import parse_text_events
from runners.hooks.registration import LESSON_PREFIX, NOTE_PREFIX

_SUBJECT_KEYS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description", "subject", "skill")


def parse_events(line: bytes) -> list[Event]:
    message = JsonFields.parse(line)
    kind = message.text("type")
    if not kind:
        return parse_text_events(line)
    if kind == "stream_event":
        return []
    at = parse_iso(message.text("timestamp") or message.text("written_at"))
    if kind in ("assistant", "user"):
        events = (_block_event(kind, block, message, at) for block in message["message"].objects("content"))
        return [event for event in events if event]
    if message.text("subtype") == "api_retry":
        cause = " ".join(str(part) for part in (message.count("error_status"), message.text("error")) if part)
        attempt = f"{message.count('attempt')}/{message.count('max_retries')}"
        return [
            Event(
                "retry",
                f"retry {attempt} in {format_exact_duration(message.count('retry_delay_ms') / 1000)}: {cause}",
                at,
            )
        ]
    if failure := describe_hook_failure(message):
        return [Event("bad", failure, at)]
    if message.text("subtype") == "hook_response":
        notes = [
            line.removeprefix(NOTE_PREFIX)
            for line in message.text("stderr").split("\n")
            if line.startswith(NOTE_PREFIX)
        ]
        return [
            Event("lesson" if text.startswith(LESSON_PREFIX) else "retry", text.removeprefix(LESSON_PREFIX), at)
            for text in notes
        ]
    if message.text("subtype") == "compact_boundary":
        return [Event("note", "context compacted", at)]
    if (limit := message["rate_limit_info"]).text("status") == "allowed_warning":
        window = limit.text("rateLimitType").replace("_", "-")
        return [Event("retry", f"{limit.number('utilization') or 0:.0%} of the {window} usage limit is used", at)]
    if is_on_extra_usage(limit):
        return [Event("retry", "the usage limit is reached; it works on with extra usage, which is billed", at)]
    return []


def is_on_extra_usage(rate_limit: JsonFields) -> bool:
    """Return whether the subscription's limit is reached and Claude Code works on, billed by the token."""
    return rate_limit.flag("isUsingOverage")


def describe_hook_failure(message: JsonFields) -> str | None:
    """Describe the hook failure that `message` reports, or return None if it reports none.

    Exit status 2 is a deliberate denial, not a failure. After any other error, Claude Code lets the action through.
    """
    outcome, status = message.text("outcome"), message.count("exit_code")
    if message.text("subtype") != "hook_response" or outcome not in ("error", "cancelled") or status == 2:
        return None
    cause = "timed out" if outcome == "cancelled" else last_line(message.text("stderr")) or f"exit {status}"
    return f"the {one_line(message.text('hook_event'), 30)} hook broke and let the action through: {cause}"


def tool_subject(tool_input: JsonFields) -> str:
    """Return one line that says what a tool call acts on, such as its command or file path."""
    candidates = (tool_input.text(key) for key in (*_SUBJECT_KEYS, *tool_input.raw))
    return one_line(next(filter(None, candidates), ""))


def _block_event(role: str, block: JsonFields, message: JsonFields, at: float | None) -> Event | None:
    nested = bool(message.text("parent_tool_use_id"))
    match role, block.text("type"):
        case "assistant", "text" if text := block.text("text").strip():
            return Event("bad" if message.text("error") else "text", text, at, nested=nested)
        case "assistant", "thinking" if text := block.text("thinking").strip():
            return Event("thinking", text, at, nested=nested)
        case "assistant", "tool_use":
            name = one_line(block.text("name"), 30)
            event = Event("tool", tool_subject(block["input"]), at, name, block.text("id"), nested=nested)
            return with_command(event, block["input"].text("command"))
        case "user", "tool_result":
            output = block.text("content") or "\n".join(part.text("text") for part in block.objects("content"))
            details, call_id = message["tool_use_result"], block.text("tool_use_id")
            summary, patch = _result_summary(block, details, output), "\n".join(_changed_lines(details))
            return Event(
                "result", summary, at, "", call_id, block.flag("is_error"), nested, f"{output}\n{patch}".strip("\n")
            )
    return None


def _changed_lines(details: JsonFields) -> list[str]:
    return [line for hunk in details.objects("structuredPatch") for line in hunk.texts("lines")]


def _result_summary(block: JsonFields, details: JsonFields, output: str) -> str:
    if block.flag("is_error"):
        return last_line(output.replace("<tool_use_error>", "").replace("</tool_use_error>", "")).strip("= ")
    if sha := details["gitOperation"]["commit"].text("sha"):
        return f"commit {sha[:7]}"
    if details.text("type") == "create":
        return f"+{len(details.text('content').splitlines())}"
    if changes := [line[:1] for line in _changed_lines(details)]:
        return f"+{changes.count('+')} −{changes.count('-')}"
    if details["file"]:
        return format_count(details["file"].count("numLines"), "line")
    if details.text("agentId"):
        return first_line("\n".join(part.text("text") for part in details.objects("content")))
    return "" if "stdout" in details.raw and not details.text("stdout") else last_line(output).strip("= ")
