"""Each line of the registry has an adapter, and the engine learns about an agent only from the two."""

import pytest

from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS
from runners.agents import AGENTS, in_protected_folder, refuses_protected_writes, without_agent_session
from runners.agents.base import Agent


def command_of(name, *, skip_permissions=False):
    return AGENTS[name].command(AgentSettings(name), skip_permissions=skip_permissions)


@pytest.mark.parametrize("name", AGENT_PROGRAMS)
def test_an_adapter_agrees_with_its_line(name):
    program = AGENT_PROGRAMS[name]
    assert isinstance(AGENTS[name], Agent)
    assert command_of(name)[0] == program.executable
    assert program.stream_argument in (None, *command_of(name))


def test_only_an_agents_session_is_left_out_of_the_environment():
    kept = {"PATH": "/bin", "CLAUDE_CONFIG_DIR": "/c", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    assert without_agent_session(kept | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "7"}) == kept


def test_only_claude_code_with_its_permissions_protects_a_folder():
    assert [name for name in AGENT_PROGRAMS if refuses_protected_writes(command_of(name))] == ["claude"]
    assert not refuses_protected_writes(command_of("claude", skip_permissions=True))
    assert [in_protected_folder(path) for path in (".claude/MEMORY.md", ".ai/task.md")] == [True, False]
