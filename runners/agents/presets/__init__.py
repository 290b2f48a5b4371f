"""Agents whose command lines are taken from their manuals, and have not been tested against the real programs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lanes.model.events import Event
from lanes.settings.agent import AgentSettings
from runners.agents.base import AccessLevel, Agent, Meter
from runners.agents.presets import claude_compatible, gemini, openclaw
from runners.agents.text import TextMeter, parse_text_events


@dataclass(frozen=True)
class PresetAgent(Agent):
    """An agent adapter defined by a fixed command line, an event parser and a meter."""

    command_line: str  # split at spaces
    auto_approve_args: str
    event_parser: Callable[[bytes], list[Event]]
    meter_factory: Callable[[], Meter]
    auto_approve_env: Mapping[str, str] = field(default_factory=dict)

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: AccessLevel = "work") -> list[str]:
        approval = self.auto_approve_args.split() if skip_permissions else []
        return [*self.command_line.split(), *approval, *(["--model", settings.model] if settings.model else [])]

    def environment(
        self, base_env: Mapping[str, str], *, skip_permissions: bool, access: AccessLevel
    ) -> dict[str, str]:
        return {**(self.auto_approve_env if skip_permissions else {}), **base_env}

    def parse_events(self, line: bytes) -> list[Event]:
        return self.event_parser(line)

    def create_meter(self) -> Meter:
        return self.meter_factory()


PRESETS = {
    "cursor": PresetAgent(
        "cursor-agent -p --trust --workspace {workspace} --output-format stream-json {prompt}",
        "--force",
        claude_compatible.parse_events,
        claude_compatible.ClaudeCompatibleMeter,
    ),
    "gemini": PresetAgent(
        "gemini -p {prompt} --output-format stream-json",
        "--approval-mode=yolo",
        gemini.parse_events,
        gemini.GeminiMeter,
        {"GEMINI_CLI_TRUST_WORKSPACE": "true"},  # it does not auto-approve in an untrusted folder
    ),
    "grok": PresetAgent(
        "grok --no-auto-update --cwd {workspace} --prompt-file {prompt_file} --output-format streaming-messages-json",
        "--always-approve",
        claude_compatible.parse_events,
        claude_compatible.ClaudeCompatibleMeter,
    ),
    "hermes": PresetAgent("hermes chat --oneshot --query-file {prompt_file}", "--yolo", parse_text_events, TextMeter),
    "openclaw": PresetAgent(
        # Raise its own ten-minute timeout, so that `max_run` is the limit that applies.
        "openclaw agent exec --message-file {prompt_file} --cwd {workspace} --json --timeout 86400",
        "",
        parse_text_events,
        openclaw.OpenclawMeter,
    ),
}
