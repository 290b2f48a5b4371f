"""Writes what the operator chose for a new task into a settings file, and changes nothing else there."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec import Struct, structs

from lanes.formats.yaml_tree import parse_yaml
from lanes.layouts import DEFAULT_LAYOUT
from lanes.layouts.base import Layout
from lanes.model.worker_names import lane_of
from lanes.reader.repo_state import RepoState
from lanes.repo.own_writes import logging_writes
from lanes.settings.agent import AgentSettings, agent_from_variables
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.settings.load import parse_settings
from lanes.settings.schema import LANE_NAME, LANE_NAME_RULE, MAX_WORKERS, SETTINGS_FILES, EffectiveSettings
from lanes.util.errors import FileError, UsageError
from lanes.util.files import append_lines, decode, read_bytes, read_text
from lanes.util.text import one_line
from runners.commands.init.writer import InitWriter

MAX_BRIEF_CHARS = 1_000_000


class LaneChoices(Struct, frozen=True):
    """What the operator chose for one lane. An empty field leaves the setting as it is."""

    workers: int | None = None  # 0: one agent, and no item of its own for each step
    model: str = ""
    land: str = ""
    checks: tuple[str, ...] = ()


def add_setting(files: InitWriter, key: str, values: Sequence[str]) -> bool:
    """Append a top-level list setting. Return False if the key exists or the file cannot take another line."""
    name, line = files.settings_file, setting_line(key, values) + "\n"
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
    """Raise UsageError if the goal is too long, or a check is not one printable line."""
    if len(goal) > MAX_BRIEF_CHARS:
        raise UsageError(f"the brief is over {MAX_BRIEF_CHARS:,} characters; commit it, and name it in a shorter one")
    for check in checks:
        if not check.isprintable():
            raise UsageError(
                f"the check `{one_line(check, 60)}` is not one line of text; join it with &&, or put it in a script"
            )


def settings_for(repo_state: RepoState, layout: Layout, lane: str) -> EffectiveSettings:
    """Return the settings that a lane has, or that it would have once it exists."""
    runner = agent_from_variables(repo_state.variables_of(layout.name))
    defaults = {**layout.default_settings, **({"agent": runner} if runner else {})}
    return repo_state.lane_settings.get(lane) or repo_state.settings.settings_of(lane, defaults)


def takes_model(agent: AgentSettings) -> bool:
    return not agent.command and "model" in AGENT_PROGRAMS[agent.use].keys


def chosen_settings(
    repo_state: RepoState, layout: Layout, lane: str, choices: LaneChoices
) -> Iterator[tuple[tuple[str, ...], object]]:
    """Yield the keys and the value of each setting that the choices change. Raise UsageError for one that cannot be."""
    settings, workers = settings_for(repo_state, layout, lane), choices.workers
    # A section for another layout's lane, before it has a name of its own, would be taken for a lane of the default's.
    is_sole = layout is not DEFAULT_LAYOUT and {*repo_state.specs} <= {lane} and lane not in repo_state.settings.lanes
    section = () if is_sole else ("lanes", lane)
    if workers and workers > MAX_WORKERS:
        raise UsageError(f"at most {MAX_WORKERS} agents can work at once")
    if workers and not settings.workspace_kind.allows_workers:
        raise UsageError(
            "with `workspace: in-place` only one agent can work, without a plan of items; set `workspace: worktree`"
        )
    if workers is not None and (workers or None) != settings.workers:
        yield (*section, "workers"), workers or None
    if workers and workers > repo_state.settings.max_parallel:
        yield ("max_parallel",), workers
    if choices.model and choices.model != settings.agent.model:
        yield (*section, "agent"), _with_model(settings.agent, choices.model)
    if choices.land and choices.land != settings.land:
        _require_land_can_change(repo_state, lane, settings, choices.land)
        yield (*section, "land"), choices.land
    if choices.checks and choices.checks != settings.checks:
        validate_task("", choices.checks)
        yield (*section, "checks"), choices.checks


def _require_land_can_change(repo_state: RepoState, lane: str, settings: EffectiveSettings, land: str) -> None:
    """Raise UsageError if the lane cannot open pull requests, or has work that is built on the other base."""
    if land == "pr" and settings.workspace_kind.commits_to_base:
        raise UsageError("pull requests do not work with `workspace: in-place`; set `workspace: worktree`")
    if land == "pr" and not settings.may_push:
        raise UsageError("pull requests push branches, so they need `autonomy: L4`")
    histories = (history for name, history in repo_state.histories.items() if lane_of(name) == lane)
    if "pr" in (land, settings.land) and any(each.supervisor or each.has_unlanded_work for each in histories):
        raise UsageError(
            f"lane {lane} is at work, or has work that has not landed, so it keeps `land: {settings.land}`"
        )


def _with_model(agent: AgentSettings, model: str) -> dict[str, object]:
    """Return the value of `agent:` with this model. It replaces the whole of another, so it repeats the options."""
    if not takes_model(agent):
        raise UsageError("the agent's own command chooses the model; leave that field empty")
    if not re.fullmatch(r"\w\S{0,200}", model) or not model.isprintable():
        raise UsageError(f"`{one_line(model, 40)}` is not a model's name; give one word, such as opus")
    usual, honoured = structs.asdict(AgentSettings()), ("args", *AGENT_PROGRAMS[agent.use].keys)
    options = {key: value for key, value in structs.asdict(agent).items() if key in honoured and value != usual[key]}
    if AGENT_PROGRAMS[agent.use].skips_permissions:
        options["permissions"] = agent.permissions
    return {"use": agent.use, **options, "model": model}


def edit_settings(root: Path, name: str, values: Sequence[tuple[Sequence[str], object]]) -> dict[str, bytes]:
    """Return the new content of each settings file that changes when these values are set in the file `name`.

    A value that the local file overrides is set there. Raises FileError if the result would not be valid.
    """
    from lanes.formats.yaml_edit import with_value

    files = {each: read_bytes(root, each) or b"" for each in SETTINGS_FILES}
    edited, local = dict(files), SETTINGS_FILES[1]
    for keys, value in values:
        target = local if _has_setting(decode(files[local]), local, keys) else name
        edited[target] = with_value(edited[target], target, keys, value)
    parse_settings(lambda each: decode(edited[each]))
    return {each: data for each, data in edited.items() if data != files[each]}


def _has_setting(text: str, name: str, keys: Sequence[str]) -> bool:
    node = parse_yaml(text, name)
    for key in keys:
        if not (isinstance(node.value, dict) and key in node.value):
            return False
        node = node.value[key]
    return True


def _can_append(settings: str, line: str) -> bool:
    """Return whether the settings still parse with `line` appended.

    They do not if the key is already there, or if the file is indented or in braces.
    """
    try:
        parse_yaml(append_lines(settings.encode(), line).decode(), "")
    except FileError:
        return False
    return True
