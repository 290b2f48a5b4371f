"""The PostToolUse hook: gives the agent lint errors, matching lessons, and reminders to wrap up or hand off."""

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from lanes.util.globs import matches
from runners.hooks.call import MAX_OUTPUT_BYTES, HookCall, HookReply

EDIT_TIMEOUT = 30
HANDOFF_SHARE = 0.55
DEFAULT_CONTEXT_WINDOW = 200_000
MAX_LESSONS = 3  # per hook call; the rest are delivered when they next match
_TRANSCRIPT_TAIL = 512 * 1024
_CONTEXT_TOKEN_KEYS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MALFORMED_LINE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_SANDBOX_ERROR = r"(?i)[:\]] (?:Read-only file system|Operation not permitted)\b"


def after_tool(call: HookCall) -> HookReply:
    if "turn_id" in call.fields and re.search(_SANDBOX_ERROR, _tool_output(call)[-300:]):
        # Codex leaves such a command out of its stream. Its own sandbox is in use only where ours is not.
        remedy = "" if call.config.is_confined else "; `agent: {permissions: skip}` allows it"
        call.log.add("sandboxed", command=call.command[:1000], remedy=remedy)
    lint_messages = [text for path in call.edited_paths for text in _format_and_lint(call, path)]
    return call.context_reply(
        [
            *call.explain_denials(_tool_output(call)[-MAX_OUTPUT_BYTES:]),
            *lint_messages,
            *deliver_lessons(call, "\n".join([_tool_output(call), *lint_messages])),
            *_reminders(call),
        ]
    )


def deliver_lessons(call: HookCall, output: str) -> list[str]:
    """Return the texts of the lessons that this call triggers and that the agent has not been given yet.

    Log each delivery, and each error that recurs although its lesson was already delivered.
    """
    paths = list(filter(None, map(call.config.relative_path, call.paths)))
    lessons: list[str] = []
    agent_id = str(call.fields.get("agent_id") or "")
    for trigger in call.config.lesson_triggers:
        error_matched = trigger.matches_error(output)
        if error_matched and call.log.was_delivered(trigger, agent_id):
            call.log.add("recurred", id=trigger.id)
        cause = trigger.describe_match(output if error_matched else "", paths, call.command)
        if cause and len(lessons) < MAX_LESSONS and call.log.mark_delivered(trigger, cause, agent_id):
            lessons.append(trigger.message)
            call.notify_operator(f"{trigger.title}  {trigger.text.partition(chr(10))[0][:200]}", is_lesson=True)
    return lessons


def _tool_output(call: HookCall) -> str:
    """Return the tool output in which to look for errors.

    Successful commands that mention `.ai/` are skipped, because the lane's notes there quote old errors.
    """
    if ".ai/" in call.command and "error" not in call.fields:
        return ""
    response = call.fields.get("tool_response")
    if isinstance(response, str) and call.tool == "Bash":
        return response
    streams = (response.get("stdout"), response.get("stderr")) if isinstance(response, dict) else ()
    return "\n".join(str(text) for text in (call.fields.get("error"), *streams) if text)


def _format_and_lint(call: HookCall, absolute: str) -> Iterator[str]:
    """Run the `after_edit` commands on an edited file, and yield messages about a failure or a reformat."""
    path, file = call.config.relative_path(absolute), Path(absolute)
    if path is None or "error" in call.fields or not os.path.isfile(file):  # noqa: PTH113 - never raises
        return
    lines = [
        line for glob, lines in call.config.after_edit.items() if matches(path, (glob, f"**/{glob}")) for line in lines
    ]
    before = file.read_bytes() if lines else b""
    for line in lines:
        if failure := call.run_shell(line, EDIT_TIMEOUT, FILE=f"./{path}"):
            call.notify_operator(f"lint errors in {path} were handed back")
            yield f"After your edit of {path}, {failure.text}"
            break
    if lines and file.is_file() and file.read_bytes() != before:
        yield f"{path} was formatted after your edit; read it again before you edit it."


def _reminders(call: HookCall) -> Iterator[str]:
    """Yield the reminders to wrap up and to hand off when they are due, each at most once per run."""
    config, log = call.config, call.log
    if call.fields.get("agent_id") or not config.task:
        return  # a sub-agent can neither wrap up nor hand off
    handoff = f"get the checks green, {config.handoff_step}, commit, and end the run."
    if config.wrap_up_at is not None and time.monotonic() >= config.wrap_up_at and log.mark_once("wrap-up"):
        call.notify_operator("reminded to wrap up")
        yield f"Time to wrap up: this run will soon be stopped. Begin nothing new; {handoff}"
    if not log.is_marked("handoff") and (share := _context_share(call)) >= HANDOFF_SHARE and log.mark_once("handoff"):
        call.notify_operator(f"reminded to hand off, at {share:.0%} of its context")
        yield f"Time to hand off: {share:.0%} of your context is used. Finish the step in hand, {handoff}"


def _context_share(call: HookCall) -> float:
    """Return the fraction of the context window in use according to the transcript, or 0 if unknown."""
    window = (call.fields.get("context_window") or {}).get("context_window_size") or DEFAULT_CONTEXT_WINDOW
    try:
        with Path(call.fields.get("transcript_path") or os.devnull).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL))
            lines = file.read().split(b"\n")
    except (OSError, ValueError):
        return 0
    for line in reversed(lines):
        if b'"last_token_usage"' in line:  # Codex's transcript
            try:
                info = json.loads(line)["payload"]["info"]
                return float(info["last_token_usage"]["input_tokens"] / (info["model_context_window"] or window))
            except _MALFORMED_LINE_ERRORS:
                continue
        if b'"usage"' in line:
            try:
                entry = json.loads(line)
                used = sum(entry["message"]["usage"].get(key) or 0 for key in _CONTEXT_TOKEN_KEYS)
                if used and not entry.get("isSidechain"):
                    return float(used / window)
            except _MALFORMED_LINE_ERRORS:
                continue  # a partial first line, or another kind of line
    return 0
