"""Adapters for the agent CLIs: each builds one CLI's command line and parses its output.

`AGENTS` holds them by name: for each name in `lanes.settings.agent_programs`, the `ADAPTER` of the module of that name.
"""

from collections.abc import Mapping, Sequence

from lanes.settings.agent_programs import AGENT_PROGRAMS, TEXT_FORMAT
from lanes.util.registry import AdapterRegistry
from runners.agents.base import Agent

AGENTS: Mapping[str, Agent] = AdapterRegistry(__name__, (*AGENT_PROGRAMS, TEXT_FORMAT))


def without_agent_session(env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` without the variables that would make a new agent act as part of the session that started us."""
    prefixes = tuple(prefix for adapter in AGENTS.values() for prefix in adapter.session_variable_prefixes)
    return {name: value for name, value in env.items() if not name.startswith(prefixes)}


def in_protected_folder(path: str) -> bool:
    """Return whether a path or glob lies in a folder that some agent may refuse to write in."""
    return any(path.startswith(adapter.protected_folders) for adapter in AGENTS.values())


def refuses_protected_writes(argv: Sequence[str]) -> bool:
    """Return whether the agent that `argv` starts will refuse to write in its protected folders.

    Every adapter is asked, because a custom command may run any agent, whatever its output format.
    """
    return any(adapter.refuses_protected_writes(argv) for adapter in AGENTS.values())
