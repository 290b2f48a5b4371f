"""What the viewer sees of the world and may ask of it. All of it can be sent as JSON."""

from msgspec import Struct

from lanes.events import Event
from lanes.facts import Examined, Orders, Signal
from lanes.model import Commit, Count, Lesson, State, Task


class Spend(Struct, frozen=True):
    usd: float | None  # None: nothing is known
    tokens: int | None
    partial: bool = False  # some runs' cost is unknown, and is not in the sum
    subscription: bool = False  # the figure is what the API would have charged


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


class SignalView(Struct, frozen=True):
    id: str
    name: str
    sent: float
    state: str
    reason: str
    text: str = ""


class CandidateView(Struct, frozen=True):
    run: str
    commit: str
    reason: str


class LaneView(Struct, frozen=True, kw_only=True):
    name: str
    layout: str = "compounding"
    state: State
    reason: str
    needs_you: bool = False
    since: float | None = None
    until: float | None = None
    request: str = ""  # a hold that is not yet in effect
    count: Count | None = None
    spent: Spend = Spend(0, 0)
    runs: int = 0
    unverified_runs: int = 0  # that its files tell of
    used: int | None = None  # its count of runs, whether or not it has a limit
    landings: int = 0
    task: Task | None = None
    task_path: str = ""
    question: str = ""
    guess: str = ""
    resumable: bool = False
    owns: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    done_when: tuple[str, ...] = ()
    examined: Examined | None = None
    warning: str = ""  # about its hooks
    lock: LockView | None = None
    workdir: str | None = None
    branch: str | None = None
    in_place: bool = False
    persona: str = ""  # of the run in flight, ours or another's
    log: str = ""  # that another runner is writing
    logs: str = ""  # the folder in which others' output grows
    unlanded: str = ""
    candidates: tuple[CandidateView, ...] = ()
    supervisor_pid: int | None = None
    active: tuple[ActiveRun, ...] = ()
    doing: Event | None = None
    output_at: float | None = None
    activity_mark: str = ""  # changes when there is more activity to read
    diff_mark: str = ""  # changes when its diff may have
    signals: tuple[SignalView, ...] = ()
    commits: tuple[Commit, ...] = ()


class Snapshot(Struct, frozen=True, kw_only=True):
    path: str
    state_dir: str
    base: str | None = None
    lanes: tuple[LaneView, ...] = ()
    lessons: tuple[Lesson, ...] = ()
    problems: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()  # hold for several lanes, and need nothing of the operator


class Plan(Struct, frozen=True, kw_only=True):
    """What starting a lane would do."""

    lane: str
    goal: str = ""
    command: str = ""
    checks: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    landing: str = ""
    stops: str = ""
    cost: str = ""
    uncommitted: tuple[str, ...] = ()
    review: str = ""
    pauses: str = ""
    schedulers: tuple[str, ...] = ()  # warnings of what else starts the lane
    differences: tuple[str, ...] = ()  # from the repository's own harness, at the first start
    settings_file: str = ""  # in which to restore them
    warning: str = ""  # starting needs the operator to go on in spite of this
    refusal: str = ""
    begins_with: str = ""  # what a new task commits
    needs_goal: bool = False  # there is no task to start, so the operator is asked for one


class Start(Struct, frozen=True, tag=True):
    lanes: tuple[str, ...]
    orders: Orders = Orders()


class Send(Struct, frozen=True, tag=True):
    lane: str
    signal: Signal


class Begin(Struct, frozen=True, tag=True):
    """Write a task, commit it and start. With no lane, the repository's first."""

    goal: str
    check: str = ""
    lane: str = ""


Request = Start | Send | Begin


class Reply(Struct, frozen=True):
    text: str
    ok: bool = True
    signal: str = ""  # the id of the one that was sent
