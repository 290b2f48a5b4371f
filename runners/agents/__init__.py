"""Adapters for the agent CLIs: each builds one CLI's command line and parses its output."""

from runners.agents.base import Agent
from runners.agents.claude import Claude
from runners.agents.codex import Codex
from runners.agents.opencode import Opencode
from runners.agents.presets import PRESETS
from runners.agents.text import Text

AGENTS: dict[str, Agent] = {"claude": Claude(), "codex": Codex(), "opencode": Opencode(), **PRESETS, "text": Text()}
