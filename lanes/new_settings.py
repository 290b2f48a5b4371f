"""Adds a line to the settings file, and changes none."""

import json
from collections.abc import Sequence

from lanes.errors import FileError
from lanes.files import read_text
from lanes.knowledge_edits import appended
from lanes.new_files import NewFiles
from lanes.settings import SETTINGS_FILES
from lanes.yaml_tree import parse_yaml


def add_setting(files: NewFiles, key: str, values: Sequence[str]) -> bool:
    """False when the settings have the key already, or could not take one more line."""
    name, line = SETTINGS_FILES[0], setting_line(key, values) + "\n"
    if files.write(name, line):
        return True
    if not _can_append(read_text(files.root, name) or "", line):
        return False
    path = files.root / name
    path.write_bytes(appended(path.read_bytes(), line))
    files.written.append(name)
    return True


def setting_line(key: str, values: Sequence[str]) -> str:
    # JSON is YAML, and keeps a command from being read as anything but text.
    return f"{key}: {json.dumps(list(values), ensure_ascii=False)}"


def _can_append(settings: str, line: str) -> bool:
    """Not when the key is there already, or the file is indented or in braces."""
    try:
        parse_yaml(appended(settings.encode(), line).decode(), "")
    except FileError:
        return False
    return True
