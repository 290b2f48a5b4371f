"""The hooks' entry point: dispatches one hook call, and handles the SessionStart and Stop events."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from runners.hooks.after_tool import after_tool, deliver_lessons
from runners.hooks.before_tool import before_tool
from runners.hooks.budget_barrier import wait_at_barrier
from runners.hooks.call import HookCall, HookReply
from runners.hooks.config import HookConfig, HookLog
from runners.hooks.mailbox import Mailbox
from runners.hooks.own_files import writer_instructions
from runners.hooks.permission_request import on_permission_request

MAX_SEND_BACKS = 3


def handle_hook(
    load_config: Callable[[dict[str, Any]], tuple[HookConfig, HookLog] | None], error_log: HookLog | None = None
) -> int:
    """Read a hook call from stdin, print the reply and return the exit status.

    Any exception lets the action through, and is reported on stderr and in `error_log`.
    """
    try:
        fields = json.loads(sys.stdin.buffer.read().decode("utf-8", "replace"))
        handler = _HANDLERS.get(fields["hook_event_name"])
        if handler and (config_and_log := load_config(fields)):
            call = HookCall(fields, *config_and_log)
            if reply := _add_messages(call, handler(call)):
                print(json.dumps(reply))
            if "tool_name" in fields:
                wait_at_barrier(config_and_log[1].folder)
    except Exception as error:
        print(cause := f"{type(error).__name__}: {error}", file=sys.stderr)
        if error_log:
            error_log.add("broke", cause=cause)
        return 1  # only exit status 2 would block the action
    return 0


def handle_run_hook(folder: str) -> int:
    """Handle a hook call for a supervised run, whose hook config and log are in `folder`."""
    return handle_hook(lambda _: (HookConfig.load(Path(folder)), HookLog(Path(folder))), HookLog(Path(folder)))


def _add_messages(call: HookCall, reply: HookReply) -> HookReply:
    """Add the operator's waiting messages to a reply. This is done last, so that a failing hook loses none."""
    event, mailbox = call.fields["hook_event_name"], Mailbox(call.log.folder)
    if call.fields.get("agent_id") or event in ("SessionStart", "PreToolUse", "PermissionRequest"):
        return reply
    if not (messages := mailbox.take(at_stop=event == "Stop")):
        return reply
    if event == "Stop":
        return {"decision": "block", "reason": "\n\n".join([*messages, *([reply["reason"]] if reply else [])])}
    return call.context_reply([*messages, *([reply["hookSpecificOutput"]["additionalContext"]] if reply else [])])


def _on_session_start(call: HookCall) -> HookReply:
    call.log.mark_once("start")
    if call.config.is_attended and (session := call.fields.get("session_id")):
        call.log.add("session", id=str(session))
    return call.context_reply([text for text in (call.config.opening, writer_instructions(call)) if text])


def _on_stop(call: HookCall) -> HookReply:
    """Run the checks when the agent stops, and make it continue if one fails, at most MAX_SEND_BACKS times."""
    config, log = call.config, call.log
    if any(Path(config.workspace, name).exists() for name in config.blocked):
        return None  # asking the operator a question is a valid way to end a run
    prompt_id = str(call.fields.get("prompt_id", ""))
    sent_back = sum(row["turn"] == prompt_id for row in log.rows("sent back"))
    if sent_back >= MAX_SEND_BACKS:
        return None
    failure = next(filter(None, (call.run_shell(line, config.check_timeout) for line in config.checks)), None)
    if failure is None:
        return None
    log.add("sent back", turn=prompt_id)
    headline = failure.summary.partition("\n")[0]
    call.notify_operator(f"sent back ({sent_back + 1} of {MAX_SEND_BACKS}): {headline}")
    instructions = "Mend the cause. If you cannot, write down what you tried and hand off, or ask."
    texts = [f"The checks are red. {failure.text}", *deliver_lessons(call, failure.text), instructions]
    return {"decision": "block", "reason": "\n\n".join(texts)}


_HANDLERS: dict[str, Callable[[HookCall], HookReply]] = {
    "SessionStart": _on_session_start,
    "PreToolUse": before_tool,
    "PermissionRequest": on_permission_request,
    "PostToolUse": after_tool,
    "PostToolUseFailure": after_tool,
    "Stop": _on_stop,
}
