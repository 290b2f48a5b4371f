"""Loads the settings files. An unknown or invalid setting is reported with its file, its line and a suggestion."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from lanes.formats.yaml_tree import YamlNode, parse_yaml
from lanes.settings import values as read
from lanes.settings.schema import (
    CONTROL_LANE,
    LANE_NAME,
    LANE_NAME_RULE,
    SETTINGS_FILES,
    EffectiveSettings,
    LaneSection,
    RepoSettings,
    SettingValues,
)
from lanes.util.errors import FileError, SettingsError
from lanes.util.files import read_text
from lanes.util.text import one_line

LANE_READERS = read.declared_readers(EffectiveSettings)
SECTION_READERS = read.declared_readers(LaneSection)
REPO_READERS = read.declared_readers(RepoSettings)


def load_settings(root: Path) -> RepoSettings:
    """Read the settings files of the checkout at `root`. Raises SettingsError."""

    def text_of(name: str) -> str | None:
        try:
            return read_text(root, name)
        except FileError as error:
            # The sandbox hides the local file, which may hold secrets, and a run's agent may still call `status`.
            if (
                name == SETTINGS_FILES[1]
                and "LOOP_RUN_ID" in os.environ
                and isinstance(error.__cause__, PermissionError)
            ):
                return None
            raise

    return parse_settings(text_of)


def parse_settings(text_of: Callable[[str], str | None]) -> RepoSettings:
    """Parse and merge the settings files, the local one last. Raises SettingsError.

    `text_of` returns a file's text, or None if there is no such file.
    """
    top: dict[str, Any] = {}
    lanes: dict[str, dict[str, Any]] = {}
    for name in SETTINGS_FILES:
        try:
            text = text_of(name)
            found = _read_file(parse_yaml(text, name)) if text else {}
        except read.InvalidValue as invalid:
            where = f"{invalid.key}: " if invalid.key else ""
            raise SettingsError(name, where + invalid.cause, invalid.line) from None
        except FileError as error:
            raise SettingsError(error.path, error.cause, error.line) from None
        for lane, values in found.pop("lanes", {}).items():
            lanes.setdefault(lane, {}).update(values)
        top.update(found)

    repo_values, lane_values = _split(top, REPO_READERS)
    return RepoSettings(lane_values, {name: _lane_section(values) for name, values in lanes.items()}, **repo_values)


def _lane_section(values: SettingValues) -> LaneSection:
    section_values, lane_values = _split(values, SECTION_READERS)
    return LaneSection(lane_values, **section_values)


def _split(values: SettingValues, keys: Collection[str]) -> tuple[SettingValues, SettingValues]:
    """Return the values that have one of these keys, and the others."""
    return (
        {key: value for key, value in values.items() if key in keys},
        {key: value for key, value in values.items() if key not in keys},
    )


def _read_file(node: YamlNode) -> dict[str, Any]:
    return read.fields(node, LANE_READERS | REPO_READERS | {"lanes": _read_lanes})


def _read_lanes(node: YamlNode) -> dict[str, dict[str, Any]]:
    readers = LANE_READERS | SECTION_READERS
    for name, child in read.mapping(node).items():
        if name != CONTROL_LANE and not re.fullmatch(LANE_NAME, name):
            raise read.InvalidValue(child, f"`{one_line(name, 60)}`: {LANE_NAME_RULE}")
        for key, value in read.mapping(child).items():
            if key in (*REPO_READERS, "lanes") and key not in readers:
                raise read.InvalidValue(value, f"`{key}` is the repository's; move it to the top of the file")
    return {name: read.fields(child, readers) for name, child in read.mapping(node).items()}
