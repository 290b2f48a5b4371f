"""What the engine needs to know about an agent program."""

from typing import Protocol

from msgspec import Struct

from lanes.agent_settings import AgentSettings
from lanes.events import Event
from lanes.model import Outcome, Tokens


class Report(Struct, frozen=True):
    """How a run ended by the agent's own account, and what it used."""

    outcome: Outcome
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    usd_estimated: bool = False
    subscription: bool = False
    resets_at: float | None = None
    context_tokens: int | None = None
    denials: tuple[str, ...] = ()
    words: str = ""  # its closing message


class Meter(Protocol):
    """Follows one run's output."""

    finished: bool  # the agent has given its result, whether or not it has exited

    working: bool  # the model has answered, so a hook for the start would have fired by now
    broken_hook: str  # what is known of the last hook that broke

    def feed(self, line: bytes) -> None: ...

    def report(self, status: int | None, stderr: str, now: float) -> Report: ...


class Agent(Protocol):
    environment: dict[str, str]

    def command(self, settings: AgentSettings, *, skip_permissions: bool, read_only: bool = False) -> list[str]:
        """The command line. The prompt goes to its stdin."""

    def events(self, line: bytes) -> list[Event]: ...

    def meter(self) -> Meter: ...
