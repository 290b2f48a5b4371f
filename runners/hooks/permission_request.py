"""The PermissionRequest hook: lets Claude Code edit the project's dotfiles inside the sandbox.

Claude Code asks before it writes a file such as `.npmrc` or `lefthook.yml`, whatever its rules allow, and unattended
a question that gets no answer is a denial. The PreToolUse hook has already applied the lane's own rules.
"""

from runners.hooks.call import HookCall, HookReply

_OWN_SETTINGS = {".git", ".claude", ".claude.json", ".mcp.json"}  # these decide what its later runs may do


def on_permission_request(call: HookCall) -> HookReply:
    """Return a reply that allows an edit in the workspace, or None to leave the call denied."""
    config = call.config
    paths = [config.relative_path(path) for path in call.edited_paths]
    if not (config.is_confined and config.writable is None and paths) or call.command:
        return None
    if config.workspace == config.checkout:  # an ignored `.envrc` or hook there passes no gate, and runs unconfined
        return None
    if any(path is None or _OWN_SETTINGS.intersection(path.lower().split("/")) for path in paths):
        return None
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
