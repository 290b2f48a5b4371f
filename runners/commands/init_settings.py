"""Adds entries to the settings file without changing what is already in it."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lanes.formats.yaml_tree import YamlNode, parse_yaml
from lanes.layouts.shared.goal_text import MAX_GOAL_CHARS
from lanes.repo.own_writes import logging_writes
from lanes.settings.schema import LANE_NAME, LANE_NAME_RULE, SETTINGS_FILES
from lanes.util.errors import FileError, UsageError
from lanes.util.files import append_lines, decode, edit_text, line_end, read_bytes, read_text
from lanes.util.text import one_line
from runners.commands.init_writer import InitWriter


def add_setting(files: InitWriter, key: str, values: Sequence[str]) -> bool:
    """Append a top-level list setting. Return False if the key exists or the file cannot take another line."""
    name, line = SETTINGS_FILES[0], setting_line(key, values) + "\n"
    if files.write(name, line):
        return True
    if not _can_append(read_text(files.root, name) or "", line):
        return False
    path = files.root / name
    with logging_writes(files.root, name):
        path.write_bytes(append_lines(path.read_bytes(), line))
    files.written.append(name)
    return True


def setting_line(key: str, values: Sequence[str]) -> str:
    """Return the YAML line that sets `key` to a list of strings."""
    # JSON is valid YAML, and its quoting makes sure that each command is read as a string.
    return f"{key}: {json.dumps(list(values), ensure_ascii=False)}"


def validate_new_lane(name: str, check: str, taken: Collection[str]) -> None:
    """Raise UsageError if the lane name is invalid or taken, or if the check is not one printable line."""
    if not re.fullmatch(LANE_NAME, name):
        raise UsageError(f"`{one_line(name, 60)}`: {LANE_NAME_RULE}")
    if name in taken:
        raise UsageError(f"there is a lane `{name}` already")
    validate_task("", [check])


def validate_task(goal: str, checks: Sequence[str]) -> None:
    """Raise UsageError if a task file could not hold the whole goal, or a check is not one printable line."""
    if len(" ".join(goal.split())) > MAX_GOAL_CHARS or len(goal) > 4 * MAX_GOAL_CHARS:
        raise UsageError(
            f"the goal is over {MAX_GOAL_CHARS:,} characters; commit it as a file, and name that in the goal"
        )
    for check in checks:
        if not check.isprintable():
            raise UsageError(
                f"the check `{one_line(check, 60)}` is not one line of text; join it with &&, or put it in a script"
            )


def with_lane_checks(root: Path, lane: str, checks: Sequence[str]) -> bytes:
    """Return the settings file's content with `checks` added for a lane that it does not name yet.

    Raise FileError if no insertion parses to the intended settings.
    """
    name = SETTINGS_FILES[0]
    data = read_bytes(root, name) or b""
    expected = _to_builtins(parse_yaml(decode(data), name)) or {}
    expected["lanes"] = {**(expected.get("lanes") or {}), lane: {"checks": list(checks)}}
    for attempt in _insertion_candidates(data, lane, setting_line("checks", checks)):
        with suppress(FileError):
            if _to_builtins(parse_yaml(decode(attempt), name)) == expected:
                return attempt
    raise FileError(name, "has no place where a lane's check can be added; leave the check out, and set it there")


def _insertion_candidates(data: bytes, lane: str, setting: str) -> Iterator[bytes]:
    """Yield versions of the file with the lane's setting inserted, one for each YAML style that it may use."""

    def after(pattern: str, addition: str) -> bytes:
        def edit(text: str) -> str:
            ended = addition.replace("\n", line_end(text))
            return re.sub(pattern, lambda found: found[0] + ended, text, count=1, flags=re.MULTILINE)

        return edit_text(data, edit)

    yield append_lines(data, f"lanes:\n  {lane}:\n    {setting}\n")
    for indent in ("  ", "    ", " ", "   "):
        yield after(r"^lanes:[^\r\n]*", f"\n{indent}{lane}:\n{indent * 2}{setting}")
    entry = f'"{lane}": {{{setting.replace("checks", json.dumps("checks"), 1)}}}'
    yield after(r"""\blanes["']?:\s*\{""", f"{entry}, ")
    yield after(r"^\s*\{", f'"lanes": {{{entry}}}, ')


def _to_builtins(node: YamlNode) -> Any:
    """Convert a YAML node to plain dicts, lists and scalars."""
    if isinstance(node.value, dict):
        return {key: _to_builtins(child) for key, child in node.value.items()}
    return list(map(_to_builtins, node.value)) if isinstance(node.value, list) else node.value


def _can_append(settings: str, line: str) -> bool:
    """Return whether the settings still parse with `line` appended.

    They do not if the key is already there, or if the file is indented or in braces.
    """
    try:
        parse_yaml(append_lines(settings.encode(), line).decode(), "")
    except FileError:
        return False
    return True
