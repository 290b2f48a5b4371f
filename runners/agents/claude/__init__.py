"""The adapter for Claude Code."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from lanes.model.events import Event
from lanes.settings.agent import AgentSettings
from lanes.util.files import list_names
from lanes.util.shell_paths import locate
from runners.agents.base import AccessLevel, Agent, Payer
from runners.agents.claude.account import STATE_FOLDER, clouds_in_use, find_payer
from runners.agents.claude.conversations import ClaudeConversations
from runners.agents.claude.cost_cap import with_cost_cap
from runners.agents.claude.events import parse_events
from runners.agents.claude.meter import ClaudeMeter
from runners.agents.claude.model_choice import uses_other_makers_model
from runners.agents.json_fields import JsonFields
from runners.agents.sandbox_needs import combine, settings_text
from runners.hooks.registration import HOOK_SETTINGS_PLACEHOLDER
from runners.sandbox.policy import AgentNeeds

_SUBFOLDERS = (
    *("projects", "session-env", "sessions", "shell-snapshots", "file-history", "todos", "tasks", "plans"),
    *("backups", "cache", "debug", "statsig", "telemetry"),
)

# The sub-agent tool goes by two names, Agent and Task.
_TOOLS: dict[AccessLevel, tuple[str, ...]] = {
    "work": ("Bash", "Edit", "Write", "Read", "Glob", "Grep", "Agent", "Task"),
    "notes": ("Bash", "Edit", "Write", "Read", "Glob", "Grep"),
    "read": ("Bash", "Read", "Glob", "Grep"),
}
_SANDBOX_TOOLS = ("WebFetch", "WebSearch", "NotebookEdit", "Skill")  # added for work inside our sandbox
# Turned off, since they need no permission, and work outside the workspace or schedule a turn for after the run.
_ESCAPING_TOOLS = ("EnterWorktree", "ExitWorktree", "ScheduleWakeup", "CronCreate", "CronDelete", "CronList")
_ASKING_MODE = "default"
_ALLOW_OPTION = "--allowedTools="
_SHELL_TIMEOUTS = {"BASH_DEFAULT_TIMEOUT_MS": 120, "BASH_MAX_TIMEOUT_MS": 600}  # with its own defaults, in seconds


class ClaudeAgent(Agent):
    """Runs Claude Code in print mode, with `stream-json` output."""

    conversations = ClaudeConversations()
    streams_hooks = True
    protected_folders = (".claude/",)
    session_variable_prefixes = (
        *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"),
        *("CLAUDE_CODE_SESSION_", "CLAUDE_CODE_CHILD_", "CLAUDE_CODE_MESSAGING_"),
    )
    local_instructions = "CLAUDE.local.md"
    project_settings = (".claude/settings.json", ".claude/settings.local.json")
    npm_package = "@anthropic-ai/claude-code"
    secret_variables = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
    folder_variables = ("CLAUDE_CONFIG_DIR",)

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: AccessLevel = "work") -> list[str]:
        tools = _TOOLS[access] if settings.tools is None else settings.tools
        allowed = [_ALLOW_OPTION + ",".join(tools)] if tools else []
        removed = [tool for tool in _ESCAPING_TOOLS if tool not in tools]
        return [
            *("claude", "-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
            *(["--dangerously-skip-permissions"] if skip_permissions else ["--permission-mode", "dontAsk", *allowed]),
            *([f"--disallowedTools={','.join(removed)}"] if removed else []),
            *("--max-turns", str(settings.max_turns)),
            *("--settings", HOOK_SETTINGS_PLACEHOLDER, "--include-hook-events"),
            *(["--model", settings.model] if settings.model else []),
        ]

    def inside_sandbox(
        self, argv: Sequence[str], settings: AgentSettings, access: AccessLevel, workspace: Path | None
    ) -> list[str]:
        if access != "work" or settings.tools is not None:
            return list(argv)
        added = (*_SANDBOX_TOOLS, *(_project_mcp_tools(workspace) if workspace else ()))
        # Only in this mode can our hook allow a write to a dotfile. A question that it does not answer is a denial.
        words = [_ASKING_MODE if word == "dontAsk" else word for word in argv]
        return [",".join([word, *added]) if word.startswith(_ALLOW_OPTION) else word for word in words]

    def shell_timeout_variables(self, seconds: float) -> dict[str, str]:
        return {name: str(round(max(seconds, least) * 1000)) for name, least in _SHELL_TIMEOUTS.items()}

    def environment(
        self, base_env: Mapping[str, str], *, skip_permissions: bool, access: AccessLevel
    ) -> dict[str, str]:
        # A background task would keep the process alive after its result.
        defaults = {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
        if temp := base_env.get("TMPDIR"):  # it would use /tmp, which the sandbox may have replaced
            defaults["CLAUDE_CODE_TMPDIR"] = temp
        return {**defaults, **base_env}

    def provider_needs(self, settings: AgentSettings, env: Mapping[str, str], workspace: Path) -> AgentNeeds:
        temp = AgentNeeds(write=("${CLAUDE_CODE_TMPDIR}",), make=("${CLAUDE_CODE_TMPDIR}",))
        clouds = clouds_in_use(env, [workspace / name for name in self.project_settings])
        return combine([temp, *(cloud.needs for cloud in clouds)])

    def payer(self, settings: AgentSettings, env: Mapping[str, str], project_files: Sequence[Path]) -> Payer | None:
        return find_payer(env, project_files)

    def subfolders_to_write(self, env: Mapping[str, str]) -> tuple[str, ...]:
        # To renew a login it makes a lock and a new file beside it. If that failed, the operator would be logged out.
        has_login = any(name.startswith(".credentials.json") for name in list_names(locate(STATE_FOLDER, env)[0]))
        return () if has_login else tuple(f"{STATE_FOLDER}/{name}" for name in _SUBFOLDERS)

    def with_cost_cap(self, argv: Sequence[str], usd: float) -> list[str] | None:
        return with_cost_cap(argv, usd)

    def answer_schema_options(self, schema: Mapping[str, Any], folder: Path) -> list[str]:
        return ["--json-schema", json.dumps(schema)]

    def guesses_price(self, argv: Sequence[str], env: Mapping[str, str], workspace: Path) -> bool:
        return uses_other_makers_model(argv, env, [workspace / name for name in self.project_settings])

    def refuses_protected_writes(self, argv: Sequence[str]) -> bool:
        return any(word.endswith("dontAsk") for word in argv) or ("--permission-mode", _ASKING_MODE) in pairwise(argv)

    def parse_events(self, line: bytes) -> list[Event]:
        return parse_events(line)

    def create_meter(self) -> ClaudeMeter:
        return ClaudeMeter()


def _project_mcp_tools(workspace: Path) -> list[str]:
    """Return a rule for each MCP server of the project. The operator's own servers, such as their mail, get none."""
    servers = JsonFields.parse(settings_text([workspace / ".mcp.json"]).encode())["mcpServers"]
    return ["mcp__" + re.sub(r"[^A-Za-z0-9_-]", "_", name) for name in servers.raw]


ADAPTER = ClaudeAgent()
