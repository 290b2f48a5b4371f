"""The hooks, as Claude Code's settings spell them."""

NOTE = "loop-tui: "  # begins a line of a hook's stderr that is meant for the operator's screen
LESSON = "lesson "  # begins such a note when it tells of one
SETTINGS = "{hook_settings}"  # in a command line, the file that passes the hooks
IN_A_RUN = "LOOP_TUI_HOOKED"  # set, to their settings file, for an agent that has been passed its own hooks
TOOL_TIMEOUT = 120


def hook_table(*, command: str, stop_timeout: float) -> dict[str, list[dict[str, object]]]:
    timeouts = dict.fromkeys(("SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure"), TOOL_TIMEOUT)
    return {
        event: [{"hooks": [{"type": "command", "command": command, "timeout": int(timeout)}]}]
        for event, timeout in {**timeouts, "Stop": stop_timeout}.items()
    }
