"""Reads the operator's own `ask` rules for Claude Code. Our hook must not approve a call that one of them covers."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec import Struct

from lanes.formats.json_file import parse_json
from lanes.util.errors import FileError
from lanes.util.files import read_tail
from lanes.util.globs import matches
from lanes.util.shell_paths import locate
from runners.hooks.call import EDITING_TOOLS

_RULE = re.compile(r"(\w+)(?:\((.*)\))?", re.DOTALL)  # `Edit(migrations/**)`, or a tool alone


class _Permissions(Struct):
    ask: list[str] = []


class _Settings(Struct):
    permissions: _Permissions | None = None


def has_ask_rule(workspace: str, paths: Sequence[str], commands: Sequence[str]) -> bool:
    """Return whether a rule asks before a write to one of these paths in the workspace, or before such a command."""
    for tool, pattern in _ask_rules(Path(workspace)):
        if tool in EDITING_TOOLS and any(_covers(pattern, workspace, path) for path in paths):
            return True
        if tool == "Bash" and any(fnmatchcase(each, re.sub(r"[ :]\*$", "*", pattern)) for each in commands):
            return True
    return False


def _ask_rules(workspace: Path) -> Iterator[tuple[str, str]]:
    """Yield the tool and the pattern of each rule, from all of Claude Code's settings files."""
    own = locate("${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json", os.environ)[0]
    project = (workspace / ".claude" / name for name in ("settings.json", "settings.local.json"))
    for file in (own, *project, Path("/etc/claude-code/managed-settings.json")):
        try:
            permissions = parse_json(read_tail(file, 2**20) or "{}", file.name, _Settings).permissions
        except FileError:  # Claude Code ignores such a file too
            continue
        rules = map(_RULE.fullmatch, permissions.ask if permissions else ())
        yield from ((rule[1], rule[2] or "*") for rule in rules if rule)


def _covers(pattern: str, workspace: str, path: str) -> bool:
    """Return whether the pattern covers a path in the workspace. It is as in `.gitignore`, or begins with // or ~/."""
    if pattern.startswith(("//", "~/")):
        pattern, path = os.path.expanduser(pattern), f"{workspace}/{path}".lstrip("/")  # noqa: PTH111 - never raises
    elif not pattern.startswith(("/", "./")):
        pattern = f"**/{pattern}"
    return matches(path, (pattern, f"{pattern.rstrip('/')}/**"))
