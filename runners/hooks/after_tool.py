"""The PostToolUse hook: gives the agent lint errors, matching lessons, and reminders to wrap up or hand off."""

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from lanes.globs import matches
from lanes.pattern import Pattern
from runners.hooks.call import Call, Reply
from runners.hooks.wiring import LESSON

EDIT_TIMEOUT = 30
HANDOFF_SHARE = 0.55
USUAL_WINDOW = 200_000
MOST_LESSONS = 3  # per hook call; the rest are delivered when they next match
_TRANSCRIPT_TAIL = 512 * 1024
_CONTEXT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_ODD_LINE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_SANDBOXED = Pattern(r"[:\]] (?:Read-only file system|Operation not permitted)\b", re.IGNORECASE)


def after_tool(call: Call) -> Reply:
    if "turn_id" in call.fields and _SANDBOXED.search(_output(call)[-300:]):
        call.ledger.add("sandboxed", command=call.command[:1000])  # Codex leaves such a command out of its stream
    complaints = [text for path in call.edited for text in _tidy(call, path)]
    return call.context([*complaints, *lessons_for(call, "\n".join([_output(call), *complaints])), *_reminders(call)])


def lessons_for(call: Call, output: str) -> list[str]:
    """Return the texts of the lessons that this call triggers and that the agent has not been given yet.

    Log each delivery, and each error that recurs although its lesson was already delivered.
    """
    paths = list(filter(None, map(call.brief.inside, call.paths)))
    lessons: list[str] = []
    agent = str(call.fields.get("agent_id") or "")
    for cue in call.brief.cues:
        erred = cue.error_in(output)
        if erred and call.ledger.has_handed(cue, agent):
            call.ledger.add("recurred", id=cue.id)
        cause = cue.cause_in(output if erred else "", paths, call.command)
        if cause and len(lessons) < MOST_LESSONS and call.ledger.fire(cue, cause, agent):
            lessons.append(cue.lesson)
            call.tell_operator(f"{LESSON}{cue.title}  {cue.text.partition(chr(10))[0][:200]}")
    return lessons


def _output(call: Call) -> str:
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


def _tidy(call: Call, absolute: str) -> Iterator[str]:
    """Run the `after_edit` commands on an edited file, and yield messages about a failure or a reformat."""
    path, file = call.brief.inside(absolute), Path(absolute)
    if path is None or "error" in call.fields or not os.path.isfile(file):  # noqa: PTH113 - never raises
        return
    lines = [
        line for glob, lines in call.brief.after_edit.items() if matches(path, (glob, f"**/{glob}")) for line in lines
    ]
    before = file.read_bytes() if lines else b""
    for line in lines:
        if failure := call.run(line, EDIT_TIMEOUT, FILE=f"./{path}"):
            call.tell_operator(f"lint errors in {path} were handed back")
            yield f"After your edit of {path}, {failure}"
            break
    if lines and file.is_file() and file.read_bytes() != before:
        yield f"{path} was formatted after your edit; read it again before you edit it."


def _reminders(call: Call) -> Iterator[str]:
    """Yield the reminders to wrap up and to hand off when they are due, each at most once per run."""
    brief, ledger = call.brief, call.ledger
    if call.fields.get("agent_id") or not brief.task:
        return  # a sub-agent can neither wrap up nor hand off
    handoff = f"get the checks green, write the handoff in {brief.task}, commit, and end the run."
    if brief.wrap_up_at is not None and time.monotonic() >= brief.wrap_up_at and ledger.first("wrap-up"):
        call.tell_operator("reminded to wrap up")
        yield f"Time to wrap up: this run will soon be stopped. Begin nothing new; {handoff}"
    if not ledger.happened("handoff") and (share := _context_share(call)) >= HANDOFF_SHARE and ledger.first("handoff"):
        call.tell_operator(f"reminded to hand off, at {share:.0%} of its context")
        yield f"Time to hand off: {share:.0%} of your context is used. Finish the step in hand, {handoff}"


def _context_share(call: Call) -> float:
    """Return the fraction of the context window in use according to the transcript, or 0 if unknown."""
    window = (call.fields.get("context_window") or {}).get("context_window_size") or USUAL_WINDOW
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
            except _ODD_LINE:
                continue
        if b'"usage"' in line:
            try:
                entry = json.loads(line)
                used = sum(entry["message"]["usage"].get(key) or 0 for key in _CONTEXT)
                if used and not entry.get("isSidechain"):
                    return float(used / window)
            except _ODD_LINE:
                continue  # a partial first line, or another kind of line
    return 0
