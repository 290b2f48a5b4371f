"""The values that describe a lane's files. Every layout reads into these same types."""

import re
from typing import Any, Literal

from msgspec import Struct

from lanes.model.worker_names import branch_of, is_item_worker, lane_of

ItemState = Literal["waiting", "ready", "running", "verifying", "review", "blocked", "landed", "skipped"]
WorkerState = Literal[
    "idle",
    "running",
    "verifying",
    "stopping",
    "waiting",
    "limited",
    "paused",
    "drained",
    "cancelled",
    "blocked",
    "review",
    "claimed",
    "done",
    "stalled",
    "crashed",
    "retired",
    "unreadable",
]
Outcome = Literal[
    "success",
    "failed",
    "timeout",
    "cancelled",
    "lost",
    "rate_limited",
    "usage_limit",
    "auth_error",
    "billing_error",
    "api_error",
    "max_turns",
    "max_budget",
    "launch_error",
]
Verdict = Literal["accepted", "candidate", "failed_checks", "conflict", "rejected", "unchanged", "undone"]

# Only the operator can fix these, so a retry would be wasted.
FATAL_OUTCOMES: tuple[Outcome, ...] = ("auth_error", "billing_error", "launch_error")
# The agent could not work at all, so these do not count against the run budget.
UNCOUNTED_OUTCOMES: tuple[Outcome, ...] = (*FATAL_OUTCOMES, "usage_limit")
OUTAGE_OUTCOMES: tuple[Outcome, ...] = ("rate_limited", "api_error")

# In an item's title, a backslash before the colon keeps these words from being read as a label.
DEPENDS_WORD = r"(?i:dep(?:ends(?:[ _-]on)?|s|endencies))[*_]*+ *+"
_AFTER_ID = r"[*`\]]* *[:|](?:[*`\]]+(?= ))?|\.?[*`\]]*(?: +[-\u2013\u2014](?= ))?"
_FENCED = re.compile(r"(?ms)^ *+(`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^ *+\1[`~]*+$|\Z)")
_LISTED_NAME = re.compile(r"\s*+(?:(`++) ?(.+?) ?(?<!`)\1(?!`)[^,]*|([^,]+))")


class Tokens(Struct, frozen=True, gc=False):
    """The tokens that a run used, by kind."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Price(Struct, frozen=True):
    """A model's prices, in dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost_of(self, tokens: Tokens) -> float:
        """Return the cost of the tokens in dollars."""
        cached = tokens.cache_read * self.cache_read + tokens.cache_write * self.cache_write
        return (tokens.input * self.input + tokens.output * self.output + cached) / 1e6


class RunCount(Struct, frozen=True):
    """The run budget, as a task file writes it: `Run: used / limit`."""

    used: int
    limit: int


class Item(Struct, frozen=True, gc=False):
    """One checkbox of a lane's plan."""

    text: str
    done: bool
    candidate: bool = False  # its worker says that it is done
    # Only the parsers of a plan's items set these.
    id: str = ""
    needs: tuple[str, ...] = ()
    detail: str = ""  # the lines below its row

    @property
    def title(self) -> str:
        """The first line of its text, without the id."""
        line = self.text.partition("\n")[0]
        before, found, after = line.partition(self.id) if self.id else ("", "", "")
        title = re.sub(_AFTER_ID, "", after, count=1).strip() if found and not before.strip("~*`[") else ""
        return re.sub(rf"({DEPENDS_WORD})\\(?=\\*+[:=])", r"\1", title) if "\\" in title else title or line

    def labelled(self, label: str) -> list[str]:
        """Return the value of each line outside a fence that starts with this label and a colon, such as `Check:`."""
        pattern = rf"(?im)^[^\w\n]*{label}[*_]*:[*_]*[ \t]+(.+)$"
        return [value.strip() for value in re.findall(pattern, f"{self.text}\n{_FENCED.sub('', self.detail)}")]

    def listed(self, label: str) -> list[str]:
        """Return the comma-separated names after this label. One in backticks may have a comma."""
        names = (found for value in self.labelled(label) for found in _LISTED_NAME.findall(value))
        return [name for _, quoted, bare in names if (name := quoted or bare.strip("` "))]

    @property
    def checks(self) -> list[str]:
        """The commands that must pass for it to be finished. Only what stands in backticks is a command."""
        quoted = (re.fullmatch(r"(`+) ?(.+?) ?\1", value) for value in self.labelled("check"))
        return [found[2] for found in quoted if found]


class Task(Struct, frozen=True):
    """What a lane's task file says."""

    title: str
    count: RunCount | None = None  # for a task file that holds its run budget
    status: str = ""
    goal: str = ""
    contract: str = ""
    done_when: tuple[str, ...] = ()  # the clauses, as written
    commands: tuple[str, ...] = ()  # the clauses that a program can check
    items: tuple[Item, ...] = ()
    next_step: str = ""
    next_step_id: str | None = None  # where the steps have ids
    handoff: str = ""
    unfilled: str | None = None  # why this is still a template
    exhausted: str | None = None  # why there is nothing to do, although the task is not done
    notice: str | None = None  # shown as the lane's reason until its first run
    iteration: int | None = None  # the number of the next run, where the layout counts them itself
    failure: str = ""  # what its own log says that the latest verify run found wrong
    details: tuple[tuple[str, str], ...] = ()  # more to show, each with a label of up to 10 letters


class Persona(Struct, frozen=True):
    """A role that a run is told to take, with its instructions."""

    id: str
    name: str
    description: str = ""
    instructions: str = ""
    history: int = 0  # how many of the lane's latest runs its prompt describes


class MarkerFile(Struct, frozen=True):
    """A file, or an entry in one, that marks a lane as done, paused, blocked or taken."""

    path: str
    text: str
    since: float | None = None


class Block(MarkerFile, frozen=True):
    """A question that stops a lane until the operator answers it, with the agent's best guess."""

    question: str = ""
    guess: str = ""


class BlockRequest(Struct, frozen=True):
    """A block that the engine is to raise itself."""

    question: str
    guess: str
    tried: str
    for_budget: bool = False
    asks_permission: bool = False  # it asks permission for the next run
    stops_lane: bool = False  # the cause is not one item's, so every item would meet it


class TimedMarker(MarkerFile, frozen=True, kw_only=True):
    """A marker that expires."""

    until: float


class SessionLock(Struct, frozen=True):
    """The stamp in a lane's session lock file, and the time that it stands for."""

    stamp: str
    at: float


class LaneFiles(Struct, frozen=True):
    """What a lane's loop files say at one moment. `problem` is set if they cannot be read."""

    task: Task | None = None
    block: Block | None = None
    claim: MarkerFile | None = None  # says that the task is done
    pause: MarkerFile | None = None
    lock: SessionLock | None = None
    taken_marker: TimedMarker | None = None  # another runner's marker on the lane; its text says whose
    not_before: TimedMarker | None = None
    problem: str | None = None


class LanePaths(Struct, frozen=True, kw_only=True):
    """Where a lane's files are, relative to the root of a checkout."""

    task: str
    lock: str = ""
    stop: str = ""  # the file that stops the loop system's own runner
    blocked: tuple[str, ...]  # the lane's own first, then any that stops all lanes
    done: tuple[str, ...] = ()
    # Another lane's files. What an agent of this lane writes there is moved to this lane's own.
    misplaced_blocked: tuple[str, ...] = ()
    misplaced_done: tuple[str, ...] = ()
    inputs: tuple[str, ...]  # what the operator writes for the agent
    notes: tuple[str, ...]  # globs of the loop's own notes, which alone do not count as progress
    own_files: tuple[str, ...]  # globs of the lane's own loop files, which it may change whatever `owns` says
    blueprints: tuple[str, ...]  # globs of the files that say what to build and how
    reviewer_writes: tuple[str, ...] = ()  # the files that a verify run may change
    not_carried: tuple[str, ...] = ()  # globs of uncommitted files that stay in the checkout, such as locks and logs
    also_carried: tuple[str, ...] = ()  # globs of further files that the loop's scripts and hooks need in a workspace
    journals: tuple[str, ...] = ()  # globs of the files that record every run, whether or not its work lands
    run_state: tuple[str, ...] = ()  # the files in which the loop's scripts keep their state, and which are never work
    scope: frozenset[str] | None = None  # the ids of the lane's items, in a checklist that lanes share
    logs: str = ""  # where the loop system keeps its own logs
    # In a lane with `workers`.
    needs_last_run: bool = False  # ticks alone do not say that the task is done
    item_key: str = ""  # for an item's worker: the item's id, in a form that suits a file's name
    source: str = ""  # for an item's worker: the backlog's file in which the item is ticked too


class LaneSpec(Struct, frozen=True):
    """A lane, or one of its workers, as its layout declares it: its name, its files and the paths that it owns."""

    name: str
    layout: str
    paths: LanePaths
    owns: tuple[str, ...] = ()
    is_control_lane: bool = False  # it has no task of its own, and watches over the other lanes
    defaults: dict[str, Any] = {}  # fields of EffectiveSettings that override its layout's defaults
    file_settings: dict[str, Any] = {}  # fields that the lane's own files set; they override the top-level settings
    goal: str = ""  # for a lane whose task file gives no goal
    shares_checklist: bool = False  # each item has a worker of its own, and only a landing ticks it
    is_planned_first: bool = False  # a start asks the planner for items if the task has none

    @property
    def lane(self) -> str:
        """The lane's name. It differs from `name` for an item's worker."""
        return lane_of(self.name)

    @property
    def is_item(self) -> bool:
        """Whether this is the worker of one item, and not the lane's own."""
        return is_item_worker(self.name)

    @property
    def branch(self) -> str:
        return branch_of(self.name)


class WatchedLane(Struct, frozen=True):
    """Another tool's loop or backlog, which is shown as a lane but has no workers."""

    source: str  # the name of the tool's format
    path: str
    state: WorkerState
    reason: str
    task: Task | None = None
    count: RunCount | None = None
    since: float | None = None


class Commit(Struct, frozen=True):
    """A commit's id, time and subject."""

    sha: str
    at: float
    subject: str


class PastRun(Struct, frozen=True, kw_only=True):
    """An external runner's run, as the loop's own files describe it. Nobody has verified it."""

    source: str  # the file that describes it
    started: float
    ended: float | None = None
    number: int | None = None
    summary: str = ""
    persona: str = ""
    commits: tuple[str, ...] = ()  # perhaps abbreviated
    log: str = ""  # a file that holds only this run's output, relative to the root
    log_format: str = "text"  # of the log
    output: str = ""  # what it printed, where one log holds many runs


class Lesson(Struct, frozen=True):
    """One knowledge entry. `problem` is set if its file cannot be read."""

    id: str
    summary: str = ""
    trigger: str = ""
    text: str = ""
    type: str = ""
    status: str = ""
    evidence: str = ""
    created: str = ""
    fired: int = 0
    helped: int = 0
    triggers: dict[str, tuple[str, ...]] = {}
    path: str = ""
    problem: str = ""
