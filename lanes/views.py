"""What the viewer sees of the world and may ask of it. All of it can be sent as JSON."""

from typing import Literal

from msgspec import Struct

from lanes.budget import Amounts, Budget, Envelope, Lease
from lanes.crew import lane_of, slot_of
from lanes.events import Event
from lanes.facts import Appraised, Examined
from lanes.matters import Matter
from lanes.model import Commit, Count, Lesson, State, Task
from lanes.night import Night
from lanes.reward import Evidence, Reward


class Spend(Struct, frozen=True):
    usd: float | None  # None: nothing is known
    tokens: int | None
    partial: bool = False  # some runs' cost is unknown, and is not in the sum
    subscription: bool = False  # the figure is what the API would have charged
    estimated: bool = False  # some of it is


class Boxes(Struct, frozen=True):
    done: int
    candidate: int
    total: int


class MetricView(Struct, frozen=True):
    name: str
    value: float | None
    target: float
    better: str
    met: bool


class Purchase(Struct, frozen=True, kw_only=True):
    """What a run cost, with its reviews and nested runs, and what came of it."""

    worker: str
    number: int
    item: str
    usd: float | None
    estimated: bool
    reward: Reward | None
    counts: bool
    waits: bool  # for the operator
    reason: str
    evidence: Evidence | None


class Economy(Struct, frozen=True, kw_only=True):
    """It is the whole lane's, whichever worker shows it."""

    budget: Budget | None = None  # its own, before refunds
    envelopes: tuple[Envelope, ...] = ()
    drought: Amounts = {}  # the no-reward accumulator
    thresholds: Amounts = {}
    appraisal: Appraised | None = None  # of this week
    strategies: tuple[str, ...] = ()  # the last is in force
    frozen: bool = False
    escalated: bool = False
    metrics: tuple[MetricView, ...] = ()
    surfaces: dict[str, str] = {}  # the goal of each
    purchases: tuple[Purchase, ...] = ()  # newest first

    def envelope(self, scope: str) -> Envelope | None:
        return next((each for each in self.envelopes if each.scope == scope), None)


class Obstacle(Struct, frozen=True):
    """Why a plain resume would not get the lane going."""

    cause: Literal["no_reward", "last_commit", "budget"]
    report: str


class LockView(Struct, frozen=True):
    holder: str
    since: float
    ours: bool
    stale: bool


class ActiveRun(Struct, frozen=True):
    id: str
    number: int
    started: float
    workdir: str
    log: str
    agent_pid: int | None
    slot: int = 0
    role: str = ""
    item: str = ""
    lease: Lease | None = None  # until the agent has ended


class SignalView(Struct, frozen=True):
    id: str
    name: str
    sent: float
    state: str
    reason: str
    text: str = ""
    given: str = ""  # its values, refund and strategy


class CandidateView(Struct, frozen=True):
    run: str
    commit: str
    reason: str


class Appointment(Struct, frozen=True):
    """With a scheduler."""

    scheduler: str
    cron: str
    next: float
    missed: float | None = None  # the first start that did not come
    refusal: str = ""  # of the latest start


class LaneView(Struct, frozen=True, kw_only=True):
    """One worker, or with `workers` a lane as a whole."""

    name: str
    layout: str
    state: State
    reason: str
    needs_you: bool = False
    since: float | None = None
    until: float | None = None
    schedule: Appointment | None = None
    request: str = ""  # a hold that is not yet in effect
    count: Count | None = None
    spent: Spend = Spend(0, 0)
    runs: int = 0
    unverified_runs: int = 0  # that its files tell of
    used: int | None = None  # its count of runs, whether or not it has a limit
    landings: int = 0
    task: Task | None = None  # with only some of the items of a long checklist
    boxes: Boxes | None = None
    item: str = ""  # that it has in hand, in a run or in work that has not landed
    task_path: str = ""
    question: str = ""
    guess: str = ""
    resumable: bool = False
    obstacle: Obstacle | None = None
    economy: Economy = Economy()
    owns: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    done_when: tuple[str, ...] = ()
    examined: Examined | None = None
    warning: str = ""  # about its hooks
    lock: LockView | None = None
    workdir: str | None = None
    branch: str | None = None
    in_place: bool = False
    on_demand: bool = False  # it starts only by name
    persona: str = ""  # of the run in flight, ours or another's
    log: str = ""  # that another runner is writing
    logs: str = ""  # the folder in which others' output grows
    unlanded: str = ""
    candidates: tuple[CandidateView, ...] = ()
    matters: tuple[Matter, ...] = ()  # for the inbox
    supervisor_pid: int | None = None
    orphan: int | None = None  # the pid of a process that outlived it
    active: tuple[ActiveRun, ...] = ()
    doing: Event | None = None
    output_at: float | None = None
    activity_mark: str = ""  # changes when there is more activity to read
    diff_mark: str = ""  # changes when its diff may have
    signals: tuple[SignalView, ...] = ()
    commits: tuple[Commit, ...] = ()
    workers: tuple["LaneView", ...] = ()
    host: str = ""  # the other machine that has it, or had it last
    known_at: float | None = None  # when we last heard of it, where that takes a network
    cut_off: bool = False  # the latest try to hear of it failed

    @property
    def lane(self) -> str:
        return lane_of(self.name)

    @property
    def slot(self) -> int:
        return slot_of(self.name)


class Snapshot(Struct, frozen=True, kw_only=True):
    path: str
    state_dir: str
    base: str | None = None
    lanes: tuple[LaneView, ...] = ()  # one for each worker
    envelope: Envelope | None = None  # of all lanes together
    lessons: tuple[Lesson, ...] = ()
    problems: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()  # hold for several lanes, and need nothing of the operator
    night: Night | None = None
    host: str = ""  # of a repository that is seen over SSH
    outage: str = ""  # why nothing can be asked of it now
    prefix: str = ""  # of its lanes' names, beside other repositories
    parts: tuple["Snapshot", ...] = ()  # of a snapshot of several repositories

    @property
    def repositories(self) -> tuple["Snapshot", ...]:
        return self.parts or (self,)

    @property
    def reachable(self) -> list[str]:
        """The prefixes of the repositories that can be asked."""
        return [part.prefix for part in self.repositories if not part.outage]

    def repository_of(self, lane: str) -> "Snapshot":
        return next((part for part in self.parts if lane.startswith(part.prefix)), self)


class Plan(Struct, frozen=True, kw_only=True):
    """What starting a lane would do."""

    lane: str
    goal: str = ""
    command: str = ""
    checks: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    landing: str = ""
    stops: str = ""
    budgets: tuple[str, ...] = ()  # those in force
    limits_dollars: bool = False  # one of them does
    cap: float | None = None  # of its last start
    subscription: bool = False
    uncommitted: tuple[str, ...] = ()
    review: str = ""
    pauses: str = ""
    schedulers: tuple[str, ...] = ()  # warnings of what else starts the lane, or will end it
    differences: tuple[str, ...] = ()  # from the repository's own harness, at the first start
    settings_file: str = ""  # in which to restore them
    warning: str = ""  # starting needs the operator to go on in spite of this
    refusal: str = ""
    begins_with: str = ""  # what a new task commits
    needs_goal: bool = False  # there is no task to start, so the operator is asked for one


class Reply(Struct, frozen=True):
    text: str
    ok: bool = True
    signal: str = ""  # the id of the one that was sent
