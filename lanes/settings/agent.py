"""Reads which agent to run, and how, from `agent:`, `reviewer:` or B3EHIVE_AGENT_RUNNER."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Literal

from msgspec import Struct

from lanes.formats.yaml_tree import YamlNode
from lanes.settings import values as read

RUNNER_VARIABLE = "B3EHIVE_AGENT_RUNNER"

# The keys that each agent supports, in addition to `use` and `args`.
SUPPORTED_KEYS = {
    "claude": ("model", "permissions", "tools", "max_turns"),
    "codex": ("model", "permissions"),
    "opencode": ("model", "permissions"),
    "cursor": ("model", "permissions"),
    "gemini": ("model", "permissions"),
    "grok": ("model", "permissions"),
    "hermes": ("model", "permissions"),
    "openclaw": ("model",),
}
# These default to `permissions: skip`: unattended, they can change nothing unless everything is approved in advance.
_SKIP_PERMISSIONS_BY_DEFAULT = ("cursor", "gemini", "grok", "hermes")
# The agents whose structured output can be parsed from a custom command, with the argument that turns it on.
_STREAM_ARGUMENTS = {"claude": "stream-json", "codex": "--json", "opencode": "json"}
OUTPUT_FORMATS = (*_STREAM_ARGUMENTS, "text")


class AgentSettings(Struct, frozen=True):
    """The agent to run and the options to give it."""

    # The adapter, which builds the command line and parses the output.
    use: Annotated[str, read.choice(*SUPPORTED_KEYS)] = "claude"
    command: Annotated[tuple[str, ...], read.arguments] = ()  # replaces the command line that the adapter would build
    model: Annotated[str | None, read.optional_text] = None
    tools: Annotated[tuple[str, ...] | None, read.texts] = None
    args: Annotated[tuple[str, ...], read.arguments] = ()
    max_turns: Annotated[int, read.positive_int] = 200
    permissions: Literal["default", "skip"] = "default"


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
        return AgentSettings(use=values.pop("format", "text"), **values)
    if "format" in values:
        raise read.InvalidValue(node, "`format` describes the output of a `command`; add one, or say `use: claude`")
    use = values.get("use", "claude")
    if unused := sorted(values.keys() - {"use", "args", *SUPPORTED_KEYS[use]}):
        cause = f"{use} cannot honour `{unused[0]}`; remove it, or pass an option of its own in `args`"
        raise read.InvalidValue(read.mapping(node)[unused[0]], cause)
    if "tools" in values and values.get("permissions") == "skip":
        raise read.InvalidValue(
            read.mapping(node)["tools"], "`permissions: skip` allows every tool; remove it or `tools`"
        )
    if use in _SKIP_PERMISSIONS_BY_DEFAULT:
        values.setdefault("permissions", "skip")
    return AgentSettings(**values)


def agent_from_variables(variables: Mapping[str, str]) -> AgentSettings | None:
    """Return the agent that B3EHIVE_AGENT_RUNNER describes, or None if it is unset. A bad template raises
    UsageError.
    """
    if not (template := variables.get(RUNNER_VARIABLE, "").strip()):
        return None
    from lanes.settings.command_template import split_template

    command = split_template(template, RUNNER_VARIABLE)
    program = PurePath(command[0]).name
    has_stream = any(_STREAM_ARGUMENTS.get(program) in (word, word.partition("=")[2]) for word in command)
    return AgentSettings(use=program if has_stream else "text", command=command)
