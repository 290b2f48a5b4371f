"""The PermissionRequest hook: lets Claude Code write the project's dotfiles inside the sandbox.

Claude Code asks before it writes a file such as `.npmrc` or `lefthook.yml`, whatever its rules allow. In an
unattended run nobody answers, so the write is denied. The PreToolUse hook has already applied the lane's own rules.
"""

from runners.hooks.call import HookCall, HookReply

_OWN_SETTINGS = {".git", ".claude", ".claude.json", ".mcp.json"}  # these decide what its later runs may do
# An approval covers the whole shell line, so a line is approved only if it runs nothing but these.
_FILE_PROGRAMS = ("", "cat", "cd", "chmod", "cp", "echo", "ls", "mkdir", "mv", "printf", "sed", "tee", "touch")
_GIT_SUBCOMMANDS = ("add", "commit", "diff", "status")
_MIXED_LINE = (
    "Nobody is here to approve this line. If it writes a dotfile, write that with the Write tool, or in a line of its"
    " own with plain paths, and run the rest separately."
)


def on_permission_request(call: HookCall) -> HookReply:
    """Return a reply that allows a write in the workspace or says what would work, or None to leave the call denied."""
    from runners.hooks.ask_rules import has_ask_rule  # slow to import, and the other hooks do not need it

    config = call.config
    if not config.is_confined or config.writable is not None:
        return None
    if config.workspace == config.checkout:  # an ignored `.envrc` or hook there passes no gate, and runs unconfined
        return None
    written, commands, only_writes = _read_shell_line(call) if call.command else (call.edited_paths, [], True)
    paths = [path for path in map(config.relative_path, written) if path is not None]
    if not paths or len(paths) < len(written) or has_ask_rule(config.workspace, paths, commands):
        return None
    if any(_OWN_SETTINGS.intersection(path.lower().split("/")) for path in paths):
        return None
    if config.is_attended and not only_writes:  # the operator is asked
        return None
    decision = {"behavior": "allow"} if only_writes else {"behavior": "deny", "message": _MIXED_LINE}
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


def _read_shell_line(call: HookCall) -> tuple[list[str], list[str], bool]:
    """Return the paths that the call's shell line writes, its commands, and whether it plainly only writes."""
    # Only a shell line needs the slow parser.
    from runners.guard import GuardScope
    from runners.guard.command import is_known
    from runners.guard.line_reader import find_commands
    from runners.guard.rules.writes import paths_written

    commands = find_commands(call.command, GuardScope(call.config.workspace, call.cwd))
    only_writes = all(
        (each.program in _FILE_PROGRAMS or (each.program == "git" and "".join(each.args[:1]) in _GIT_SUBCOMMANDS))
        and each.cwd is not None
        and all(map(is_known, (*each.args, *each.outputs)))
        for each in commands
    )
    written = [path for each in commands for path in paths_written(each)]
    return written, [" ".join((each.program, *each.args)) for each in commands], only_writes
