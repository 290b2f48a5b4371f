"""The `Layout` base class, through which the engine reads and writes a loop system's files, and its value types."""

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

SOLE = ""  # a layout's name for a lane that the repository does not name; discovery assigns the real one


class Place(Struct, frozen=True):
    """What a layout needs in order to read a repository: its root, a file cache and environment variables."""

    root: Path
    cache: FileCache
    variables: Mapping[str, str]  # the environment variables that configure this layout, where they are set


class Roster(Struct, frozen=True):
    """The lanes that one layout found in a repository."""

    lanes: tuple[LaneSpec, ...] = ()
    shared: tuple[str, ...] = ()  # paths that the repository lets every lane change
    problem: str = ""  # why the list of lanes could not be read
    on_demand: tuple[LaneSpec, ...] = ()  # lanes that start only when named; one that has run is also in `lanes`


class Guidance(Struct, frozen=True, kw_only=True):
    """The prompt text and environment variables that a repository and its layout supply for an agent."""

    method: str  # how to work in this loop system
    brief: str = ""  # the repository's statement of what to build
    house_rules: str = ""  # the repository's own rules for its agents
    mail: str = ""  # messages for the lane that were found in the loop's files
    stuck: str = ""  # what to do when the lane is stuck; empty for the default text
    reviewer: str = ""  # empty for the default text
    variables: Mapping[str, str] = {}  # for the agent's environment
    review_variables: Mapping[str, str] = {}  # for the reviewer's environment
    assigns_persona: bool = False  # the repository's own scripts assign the persona
    reminds: bool = False  # the repository's own hook reminds the agent to wrap up


class Habits(Struct, frozen=True, kw_only=True):
    """How the repository's own harness (its external runner) starts the agent. A field is None if it is unknown."""

    agent: str | None = None
    model: str | None = None
    skips_permissions: bool | None = None
    pushes: bool | None = None
    wait: float | None = None  # seconds between runs


class Layout(ABC):
    """An adapter for one loop system's files.

    A subclass sets `name`, implements the abstract methods, and overrides the others where its system has the feature.
    """

    name: ClassVar[str]
    defaults: ClassVar[Mapping[str, Any]] = {}  # fields of LaneSettings; the settings file overrides them
    variables: ClassVar[tuple[str, ...]] = ()  # the environment variables that the layout reads
    ignored: ClassVar[tuple[str, ...]] = ()  # for files that loop-tui writes into the checkout
    common: ClassVar[tuple[str, ...]] = ()  # its knowledge files and log, which any lane may change
    watched: ClassVar[tuple[str, ...]] = ()  # folders that hold its files, in addition to the root
    launch_line: ClassVar[str] = ""  # matches a crontab or workflow line that starts its external runner
    is_ticked: ClassVar[bool] = False  # a scheduler starts its lanes with `tick` instead of `run`
    may_overlap: ClassVar[bool] = False  # two of its lanes may own the same path
    public: ClassVar[tuple[str, ...]] = ()  # folders in which nothing private may be committed
    ledgers: ClassVar[str] = ""  # where the system keeps its ledgers and its signals file

    # Reading. These methods never write, and never run the repository's code.

    @abstractmethod
    def roster(self, place: Place, configured: Collection[str], known: Collection[str]) -> Roster:
        """Return this layout's lanes in the repository.

        `configured` names the lanes in the settings file, and `known` names this layout's lanes that have a history.
        """

    @abstractmethod
    def paths(self, place: Place, lane: str) -> LanePaths:
        """Return where a lane's files are, or where they would go if the lane does not exist yet."""

    @abstractmethod
    def read(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        """Read a lane's task, block, done claim and other markers from the checkout or worktree at `root`.

        A file that cannot be parsed is reported in the result's `problem`.
        """

    @abstractmethod
    def guidance(self, place: Place, lane: LaneSpec, policy: Policy) -> Guidance:
        """Return the prompt text and environment variables for the lane's next run."""

    def overrides(self, variables: Mapping[str, str]) -> dict[str, Any]:
        """Return the LaneSettings fields that these environment variables set. They override the settings file.

        Raises UsageError for a bad value.
        """
        return {}

    def loop_id(self, place: Place, lane: LaneSpec) -> str:
        """Return the id by which the system's own ledgers and signals refer to the lane."""
        return lane.lane

    def cron_of(self, place: Place, lane: LaneSpec) -> Cron | None:
        """Return the schedule that the system's files give the lane, if any. Raises SettingsError if it is invalid."""
        return None

    def faults(self, place: Place, lane: LaneSpec) -> Iterator[str]:
        """Yield the warnings that `doctor` should show about the lane's files."""
        yield from ()

    def validate(self, place: Place, lanes: Sequence[Lane]) -> Iterator[Finding]:
        """Yield a `doctor` finding for each rule that the system has for its files, whether it passes or fails."""
        yield from ()

    # The system's own runner.

    def is_harness(self, place: Place, lane: LaneSpec, process: Neighbour) -> bool:
        """Return whether the process is the system's own runner, working on this lane."""
        return False

    def habits(self, place: Place, lane: LaneSpec) -> Habits | None:
        """Return how the system's own runner starts the agent, or None if the repository shows no sign of one."""
        return None

    def past_runs(self, place: Place, lane: LaneSpec) -> list[PastRun]:
        """Return the runs that the system's files record, including loop-tui's. Unreadable entries are skipped."""
        return []

    def lane_of_commit(self, place: Place, subject: str) -> str | None:
        """Guess the lane from the subject of a commit that has no `Lane:` trailer. Return None if there is no hint."""
        return None

    # The task file. These methods take its contents, and touch no file.

    def count_in(self, task: bytes) -> Count | None:
        """Return the run count (`Run: used / limit`) in the task file, or None if it has none."""
        return None

    def with_count(self, task: bytes, count: Count) -> bytes:
        """Return the task file with its run count set. It is unchanged if the layout keeps no count there."""
        return task

    def commands_in(self, task: bytes) -> tuple[str, ...]:
        """Return the commands that must pass according to the task's own contract."""
        return ()

    def contract_terms(self, task: str) -> dict[str, str]:
        """Return each part of the task's contract by name, normalised so that only a change of meaning alters it."""
        return {}

    def without_claim(self, task: bytes, earlier: bytes | None) -> bytes:
        """Return the task file without its claim to be done, for layouts that keep that claim in the task file.

        `earlier` is the file as it was before the claim, if that is known.
        """
        return task

    def without_ticks(self, task: bytes, earlier: bytes) -> bytes:
        """Return the task file with the items that were open in `earlier` open again.

        Only a layout that picks its next work from the open items needs this.
        """
        return task

    # Writing back to the system's files.

    def at_start(self, desk: Desk, turn: Turn) -> None:
        """Update the system's files just before the agent starts."""
        return

    def at_end(self, desk: Desk, turn: Turn) -> None:
        """Update the system's files after the agent or the verify run has ended, before the work has a verdict."""
        return

    def at_verdict(self, desk: Desk, turn: Turn) -> None:
        """Update the system's files once the run's work has a verdict."""
        return

    def tidy(self, desk: Desk) -> None:
        """Remove the markers that say a run is in progress. This is called after every run, even a lost one."""
        return

    def at_checkpoint(self, desk: Desk, recap: Recap) -> None:
        """Update the system's files when the lane stops at a checkpoint."""
        return

    def at_handoff(self, desk: Desk, recap: Recap) -> None:
        """Update the system's files when the supervisor stops for any reason other than a checkpoint."""
        return

    def note_answer(self, desk: Desk, question: str, answer: str, at: float) -> None:
        """Write the operator's answer to a block where later runs will read it."""
        return

    def note_guesses(self, desk: Desk, guesses: Collection[str]) -> None:
        """Write a reviewer's notes into the system's files."""
        return

    def raise_block(self, desk: Desk, halt: Halt, at: float) -> None:
        """Mark the lane as blocked. By default, write the question to the lane's block file."""
        desk.write(desk.paths.blocked[0], block_file.text_of(halt))

    def lift_block(self, desk: Desk, block: Block) -> None:
        """Remove the lane's block. By default, delete the file that holds it."""
        desk.remove(block.path)

    def log_line(self, at: float, lane: str, title: str, runs: int) -> str:
        """Return the task log's line for a finished task, or an empty string if the layout has no such log."""
        return ""

    # Setting up. These methods return text, which the caller writes.

    @abstractmethod
    def task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        """Return the files of a new task, by path. With an empty goal, they are a template."""

    def child_files(
        self, parent: LaneSpec, task: Task, shares: Sequence[Share], read: Callable[[str], bytes | None]
    ) -> dict[str, bytes]:
        """Return the files, by path, that turn each share of a split lane into a lane of this layout.

        `read` returns the contents of a file on the base. Raises SplitError if the layout has no named lanes.
        """
        raise Indivisible(f"the {self.name} layout has no named lanes")

    def common_files(self) -> dict[str, str]:
        """Return the files of a new loop that are kept from one task to the next, by path."""
        return {}

    def method_files(self) -> dict[str, str]:
        """Return the files that describe the working method, by path. The operator may rewrite them."""
        return {}

    def agent_commands(self) -> dict[str, str]:
        """Return the files that define commands for an interactive agent, by path."""
        return {}

    def card(self) -> str:
        """Return a short summary of the method, to add to the repository's instructions for agents."""
        return ""
