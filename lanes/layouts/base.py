"""What the engine needs to know about a loop system's files. A layout overrides what its system has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from lanes.cron import Cron
from lanes.division import Indivisible, Share
from lanes.files import FileCache
from lanes.findings import Finding
from lanes.lane import Lane
from lanes.layouts import block_file
from lanes.layouts.desk import Desk, Recap, Turn
from lanes.model import Block, Count, Halt, LaneFiles, LanePaths, LaneSpec, PastRun, Task
from lanes.neighbours import Neighbour
from lanes.settings import Policy

SOLE = ""  # in a roster, the name of a lane that the repository does not name


class Place(Struct, frozen=True):
    root: Path
    cache: FileCache
    variables: Mapping[str, str]  # those of the layout's that are set


class Roster(Struct, frozen=True):
    lanes: tuple[LaneSpec, ...] = ()
    shared: tuple[str, ...] = ()
    problem: str = ""
    on_demand: tuple[LaneSpec, ...] = ()  # these start only by name; one that has run is among `lanes` too


class Guidance(Struct, frozen=True, kw_only=True):
    """What the repository and its layout have to tell the agent."""

    method: str
    brief: str = ""
    house_rules: str = ""
    mail: str = ""  # messages that wait for the lane in its files
    stuck: str = ""  # empty for the usual protocol
    reviewer: str = ""  # empty for the usual instructions
    variables: Mapping[str, str] = {}
    review_variables: Mapping[str, str] = {}
    assigns_persona: bool = False  # the repository's own scripts hand it out
    reminds: bool = False  # the repository has a wrap-up hook of its own


class Habits(Struct, frozen=True, kw_only=True):
    """How the repository's own harness runs its agent. None is not known."""

    agent: str | None = None
    model: str | None = None
    skips_permissions: bool | None = None
    pushes: bool | None = None
    wait: float | None = None


class Layout(ABC):
    name: ClassVar[str]
    defaults: ClassVar[Mapping[str, Any]] = {}  # fields of Policy, which the settings override
    variables: ClassVar[tuple[str, ...]] = ()  # of the environment
    ignored: ClassVar[tuple[str, ...]] = ()  # gitignore patterns for what we write into the checkout
    common: ClassVar[tuple[str, ...]] = ()  # globs of its knowledge and log, which any lane may touch
    watched: ClassVar[tuple[str, ...]] = ()  # folders that hold its files, beside the root
    launch_line: ClassVar[str] = ""  # a pattern for a line of a crontab or a workflow that starts its own harness
    is_ticked: ClassVar[bool] = False  # a scheduler starts `tick` for its lanes, and not `run`
    may_overlap: ClassVar[bool] = False  # two of its lanes may own the same path
    public: ClassVar[tuple[str, ...]] = ()  # folders in which nothing private may be committed
    ledgers: ClassVar[str] = ""  # the folder in which its system keeps ledgers, and a file of signals

    # Reading. None of it writes, or runs anything of the repository's.

    @abstractmethod
    def roster(self, place: Place, configured: Collection[str], known: Collection[str]) -> Roster:
        """The lanes here, including those `configured` in the settings. `known` are its lanes with a history."""

    @abstractmethod
    def paths(self, place: Place, lane: str) -> LanePaths:
        """Where a lane's files are, or would go."""

    @abstractmethod
    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles: ...

    @abstractmethod
    def guidance(self, place: Place, lane: LaneSpec, policy: Policy) -> Guidance: ...

    def overrides(self, variables: Mapping[str, str]) -> dict[str, Any]:
        """The fields of Policy that its variables set, over the settings. A bad value is a UsageError."""
        return {}

    def loop_id(self, place: Place, lane: LaneSpec) -> str:
        """What the system's own ledgers and signals call the lane."""
        return lane.lane

    def cron_of(self, place: Place, lane: LaneSpec) -> Cron | None:
        """When its files say that the lane is to start. One that cannot be followed is a SettingsError."""
        return None

    def faults(self, place: Place, lane: LaneSpec) -> Iterator[str]:
        """What `doctor` should warn of."""
        yield from ()

    def validate(self, place: Place, lanes: Sequence[Lane]) -> Iterator[Finding]:
        """For `doctor`: each rule that its system has for its files, and whether it holds."""
        yield from ()

    # Its own harness.

    def is_harness(self, place: Place, lane: LaneSpec, process: Neighbour) -> bool:
        return False

    def habits(self, place: Place, lane: LaneSpec) -> Habits | None:
        """None when nothing shows that the repository has a harness of its own."""
        return None

    def past_runs(self, place: Place, lane: LaneSpec) -> list[PastRun]:
        """The runs that its files tell of, ours among them. What cannot be read is left out."""
        return []

    def lane_of_commit(self, place: Place, subject: str) -> str | None:
        """For a commit without a `Lane:` trailer, the lane that its subject points to."""
        return None

    # The task file.

    def count_in(self, task: bytes) -> Count | None:
        return None

    def with_count(self, task: bytes, count: Count) -> bytes:
        return task

    def commands_in(self, task: bytes) -> tuple[str, ...]:
        """What the task's own contract says must pass."""
        return ()

    def contract_terms(self, task: str) -> dict[str, str]:
        """Each part of the contract by name, in a form that only a change of meaning changes."""
        return {}

    def without_claim(self, task: bytes, earlier: bytes | None) -> bytes:
        """For a task file that itself says "done". `earlier` is that file before the claim, if it is known."""
        return task

    def without_ticks(self, task: bytes, earlier: bytes) -> bytes:
        """With the items that were open in `earlier` open again. For a layout that picks its work by them."""
        return task

    # Writing back.

    def at_start(self, desk: Desk, turn: Turn) -> None:
        """The agent is about to start."""
        return

    def at_end(self, desk: Desk, turn: Turn) -> None:
        """The agent has ended, or the verify run has. The work is not yet judged."""
        return

    def at_verdict(self, desk: Desk, turn: Turn) -> None:
        return

    def tidy(self, desk: Desk) -> None:
        """Remove the marks of a run in flight. It follows every run, a lost one too."""
        return

    def at_checkpoint(self, desk: Desk, recap: Recap) -> None:
        return

    def at_handoff(self, desk: Desk, recap: Recap) -> None:
        """The supervisor stops for any reason but a checkpoint."""
        return

    def note_answer(self, desk: Desk, question: str, answer: str, at: float) -> None:
        return

    def note_guesses(self, desk: Desk, guesses: Collection[str]) -> None:
        """A reviewer's notes."""
        return

    def raise_block(self, desk: Desk, halt: Halt, at: float) -> None:
        desk.write(desk.paths.blocked[0], block_file.text_of(halt))

    def lift_block(self, desk: Desk, block: Block) -> None:
        desk.remove(block.path)

    def log_line(self, at: float, lane: str, title: str, runs: int) -> str:
        """The line for a finished task, in a layout that has the knowledge log."""
        return ""

    # Setting up.

    @abstractmethod
    def task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        """The files of a new task, by path. With no goal, a template."""

    def child_files(
        self, parent: LaneSpec, task: Task, shares: Sequence[Share], read: Callable[[str], bytes | None]
    ) -> dict[str, bytes]:
        """The files that make each share of a split lane a lane of this layout. `read` gives a file of the base."""
        raise Indivisible(f"the {self.name} layout has no named lanes")

    def common_files(self) -> dict[str, str]:
        """The files of a new loop that outlast a task, by path."""
        return {}

    def method_files(self) -> dict[str, str]:
        """The texts that describe the method, by path. The operator may rewrite them."""
        return {}

    def agent_commands(self) -> dict[str, str]:
        """The commands for an interactive agent, by path."""
        return {}

    def card(self) -> str:
        """The method in a few lines, for the repository's instructions to its agents."""
        return ""
