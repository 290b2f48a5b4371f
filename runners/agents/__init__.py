"""Adapters for the agent CLIs: each builds one CLI's command line and parses its output."""

from runners.agents.base import Agent
from runners.agents.claude import ClaudeAgent
from runners.agents.codex import CodexAgent
from runners.agents.opencode import OpencodeAgent
from runners.agents.presets import PRESETS
from runners.agents.text import TextAgent

AGENTS: dict[str, Agent] = {
    "claude": ClaudeAgent(),
    "codex": CodexAgent(),
    "opencode": OpencodeAgent(),
    **PRESETS,
    "text": TextAgent(),
}
