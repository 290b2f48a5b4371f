"""A lane as its files describe it. Every layout reads into this one model."""

from typing import Literal

from msgspec import Struct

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
Verdict = Literal["accepted", "candidate", "failed_checks", "conflict", "rejected", "unchanged"]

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


class Task(Struct, frozen=True):
    title: str
    count: Count
    status: str = ""
    goal: str = ""
    contract: str = ""
    done_when: tuple[str, ...] = ()  # the clauses, as written
    commands: tuple[str, ...] = ()  # those of the clauses that a program can check
    items: tuple[Item, ...] = ()
    next_step: str = ""
    handoff: str = ""
    unfilled: str = ""  # why this is still a template


class Notice(Struct, frozen=True):
    """A stop file, or its equivalent."""

    path: str
    text: str
    since: float | None = None


class Block(Notice, frozen=True):
    question: str = ""
    guess: str = ""


class SessionLock(Struct, frozen=True):
    stamp: str
    at: float


class LaneFiles(Struct, frozen=True):
    task: Task | None = None
    block: Block | None = None
    claim: Notice | None = None  # says that the task is done
    pause: Notice | None = None
    lock: SessionLock | None = None
    problem: str = ""


class LanePaths(Struct, frozen=True):
    """Where a lane's files are, relative to the root of a checkout."""

    task: str
    lock: str
    blocked: tuple[str, ...]  # the lane's own first, then any that stops all lanes
    done: tuple[str, ...]
    inputs: tuple[str, ...]  # what the operator writes for the agent, and must commit for it to be seen
    notes: tuple[str, ...]  # globs of the loop's own notes, which are no progress by themselves
    own: tuple[str, ...]  # globs of the loop files that are the lane's, whatever it owns
    blueprints: tuple[str, ...]  # globs of what tells the loop what to build and how
    reviewer_writes: tuple[str, ...] = ()


class LaneSpec(Struct, frozen=True):
    name: str
    layout: str
    paths: LanePaths
    owns: tuple[str, ...] = ()


class Commit(Struct, frozen=True):
    sha: str
    at: float
    subject: str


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
