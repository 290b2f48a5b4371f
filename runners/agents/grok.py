"""The adapter for Grok Build."""

from runners.agents.claude.compatible import ClaudeCompatibleMeter, parse_events
from runners.agents.preset import PresetAgent

ADAPTER = PresetAgent(
    command_line=(
        "grok --no-auto-update --cwd {workspace} --prompt-file {prompt_file} --output-format streaming-messages-json"
    ),
    auto_approve_args="--always-approve",
    event_parser=parse_events,
    meter_factory=ClaudeCompatibleMeter,
)
