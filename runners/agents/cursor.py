"""The adapter for Cursor's CLI."""

from runners.agents.claude.compatible import ClaudeCompatibleMeter, parse_events
from runners.agents.preset import PresetAgent

ADAPTER = PresetAgent(
    command_line="cursor-agent -p --trust --workspace {workspace} --output-format stream-json {prompt}",
    auto_approve_args="--force",
    event_parser=parse_events,
    meter_factory=ClaudeCompatibleMeter,
    secret_variables=("CURSOR_API_KEY",),
)
