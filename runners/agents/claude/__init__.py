"""Claude Code."""

from lanes.agent_settings import AgentSettings
from lanes.events import Event
from runners.agents.claude.events import read_events
from runners.agents.claude.meter import ClaudeMeter
from runners.hooks.wiring import SETTINGS

# The sub-agent tool goes by both of the last two names.
DEFAULT_TOOLS = ("Bash", "Edit", "Write", "Read", "Glob", "Grep", "Agent", "Task")
REVIEWER_TOOLS = ("Bash", "Read", "Glob", "Grep")


class Claude:
    def __init__(self) -> None:
        # A background task would keep the process alive after its result.
        self.environment = {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}

    def command(self, settings: AgentSettings, *, skip_permissions: bool, read_only: bool = False) -> list[str]:
        tools = (REVIEWER_TOOLS if read_only else DEFAULT_TOOLS) if settings.tools is None else settings.tools
        allowed = [f"--allowedTools={','.join(tools)}"] if tools else []
        return [
            *("claude", "-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
            *(["--dangerously-skip-permissions"] if skip_permissions else ["--permission-mode", "dontAsk", *allowed]),
            *("--max-turns", str(settings.max_turns)),
            *("--settings", SETTINGS, "--include-hook-events"),
            *(["--model", settings.model] if settings.model else []),
        ]

    def events(self, line: bytes) -> list[Event]:
        return read_events(line)

    def meter(self) -> ClaudeMeter:
        return ClaudeMeter()
