"""What the engine needs to know about an agent program."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from lanes.agent_settings import AgentSettings
from lanes.events import Event
from lanes.model import Outcome, Tokens

# What a run may change: the work, only the files that its brief names, or nothing.
Access = Literal["work", "notes", "read"]


class Report(Struct, frozen=True):
    """How a run ended by the agent's own account, and what it used."""

    outcome: Outcome
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    usd_estimated: bool = False
    subscription: bool = False
    disk_gb: float = 0  # by which its workspace and its logs have grown
    resets_at: float | None = None
    denials: tuple[str, ...] = ()
    words: str = ""  # its closing message


class Meter(ABC):
    """Follows one run's output."""

    finished = False  # the agent has given its result, whether or not it has exited
    working = False  # the model has answered, so a hook for the start would have fired by now
    broken_hook = ""  # what is known of the last hook that broke

    @abstractmethod
    def feed(self, line: bytes) -> None: ...

    @abstractmethod
    def report(self, status: int | None, stderr: str, now: float) -> Report: ...

    def consult(self, sessions: Path) -> None:
        """Read on in the program's own files about the run, where its output leaves out what it uses."""
        return

    def overshot(self, cap: float) -> bool:
        """Whether the program has plainly gone on past a cap in dollars that it was given."""
        return False

    def outage(self, stderr: str, now: float) -> Report | None:
        """What the agent is sitting out, for those that would wait without end."""
        return None

    def substitution(self, argv: Sequence[str]) -> str:
        """How the agent says that it runs, where that is not what `argv` asked for."""
        return ""


class Agent(ABC):
    streams_hooks = False  # its output tells what the hooks said
    hooked_by_environment = False  # its own command line has hooks without naming them

    @abstractmethod
    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: Access = "work") -> list[str]:
        """The command line, with placeholders. Unless one is `{prompt}`, the prompt goes to its stdin."""

    @abstractmethod
    def events(self, line: bytes) -> list[Event]: ...

    @abstractmethod
    def meter(self) -> Meter: ...

    def environment(self, given: Mapping[str, str], *, skip_permissions: bool, access: Access) -> dict[str, str]:
        """The run's whole environment."""
        return dict(given)

    def with_cap(self, argv: Sequence[str], usd: float) -> list[str] | None:
        """The command line by which the program itself stops at that cost, if it can."""
        return None

    def sessions_folder(self, env: Mapping[str, str]) -> Path | None:
        """What its meter is to consult."""
        return None

    def hook_argument(self, settings_file: Path) -> str:
        """What `{hook_settings}` stands for."""
        return str(settings_file)
