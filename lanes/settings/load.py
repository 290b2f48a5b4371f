"""Loads the settings files. An unknown or invalid setting is reported with its file, its line and a suggestion."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lanes.formats.cron import Cron, parse_cron
from lanes.formats.yaml_tree import YamlNode, parse_yaml
from lanes.model.side_effects import GATE_BY_RULE, GATES
from lanes.settings import budget
from lanes.settings import values as read
from lanes.settings.agent import read_agent
from lanes.settings.schema import (
    CONTROL_LANE,
    LANE_NAME,
    LANE_NAME_RULE,
    SETTINGS_FILES,
    Checkpoint,
    LaneSection,
    RepoSettings,
    SettingValues,
)
from lanes.util.errors import FileError, SettingsError
from lanes.util.files import read_text
from lanes.util.text import one_line


def load_settings(root: Path) -> RepoSettings:
    return parse_settings(lambda name: read_text(root, name))


def parse_settings(text_of: Callable[[str], str | None]) -> RepoSettings:
    """Parse and merge the settings files, the local one last. Raises SettingsError.

    `text_of` returns a file's text, or None if there is no such file.
    """
    top: dict[str, Any] = {}
    lanes: dict[str, dict[str, Any]] = {}
    for name in SETTINGS_FILES:
        try:
            text = text_of(name)
            found = read.fields(parse_yaml(text, name), _REPOSITORY_READERS) if text else {}
        except read.InvalidValue as invalid:
            where = f"{invalid.key}: " if invalid.key else ""
            raise SettingsError(name, where + invalid.cause, invalid.line) from None
        except FileError as error:
            raise SettingsError(error.path, error.cause, error.line) from None
        for lane, values in found.pop("lanes", {}).items():
            lanes.setdefault(lane, {}).update(values)
        top.update(found)

    def lane_values(values: Mapping[str, Any], *more: str) -> SettingValues:
        return {key: value for key, value in values.items() if key in _COMMON_READERS or key in more}

    return RepoSettings(
        lane_values=lane_values(top),
        lanes={
            name: LaneSection(lane_values(values, "budget"), values.get("owns"), values.get("cron"))
            for name, values in lanes.items()
        },
        **{key: value for key, value in top.items() if key in RepoSettings.__struct_fields__},
    )


def _read_after_edit(node: YamlNode) -> dict[str, tuple[str, ...]] | None:
    if node.value in ("auto", None):
        return None
    return {glob: read.shell_lines(child) for glob, child in read.mapping(node).items()}


def _read_checkpoint(node: YamlNode) -> Checkpoint | None:
    checkpoint = Checkpoint(**read.fields(node, {"pause": read.positive_int, "stop": read.positive_int}))
    if checkpoint.pause and checkpoint.stop and checkpoint.pause >= checkpoint.stop:
        raise read.InvalidValue(node, "`pause` must come at fewer commits than `stop`")
    return checkpoint if checkpoint.pause or checkpoint.stop else None


def _read_autonomy(node: YamlNode) -> int | None:
    if node.value is None:
        return None
    if level := re.fullmatch(r"[Ll]?([0-4])", read.text(node)):
        return int(level[1])
    raise read.InvalidValue(node, "expected a level from L0 to L4")


def _read_cron(node: YamlNode) -> Cron:
    try:
        return parse_cron(read.text(node))
    except ValueError as error:
        raise read.InvalidValue(node, str(error)) from None


def _read_notify(node: YamlNode) -> tuple[str, ...]:
    words = read.texts(node)
    if words and not words[0].strip():
        raise read.InvalidValue(node, "expected a shell line or a list of arguments; to send nothing, use null")
    return ("/bin/sh", "-c", *words) if isinstance(node.value, str) else words


def _read_remote(node: YamlNode) -> str | None:
    name = read.optional_text(node)
    if name is not None and not re.fullmatch(r"\w[\w.-]*", name):
        raise read.InvalidValue(node, "expected the name of a git remote, such as origin; `git remote add` names a URL")
    return name


def _read_lanes(node: YamlNode) -> dict[str, dict[str, Any]]:
    for name, child in read.mapping(node).items():
        if name != CONTROL_LANE and not re.fullmatch(LANE_NAME, name):
            raise read.InvalidValue(child, f"`{one_line(name, 60)}`: {LANE_NAME_RULE}")
        for key, value in read.mapping(child).items():
            if key in _REPOSITORY_READERS and key not in _LANE_READERS:
                raise read.InvalidValue(value, f"`{key}` is the repository's; move it to the top of the file")
    return {name: read.fields(child, _LANE_READERS) for name, child in read.mapping(node).items()}


_COMMON_READERS: dict[str, read.ValueReader] = {
    "agent": read_agent,
    "reviewer": read.optional(read_agent),
    "checks": read.shell_lines_or_auto,
    "done_when": read.shell_lines,
    "setup": read.shell_lines_or_auto,
    "copy": read.repo_paths,
    "env": read.environment,
    "workspace": read.choice("worktree", "in-place"),
    "back_off": read.choice("doubling", "flat"),
    "max_runs": read.optional(read.positive_int),
    "verify_run": read.boolean,
    "personas": lambda node: None if node.value is None else read.repo_paths(YamlNode(node.line, read.text(node)))[0],
    "checkpoint": _read_checkpoint,
    "autonomy": _read_autonomy,
    "stop_on": read.choices("message", "red", "held"),
    "land": read.choice("auto", "review"),
    "forbidden": read.texts,
    "never": read.shell_lines,
    "allow": read.choices(*GATES, *GATE_BY_RULE),
    "migrations": read.texts,
    "max_diff_lines": read.positive_int,
    "max_deleted_files": read.positive_int,
    "after_edit": _read_after_edit,
    **budget.BUDGET_READERS,
    **dict.fromkeys(("wait", "fail_wait", "min_run", "result_grace", "kill_grace"), read.duration),
    **dict.fromkeys(("max_run", "wrap_up", "stall", "check_timeout"), read.positive_duration),
}
_LANE_READERS: dict[str, read.ValueReader] = {
    **_COMMON_READERS,
    "owns": read.texts,
    "budget": budget.read_budget,
    "cron": read.optional(_read_cron),
}
_REPOSITORY_READERS: dict[str, read.ValueReader] = {
    **_COMMON_READERS,
    "base": read.optional_text,
    "max_parallel": read.positive_int,
    "shared": read.texts,
    "push": read.boolean,
    "lanes": _read_lanes,
    "budget": budget.read_budget,
    "notify": _read_notify,
    "remote": _read_remote,
    "sync_every": read.positive_duration,
    "lock_expiry": read.positive_duration,
}
