"""The adapter for Claude Code."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from lanes.model.events import Event
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.util.files import list_names
from lanes.util.shell_paths import locate
from runners.agents.base import AccessLevel, Agent
from runners.agents.claude.cost_cap import with_cost_cap
from runners.agents.claude.events import parse_events
from runners.agents.claude.meter import ClaudeMeter
from runners.agents.sandbox_needs import AWS, AZURE, GOOGLE_CLOUD, combine, settings_text
from runners.hooks.registration import HOOK_SETTINGS_PLACEHOLDER
from runners.sandbox.policy import AgentNeeds

(_FOLDER,) = AGENT_PROGRAMS["claude"].state.folders
_SUBFOLDERS = (
    *("projects", "session-env", "sessions", "shell-snapshots", "file-history", "todos", "tasks", "plans"),
    *("backups", "cache", "debug", "statsig", "telemetry"),
)
_PROVIDERS = {"BEDROCK": AWS, "MANTLE": AWS, "ANTHROPIC_AWS": AWS, "VERTEX": GOOGLE_CLOUD, "FOUNDRY": AZURE}
_PROVIDER_SWITCH = re.compile(r'CLAUDE_CODE_USE_(\w+)"?\s*[:=]\s*"?(?i:1|true|yes|on)\b')

# The sub-agent tool goes by two names, Agent and Task.
_TOOLS: dict[AccessLevel, tuple[str, ...]] = {
    "work": ("Bash", "Edit", "Write", "Read", "Glob", "Grep", "Agent", "Task"),
    "notes": ("Bash", "Edit", "Write", "Read", "Glob", "Grep"),
    "read": ("Bash", "Read", "Glob", "Grep"),
}


class ClaudeAgent(Agent):
    """Runs Claude Code in print mode, with `stream-json` output."""

    streams_hooks = True
    protected_folders = (".claude/",)
    session_variable_prefixes = (
        *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"),
        *("CLAUDE_CODE_SESSION_", "CLAUDE_CODE_CHILD_", "CLAUDE_CODE_MESSAGING_"),
    )
    npm_package = "@anthropic-ai/claude-code"
    secret_variables = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
    folder_variables = ("CLAUDE_CONFIG_DIR",)

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: AccessLevel = "work") -> list[str]:
        tools = _TOOLS[access] if settings.tools is None else settings.tools
        allowed = [f"--allowedTools={','.join(tools)}"] if tools else []
        return [
            *("claude", "-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
            *(["--dangerously-skip-permissions"] if skip_permissions else ["--permission-mode", "dontAsk", *allowed]),
            *("--max-turns", str(settings.max_turns)),
            *("--settings", HOOK_SETTINGS_PLACEHOLDER, "--include-hook-events"),
            *(["--model", settings.model] if settings.model else []),
        ]

    def environment(
        self, base_env: Mapping[str, str], *, skip_permissions: bool, access: AccessLevel
    ) -> dict[str, str]:
        # A background task would keep the process alive after its result.
        defaults = {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
        if temp := base_env.get("TMPDIR"):  # it would use /tmp, which the sandbox may have replaced
            defaults["CLAUDE_CODE_TMPDIR"] = temp
        return {**defaults, **base_env}

    def provider_needs(self, settings: AgentSettings, env: Mapping[str, str], workspace: Path) -> AgentNeeds:
        files = (locate(_FOLDER, env)[0] / "settings.json", Path("/etc/claude-code/managed-settings.json"))
        text = settings_text([*files, workspace / ".claude/settings.json", workspace / ".claude/settings.local.json"])
        switches = _PROVIDER_SWITCH.findall(" ".join([text, *map("=".join, env.items())]))
        temp = AgentNeeds(write=("${CLAUDE_CODE_TMPDIR}",), make=("${CLAUDE_CODE_TMPDIR}",))
        return combine([temp, *(_PROVIDERS[name] for name in switches if name in _PROVIDERS)])

    def subfolders_to_write(self, env: Mapping[str, str]) -> tuple[str, ...]:
        # To renew a login it makes a lock and a new file beside it. If that failed, the operator would be logged out.
        has_login = any(name.startswith(".credentials.json") for name in list_names(locate(_FOLDER, env)[0]))
        return () if has_login else tuple(f"{_FOLDER}/{name}" for name in _SUBFOLDERS)

    def with_cost_cap(self, argv: Sequence[str], usd: float) -> list[str] | None:
        return with_cost_cap(argv, usd)

    def refuses_protected_writes(self, argv: Sequence[str]) -> bool:
        return any(word.endswith("dontAsk") for word in argv)

    def parse_events(self, line: bytes) -> list[Event]:
        return parse_events(line)

    def create_meter(self) -> ClaudeMeter:
        return ClaudeMeter()


ADAPTER = ClaudeAgent()
