"""Which agent to run and how, as `agent:` and `reviewer:` spell it."""

from msgspec import Struct

from lanes import setting_values as read
from lanes.yaml_tree import Node

PROGRAMS = ("claude",)
FORMATS = (*PROGRAMS, "text")


class AgentSettings(Struct, frozen=True):
    use: str = "claude"  # the program's dialect: how it is called, and how its output reads
    command: tuple[str, ...] = ()  # replaces the command line that the dialect would build
    model: str | None = None
    tools: tuple[str, ...] | None = None
    args: tuple[str, ...] = ()
    max_turns: int = 200


def read_agent(node: Node) -> AgentSettings:
    if not isinstance(node.value, dict):
        return AgentSettings(use=read.choice(*PROGRAMS)(node))
    values = read.fields(node, _AGENT)
    if "command" not in values:
        if "format" in values:
            raise read.Refusal(node, "`format` describes the output of a `command`; add one, or say `use: claude`")
        return AgentSettings(**values)
    if not values["command"]:
        raise read.Refusal(node, "`command` is empty; name the program, such as [./agent]")
    if unused := sorted(values.keys() - {"command", "format", "args"}):
        raise read.Refusal(node, f"`{unused[0]}` does nothing beside `command`; put it among the command's arguments")
    return AgentSettings(use=values.pop("format", "text"), **values)


_AGENT: dict[str, read.Reader] = {
    "use": read.choice(*PROGRAMS),
    "command": read.arguments,
    "format": read.choice(*FORMATS),
    "model": read.optional_text,
    "tools": read.texts,
    "args": read.arguments,
    "max_turns": read.positive,
}
