"""The hooks' entry point: dispatches one hook call, and handles the SessionStart and Stop events."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from runners.hooks.after_tool import after_tool, lessons_for
from runners.hooks.before_tool import before_tool
from runners.hooks.brief import Brief, Ledger
from runners.hooks.call import Call, Reply
from runners.hooks.mailbox import Mailbox
from runners.hooks.own_files import advice
from runners.turnstile import pass_turnstile

MOST_SEND_BACKS = 3


def answer(brief_for: Callable[[dict[str, Any]], tuple[Brief, Ledger] | None], mishaps: Ledger | None = None) -> int:
    """Read a hook call from stdin, print the reply and return the exit status.

    Any exception lets the action through, and is reported on stderr and in `error_log`.
    """
    try:
        fields = json.loads(sys.stdin.buffer.read().decode("utf-8", "replace"))
        handler = _HANDLERS.get(fields["hook_event_name"])
        if handler and (known := brief_for(fields)):
            call = Call(fields, *known)
            if reply := _with_mail(call, handler(call)):
                print(json.dumps(reply))
            if "tool_name" in fields:
                pass_turnstile(known[1].folder)
    except Exception as error:
        print(cause := f"{type(error).__name__}: {error}", file=sys.stderr)
        if mishaps:
            mishaps.add("broke", cause=cause)
        return 1  # only exit status 2 would block the action
    return 0


def answer_for_run(folder: str) -> int:
    """Handle a hook call for a supervised run, whose hook config and log are in `folder`."""
    return answer(lambda _: (Brief.load(Path(folder)), Ledger(Path(folder))), Ledger(Path(folder)))


def _with_mail(call: Call, reply: Reply) -> Reply:
    """Add the operator's waiting messages to a reply. This is done last, so that a failing hook loses none."""
    event, mailbox = call.fields["hook_event_name"], Mailbox(call.ledger.folder)
    if call.fields.get("agent_id") or event in ("SessionStart", "PreToolUse"):
        return reply
    if not (mail := mailbox.take(at_stop=event == "Stop")):
        return reply
    if event == "Stop":
        return {"decision": "block", "reason": "\n\n".join([*mail, *([reply["reason"]] if reply else [])])}
    return call.context([*mail, *([reply["hookSpecificOutput"]["additionalContext"]] if reply else [])])


def _start(call: Call) -> Reply:
    call.ledger.first("start")
    return call.context([text for text in (call.brief.opening, advice(call)) if text])


def _stop(call: Call) -> Reply:
    """Run the checks when the agent stops, and make it continue if one fails, at most MAX_SEND_BACKS times."""
    brief, ledger = call.brief, call.ledger
    if any(Path(brief.workspace, name).exists() for name in brief.blocked):
        return None  # raising a block is a valid way to end a run
    turn = str(call.fields.get("prompt_id", ""))
    sent_back = sum(row["turn"] == turn for row in ledger.all("sent back"))
    if sent_back >= MOST_SEND_BACKS:
        return None
    failure = next(filter(None, (call.run(line, brief.check_timeout) for line in brief.checks)), None)
    if failure is None:
        return None
    ledger.add("sent back", turn=turn)
    cause = failure.partition("\n")[0].rstrip(":")
    call.tell_operator(f"sent back ({sent_back + 1} of {MOST_SEND_BACKS}): {cause}")
    way_on = "Mend the cause. If you cannot, write down what you tried and hand off, or ask."
    return {
        "decision": "block",
        "reason": "\n\n".join([f"The checks are red. {failure}", *lessons_for(call, failure), way_on]),
    }


_HANDLERS: dict[str, Callable[[Call], Reply]] = {
    "SessionStart": _start,
    "PreToolUse": before_tool,
    "PostToolUse": after_tool,
    "PostToolUseFailure": after_tool,
    "Stop": _stop,
}
