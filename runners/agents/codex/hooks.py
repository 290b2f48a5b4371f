"""Our hooks as one `-c` value for Codex, which trusts them, and only them, for this run.

Codex skips a hook that is not trusted. Its flag to waive that would also run any hook that the repository holds,
outside the sandbox, so each of ours is given with the hash under which Codex records trust.
"""

import hashlib
import json
from pathlib import Path

_EVENTS = {
    "SessionStart": "session_start",
    "PreToolUse": "pre_tool_use",
    "PostToolUse": "post_tool_use",
    "Stop": "stop",
}
_SOURCE = "/<session-flags>/config.toml"  # how Codex names its command line


def hooks_override(settings_file: Path) -> str:
    table = json.loads(settings_file.read_text())["hooks"]
    trust = {
        f"{_SOURCE}:{label}:0:0": {"trusted_hash": _hash(label, table[event][0]["hooks"][0])}
        for event, label in _EVENTS.items()
    }
    return "hooks=" + _toml({**{event: table[event] for event in _EVENTS}, "state": trust})


def _hash(label: str, hook: dict[str, object]) -> str:
    identity = {"event_name": label, "hooks": [{**hook, "async": False}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def _toml(value: object) -> str:
    """JSON, but for the sign between a key and its value."""
    return json.dumps(value, separators=(",", "="), ensure_ascii=False)
