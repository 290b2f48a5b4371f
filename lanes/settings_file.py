"""Reads the settings files, refusing anything unknown with its file, its line and a suggestion."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from lanes.errors import FileError, SettingsError
from lanes.files import read_text
from lanes.settings import LANE_NAME, LANE_NAME_RULE, SETTINGS_FILES, AgentSettings, LaneSettings, Policy, Settings
from lanes.side_effects import GATES, RULES
from lanes.text import one_line
from lanes.times import parse_duration
from lanes.yaml_tree import Node, parse_yaml

Reader = Callable[[Node], Any]

PROGRAMS = ("claude",)
FORMATS = (*PROGRAMS, "text")


class _Refusal(Exception):
    def __init__(self, node: Node, cause: str) -> None:
        self.line, self.cause, self.key = node.line, cause, ""


def load_settings(root: Path) -> Settings:
    top: dict[str, Any] = {}
    lanes: dict[str, dict[str, Any]] = {}
    for name in SETTINGS_FILES:
        try:
            text = read_text(root, name)
            found = _fields(parse_yaml(text, name), _REPOSITORY) if text else {}
        except _Refusal as refusal:
            where = f"{refusal.key}: " if refusal.key else ""
            raise SettingsError(name, where + refusal.cause, refusal.line) from None
        except FileError as error:
            raise SettingsError(error.path, error.cause, error.line) from None
        for lane, values in found.pop("lanes", {}).items():
            lanes.setdefault(lane, {}).update(values)
        top.update(found)

    def policy(values: Mapping[str, Any]) -> Policy:
        return Policy(**{key: value for key, value in {**top, **values}.items() if key in _POLICY})

    return Settings(
        policy=policy({}),
        lanes={name: LaneSettings(policy(values), values.get("owns")) for name, values in lanes.items()},
        **{key: value for key, value in top.items() if key in Settings.__struct_fields__},
    )


def suggestion(word: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), known, n=1)
    return f"did you mean `{close[0]}`?" if close else f"use one of: {', '.join(known)}"


def _mapping(node: Node) -> dict[str, Node]:
    if not isinstance(node.value, dict | None):
        raise _Refusal(node, "expected `key: value` lines")
    return node.value or {}


def _fields(node: Node, readers: Mapping[str, Reader]) -> dict[str, Any]:
    values = {}
    for key, child in _mapping(node).items():
        if key not in readers:
            if key in _REPOSITORY and readers is _LANE:
                raise _Refusal(child, f"`{key}` is the repository's; move it to the top of the file")
            raise _Refusal(child, f"unknown setting `{one_line(key, 60)}`; {suggestion(key, readers)}")
        try:
            values[key] = readers[key](child)
        except _Refusal as refusal:
            refusal.key = refusal.key or key
            raise
    return values


def _text(node: Node) -> str:
    if not isinstance(node.value, str) or "\0" in node.value:
        raise _Refusal(node, "expected text; put it in quotes if it holds `: `, `[` or `{`")
    return node.value


def _optional_text(node: Node) -> str | None:
    return None if node.value is None else _text(node)


def _texts(node: Node) -> tuple[str, ...]:
    if node.value is None:
        return ()
    return tuple(map(_text, node.value)) if isinstance(node.value, list) else (_text(node),)


def _shell_lines(node: Node) -> tuple[str, ...]:
    lines = _texts(node)
    if not all(line.strip() for line in lines):
        raise _Refusal(node, "an empty command would always pass; remove it")
    return lines


def _shell_lines_or_auto(node: Node) -> tuple[str, ...] | None:
    return None if node.value in ("auto", None) else _shell_lines(node)


def _arguments(node: Node) -> tuple[str, ...]:
    if not isinstance(node.value, list):
        raise _Refusal(node, "expected a list of arguments, such as [./agent, --fast]; no shell splits it")
    return _texts(node)


def _inner_paths(node: Node) -> tuple[str, ...]:
    paths = _texts(node)
    for path in map(PurePosixPath, paths):
        if path.is_absolute() or ".." in path.parts or path.parts[:1] in ((), (".git",)):
            raise _Refusal(node, f"`{path}` must be a path inside the repository, such as .env")
    return paths


def _environment(node: Node) -> dict[str, str]:
    for name, child in _mapping(node).items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise _Refusal(child, f"`{one_line(name, 60)}` cannot name a variable")
    return {name: _optional_text(child) or "" for name, child in _mapping(node).items()}


def _choice(*choices: str) -> Reader:
    def read(node: Node) -> str:
        if (word := _text(node)) not in choices:
            raise _Refusal(node, f"`{one_line(word, 60)}` is not known; {suggestion(word, choices)}")
        return word

    return read


def _switch(node: Node) -> bool:
    word = _text(node).lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise _Refusal(node, "expected true or false")
    return word in ("true", "yes", "on")


def _duration(node: Node) -> float:
    seconds = parse_duration(node.value) if isinstance(node.value, str) else None
    if seconds is None or seconds > 366 * 86400:
        raise _Refusal(node, "expected a duration of up to a year, such as 90, 90s, 5m or 1h30m")
    return seconds


def _deadline(node: Node) -> float:
    if (seconds := _duration(node)) == 0:
        raise _Refusal(node, "expected a duration above zero, such as 20m")
    return seconds


def _positive(node: Node) -> int:
    if not (isinstance(node.value, str) and re.fullmatch(r"0*[1-9][0-9]{0,8}", node.value)):
        raise _Refusal(node, "expected a whole number, 1 or more")
    return int(node.value)


def _agent(node: Node) -> AgentSettings:
    if not isinstance(node.value, dict):
        return AgentSettings(use=_choice(*PROGRAMS)(node))
    values = _fields(node, _AGENT)
    if "command" not in values:
        if "format" in values:
            raise _Refusal(node, "`format` describes the output of a `command`; add one, or say `use: claude`")
        return AgentSettings(**values)
    if not values["command"]:
        raise _Refusal(node, "`command` is empty; name the program, such as [./agent]")
    if unused := sorted(values.keys() - {"command", "format", "args"}):
        raise _Refusal(node, f"`{unused[0]}` does nothing beside `command`; put it among the command's arguments")
    return AgentSettings(use=values.pop("format", "text"), **values)


def _allowances(node: Node) -> tuple[str, ...]:
    return tuple(_choice(*GATES, *RULES)(Node(node.line, name)) for name in _texts(node))


def _after_edit(node: Node) -> dict[str, tuple[str, ...]] | None:
    if node.value in ("auto", None):
        return None
    return {glob: _shell_lines(child) for glob, child in _mapping(node).items()}


def _no_reward(node: Node) -> int:
    attempts: int = _fields(node, {"attempts": _positive}).get("attempts", Policy().no_reward)
    return attempts


def _unset(node: Node) -> None:
    """A cap that was silently ignored would be worse than none."""
    if node.value is not None:
        raise _Refusal(node, "this version of loop-tui does not support it; remove it")


def _lanes(node: Node) -> dict[str, dict[str, Any]]:
    for name, child in _mapping(node).items():
        if not re.fullmatch(LANE_NAME, name):
            raise _Refusal(child, f"`{one_line(name, 60)}`: {LANE_NAME_RULE}")
    return {name: _fields(child, _LANE) for name, child in _mapping(node).items()}


_AGENT: dict[str, Reader] = {
    "use": _choice(*PROGRAMS),
    "command": _arguments,
    "format": _choice(*FORMATS),
    "model": _optional_text,
    "tools": _texts,
    "args": _arguments,
    "max_turns": _positive,
}
_POLICY: dict[str, Reader] = {
    "agent": _agent,
    "reviewer": lambda node: None if node.value is None else _agent(node),
    "checks": _shell_lines_or_auto,
    "done_when": _shell_lines,
    "setup": _shell_lines_or_auto,
    "copy": _inner_paths,
    "env": _environment,
    "workspace": _choice("worktree"),
    "land": _choice("auto", "review"),
    "forbidden": _texts,
    "never": _shell_lines,
    "allow": _allowances,
    "migrations": _texts,
    "max_diff_lines": _positive,
    "max_deleted_files": _positive,
    "after_edit": _after_edit,
    "no_reward": _no_reward,
    **dict.fromkeys(("wait", "fail_wait", "min_run", "result_grace", "kill_grace"), _duration),
    **dict.fromkeys(("max_run", "wrap_up", "stall", "check_timeout"), _deadline),
}
_LANE: dict[str, Reader] = {
    **_POLICY,
    "owns": _texts,
    **dict.fromkeys(
        (
            "budget",
            "lease",
        ),
        _unset,
    ),
    "cron": _optional_text,
}
_REPOSITORY: dict[str, Reader] = {
    **_POLICY,
    "base": _optional_text,
    "max_parallel": _positive,
    "shared": _texts,
    "push": _switch,
    "lanes": _lanes,
    **dict.fromkeys(("budget", "lease", "remote", "notify"), _unset),
}
