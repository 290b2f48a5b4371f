"""A lane as its files describe it. Every layout reads into this one model."""

from typing import Any, Literal

from msgspec import Struct

from lanes.crew import branch_of, lane_of, slot_of

State = Literal[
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

# Only the operator can mend these, so a retry would be wasted.
FATAL_OUTCOMES: tuple[Outcome, ...] = ("auth_error", "billing_error", "launch_error")
# The agent was turned away, so these spend none of the run budget.
UNCOUNTED_OUTCOMES: tuple[Outcome, ...] = (*FATAL_OUTCOMES, "usage_limit")
OUTAGE_OUTCOMES: tuple[Outcome, ...] = ("rate_limited", "api_error")


class Tokens(Struct, frozen=True):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Count(Struct, frozen=True):
    """The run budget: `Run: used / limit`."""

    used: int
    limit: int


class Item(Struct, frozen=True):
    text: str
    done: bool
    candidate: bool = False  # its worker says that it is done
    # In a checklist that workers share.
    id: str = ""
    needs: tuple[str, ...] = ()
    detail: str = ""  # the lines below its row


class Task(Struct, frozen=True):
    title: str
    count: Count | None = None  # for a task file that holds its run budget
    status: str = ""
    goal: str = ""
    contract: str = ""
    done_when: tuple[str, ...] = ()  # the clauses, as written
    commands: tuple[str, ...] = ()  # those of the clauses that a program can check
    items: tuple[Item, ...] = ()
    next_step: str = ""
    handoff: str = ""
    unfilled: str = ""  # why this is still a template
    exhausted: str = ""  # why it leaves nothing to do, though it is not done
    iteration: int | None = None  # the number of the next run, where the layout counts them itself
    failure: str = ""  # what its own log says that the latest verify run found wrong
    details: tuple[tuple[str, str], ...] = ()  # what else there is to show, each under a label of up to 10 letters


class Persona(Struct, frozen=True):
    id: str
    name: str
    description: str = ""
    instructions: str = ""
    history: int = 0  # how many of the lane's latest runs it is told of


class Notice(Struct, frozen=True):
    """A stop file, or its equivalent."""

    path: str
    text: str
    since: float | None = None


class Block(Notice, frozen=True):
    question: str = ""
    guess: str = ""


class Halt(Struct, frozen=True):
    """A block that the engine raises itself."""

    question: str
    guess: str
    tried: str
    for_budget: bool = False
    stuck: bool = False  # the lane goes in circles
    asks_leave: bool = False  # for the next run


class Term(Notice, frozen=True, kw_only=True):
    """A notice that lapses."""

    until: float


class SessionLock(Struct, frozen=True):
    stamp: str
    at: float


class LaneFiles(Struct, frozen=True):
    task: Task | None = None
    block: Block | None = None
    claim: Notice | None = None  # says that the task is done
    pause: Notice | None = None
    lock: SessionLock | None = None
    taken: Term | None = None  # someone else's mark on the lane; its text says whose
    not_before: Term | None = None
    problem: str = ""


class LanePaths(Struct, frozen=True, kw_only=True):
    """Where a lane's files are, relative to the root of a checkout."""

    task: str
    lock: str = ""
    stop: str = ""  # the file that stops the system's own harness
    blocked: tuple[str, ...]  # the lane's own first, then any that stops all lanes
    done: tuple[str, ...] = ()
    inputs: tuple[str, ...]  # what the operator writes for the agent, and must commit for it to be seen
    notes: tuple[str, ...]  # globs of the loop's own notes, which are no progress by themselves
    own: tuple[str, ...]  # globs of the loop files that are the lane's, whatever it owns
    blueprints: tuple[str, ...]  # globs of what tells the loop what to build and how
    reviewer_writes: tuple[str, ...] = ()  # the files that a verify run may change
    scope: frozenset[str] | None = None  # the ids of the lane's items, in a checklist that lanes share
    logs: str = ""  # where the system keeps its own account of its runs


class LaneSpec(Struct, frozen=True):
    name: str
    layout: str
    paths: LanePaths
    owns: tuple[str, ...] = ()
    oversees: bool = False  # it has no task but to look across the other lanes
    defaults: dict[str, Any] = {}  # fields of Policy, over those of its layout
    given: dict[str, Any] = {}  # the same, as the lane's own files set them; only its own settings override these
    goal: str = ""  # where the task file does not say
    shares_checklist: bool = False  # its workers claim items, and only a landing ticks one

    @property
    def lane(self) -> str:
        """`name` may be that of one of the lane's workers."""
        return lane_of(self.name)

    @property
    def slot(self) -> int:
        return slot_of(self.name)

    @property
    def branch(self) -> str:
        return branch_of(self.name)


class Commit(Struct, frozen=True):
    sha: str
    at: float
    subject: str


class PastRun(Struct, frozen=True, kw_only=True):
    """A run as a loop's own files tell of it. Nobody has verified it."""

    source: str  # the file that tells of it
    started: float
    ended: float | None = None
    number: int | None = None
    summary: str = ""
    persona: str = ""
    commits: tuple[str, ...] = ()  # perhaps abbreviated
    log: str = ""  # a file that holds its output alone, relative to the root
    dialect: str = "text"  # of the log
    output: str = ""  # what it printed, where one log holds many runs


class Lesson(Struct, frozen=True):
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
