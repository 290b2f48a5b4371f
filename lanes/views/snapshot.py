"""The snapshot that the viewer shows, and the start plans and replies that it receives. All are serialisable.

`status --json` prints SpendView, ItemCounts, MetricView, LockView, ActiveRun, SignalView, CandidateView and NextStart
as they are, so their field names are public.
"""

from typing import Literal

from msgspec import Struct

from lanes.model.events import Event
from lanes.model.spending.budget import Amounts, Budget, BudgetBalance, Lease
from lanes.model.spending.reward import Reward, RewardEvidence
from lanes.model.types import Commit, Lesson, RunCount, Task, WorkerState
from lanes.model.worker_names import is_item_worker, lane_of, worker_label
from lanes.model.workspace_kind import PRIVATE_CLONE, WorkspaceKind
from lanes.record.facts import EvidenceRecorded, ReportLine, RoiComputed
from lanes.record.run import PLAN
from lanes.views.inbox_item import InboxItem
from lanes.views.work.change_text import WorkView
from lanes.views.work.items import ItemView
from lanes.views.work.landed import LandedChange
from lanes.views.work.pull_requests import CommentView, PullRequestView
from lanes.views.work.timeline import RunTimeline

# "off" by a setting or for the lane's last start; "unavailable" if it is wanted and the kernel has no Landlock.
SandboxState = Literal["on", "off", "unavailable"]


class SpendView(Struct, frozen=True):
    """What a worker or a lane has spent in total."""

    usd: float | None  # None: nothing is known
    tokens: int | None
    partial: bool = False  # some runs' cost is unknown, and is not in the sum
    subscription: bool = False  # the figure is what the API would have charged
    estimated: bool = False  # part of the figure is an estimate


class Totals(Struct, frozen=True, kw_only=True):
    """The runs, landings and spending of one or more workers, over all time."""

    runs: int
    landings: int
    unverified_runs: int = 0
    spent: SpendView


class ItemCounts(Struct, frozen=True):
    """How many of a checklist's items are done, how many are candidates, and how many there are."""

    done: int
    candidate: int
    total: int


class MetricView(Struct, frozen=True):
    """A metric's latest value and its target."""

    name: str
    value: float | None
    target: float
    better: str
    met: bool


class RunCostRow(Struct, frozen=True, kw_only=True):
    """What a run cost, including its reviews and nested runs, and what reward it earned."""

    worker: str
    number: int
    item: str
    title: str  # of its item, or else the subject of its change
    usd: float | None
    estimated: bool
    reward: Reward | None
    reward_counts: bool  # towards the no-reward pause and ROI
    is_candidate: bool  # its work is a candidate
    reason: str
    evidence: RewardEvidence | None


class BudgetView(Struct, frozen=True, kw_only=True):
    """A lane's budgets, rewards and metrics. They cover the whole lane, whichever worker's view holds them."""

    budget: Budget | None = None  # the lane's own, before refunds
    balances: tuple[BudgetBalance, ...] = ()
    spend_since_reward: Amounts = {}  # what counts towards the no-reward pause
    no_reward_thresholds: Amounts = {}  # at which the no-reward pause begins
    roi: RoiComputed | None = None  # this week's
    shows_roi: bool = False  # its loop system has that term, so its operator knows it
    strategies: tuple[str, ...] = ()  # the last is in force
    frozen: bool = False
    escalated: bool = False
    metrics: tuple[MetricView, ...] = ()
    surfaces: dict[str, str] = {}  # the goal of each
    run_costs: tuple[RunCostRow, ...] = ()  # newest first

    def balance(self, scope: str) -> BudgetBalance | None:
        """Return the balance of the budget with this scope ("lane", "cap" or "repository"), if any."""
        return next((each for each in self.balances if each.scope == scope), None)


class ResumeRequirement(Struct, frozen=True):
    """The reason why a plain resume would not restart the lane."""

    cause: Literal["no_reward", "last_commit", "budget"]
    report: str
    report_lines: tuple[ReportLine, ...] = ()  # of a no-reward pause
    needs_refund: bool = False  # to lift a no-reward pause; only a lane with a budget of its own does


class LockView(Struct, frozen=True):
    """Who holds a lane's lock, and since when."""

    holder: str
    since: float
    ours: bool
    stale: bool


class ActiveRun(Struct, frozen=True):
    """A run that has started and is not yet settled."""

    id: str
    number: int
    started: float
    workdir: str
    log: str
    agent_pid: int | None
    slot: int = 0
    role: str = ""
    item: str = ""
    lease: Lease | None = None  # None once the agent has ended


class SignalView(Struct, frozen=True):
    """A signal that was sent to a worker, and how far it has got."""

    id: str
    name: str
    sent: float
    state: str
    reason: str
    text: str = ""
    given: str = ""  # its values, refund and strategy, in words
    item: str = ""  # if it was sent to one


class CandidateView(Struct, frozen=True):
    """A commit that waits for the operator or for the forge, and why it waits."""

    run: str
    commit: str
    reason: str
    in_pull_request: bool = False


class NextStart(Struct, frozen=True):
    """When a scheduler will next start a lane, and whether an earlier start was missed or refused."""

    scheduler: str
    cron: str
    next: float
    missed: float | None = None  # the time of the first start that was missed
    refusal: str = ""  # why the latest start was refused; `status --json` prints "" if it was not


class WorkerView(Struct, frozen=True, kw_only=True):
    """All that the screen and `status` show of one worker."""

    name: str
    layout: str
    state: WorkerState
    reason: str
    needs_you: bool = False
    is_verified: bool = False  # it is done, with proof
    since: float | None = None
    until: float | None = None
    schedule: NextStart | None = None
    pending_hold: str = ""  # a hold that is not yet in effect
    count: RunCount | None = None
    spent: SpendView = SpendView(0, 0)
    runs: int = 0
    unverified_runs: int = 0  # external runners' runs that the lane's files describe
    used: int | None = None  # its count of runs, whether or not it has a limit
    landings: int = 0  # its runs whose work is on the base now
    task: Task | None = None  # with only some of the items of a long checklist
    item_counts: ItemCounts | None = None
    agents: int = 0  # its lane's `workers` setting
    plan: tuple[ItemView, ...] = ()  # for the own worker of a lane with `workers`
    item: str = ""  # for an item's worker
    item_title: str = ""
    work: WorkView | None = None  # its item's, or else that of its latest run
    is_about_work: bool = False  # `reason` is the verdict on `work`
    built_on: tuple[str, ...] = ()  # the held items on whose work its own lies
    built_on_by: tuple[str, ...] = ()  # the held items that lie on its work, and go back if that is rejected
    slot: int = 0  # of its latest run
    task_path: str = ""
    question: str = ""
    guess: str = ""
    is_question_ours: bool = False  # loop-tui asks it, and not the agent
    resumable: bool = False
    resume_requirement: ResumeRequirement | None = None
    budget_view: BudgetView = BudgetView()
    owns: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    done_when: tuple[str, ...] = ()
    evidence: EvidenceRecorded | None = None
    hook_warning: str | None = None
    lock: LockView | None = None
    workdir: str | None = None
    branch: str | None = None
    workspace_kind: WorkspaceKind = PRIVATE_CLONE
    sandbox: SandboxState = "on"
    on_demand: bool = False  # it starts only by name
    is_watched: bool = False  # it is another tool's, and can be neither started nor signalled
    persona: str = ""  # of the run in progress, ours or an external runner's
    external_log: str = ""  # the file that an external runner is writing
    external_log_folder: str = ""  # the folder in which external runners write their output
    unlanded: str = ""
    candidates: tuple[CandidateView, ...] = ()
    opens_pull_requests: bool = False
    pull_request: PullRequestView | None = None  # the one that is open, or else its latest
    comments: tuple[CommentView, ...] = ()  # on that
    inbox_items: tuple[InboxItem, ...] = ()
    supervisor_pid: int | None = None
    orphan_pid: int | None = None  # the pid of a process that outlived the supervisor
    active: tuple[ActiveRun, ...] = ()
    latest_event: Event | None = None
    output_at: float | None = None
    own_log_token: str | None = None  # changes when our own runs have more activity to read
    external_log_token: str | None = None  # the same for an external runner's runs
    reconnects: int = 0  # how many times the connection to its repository has come back
    diff_token: str = ""  # changes whenever its diff may have changed
    signals: tuple[SignalView, ...] = ()
    commits: tuple[Commit, ...] = ()
    host: str = ""  # the other machine that runs it, or ran it last
    known_at: float | None = None  # when its state was last received, if that comes over a network
    cut_off: bool = False  # the latest attempt to get its state failed

    @property
    def lane(self) -> str:
        """The name of the lane that this worker belongs to."""
        return lane_of(self.name)

    @property
    def is_item(self) -> bool:
        return is_item_worker(self.name)

    @property
    def label(self) -> str:
        """What the operator knows it as: its lane, or its lane and its item."""
        return worker_label(self.name, self.item) if self.is_item else self.name

    @property
    def open_pull_request(self) -> PullRequestView | None:
        return self.pull_request if self.pull_request and self.pull_request.is_open else None

    @property
    def pull_request_to_merge(self) -> PullRequestView | None:
        """The pull request that has its latest held work, and that accepting this work merges."""
        return self.pull_request if self.candidates and self.candidates[-1].in_pull_request else None

    @property
    def proposals(self) -> list[InboxItem]:
        """The proposed plans on which the operator has yet to decide."""
        return [each for each in self.inbox_items if each.kind == "plan" and not each.pending_signal]

    @property
    def items_between_runs(self) -> list[ItemView]:
        """The items of its plan that will run again at a known time, as after failed checks."""
        return [item for item in self.plan if item.until and item.state == "waiting"] if self.supervisor_pid else []

    @property
    def is_planning(self) -> bool:
        return any(run.role == PLAN for run in self.active)

    @property
    def activity_token(self) -> str | None:
        """A text that changes when there is more activity to read, or None if the worker has no log."""
        if self.own_log_token is None and self.external_log_token is None:
            return None
        return f"{self.own_log_token} {self.external_log_token} {self.reconnects}"


class LaneView(WorkerView, frozen=True, kw_only=True):
    """A whole lane: the views of its workers, and their totals and most urgent state in the inherited fields."""

    workers: tuple[WorkerView, ...]  # its own, which also counts for the finished items, then those of listed items


class Snapshot(Struct, frozen=True, kw_only=True):
    """Everything that the viewer shows of one repository or, when `parts` is set, of several."""

    path: str
    state_dir: str
    base: str | None = None
    workers: tuple[WorkerView, ...] = ()
    former_workers: tuple[Totals, ...] = ()  # in the record, though no longer in the loop's files or the settings
    balance: BudgetBalance | None = None  # of all lanes together
    lessons: tuple[Lesson, ...] = ()
    problems: tuple[str, ...] = ()
    has_unreadable_files: bool = False  # such as the settings or a spec, so there may be lanes that are not known
    notices: tuple[str, ...] = ()  # apply to several lanes, and need no action from the operator
    timeline: RunTimeline | None = None
    landed: tuple[LandedChange, ...] = ()  # to review; with several repositories, only in `parts`
    host: str = ""  # of a repository that is seen over SSH
    outage: str | None = None  # why the repository cannot be reached now; this is not repeated in `problems`
    is_connecting: bool = False  # the outage is only that the first connection is still being made
    prefix: str = ""  # of its lanes' names, when several repositories are shown
    parts: tuple["Snapshot", ...] = ()  # one for each repository, when there are several

    @property
    def repositories(self) -> tuple["Snapshot", ...]:
        """One snapshot for each repository, whether there is one or several."""
        return self.parts or (self,)

    @property
    def reachable_prefixes(self) -> list[str]:
        """The prefixes of the repositories that can be reached now."""
        return [part.prefix for part in self.repositories if not part.outage]

    @property
    def unseen(self) -> int:
        """How many landed changes the operator has not seen."""
        return sum(not each.is_seen for part in self.repositories for each in part.landed)

    def repository_of(self, name: str) -> "Snapshot":
        """Return the snapshot of the repository that has this lane or worker."""
        return next((part for part in self.parts if name.startswith(part.prefix)), self)


class ExternalRunnerDifference(Struct, frozen=True):
    """One way in which our runs will differ from those of the loop's own harness."""

    subject: str
    change: str
    settings: tuple[str, ...] = ()  # the lines of YAML that restore the harness's behaviour

    def __str__(self) -> str:
        advice = " and ".join(f"`{setting}`" for setting in self.settings)
        return f"{self.subject}: {self.change}" + (f" with {advice}" if advice else "")


class StartPlan(Struct, frozen=True, kw_only=True):
    """A description of what starting a lane would do."""

    lane: str
    goal: str = ""
    command: str = ""
    short_command: str = ""  # only what the settings choose of it, for a small screen
    checks: tuple[str, ...] = ()
    offered_checks: tuple[str, ...] = ()  # the project's linters, while the checks are the detected ones
    setup: tuple[str, ...] = ()
    landing: str = ""
    stops: str = ""
    budgets: tuple[str, ...] = ()  # those that the operator has set
    default_budgets: tuple[str, ...] = ()  # those that apply unless the start has a cap
    has_dollar_limit: bool = False  # one of those budgets has a dollar limit
    no_cost_warning: str | None = None  # to show under a dollar limit or a cap, if its agent reports no cost
    cap: float | None = None  # of its last start
    payers: tuple[str, ...] = ()  # who pays for each of its agents, as far as that can be told
    subscription: bool = False
    makes_first_commit: bool = False  # the repository has no commit to clone, so the start makes one
    first_commit: tuple[str, ...] = ()  # all the files of that commit
    until: float | None = None  # of its last start, if that was refused and the time is still ahead
    sandbox: str = ""  # says what is confined
    is_confined: bool = True
    review: str = ""
    pauses: str = ""
    scheduler_warnings: tuple[str, ...] = ()  # warnings about other things that start the lane, or will end it
    external_runner_differences: tuple[ExternalRunnerDifference, ...] = ()  # only at the first start
    settings_file: str = ""  # the file in which to restore the harness's behaviour
    warning: str | None = None  # the operator must confirm this before the lane starts
    refusal: str | None = None  # why it cannot start
    project: str = ""  # the folder of a monorepo's project, if a new task would be for that
    offered_autonomy: int | None = None  # the default level, if the operator is to be asked for one
    needs_goal: bool = False  # there is no task to start, so the operator is asked for one


class BaseOffer(Struct, frozen=True):
    """The branch that could take the place of a deleted base."""

    lane: str  # selects the repository
    deleted: str
    branch: str


class Reply(Struct, frozen=True):
    """The result of a request, as a message for the operator."""

    text: str
    ok: bool = True
    signal: str = ""  # the id of the signal that the request sent, if any
    # The request's `lane`, if nothing was done because the operator must first agree to do without the sandbox.
    unconfined_lane: str | None = None
    base_offer: BaseOffer | None = None  # if nothing was done because the base has been deleted
