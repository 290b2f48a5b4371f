"""Adds our hooks to a repository's own Claude Code settings, for interactive sessions."""

import json
from typing import Any

from lanes.formats.json_edit import edit_json
from lanes.util.errors import FileError
from lanes.util.files import edit_text
from runners.hooks.registration import hook_table

CLAUDE_SETTINGS = ".claude/settings.json"
HOOK_COMMAND = "loop-tui hook"
STOP_TIMEOUT = 3600  # the stop hook runs the checks


def with_hooks(data: bytes | None) -> bytes:
    """Return the settings file's content with any missing hooks added. `data` is None if there is no file yet.

    If no hook is missing, return `data` unchanged. Raise FileError if the settings are invalid.
    """
    if data is not None:
        _require_strict_json(data)
    return edit_text(data or b"{}\n", lambda text: edit_json(text, CLAUDE_SETTINGS, _add_hooks))


def without_hooks(data: bytes) -> bytes:
    """Return the settings file's content without our hooks. Raise FileError if it is no JSON object."""
    return edit_text(data, lambda text: edit_json(text, CLAUDE_SETTINGS, _remove_hooks))


def _remove_hooks(settings: dict[str, Any]) -> None:
    """Remove our hooks, and each group, event or table that they alone filled."""
    events = settings.get("hooks")
    if not isinstance(events, dict):
        return
    for event, groups in list(events.items()):
        for group in list(filter(_has_our_hook, groups)) if isinstance(groups, list) else ():
            group["hooks"] = [hook for hook in group["hooks"] if not _has_our_hook({"hooks": [hook]})]
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del events[event]
            if not events:
                del settings["hooks"]


def _add_hooks(settings: dict[str, Any]) -> None:
    events = settings.setdefault("hooks", {})
    if not isinstance(events, dict):
        raise FileError(CLAUDE_SETTINGS, "`hooks` must be an object")
    for event, groups in hook_table(command=HOOK_COMMAND, stop_timeout=STOP_TIMEOUT).items():
        present = events.setdefault(event, [])
        if not isinstance(present, list):
            raise FileError(CLAUDE_SETTINGS, f"`hooks.{event}` must be a list")
        if not any(map(_has_our_hook, present)):
            present += groups


def _require_strict_json(data: bytes) -> None:
    """Raise FileError unless the data is a JSON object without comments, which Claude Code might not load."""
    try:
        settings = json.loads(data)
    except json.JSONDecodeError as error:
        raise FileError(CLAUDE_SETTINGS, f"not valid JSON: {error.msg}", error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise FileError(CLAUDE_SETTINGS, "not valid JSON") from error
    if not isinstance(settings, dict):
        raise FileError(CLAUDE_SETTINGS, "must be a JSON object")


def _has_our_hook(group: object) -> bool:
    """Return whether a hook group runs `loop-tui hook`, with or without a folder before the program's name."""
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return isinstance(hooks, list) and any(
        isinstance(hook, dict) and str(hook.get("command")).endswith(HOOK_COMMAND) for hook in hooks
    )
