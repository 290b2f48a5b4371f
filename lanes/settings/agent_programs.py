"""The registry of agent CLIs. To add one, add a line here, and a module `runners.agents.<name>` that sets `ADAPTER`.

A line holds only what is needed to read the settings. All else about an agent is in its adapter.
"""

from typing import NamedTuple

DEFAULT_AGENT = "claude"
TEXT_FORMAT = "text"  # the output format, and the adapter, of a `command` whose output is not parsed


class AgentProgram(NamedTuple):
    """What the settings may say about one agent CLI."""

    executable: str
    keys: tuple[str, ...] = ("model", "permissions")  # those of `agent:` that it honours, besides `use` and `args`
    stream_argument: str | None = None  # turns on output that its adapter can parse from a custom `command` too
    skips_permissions: bool = False  # by default, as unattended it can change nothing unless all is approved in advance


AGENT_PROGRAMS = {
    "claude": AgentProgram("claude", ("model", "permissions", "tools", "max_turns"), stream_argument="stream-json"),
    "codex": AgentProgram("codex", stream_argument="--json"),
    "opencode": AgentProgram("opencode", stream_argument="json"),
    "cursor": AgentProgram("cursor-agent", skips_permissions=True),
    "gemini": AgentProgram("gemini", skips_permissions=True),
    "grok": AgentProgram("grok", skips_permissions=True),
    "hermes": AgentProgram("hermes", skips_permissions=True),
    "openclaw": AgentProgram("openclaw", ("model",)),
}
STREAM_ARGUMENTS = {name: each.stream_argument for name, each in AGENT_PROGRAMS.items() if each.stream_argument}
OUTPUT_FORMATS = (*STREAM_ARGUMENTS, TEXT_FORMAT)


def reports_cost(adapter: str) -> bool:
    """Return whether a run's cost can be read from the output that this adapter parses."""
    return adapter in STREAM_ARGUMENTS


def stream_format_of(executable: str) -> str | None:
    """Return the format in which a custom command's program can stream its output, or None if we parse none."""
    return next((name for name in STREAM_ARGUMENTS if AGENT_PROGRAMS[name].executable == executable), None)
