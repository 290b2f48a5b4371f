"""Denies a destructive command, or a write where the lane has no business."""

from functools import partial
from pathlib import Path

from lanes.globs import matches
from lanes.side_effects import Objection
from runners.hooks.brief import Brief, below
from runners.hooks.call import EDITING_TOOLS, Call, Reply, tell_operator

_REVIEWER = "leaving `reviewer` unset"


def before_tool(call: Call) -> Reply:
    brief, found = call.brief, None
    if call.tool in EDITING_TOOLS and call.path:
        found = _may_write(brief, call.path)
        if brief.writable is not None and brief.inside(call.path) is None:
            found = Objection("protected_path", "a reviewer changes nothing", _REVIEWER)
    elif call.command:
        from runners.guard import Scope, judge

        rules = brief.territory
        scope = Scope(
            *(brief.workspace, call.cwd, brief.branch, brief.branches, rules.never, rules.allow),
            read_only=brief.writable is not None,
            may_write=partial(_may_write, brief),
        )
        found = judge(call.command, scope)
    if found is None:
        return None

    reason = f"{found.reason.rstrip('.')}. The operator could allow it in .ai/loop.yaml with {found.cure}."
    call.ledger.add("denied", gate=found.gate, reason=reason)
    tell_operator(f"denied: {reason}")
    advice = "Do not look for a way round it: do the task without it, or ask."
    decision = {"permissionDecision": "deny", "permissionDecisionReason": f"Denied by loop-tui: {reason} {advice}"}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _may_write(brief: Brief, absolute: str) -> Objection | None:
    path = brief.inside(absolute)
    if path is None:
        if below(absolute, brief.checkout) is None or "protected_path" in brief.territory.allow:
            return None
        reason = f"{absolute} is in the operator's checkout; your own copy is under {brief.workspace}"
        return Objection("protected_path", reason, "`allow: [protected_path]`")
    if brief.writable is not None:
        return (
            None
            if matches(path, brief.writable)
            else Objection("protected_path", "a reviewer changes nothing", _REVIEWER)
        )
    if brief.territory.objection(path, on_base=True) is None:
        return None  # the usual case, settled without starting git
    on_base = _git_says(brief, "cat-file", "-e", f"refs/heads/{brief.base}:{path}")
    found = brief.territory.objection(path, on_base=on_base)
    if found and not on_base and not brief.territory.off_limits(path):
        # Ignored files never land, and a stray file of the lane's own making must be removable.
        return None if Path(absolute).exists() or _git_says(brief, "check-ignore", "--quiet", "--", path) else found
    return found


def _git_says(brief: Brief, *args: str) -> bool:
    from lanes.git import Git

    return Git(Path(brief.workspace)).attempt(*args).status == 0
