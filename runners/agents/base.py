"""The interfaces that every agent adapter implements, and the report that it produces for a run."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, structs

from lanes.model.conversation import Remark
from lanes.model.events import Event
from lanes.model.types import Outcome, Tokens
from lanes.settings.agent import AgentSettings
from runners.agents.prices import Estimate, PriceList
from runners.sandbox.policy import AgentNeeds

# What a run may change: the work, only the files that its hook config lists, or nothing.
AccessLevel = Literal["work", "notes", "read"]


def sum_tokens(parts: Iterable[Tokens]) -> Tokens:
    return Tokens(*map(sum, zip(*map(structs.astuple, parts), strict=True)))


class AgentReport(Struct, frozen=True):
    """A run's outcome and usage, as the agent itself reported them."""

    outcome: Outcome
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    usd_estimated: bool = False
    guesses: dict[str, float] = {}  # the parts of `usd` that rest on a guessed price, by model
    subscription: bool = False
    disk_gb: float = 0  # how much the run's workspace and logs have grown
    resets_at: float | None = None
    denials: tuple[str, ...] = ()
    final_message: str = ""
    session: str = ""  # the id by which the CLI can open it again


class Payer(Struct, frozen=True):
    """Who pays for an agent's runs."""

    text: str  # follows the agent's name, as in "claude is billed by …"
    is_billed: bool = True  # by the token, unlike a subscription

    @classmethod
    def api_key(cls, source: str) -> "Payer":
        return cls(f"is billed by the token, to the API key in {source}")


class Meter(ABC):
    """Parses one run's output, line by line, to find its outcome and usage."""

    finished = False  # the agent has given its result, whether or not it has exited
    has_responded = False  # the model has responded, so the SessionStart hook should have fired by now
    hook_failure: str | None = None  # describes the latest hook failure, if any
    session = ""  # its id, once the output has named it
    prices = PriceList()  # to be set before the first line

    @abstractmethod
    def feed(self, line: bytes) -> None:
        """Process the next line of the agent's stdout."""

    @abstractmethod
    def report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        """Return the outcome and usage seen so far. `status` is the exit status, or None if it is not known."""

    def read_session_files(self, sessions: Path) -> None:
        """Read new data from the agent's own session files, for agents whose output omits their usage."""
        return

    def exceeded_cap(self, cap: float) -> bool:
        """Return whether the agent has clearly continued past the cost cap, in dollars, that it was given."""
        return False

    def prints_before_first_call(self, argv: Sequence[str]) -> bool:
        """Return whether the agent, started with `argv`, always prints something before it calls the model."""
        return False

    def current_outage(self, stderr: str, now: float) -> AgentReport | None:
        """Return the provider error that the agent is currently waiting out, if any.

        Some agents retry forever, so the supervisor has to detect the wait and stop them.
        """
        return None

    def settings_mismatch(self, argv: Sequence[str]) -> str | None:
        """Describe how the settings that the agent reports differ from those in `argv`. Return None if they agree."""
        return None


def is_session_id(text: str) -> bool:
    """Return whether the text can be a session's id, and so is safe in a file's name and as an argument."""
    return re.fullmatch(r"\w[\w-]{0,79}", text, re.ASCII) is not None


class Transcript(Struct):
    """What was said and spent in a conversation with the operator."""

    session: str = ""  # the one in which it ended
    remarks: list[Remark] = []
    tokens: Tokens = Tokens()
    cost: Estimate = Estimate()

    def add_call(self, tokens: Tokens, cost: Estimate) -> None:
        self.tokens = sum_tokens([self.tokens, tokens])
        self.cost += cost


class Conversations(ABC):
    """Opens one agent CLI's sessions in its interactive interface, and reads afterwards what happened there."""

    how_to_leave = "/exit"
    asks_trust = True  # its interface asks whether to trust a folder, which only the operator may answer
    variables: Mapping[str, str] = {}  # that only its interface needs
    headless_options: Mapping[str, int] = {}  # those that its interface refuses, each with its number of values

    @abstractmethod
    def command(self, headless: Sequence[str], session: str | None) -> list[str]:
        """Return the command line that opens the session, or a new session. `headless` is a run's command line."""

    @abstractmethod
    def store(self, env: Mapping[str, str]) -> Path:
        """Return where the CLI keeps its sessions."""

    @abstractmethod
    def has_session(self, store: Path, session: str) -> bool:
        """Return whether the session can still be opened."""

    @abstractmethod
    def read(
        self, store: Path, sessions: Sequence[str], workspace: Path, since: float, prices: PriceList
    ) -> Transcript | None:
        """Return what happened in the sessions since then, or None if their files cannot be read."""

    def without_headless_options(self, words: Sequence[str]) -> list[str]:
        kept, values_left = [], 0
        for word in words:
            name, has_value, _ = word.partition("=")
            if values_left:
                values_left -= 1
            elif name in self.headless_options:
                values_left = 0 if has_value else self.headless_options[name]
            else:
                kept.append(word)
        return kept


class Agent(ABC):
    """An adapter for one agent CLI: builds its command line and environment, and parses its output."""

    conversations: Conversations | None = None  # if `attach` can open its sessions
    streams_hooks = False  # its output includes the hooks' responses
    hooks_via_environment = False  # its default command gets the hooks from the environment, not an argument
    protected_folders: tuple[str, ...] = ()  # of a repository, each ending in `/`; see `refuses_protected_writes`
    session_variable_prefixes: tuple[str, ...] = ()  # of the variables that it sets in its own shell
    local_instructions: str | None = None  # the file in a checkout for the operator's own, uncommitted instructions
    project_settings: tuple[str, ...] = ()  # the files of a project that may choose its provider

    # For schedulers, whose jobs do not have the operator's shell.
    npm_package: str | None = None  # installs it
    secret_variables: tuple[str, ...] = ()  # may hold its credentials
    folder_variables: tuple[str, ...] = ()  # say where it keeps its settings and its login

    @abstractmethod
    def command(self, settings: AgentSettings, *, skip_permissions: bool, access: AccessLevel = "work") -> list[str]:
        """Return the command line, with placeholders. Without a `{prompt}` placeholder, the prompt goes to stdin."""

    def inside_sandbox(
        self, argv: Sequence[str], settings: AgentSettings, access: AccessLevel, workspace: Path | None
    ) -> list[str]:
        """Return its default command line adapted to our sandbox, which replaces the limits that it sets itself."""
        return list(argv)

    def shell_timeout_variables(self, seconds: float) -> dict[str, str]:
        """Return the variables that let one of its shell commands take this long."""
        return {}

    def payer(self, settings: AgentSettings, env: Mapping[str, str], project_files: Sequence[Path]) -> Payer | None:
        """Return who pays for its runs, or None if its variables and files do not tell. This starts no program."""
        return next((Payer.api_key(name) for name in self.secret_variables if env.get(name)), None)

    @abstractmethod
    def parse_events(self, line: bytes) -> list[Event]:
        """Convert one line of the agent's output to log events."""

    @abstractmethod
    def create_meter(self) -> Meter:
        """Return a new meter for one run."""

    def environment(
        self, base_env: Mapping[str, str], *, skip_permissions: bool, access: AccessLevel
    ) -> dict[str, str]:
        """Return the run's complete environment: `base_env` plus whatever this agent needs."""
        return dict(base_env)

    def provider_needs(self, settings: AgentSettings, env: Mapping[str, str], workspace: Path) -> AgentNeeds:
        """Return what it needs in the sandbox beyond its `AgentState`, given the provider that it is set to use."""
        return AgentNeeds()

    def subfolders_to_write(self, env: Mapping[str, str]) -> tuple[str, ...]:
        """Return the folders that it writes in its state folder, or none if it needs to write the whole folder.

        The agent's own settings are protected only if there is such a list, because Landlock cannot keep a file
        read-only in a folder where new files can be written.
        """
        return ()

    def with_cost_cap(self, argv: Sequence[str], usd: float) -> list[str] | None:
        """Return `argv` with an option that makes the agent stop at this cost, or None if it has no such option."""
        return None

    def answer_schema_options(self, schema: Mapping[str, Any], folder: Path) -> list[str]:
        """Return the options that make its last message JSON of this schema, if it has any. `folder` is the run's."""
        return []

    def guesses_price(self, argv: Sequence[str], env: Mapping[str, str], workspace: Path) -> bool:
        """Return whether it has no price for the model that it will use, so that its cost cap would go by a guess."""
        return False

    def refuses_protected_writes(self, argv: Sequence[str]) -> bool:
        """Return whether, when started with `argv`, its tools refuse to write in `protected_folders`."""
        return False

    def sessions_folder(self, env: Mapping[str, str]) -> Path | None:
        """Return the folder to pass to `Meter.read_session_files`, or None if the meter needs none."""
        return None

    def hook_settings_argument(self, settings_file: Path) -> str:
        """Return the value of the `{hook_settings}` placeholder."""
        return str(settings_file)
