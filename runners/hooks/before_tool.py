"""The PreToolUse hook: denies destructive commands, and writes to paths that the lane may not change."""

import os
from pathlib import Path

from lanes.model.side_effects import Denial, deny_unless_allowed
from lanes.util.globs import matches
from runners.hooks.call import HookCall, HookReply
from runners.hooks.config import HookConfig, relative_to
from runners.hooks.operator_files import OperatorFiles
from runners.hooks.own_files import is_writable_own_file, writer_instructions
from runners.hooks.registration import DENIAL_PREFIX


def before_tool(call: HookCall) -> HookReply:
    """Return a reply that denies the tool call, or None to allow it."""
    config, written = call.config, list(call.edited_paths)
    denial = next(filter(None, (_check_edit(config, path) for path in written)), None)
    theirs = OperatorFiles.load(Path(config.operator_files)) if config.operator_files else OperatorFiles()
    denial = denial or next(
        filter(None, (_check_replacement(config, theirs, path) for path in call.replaced_paths)), None
    )
    if denial is None and config.is_confined and call.tool.startswith("mcp__"):
        from runners.hooks.mcp_tools import check_mcp_tool  # slow to import

        denial = check_mcp_tool(config, call.tool)
    if denial is None and call.command:
        from runners.guard import GuardScope, check_shell_line  # only a shell line needs the slow parser

        def check_write(path: str) -> Denial | None:
            written.append(path)
            return _check_write(config, path)

        rules = config.path_rules
        scope = GuardScope(
            *(config.workspace, call.cwd, config.branch, rules.never, rules.allow),
            read_only=config.writable is not None,
            deny_force=config.deny_force,
            check_write=check_write,
            checkout=config.checkout,
            is_confined=config.is_confined,
            operator_files=theirs.paths,
            operator_edits=theirs.edited,
            operator_untracked=theirs.untracked,
        )
        denial = check_shell_line(call.command, scope)
    if denial is None:
        if not any(is_writable_own_file(config, path) for path in written):
            return None
        # Claude Code is about to refuse this itself, without saying what would work.
        instructions = writer_instructions(call)
        return _deny_reply(instructions) if instructions else None

    reason = f"{denial.reason}. The operator could allow it in .ai/loop.yaml {denial.remedy_phrase}."
    call.log.add("denied", gate=denial.gate, reason=reason)
    call.notify_operator(f"denied: {reason}")
    return _deny_reply(f"{DENIAL_PREFIX}{reason} Do not look for a way round it: do the task without it, or ask.")


def _deny_reply(reason: str) -> HookReply:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _reviewer_denial(config: HookConfig) -> Denial:
    if config.writable:
        reason = f"a reviewer changes nothing but {', '.join(config.writable)}"
        return Denial("protected_path", reason, "making the change in the lane's own run")
    return Denial("protected_path", "a reviewer changes nothing", "leaving `reviewer` unset")


def _check_edit(config: HookConfig, absolute: str) -> Denial | None:
    """Return the denial of an editing tool's write, if any. A reviewer may not edit outside the workspace either."""
    outside = config.writable is not None and config.relative_path(absolute) is None
    return _reviewer_denial(config) if outside else _check_write(config, absolute)


def _check_replacement(config: HookConfig, theirs: OperatorFiles, absolute: str) -> Denial | None:
    """Return the denial of a tool that would replace or delete one of the operator's uncommitted files, if any."""
    path = config.relative_path(absolute)
    if path and os.path.lexists(absolute) and any(f"{path}/".startswith(f"{each}/") for each in theirs.paths):
        reason = f"That would discard the operator's uncommitted {path}; change it with an edit, or use another name"
        return deny_unless_allowed("operator_files", reason, config.path_rules.allow)
    return None


def _check_write(config: HookConfig, absolute: str) -> Denial | None:
    """Return the denial of a write, if any. Paths outside both the workspace and the checkout are allowed."""
    path, path_rules = config.relative_path(absolute), config.path_rules
    if path is None and relative_to(absolute, config.checkout) is None:
        return None
    if config.writable is not None:
        return None if path and matches(path, config.writable) else _reviewer_denial(config)
    if path is None:
        reason = f"{absolute} is in the operator's checkout; your own copy is under {config.workspace}"
        return deny_unless_allowed("protected_path", reason, path_rules.allow)
    if os.path.isdir(absolute):  # noqa: PTH112 - unlike Path, it accepts a name that is too long
        path += "/"  # so that `web/**` covers removing or moving `web` itself
    if path_rules.denial_for(path, on_base=True) is None:
        return None  # the usual case, decided without running git
    on_base = _git_succeeds(config, "cat-file", "-e", f"refs/heads/{config.base}:{path}")
    denial = path_rules.denial_for(path, on_base=on_base)
    if denial and not on_base and not path_rules.denial_if_forbidden(path):
        # Ignored files never land, and the lane must be able to remove a stray file that it created.
        # Without the slash, git cannot tell that a missing `build` is the ignored `build/`.
        exists = os.path.exists(absolute)  # noqa: PTH110
        harmless = exists or _git_succeeds(config, "check-ignore", "--", path, f"{path}/")
        return None if harmless else denial
    return denial


def _git_succeeds(config: HookConfig, *args: str) -> bool:
    from lanes.repo.git import Git  # most hook calls never run git

    return Git(Path(config.workspace)).try_run(*args).status == 0
