"""The `Layout` base class, through which the engine reads and writes a loop system's files, and its value types."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from msgspec import Struct

from lanes.formats.cron import Cron
from lanes.formats.plans import checklist
from lanes.formats.plans.rows import validate_new_items
from lanes.formats.plans.steps import PlanFormat
from lanes.layouts.shared import block_file
from lanes.layouts.shared.archive_names import next_archive_name
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo, StopInfo
from lanes.layouts.shared.file_reader import read_optional
from lanes.model.doctor_finding import DoctorFinding
from lanes.model.lane_split import LaneShare, SplitError
from lanes.model.planning.new_item import NewItem
from lanes.model.types import (
    Block,
    BlockRequest,
    Item,
    LaneFiles,
    LanePaths,
    LaneSpec,
    MarkerFile,
    PastRun,
    RunCount,
    Task,
)
from lanes.settings.schema import EffectiveSettings
from lanes.state.external_processes import ExternalProcess
from lanes.state.worker import Worker
from lanes.util.errors import FileError
from lanes.util.files import FileCache, decode

UNNAMED_LANE = ""  # a layout's name for a lane that the repository does not name; discovery assigns the real one
ARCHIVE_FOLDER = ".ai/archive"  # for finished tasks, unless their layout has a place of its own

T = TypeVar("T")


class LayoutContext(Struct, frozen=True):
    """What a layout needs in order to read a repository: its root, a file cache and environment variables."""

    root: Path
    cache: FileCache
    variables: Mapping[str, str]  # the environment variables that configure this layout, where they are set
    workspace: Path | None = None  # a worker's clone, if its files are ahead of those in the checkout

    @property
    def notes_root(self) -> Path:
        """The folder that has the task and the notes as the worker's next run finds them."""
        return self.workspace or self.root

    def read_optional(self, name: str, parse: Callable[[str, str], T]) -> T | None:
        """Return a parsed file of the checkout, or None if it is missing or broken."""
        return read_optional(self.root, self.cache, name, parse)


class DiscoveredLanes(Struct, frozen=True):
    """The lanes that one layout found in a repository."""

    lanes: tuple[LaneSpec, ...] = ()
    shared_globs: tuple[str, ...] = ()  # paths that the repository lets every lane change
    problem: str | None = None  # why the list of lanes could not be read
    on_demand: tuple[LaneSpec, ...] = ()  # lanes that start only when named; one that has run is also in `lanes`


class AgentGuidance(Struct, frozen=True, kw_only=True):
    """The prompt text and environment variables that a repository and its layout supply for an agent."""

    method: str  # how to work in this loop system
    brief: str = ""  # the repository's statement of what to build
    house_rules: str = ""  # the repository's own rules for its agents
    pending_messages: str = ""  # messages for the lane that were found in the loop's files
    stuck_instructions: str = ""  # what to do when the lane is stuck; empty for the default text
    reviewer_instructions: str = ""  # empty for the default text
    variables: Mapping[str, str] = {}  # for the agent's environment
    review_variables: Mapping[str, str] = {}  # for the reviewer's environment
    assigns_persona: bool = False  # the repository's own scripts assign the persona
    has_wrap_up_hook: bool = False  # the repository's own hook reminds the agent to wrap up


class Layout(ABC):
    """An adapter for one loop system's files.

    A subclass sets `name`, implements the abstract methods, and overrides the others where its system has the feature.
    """

    name: ClassVar[str]
    default_settings: ClassVar[Mapping[str, Any]] = {}  # fields of EffectiveSettings; the settings file overrides them
    env_variable_names: ClassVar[tuple[str, ...]] = ()  # the environment variables that the layout reads
    gitignore_patterns: ClassVar[tuple[str, ...]] = ()  # for files that loop-tui writes into the checkout
    common_globs: ClassVar[tuple[str, ...]] = ()  # its knowledge files and log, which any lane may change
    watched_folders: ClassVar[tuple[str, ...]] = ()  # folders that hold its files, in addition to the root
    launch_line_pattern: ClassVar[str] = ""  # matches a crontab or workflow line that starts its external runner
    is_started_by_tick: ClassVar[bool] = False  # a scheduler starts its lanes with `tick` instead of `run`
    lanes_may_overlap: ClassVar[bool] = False  # two of its lanes may own the same path
    writes_handoffs: ClassVar[bool] = False  # its journal says why the lane stopped
    has_rounds: ClassVar[bool] = False  # a finished task lists the follow-ups that make up the next one
    has_plain_tasks: ClassVar[bool] = False  # a task begins as a goal, for which the planner can propose the items
    shows_roi: ClassVar[bool] = False  # its operators know the terms, so views show ROI and reward classes
    public_folders: ClassVar[tuple[str, ...]] = ()  # folders in which nothing private may be committed
    ledger_folder: ClassVar[str] = ""  # where the system keeps its ledgers and its signals file
    plan_format: ClassVar[PlanFormat] = PlanFormat()  # which checkboxes of its task file are items

    # Reading. These methods never write, and never run the repository's code.

    @abstractmethod
    def find_lanes(
        self, layout_context: LayoutContext, configured: Collection[str], known: Collection[str]
    ) -> DiscoveredLanes:
        """Return this layout's lanes in the repository.

        `configured` names the lanes in the settings file, and `known` names this layout's lanes that have a history.
        Discovery asks only if the layout has a history, or the repository has one of its `MARKERS`.
        """

    def has_weak_signs(self, layout_context: LayoutContext) -> bool:
        """Return whether there are files that make a lane only if the repository has no other.

        If so, and there is no other, `find_lanes` is told that a lane with the layout's name is `known`.
        """
        return False

    def interactive_brief(self, layout_context: LayoutContext) -> MarkerFile | None:
        """Return a file that turns on the checks in the operator's own agent session, even though it makes no lane."""
        return None

    def interactive_reviewer_writes(self, environment: Mapping[str, str]) -> tuple[str, ...] | None:
        """Return the files that the operator's own agent session may change, or None unless it is a review."""
        return None

    @abstractmethod
    def lane_paths(self, layout_context: LayoutContext, lane: str) -> LanePaths:
        """Return where a lane's files are, or where they would go if the lane does not exist yet."""

    @abstractmethod
    def read_lane_files(self, root: Path, paths: LanePaths, cache: FileCache) -> LaneFiles:
        """Read a lane's task, block, done claim and other markers from the checkout or clone at `root`.

        A file that cannot be parsed is reported in the result's `problem`.
        """

    @abstractmethod
    def build_guidance(
        self, layout_context: LayoutContext, lane: LaneSpec, settings: EffectiveSettings
    ) -> AgentGuidance:
        """Return the prompt text and environment variables for the lane's next run."""

    def paths_with_workers(self, paths: LanePaths, *, is_finished: bool) -> LanePaths:
        """Return the paths of a lane that has `workers`. `is_finished` says that its done claim has been tested."""
        return paths

    def handoff_step(self, paths: LanePaths) -> str:
        """Return where an agent that must wrap up leaves its notes, as a clause of an instruction.

        It must not name a file whose change would get the work held. In many layouts the task file is one.
        """
        return "say in the commit's message where you stopped"

    def settings_from_env(self, variables: Mapping[str, str]) -> dict[str, Any]:
        """Return the EffectiveSettings fields that these environment variables set. They override the settings file.

        Raises UsageError for a bad value.
        """
        return {}

    def loop_id(self, layout_context: LayoutContext, lane: LaneSpec) -> str:
        """Return the id by which the system's own ledgers and signals refer to the lane."""
        return lane.lane

    def cron_schedule(self, layout_context: LayoutContext, lane: LaneSpec) -> Cron | None:
        """Return the schedule that the system's files give the lane, if any. Raises SettingsError if it is invalid."""
        return None

    def doctor_warnings(self, layout_context: LayoutContext, lane: LaneSpec) -> Iterator[str]:
        """Yield the warnings that `doctor` should show about the lane's files."""
        yield from ()

    def validate_files(self, layout_context: LayoutContext, workers: Sequence[Worker]) -> Iterator[DoctorFinding]:
        """Yield a `doctor` finding for each rule that the system has for its files, whether it passes or fails."""
        yield from ()

    # The system's own runner.

    def is_external_runner(self, layout_context: LayoutContext, lane: LaneSpec, process: ExternalProcess) -> bool:
        """Return whether the process is the system's own runner, working on this lane."""
        return False

    def external_runner_defaults(self, layout_context: LayoutContext, lane: LaneSpec) -> ExternalRunnerDefaults | None:
        """Return how the system's own runner starts the agent, or None if the repository shows no sign of one."""
        return None

    def read_past_runs(self, layout_context: LayoutContext, lane: LaneSpec) -> list[PastRun]:
        """Return the runs that the system's files record, including loop-tui's. Unreadable entries are skipped."""
        return []

    def lane_from_commit_subject(self, layout_context: LayoutContext, subject: str) -> str | None:
        """Guess the lane from the subject of a commit that has no `Lane:` trailer. Return None if there is no hint."""
        return None

    # The task file. These methods take its contents, and touch no file.

    def parse_run_count(self, task: bytes) -> RunCount | None:
        """Return the run count (`Run: used / limit`) in the task file, or None if it has none."""
        return None

    def with_run_count(self, task: bytes, count: RunCount) -> bytes:
        """Return the task file with its run count set. It is unchanged if the layout keeps no count there."""
        return task

    def contract_commands(self, task: bytes) -> tuple[str, ...]:
        """Return the commands that must pass according to the task's own contract."""
        return ()

    def contract_terms(self, task: str) -> dict[str, str]:
        """Return each part of the task's contract by name, normalised so that only a change of meaning alters it."""
        return {}

    def parse_items(self, text: str, name: str) -> tuple[Item, ...]:
        """Return the plan's items with their ids and dependencies. Raises FileError if those do not fit together."""
        return self.plan_format.parse_items(text, name)

    def all_rows(self, task: bytes) -> Collection[Item]:
        """Return every row of the plan, including those that are set aside and are not items. Nothing is validated."""
        return checklist.parse_rows(decode(task), "the plan").values()

    def item_span(self, text: str, item_id: str) -> slice:
        """Return where in the task file's text an item is written. The item must be there."""
        return self.plan_format.item_span(text, item_id)

    def item_marks(self, task: bytes) -> Mapping[str, str]:
        """Return the mark of each item, by id: OPEN, OFFERED or DONE. A file that cannot be parsed has none."""
        return checklist.read_marks(task)

    def with_item_marks(self, task: bytes, marks: Mapping[str, str], *, others: str | None = None) -> bytes:
        """Return the task file with these marks set, by id. With `others`, every other item gets that mark."""
        return self.plan_format.with_marks(task, marks, others=others)

    def with_items_added(self, task: bytes, items: Sequence[NewItem]) -> bytes:
        """Return the task file with these items at the end of its plan. `with_valid_items_added` also validates."""
        return self.plan_format.with_items_added(task, items)

    def with_items_replaced(self, task: bytes, items: Mapping[str, NewItem | None]) -> bytes:
        """Return the task file with these items, by id, written anew or removed. Each keeps its place and its mark."""
        return self.plan_format.with_items_replaced(task, items)

    def with_valid_items_added(self, task: bytes, items: Sequence[NewItem], name: str) -> bytes:
        """Return the task file `name` with these items added. Raises FileError if they do not fit into its plan."""
        checklist.require_item_count(len(self.parse_items(decode(task), name)) + len(items), name)
        validate_new_items(items, [row.id for row in self.all_rows(task)], name)
        extended = self.with_items_added(task, items)
        found = {item.id for item in self.parse_items(decode(extended), name)}
        if lost := next((item for item in items if item.id not in found), None):
            raise FileError(name, f"`{lost.id}` would not be read as an item at the end of this plan; add it by hand")
        return extended

    def how_to_offer_item(self, path: str) -> str:
        """Return the sentence that tells an item's agent how to say that the item is finished."""
        return f"When it is finished and tested, change its box in `{path}` to `[_]`; the runner writes the `[x]`."

    def open_items(self, task: bytes) -> tuple[Item, ...]:
        """Return the open items that make a done claim false.

        Only a layout whose files can claim to be done while items are open needs this.
        """
        return ()

    def without_done_claim(self, task: bytes, earlier: bytes | None) -> bytes:
        """Return the task file without its claim to be done, for layouts that keep that claim in the task file.

        `earlier` is the file as it was before the claim, if that is known.
        """
        return task

    def with_items_reopened(self, task: bytes, earlier: bytes) -> bytes:
        """Return the task file with the items that were open in `earlier` open again.

        Only a layout that picks its next work from the open items needs this.
        """
        return task

    def with_log_of(self, task: bytes, source: bytes) -> bytes:
        """Return the task file with its log of runs replaced by the one in `source`.

        Only a layout whose task file is among its `journals` needs this.
        """
        return task

    # Writing back to the system's files.

    def on_run_start(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        """Update the system's files just before the agent starts."""
        return

    def on_run_end(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        """Update the system's files after the agent or the verify run has ended, before the work has a verdict."""
        return

    def after_last_run(self, editor: LaneFileEditor) -> None:
        """Claim that the task is done, after a lane with `workers` has tested the whole and found nothing to add.

        Only a layout in which the agent has no way to say so needs this.
        """
        return

    def on_verdict(self, editor: LaneFileEditor, run_info: RunInfo) -> None:
        """Update the system's files once the run's work has a verdict."""
        return

    def clear_run_markers(self, editor: LaneFileEditor) -> None:
        """Remove the markers that say a run is in progress. This is called after every run, even a lost one."""
        return

    def on_checkpoint(self, editor: LaneFileEditor, stop_info: StopInfo) -> None:
        """Update the system's files when the lane stops at a checkpoint."""
        return

    def on_handoff(self, editor: LaneFileEditor, stop_info: StopInfo) -> None:
        """Update the system's files when the supervisor stops for any reason other than a checkpoint."""
        return

    def write_answer(self, editor: LaneFileEditor, question: str, answer: str, at: float) -> None:
        """Write the operator's answer to a block where later runs will read it."""
        return

    def write_reviewer_notes(self, editor: LaneFileEditor, notes: Collection[str]) -> None:
        """Write a reviewer's notes into the system's files."""
        return

    def write_block(self, editor: LaneFileEditor, request: BlockRequest, at: float) -> None:
        """Mark the lane as blocked. By default, write the question to the lane's block file."""
        editor.write(editor.paths.blocked[0], block_file.format_block(request))

    def remove_block(self, editor: LaneFileEditor, block: Block) -> None:
        """Remove the lane's block. By default, delete the file that holds it."""
        editor.remove(block.path)

    def task_log_line(self, at: float, lane: str, title: str, runs: int) -> str | None:
        """Return the task log's line for a finished task, or None if the layout has no such log."""
        return None

    # Setting up. These methods return text or paths. The caller writes and moves the files.

    @abstractmethod
    def new_task_files(self, root: Path, paths: LanePaths, goal: str, checks: Collection[str]) -> dict[str, str]:
        """Return the files of a new task, by path. With an empty goal, they are a template."""

    def follow_ups(self, claim: MarkerFile) -> tuple[str, ...]:
        """Return the follow-up work that a done claim lists. Only a layout that has rounds finds any."""
        return ()

    def next_round_files(
        self, root: Path, paths: LanePaths, goal: str, checks: Collection[str], steps: Sequence[str]
    ) -> dict[str, str]:
        """Return the files of the next round's task, by path, with `steps` as its plan. Needs `has_rounds`."""
        raise NotImplementedError(f"the {self.name} layout has no rounds")

    def moves_to_archive(self, root: Path, paths: LanePaths, claim: MarkerFile | None) -> dict[str, str]:
        """Return the archive path of each file of a task and of its done claim, by its present path."""
        folder = next_archive_name(root, f"{ARCHIVE_FOLDER}/{self.name}")
        names = (*self.new_task_files(root, paths, "", ()), *([claim.path] if claim else []))
        return {path: f"{folder}/{Path(path).name}" for path in names}

    def moves_to_named_lane(self, root: Path, name: str) -> dict[str, str]:
        """Return where the unnamed lane's files go when it becomes the lane `name`, by their present paths."""
        return {}

    def child_lane_files(
        self, parent: LaneSpec, task: Task, shares: Sequence[LaneShare], read: Callable[[str], bytes | None]
    ) -> dict[str, bytes]:
        """Return the files, by path, that turn each share of a split lane into a lane of this layout.

        `read` returns the contents of a file on the base. Raises SplitError if the layout has no named lanes.
        """
        raise SplitError(f"the {self.name} layout has no named lanes")

    def persistent_files(self) -> dict[str, str]:
        """Return the files of a new loop that are kept from one task to the next, by path."""
        return {}

    def method_files(self) -> dict[str, str]:
        """Return the files that describe the working method, by path. The operator may rewrite them."""
        return {}

    def method_files_to_add(self, layout_context: LayoutContext) -> dict[str, str]:
        """Return the method files that fit beside those the repository has. The caller skips any that exist."""
        return self.method_files()

    def agent_command_files(self) -> dict[str, str]:
        """Return the files that define commands for an interactive agent, by path."""
        return {}

    def starter_files(self, *, with_mcp: bool = True) -> dict[str, str]:
        """Return the skills and settings for the operator's own agent, by path.

        They are written only when the operator names the layout, and never replace a file.
        """
        return {}

    def unapproved_mcp_servers(self, root: Path, workspace: Path) -> tuple[str, ...]:
        """Return the MCP servers that are in the workspace only because `starter_files` put them there."""
        return ()

    def instructions_block(self) -> str | None:
        """Return a short summary of the method, to add to the repository's instructions for agents."""
        return None
