"""Registers the hooks in Claude Code's settings format, and defines the constants shared with the supervisor."""

NOTE_PREFIX = "loop-tui: "  # begins a line of a hook's stderr that is meant for the operator's screen
LESSON_PREFIX = "lesson "  # begins such a note when it is about a lesson
DENIAL_PREFIX = "Denied by loop-tui: "  # begins a denial, so that it can be found again in the agent's output
HOOK_SETTINGS_PLACEHOLDER = "{hook_settings}"  # the command line placeholder for the hook settings
HOOK_SETTINGS_VARIABLE = "LOOP_TUI_HOOKED"  # the hook settings file's path, set for an agent that a run gave hooks
TOOL_TIMEOUT = 120


def hook_table(*, command: str, stop_timeout: float) -> dict[str, list[dict[str, object]]]:
    """Return the `hooks` object of Claude Code's settings, with `command` registered for every event we handle."""
    timeouts = dict.fromkeys(("SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure"), TOOL_TIMEOUT)
    return {
        event: [{"hooks": [{"type": "command", "command": command, "timeout": int(timeout)}]}]
        for event, timeout in {**timeouts, "Stop": stop_timeout}.items()
    }
