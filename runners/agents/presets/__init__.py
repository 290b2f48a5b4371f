"""Agents whose command lines are taken from their manuals, and have not been tested against the real programs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lanes.agent_settings import AgentSettings
from lanes.events import Event
from runners.agents.base import Access, Agent, Meter
from runners.agents.presets import gemini, lookalikes, openclaw
from runners.agents.text import TextMeter, text_events


@dataclass(frozen=True)
class Preset(Agent):
    """An agent adapter defined by a fixed command line, an event parser and a meter."""

    line: str  # split at spaces
    approve_all: str
    reader: Callable[[bytes], list[Event]]
    new_meter: Callable[[], Meter]
    approving_variables: Mapping[str, str] = field(default_factory=dict)

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: Access = "work") -> list[str]:
        approval = self.approve_all.split() if skip_permissions else []
        return [*self.line.split(), *approval, *(["--model", settings.model] if settings.model else [])]

    def environment(self, given: Mapping[str, str], *, skip_permissions: bool, access: Access) -> dict[str, str]:
        return {**(self.approving_variables if skip_permissions else {}), **given}

    def events(self, line: bytes) -> list[Event]:
        return self.reader(line)

    def meter(self) -> Meter:
        return self.new_meter()


PRESETS = {
    "cursor": Preset(
        "cursor-agent -p --trust --workspace {workspace} --output-format stream-json {prompt}",
        "--force",
        lookalikes.read_events,
        lookalikes.LookalikeMeter,
    ),
    "gemini": Preset(
        "gemini -p {prompt} --output-format stream-json",
        "--approval-mode=yolo",
        gemini.read_events,
        gemini.GeminiMeter,
        {"GEMINI_CLI_TRUST_WORKSPACE": "true"},  # it does not auto-approve in an untrusted folder
    ),
    "grok": Preset(
        "grok --no-auto-update --cwd {workspace} --prompt-file {prompt_file} --output-format streaming-messages-json",
        "--always-approve",
        lookalikes.read_events,
        lookalikes.LookalikeMeter,
    ),
    "hermes": Preset("hermes chat --oneshot --query-file {prompt_file}", "--yolo", text_events, TextMeter),
    "openclaw": Preset(
        # Raise its own ten-minute timeout, so that `max_run` is the limit that applies.
        "openclaw agent exec --message-file {prompt_file} --cwd {workspace} --json --timeout 86400",
        "",
        text_events,
        openclaw.OpenclawMeter,
    ),
}
