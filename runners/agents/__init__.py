"""Adapters for the agent CLIs: each builds one CLI's command line and parses its output.

`AGENTS` holds them by name: for each name in `lanes.settings.agent_programs`, the `ADAPTER` of the module of that name.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS, MODEL_KEYS, TEXT_FORMAT
from lanes.util.registry import AdapterRegistry
from lanes.util.shell_paths import locate
from runners.agents.base import Agent, Payer
from runners.agents.sandbox_needs import combine
from runners.sandbox.policy import AgentNeeds

AGENTS: Mapping[str, Agent] = AdapterRegistry(__name__, (*AGENT_PROGRAMS, TEXT_FORMAT))


def without_agent_session(env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` without the variables that would make a new agent act as part of the session that started us."""
    prefixes = tuple(prefix for adapter in AGENTS.values() for prefix in adapter.session_variable_prefixes)
    return {name: value for name, value in env.items() if not name.startswith(prefixes)}


def agents_behind(settings: AgentSettings) -> list[str]:
    """Return the agents that the settings are known to run: by name, by their output, or in a custom command."""
    words = set(re.split(r"[\s/;&|()'\"]+", " ".join(settings.command)))
    return [name for name, program in AGENT_PROGRAMS.items() if name == settings.use or program.executable in words]


def agent_needs(settings: AgentSettings, env: Mapping[str, str], workspace: Path) -> AgentNeeds:
    """Return what the agent may use in the sandbox, for `Sandbox.for_agent`.

    A custom command that names no agent may run any of them, so it gets the state folders of all that are set up.
    """
    known = agents_behind(settings)
    needs = [] if known else [AgentNeeds(variables=MODEL_KEYS)]
    for name in known or AGENT_PROGRAMS:
        state, subfolders = AGENT_PROGRAMS[name].state, AGENTS[name].subfolders_to_write(env)
        folders, protected = (*state.folders, *subfolders), state.settings if subfolders else ()
        if not (known or any(locate(folder, env)[0].is_dir() for folder in state.folders)):
            needs.append(AgentNeeds(variables=state.variables))
            continue
        needs += [
            AgentNeeds(variables=state.variables, read=state.logins, write=folders, make=folders, settings=protected),
            AGENTS[name].provider_needs(settings, env, workspace),
        ]
    return combine(needs)


def payers(
    settings: AgentSettings, env: Mapping[str, str], folder: Path, is_used: Callable[[str], bool] = lambda _: True
) -> dict[str, Payer]:
    """Return who pays for each agent that the settings are known to run, as far as that can be told.

    `folder` is the workspace or, before there is one, the checkout. `is_used` then says which of its files a run gets.
    """
    found = {}
    for name in agents_behind(settings):
        files = [folder / path for path in AGENTS[name].project_settings if (folder / path).exists() and is_used(path)]
        found[name] = AGENTS[name].payer(settings, env, files)
    return {name: payer for name, payer in found.items() if payer}


def protected_folders() -> tuple[str, ...]:
    """Return the folders of a repository that some agent may refuse to write in."""
    return tuple(folder for adapter in AGENTS.values() for folder in adapter.protected_folders)


def in_protected_folder(path: str) -> bool:
    """Return whether a path or glob lies in one of the `protected_folders`."""
    return path.startswith(protected_folders())


def refuses_protected_writes(argv: Sequence[str]) -> bool:
    """Return whether the agent that `argv` starts will refuse to write in its protected folders.

    Every adapter is asked, because a custom command may run any agent, whatever its output format.
    """
    return any(adapter.refuses_protected_writes(argv) for adapter in AGENTS.values())
