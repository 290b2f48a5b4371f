"""An adapter for an agent that needs only a fixed command line, an event parser and a meter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lanes.model.events import Event
from lanes.settings.agent import AgentSettings
from runners.agents.base import AccessLevel, Agent, Meter, Payer
from runners.agents.sandbox_needs import combine
from runners.sandbox.policy import AgentNeeds


@dataclass(frozen=True)
class PresetAgent(Agent):
    """An agent adapter defined by a fixed command line, an event parser and a meter."""

    command_line: str  # split at spaces
    auto_approve_args: str
    event_parser: Callable[[bytes], list[Event]]
    meter_factory: Callable[[], Meter]
    auto_approve_env: Mapping[str, str] = field(default_factory=dict)
    providers: Mapping[str, AgentNeeds] = field(default_factory=dict)  # by the variable that selects each
    npm_package: str | None = None
    secret_variables: tuple[str, ...] = ()

    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: AccessLevel = "work") -> list[str]:
        approval = self.auto_approve_args.split() if skip_permissions else []
        return [*self.command_line.split(), *approval, *(["--model", settings.model] if settings.model else [])]

    def environment(
        self, base_env: Mapping[str, str], *, skip_permissions: bool, access: AccessLevel
    ) -> dict[str, str]:
        return {**(self.auto_approve_env if skip_permissions else {}), **base_env}

    def provider_needs(self, settings: AgentSettings, env: Mapping[str, str], workspace: Path) -> AgentNeeds:
        return combine(self.providers[name] for name in self._provider_switches(env))

    def payer(self, settings: AgentSettings, env: Mapping[str, str], project_files: Sequence[Path]) -> Payer | None:
        if switches := self._provider_switches(env):
            return Payer(f"is billed by the token, by your cloud provider ({switches[0]})")
        return super().payer(settings, env, project_files)

    def _provider_switches(self, env: Mapping[str, str]) -> list[str]:
        return [name for name in self.providers if env.get(name, "").lower() in ("1", "true")]

    def parse_events(self, line: bytes) -> list[Event]:
        return self.event_parser(line)

    def create_meter(self) -> Meter:
        return self.meter_factory()
