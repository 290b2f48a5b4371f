"""Loads the settings files. An unknown or invalid setting is reported with its file, its line and a suggestion."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lanes import economy_settings
from lanes import setting_values as read
from lanes.agent_settings import read_agent
from lanes.cron import Cron, parse_cron
from lanes.errors import FileError, SettingsError
from lanes.files import read_text
from lanes.settings import (
    CONTROL,
    LANE_NAME,
    LANE_NAME_RULE,
    SETTINGS_FILES,
    Checkpoint,
    Given,
    LaneSettings,
    Settings,
)
from lanes.side_effects import GATES, RULES
from lanes.text import one_line
from lanes.yaml_tree import Node, parse_yaml


def load_settings(root: Path) -> Settings:
    return parse_settings(lambda name: read_text(root, name))


def parse_settings(text_of: Callable[[str], str | None]) -> Settings:
    """Parse and merge the settings files, the local one last. Raises SettingsError.

    `text_of` returns a file's text, or None if there is no such file.
    """
    top: dict[str, Any] = {}
    lanes: dict[str, dict[str, Any]] = {}
    for name in SETTINGS_FILES:
        try:
            text = text_of(name)
            found = read.fields(parse_yaml(text, name), _REPOSITORY) if text else {}
        except read.Refusal as refusal:
            where = f"{refusal.key}: " if refusal.key else ""
            raise SettingsError(name, where + refusal.cause, refusal.line) from None
        except FileError as error:
            raise SettingsError(error.path, error.cause, error.line) from None
        for lane, values in found.pop("lanes", {}).items():
            lanes.setdefault(lane, {}).update(values)
        top.update(found)

    def policy(values: Mapping[str, Any], *more: str) -> Given:
        return {key: value for key, value in values.items() if key in _POLICY or key in more}

    return Settings(
        given=policy(top),
        lanes={
            name: LaneSettings(policy(values, "budget"), values.get("owns"), values.get("cron"))
            for name, values in lanes.items()
        },
        **{key: value for key, value in top.items() if key in Settings.__struct_fields__},
    )


def _after_edit(node: Node) -> dict[str, tuple[str, ...]] | None:
    if node.value in ("auto", None):
        return None
    return {glob: read.shell_lines(child) for glob, child in read.mapping(node).items()}


def _checkpoint(node: Node) -> Checkpoint | None:
    checkpoint = Checkpoint(**read.fields(node, {"pause": read.positive, "stop": read.positive}))
    if checkpoint.pause and checkpoint.stop and checkpoint.pause >= checkpoint.stop:
        raise read.Refusal(node, "`pause` must come at fewer commits than `stop`")
    return checkpoint if checkpoint.pause or checkpoint.stop else None


def _autonomy(node: Node) -> int | None:
    if node.value is None:
        return None
    if level := re.fullmatch(r"[Ll]?([0-4])", read.text(node)):
        return int(level[1])
    raise read.Refusal(node, "expected a level from L0 to L4")


def _cron(node: Node) -> Cron:
    try:
        return parse_cron(read.text(node))
    except ValueError as error:
        raise read.Refusal(node, str(error)) from None


def _notify(node: Node) -> tuple[str, ...]:
    words = read.texts(node)
    if words and not words[0].strip():
        raise read.Refusal(node, "expected a shell line or a list of arguments; to send nothing, use null")
    return ("/bin/sh", "-c", *words) if isinstance(node.value, str) else words


def _remote(node: Node) -> str | None:
    name = read.optional_text(node)
    if name is not None and not re.fullmatch(r"\w[\w.-]*", name):
        raise read.Refusal(node, "expected the name of a git remote, such as origin; `git remote add` names a URL")
    return name


def _lanes(node: Node) -> dict[str, dict[str, Any]]:
    for name, child in read.mapping(node).items():
        if name != CONTROL and not re.fullmatch(LANE_NAME, name):
            raise read.Refusal(child, f"`{one_line(name, 60)}`: {LANE_NAME_RULE}")
        for key, value in read.mapping(child).items():
            if key in _REPOSITORY and key not in _LANE:
                raise read.Refusal(value, f"`{key}` is the repository's; move it to the top of the file")
    return {name: read.fields(child, _LANE) for name, child in read.mapping(node).items()}


_POLICY: dict[str, read.Reader] = {
    "agent": read_agent,
    "reviewer": read.optional(read_agent),
    "checks": read.shell_lines_or_auto,
    "done_when": read.shell_lines,
    "setup": read.shell_lines_or_auto,
    "copy": read.inner_paths,
    "env": read.environment,
    "workspace": read.choice("worktree", "in-place"),
    "back_off": read.choice("doubling", "flat"),
    "max_runs": read.optional(read.positive),
    "verify_run": read.switch,
    "personas": lambda node: None if node.value is None else read.inner_paths(Node(node.line, read.text(node)))[0],
    "checkpoint": _checkpoint,
    "autonomy": _autonomy,
    "stop_on": read.choices("message", "red", "held"),
    "land": read.choice("auto", "review"),
    "forbidden": read.texts,
    "never": read.shell_lines,
    "allow": read.choices(*GATES, *RULES),
    "migrations": read.texts,
    "max_diff_lines": read.positive,
    "max_deleted_files": read.positive,
    "after_edit": _after_edit,
    **economy_settings.POLICY,
    **dict.fromkeys(("wait", "fail_wait", "min_run", "result_grace", "kill_grace"), read.duration),
    **dict.fromkeys(("max_run", "wrap_up", "stall", "check_timeout"), read.deadline),
}
_LANE: dict[str, read.Reader] = {
    **_POLICY,
    "owns": read.texts,
    "budget": economy_settings.read_budget,
    "cron": read.optional(_cron),
}
_REPOSITORY: dict[str, read.Reader] = {
    **_POLICY,
    "base": read.optional_text,
    "max_parallel": read.positive,
    "shared": read.texts,
    "push": read.switch,
    "lanes": _lanes,
    "budget": economy_settings.read_budget,
    "notify": _notify,
    "remote": _remote,
    "sync_every": read.deadline,
    "lock_expiry": read.deadline,
}
