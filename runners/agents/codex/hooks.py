"""Passes our hooks to Codex as one `-c` value that marks them, and no others, as trusted for this run.

Codex skips untrusted hooks. Its flag to turn that check off would also run the repository's own hooks, outside the
sandbox. So each of our hooks is passed together with the hash that Codex uses to record trust.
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
_SOURCE = "/<session-flags>/config.toml"  # Codex's name for settings given on the command line


def hooks_override(settings_file: Path) -> str:
    """Return the `-c` value that defines the hooks in `settings_file` and marks them as trusted."""
    table = json.loads(settings_file.read_text())["hooks"]
    trust = {
        f"{_SOURCE}:{label}:0:0": {"trusted_hash": _trust_hash(label, table[event][0]["hooks"][0])}
        for event, label in _EVENTS.items()
    }
    return "hooks=" + _inline_toml({**{event: table[event] for event in _EVENTS}, "state": trust})


def _trust_hash(label: str, hook: dict[str, object]) -> str:
    identity = {"event_name": label, "hooks": [{**hook, "async": False}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def _inline_toml(value: object) -> str:
    """Format a value as inline TOML, which here is JSON with `=` in place of `:`."""
    return json.dumps(value, separators=(",", "="), ensure_ascii=False)
