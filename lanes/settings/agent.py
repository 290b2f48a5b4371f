"""Reads which agent to run, and how, from `agent:`, `reviewer:` or B3EHIVE_AGENT_RUNNER."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Annotated, Literal

from msgspec import Struct

from lanes.formats.yaml_tree import YamlNode
from lanes.settings import values as read
from lanes.settings.agent_programs import (
    AGENT_PROGRAMS,
    DEFAULT_AGENT,
    OUTPUT_FORMATS,
    STREAM_ARGUMENTS,
    TEXT_FORMAT,
    stream_format_of,
)
from lanes.settings.command_template import split_template

RUNNER_VARIABLE = "B3EHIVE_AGENT_RUNNER"

_SECRET_OPTION = r"(?i)-[\w-]*(?:key|token|secret|password|auth)"


class AgentSettings(Struct, frozen=True):
    """The agent to run and the options to give it."""

    # The adapter, which builds the command line and parses the output.
    use: Annotated[str, read.choice(*AGENT_PROGRAMS)] = DEFAULT_AGENT
    command: Annotated[tuple[str, ...], read.arguments] = ()  # replaces the command line that the adapter would build
    model: Annotated[str | None, read.optional_text] = None
    tools: Annotated[tuple[str, ...] | None, read.texts] = None
    args: Annotated[tuple[str, ...], read.arguments] = ()
    max_turns: Annotated[int, read.positive_int] = 200
    permissions: Literal["default", "skip"] = "default"


def public_words(command: Sequence[str]) -> list[str]:
    """Return a command's words without any that may hold a key: options, assignments and what follows `--api-key`."""
    return [
        word
        for before, word in pairwise(("", *command))
        if not (word.startswith("-") or "=" in word or re.fullmatch(_SECRET_OPTION, before))
    ]


def agent_name(agent: AgentSettings) -> str:
    """Return a short name for the agent that is safe to record and display."""
    if agent.command:
        words = [word for word in public_words(agent.command) if not word.startswith("{")]
        return " ".join(Path(word).name for word in words[:2])[:40]
    return " ".join(filter(None, (agent.use, agent.model)))


# `format` goes with `command`, and is kept in the field `use`.
_AGENT_READERS = read.declared_readers(AgentSettings) | {"format": read.choice(*OUTPUT_FORMATS)}


def read_agent(node: YamlNode) -> AgentSettings:
    """Read an `agent:` or `reviewer:` setting. Raises InvalidValue for a key that the agent cannot honour."""
    values = read.fields(node, _AGENT_READERS) if isinstance(node.value, dict) else {"use": _AGENT_READERS["use"](node)}
    if "command" in values:
        if not values["command"]:
            raise read.InvalidValue(node, "`command` is empty; name the program, such as [./agent]")
        if unused := sorted(values.keys() - {"command", "format", "args"}):
            cause = f"`{unused[0]}` does nothing beside `command`; put it among the command's arguments"
            raise read.InvalidValue(node, cause)
        return AgentSettings(use=values.pop("format", TEXT_FORMAT), **values)
    if "format" in values:
        cause = f"`format` describes the output of a `command`; add one, or say `use: {DEFAULT_AGENT}`"
        raise read.InvalidValue(node, cause)
    use = values.get("use", DEFAULT_AGENT)
    if unused := sorted(values.keys() - {"use", "args", *AGENT_PROGRAMS[use].keys}):
        cause = f"{use} cannot honour `{unused[0]}`; remove it, or pass an option of its own in `args`"
        raise read.InvalidValue(read.mapping(node)[unused[0]], cause)
    if "tools" in values and values.get("permissions") == "skip":
        raise read.InvalidValue(
            read.mapping(node)["tools"], "`permissions: skip` allows every tool; remove it or `tools`"
        )
    if AGENT_PROGRAMS[use].skips_permissions:
        values.setdefault("permissions", "skip")
    return AgentSettings(**values)


def agent_from_variables(variables: Mapping[str, str]) -> AgentSettings | None:
    """Return the agent that B3EHIVE_AGENT_RUNNER describes, or None. Raises UsageError for a bad template."""
    if not (template := variables.get(RUNNER_VARIABLE, "").strip()):
        return None
    command = split_template(template, RUNNER_VARIABLE)
    name = stream_format_of(PurePath(command[0]).name)
    if name and any(STREAM_ARGUMENTS[name] in (word, word.partition("=")[2]) for word in command):
        return AgentSettings(use=name, command=command)
    return AgentSettings(use=TEXT_FORMAT, command=command)
