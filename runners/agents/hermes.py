"""The adapter for Hermes, whose output is plain text."""

from runners.agents.preset import PresetAgent
from runners.agents.text import TextMeter, parse_text_events

ADAPTER = PresetAgent(
    command_line="hermes chat --quiet -q {prompt}",
    auto_approve_args="--yolo",
    event_parser=parse_text_events,
    meter_factory=TextMeter,
)
