"""The PreToolUse hook: denies destructive commands, and writes to paths that the lane may not change."""

import os
from pathlib import Path

from lanes.globs import matches
from lanes.side_effects import Objection, objection
from runners.hooks.brief import Brief, below
from runners.hooks.call import Call, Reply
from runners.hooks.own_files import advice, is_own


def before_tool(call: Call) -> Reply:
    """Return a reply that denies the tool call, or None to allow it."""
    brief, written = call.brief, list(call.edited)
    found = next(filter(None, (_may_edit(brief, path) for path in written)), None)
    if found is None and call.command:
        from runners.guard import Scope, judge

        def may_write(path: str) -> Objection | None:
            written.append(path)
            return _may_write(brief, path)

        rules = brief.territory
        scope = Scope(
            *(brief.workspace, call.cwd, brief.branch, brief.branches, rules.never, rules.allow),
            read_only=brief.writable is not None,
            may_write=may_write,
            checkout=brief.checkout,
        )
        found = judge(call.command, scope)
    if found is None:
        # Claude Code is about to refuse this itself, without saying what would work.
        way = advice(call) if any(is_own(brief, path) for path in written) else ""
        return _denial(way) if way else None

    reason = f"{found.reason.rstrip('.')}. The operator could allow it in .ai/loop.yaml {found.way}."
    call.ledger.add("denied", gate=found.gate, reason=reason)
    call.tell_operator(f"denied: {reason}")
    return _denial(f"Denied by loop-tui: {reason} Do not look for a way round it: do the task without it, or ask.")


def _denial(reason: str) -> Reply:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _only_reviews(brief: Brief) -> Objection:
    if brief.writable:
        reason = f"a reviewer changes nothing but {', '.join(brief.writable)}"
        return Objection("protected_path", reason, "making the change in the lane's own run")
    return Objection("protected_path", "a reviewer changes nothing", "leaving `reviewer` unset")


def _may_edit(brief: Brief, absolute: str) -> Objection | None:
    """Return the denial of an editing tool's write, if any. A reviewer may not edit outside the workspace either."""
    outside = brief.writable is not None and brief.inside(absolute) is None
    return _only_reviews(brief) if outside else _may_write(brief, absolute)


def _may_write(brief: Brief, absolute: str) -> Objection | None:
    """Return the denial of a write, if any. Paths outside both the workspace and the checkout are allowed."""
    path, territory = brief.inside(absolute), brief.territory
    if path is None and below(absolute, brief.checkout) is None:
        return None
    if brief.writable is not None:
        return None if path and matches(path, brief.writable) else _only_reviews(brief)
    if path is None:
        reason = f"{absolute} is in the operator's checkout; your own copy is under {brief.workspace}"
        return objection("protected_path", reason, territory.allow)
    if os.path.isdir(absolute):  # noqa: PTH112 - unlike Path, it accepts a name that is too long
        path += "/"  # so that `web/**` covers removing or moving `web` itself
    if territory.objection(path, on_base=True) is None:
        return None  # the usual case, decided without running git
    on_base = _git_says(brief, "cat-file", "-e", f"refs/heads/{brief.base}:{path}")
    found = territory.objection(path, on_base=on_base)
    if found and not on_base and not territory.off_limits(path):
        # Ignored files never land, and the lane must be able to remove a stray file that it created.
        # Without the slash, git cannot tell that a missing `build` is the ignored `build/`.
        is_there = os.path.exists(absolute)  # noqa: PTH110
        harmless = is_there or _git_says(brief, "check-ignore", "--", path, f"{path}/")
        return None if harmless else found
    return found


def _git_says(brief: Brief, *args: str) -> bool:
    from lanes.git import Git

    return Git(Path(brief.workspace)).attempt(*args).status == 0
