"""The facts that the record holds. They are append-only, and a lane's history is derived from them.

These Structs are a stored format: a field may be added with a default, but never renamed or removed.
"""

from typing import Any, Literal

from msgspec import Struct

from lanes.model.conversation import Parting
from lanes.model.planning.plan_changes import PlanChanges, ProposalOrigin
from lanes.model.pull_request import MergedPullRequest, PullRequest, PullRequestStatus
from lanes.model.review import ChangeSummary, LineComment
from lanes.model.spending.budget import Amounts, Budget, Lease
from lanes.model.spending.reward import Reward, RewardEvidence
from lanes.model.types import Block, Outcome, RunCount, Tokens, Verdict, WorkerState
from lanes.model.workspace_kind import IN_PLACE, PRIVATE_CLONE, WorkspaceKind
from lanes.record.signals.types import SIGNAL_TYPES, SignalType
from lanes.record.signals.types import SignalName as SignalName
from lanes.util.process_id import ProcessId

REPOSITORY = ""  # the lane of a fact that is about all lanes

CostBasis = Literal["reported", "estimated", "lease"]  # where a cost figure came from
ReceiptState = Literal["requested", "acknowledged", "in_effect", "refused"]
ReportLineKind = Literal["reason", "spent", "missing", "causes", "run", "strategy", "needs", "resume"]
HoldCause = Literal["checkpoint", "last_commit", "stop_on", "settings", "no_reward", "held_work", "record"]


class StartOptions(Struct, frozen=True):
    """The options with which the operator started a supervisor."""

    runs: int | None = None  # 0: only process signals and leftover work
    once: bool = False
    until: float | None = None
    skip_permissions: bool = False
    allow_red: bool = False
    no_sandbox: bool = False
    variables: dict[str, str] = {}  # the environment variables that configure the lane
    cap: float | None = None  # dollars for all the lanes of the start together; `CapSet` records it
    spent_before: float = 0  # only release 0.1 stored this: what the lane had spent when its own cap began
    scheduled: bool = False  # `tick` or a scheduler made the start, so the operator's cap stays
    followed: bool = False  # a foreground command is waiting, so do not wait for a budget or a trigger
    limit: tuple[float, float] | None = None  # when a scheduler's job began, and when it will be ended
    slot: int = 0  # for an item's supervisor: which of the lane's slots it takes
    for_signal: str = ""  # the decision that caused the start; no run begins unless that takes effect
    revisions_only: bool = False  # the lane's last start is over, so only the changes that the operator asked for run
    attach: str = ""  # the `attach` signal for which an item has a supervisor outside its lane's process

    def is_past_until(self, now: float) -> bool:
        return self.until is not None and now >= self.until


LessonCounts = dict[str, tuple[int, int]]  # fired and helped, by lesson


class CheckResult(Struct, frozen=True, gc=False):
    """The result of running one check's shell line."""

    line: str
    purpose: str
    state: Literal["passed", "flaky", "failed", "fails_on_base", "not_checked"]
    summary: str = ""
    seconds: float | None = None
    output: str = ""  # the tail of the output, if the check failed


class GateDecision(Struct, frozen=True, gc=False):
    """What one gate decided about a change, and why."""

    gate: str
    # "allowed" by a setting, "waived" by the operator, "denied" by a hook.
    decision: Literal["passed", "held", "allowed", "waived", "denied"]
    reason: str
    detail: str = ""  # for `weakened_tests`: each test, its failure and its diff


class Proof(Struct, frozen=True):
    """What shows that a change does something: the tests and done checks that fail without it."""

    new_tests: int = 0
    failing_without: int = 0  # of the new tests
    names: tuple[str, ...] = ()  # the first few of those
    tests_before: int | None = None  # None if the checks gave no report
    tests_after: int | None = None
    was_red_before: str = ""  # with a done claim, a done check that failed when the task began

    @property
    def holds(self) -> bool:
        return bool(self.failing_without or self.was_red_before)


class CheckedCommit(Struct, frozen=True):
    """A commit that passed the checks on top of the base. It needs no new check until the base moves."""

    old: str
    new: str
    claim: str | None = None  # a digest of the done claim that it carries, which has been verified
    tallies: LessonCounts = {}  # the counts that it writes into the lessons' files
    recipe: str = ""  # the `Verifier.settings_digest` with which it passed
    dropped: tuple[str, ...] = ()  # checks that would no longer be detected once it has landed
    tests_gate: GateDecision | None = None  # the decision of `weakened_tests`, which takes runs of the checks
    dropped_steps: tuple[str, ...] = ()  # open steps that it takes out of the plan without ticking them


class Candidate(Struct, frozen=True):
    """A commit that waits on the worker's branch, usually for the operator's decision."""

    commit: str
    reason: str
    cleared: bool = False  # needs no approval, and only waits for a blocked landing or a clash to end
    checked: CheckedCommit | None = None
    unreviewed: bool = False  # held only because the review failed, so a later review may pass it
    since_review: str = ""  # after a `revise`, a commit whose own diff is what has changed since the operator looked
    is_delivered: bool = False  # it is in an open pull request, where the forge decides on it


class RewardWithdrawal(Struct, frozen=True):
    """The reward that is taken back when a run is undone."""

    reward: Reward
    earned: float  # when
    standing: float | None  # the time of the lane's latest remaining primary or secondary reward


class ReportLine(Struct, frozen=True):
    """One line of the report of a no-reward pause."""

    kind: ReportLineKind
    label: str
    text: str

    def __str__(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text


class OperatorTerminal(Struct, frozen=True):
    """A pseudo-terminal that `attach` relays to the operator's own for as long as its process lives."""

    path: str
    process: ProcessId
    variables: dict[str, str] = {}  # those that describe the terminal, such as TERM


class _Fact(Struct, frozen=True, tag_field="kind", gc=False):
    """The base of all facts. The `kind` tag says which fact a stored row is."""


class SupervisorStarted(_Fact, tag="started", frozen=True):
    """A supervisor started on the worker. The id of this fact marks every process that it starts."""

    process: ProcessId
    orders: StartOptions
    layout: str = "compounding"  # record format 1 stored none, and had no other
    repo_identity: str = ""  # tells the repository from a copy of it; release 0.1 stored none


class SupervisorStopped(_Fact, tag="stopped", frozen=True):
    """The worker's supervisor stopped in an orderly way."""

    reason: str
    runs: int = 0
    failed: bool = False
    refused: bool = False  # it could not start or continue, and no loop file says why
    idle: bool = False  # it had nothing to do, and no loop file says so
    summary: str = ""  # the reason without its advice for the command line, if it has any


class PhaseChanged(_Fact, tag="phase", frozen=True):
    """The supervisor reported a new state, or a new reason for its state."""

    state: WorkerState
    reason: str
    until: float | None = None
    needs_you: bool = False


class LockStamped(_Fact, tag="stamped", frozen=True):
    """Records that the supervisor is about to write this stamp into the lane's session lock."""

    stamp: str


class AutonomyChosen(_Fact, tag="autonomy", frozen=True):
    """The operator chose the lane's level of autonomy at its first start. A level in the settings overrides it."""

    level: int


class RunsCounted(_Fact, tag="counted", frozen=True):
    """The run count was brought in step with the task file."""

    count: RunCount
    seen: RunCount  # the task file's count at the time; a different one means that someone has edited it


class ProcessSpawned(_Fact, tag="spawned", frozen=True):
    """The supervisor started a command under a keeper."""

    keeper: ProcessId
    child: ProcessId
    run: str = ""  # set when the child is the agent of this run


class RunStarted(_Fact, tag="runstarted", frozen=True):
    """A run began with this lease. It is recorded before any process is spawned."""

    run: str
    number: int
    slot: int
    workdir: str
    agent: str
    dialect: str
    role: str = "implement"
    parent: str | None = None
    persona: str = ""
    head_start: bool = False  # others had done a part of the task before the lane's first run
    lease: Lease | None = None
    item: str = ""  # the id of the item that it has claimed
    title: str = ""  # of that item
    plan_only: bool = False
    late: bool = False  # it was shared after another machine had taken the lane, so only its cost counts
    attach: str = ""  # if it is a conversation with the operator: the signal that opened it


class RunEnded(_Fact, tag="runended", frozen=True):
    """The run's processes are gone. Its lease is released, and this is what it cost."""

    run: str
    outcome: Outcome
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    usd_estimated: bool = False
    subscription: bool = False
    denials: tuple[str, ...] = ()
    question: str = ""  # asked in the agent's final message
    basis: CostBasis = "reported"
    charged: Amounts | None = None  # to the budgets; None in record format 1, which had none
    summary: str = ""  # the agent's last message
    session: str = ""  # the id by which the agent's CLI can open it again


class NestedRunStarted(_Fact, tag="nestedstarted", frozen=True):
    """A run started a nested run, which draws on the outer run's lease."""

    run: str
    parent: str  # the run or nested run that called it
    root: str  # the run whose lease it is
    depth: int
    agent: str
    dialect: str
    lease: Amounts  # how much of the root's lease it may use
    purpose: str = ""


class NestedRunEnded(_Fact, tag="nestedended", frozen=True):
    """A nested run ended, and this is what it cost."""

    run: str
    root: str
    outcome: Outcome
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    basis: CostBasis = "reported"
    charged: Amounts = {}


class CostCharged(_Fact, tag="charged", frozen=True):
    """A cost that no process reported, such as the operator's time, was charged to the lane."""

    amounts: Amounts
    run: str = ""


class NoteLogged(_Fact, tag="noted", frozen=True, kw_only=True):
    """An agent logged an observation about its work or its tools (a looper log). It is only evidence."""

    run: str
    grain: str
    text: str
    target: str = ""
    instrument: str = ""
    instrument_kind: str = ""
    effect: str = ""
    evidence: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()
    improves: tuple[str, ...] = ()
    worsens: tuple[str, ...] = ()
    measured_by: tuple[str, ...] = ()


class ToolChangeApproved(_Fact, tag="retooled", frozen=True):
    """The operator approved a change to the lane's tools (`instruments`). It is accepted when the run's work is."""

    run: str
    paths: tuple[str, ...]
    logs: tuple[str, ...]  # the ids of the looper logs that are its evidence
    rollback: str  # a ref to the base as it was before the change


class ItemOffered(_Fact, tag="offered", frozen=True):
    """The worker marked its item as finished."""

    run: str
    item: str
    is_withdrawn: bool = False  # an earlier run's mark no longer counts, since this run has left work behind


class ItemNotesKept(_Fact, tag="itemnotes", frozen=True):
    """An item's agent added these lines to the task file. They never land, and the item's next prompt has them."""

    run: str
    text: str


class TaskBegun(_Fact, tag="begun", frozen=True):
    """The lane began the items of a new task, so what the worker knows of the finished one no longer applies."""

    finished_at: float | None = None  # when the old task ended; the operator's later signals are for the new one


class PlanProposed(_Fact, tag="proposed", frozen=True):
    """Changes to the lane's plan were proposed. They wait until the operator approves or drops them."""

    proposal: str  # its id, which differs for each version, so that only what the operator saw is approved
    origin: ProposalOrigin
    changes: PlanChanges
    item: str = ""  # whose agent suggested it
    goal: str = ""  # of a first plan: a digest of the task's goal
    replaces: str = ""  # the id of its earlier version
    is_edited: bool = False  # the operator wrote this version


class MetricsMeasured(_Fact, tag="measured", frozen=True):
    """The lane's metrics were measured at a commit."""

    commit: str
    values: dict[str, float]


class RunRewarded(_Fact, tag="rewarded", frozen=True, kw_only=True):
    """A run was given a reward. A later fact replaces this one when the operator decides on the run's work."""

    run: str
    reward: Reward | None  # None while its work waits for the operator
    counts: bool  # towards the lane's pause and its ROI
    cost: Amounts  # with its reviews and nested runs
    evidence: RewardEvidence
    escalated: bool = False  # its work is the one that `escalate_to_master` holds
    finishes_item: bool = False  # its work finishes an item, and waits only for a review or for other work
    withdrawn: RewardWithdrawal | None = None
    finishes_task: bool = False  # its work has landed with a done claim that held


class RoiComputed(_Fact, tag="appraised", frozen=True):
    """The lane's return on investment was computed for this UTC week."""

    run: str
    roi: float
    decision: str
    spent: Amounts
    rewards: dict[str, float]


class SlotBid(Struct, frozen=True, kw_only=True):
    """A worker's request for the next free slot or for the checkout, with the figures by which it is ranked."""

    wants: Literal["slot", "checkout"]
    ticket: int  # how many runs all lanes had begun when it started to wait
    has_items: bool = False
    priority: float = 0
    roi: float = 0
    rewarded_at: float = 0
    urgency: float = 0


class SlotRequested(_Fact, tag="queued", frozen=True):
    """The worker began to wait for a slot or the checkout. A `bid` of None withdraws the request."""

    bid: SlotBid | None


class BudgetChanged(_Fact, tag="enveloped", frozen=True):
    """A signal gave the lane a new budget."""

    budget: Budget
    seen: Budget | None  # the configured budget at the time; once that changes, the settings apply again
    at_first: Amounts = {}  # added to the limits of the current period only


class CapSet(_Fact, tag="capped", frozen=True):
    """A start put the lane under a cap, in place of any earlier one. A `usd` of None only lifts the earlier one."""

    usd: float | None
    id: str  # the same for all the lanes of the start
    spent_before: float  # dollars that the lane had spent by then
    scheduled: bool = False  # a scheduler's job set it, so its next job may replace it


class SettingsInherited(_Fact, tag="inherited", frozen=True):
    """The lane was split from another, and inherits its settings."""

    parent: str
    given: dict[str, Any] = {}  # fields of EffectiveSettings that the parent's own files set


class HookWarning(_Fact, tag="warned", frozen=True):
    """Something is wrong with the run's hooks."""

    run: str
    text: str


class LessonsFired(_Fact, tag="fired", frozen=True):
    """Records which lessons were shown to the agent during a run."""

    run: str
    lessons: tuple[str, ...]
    heeded: tuple[str, ...]  # those whose error did not come again; they have helped if the run lands
    causes: dict[str, tuple[float, str]] = {}  # when each fired, and what triggered it


class EvidenceRecorded(_Fact, tag="examined", frozen=True):
    """The checks, gate decisions and review on which a verdict is based."""

    run: str
    checks: tuple[CheckResult, ...] = ()
    gates: tuple[GateDecision, ...] = ()
    review: tuple[str, ...] = ()
    signal: str = ""  # the `verify` that asked for it, when no run did
    proof: Proof | None = None  # None if it has not been looked for

    @property
    def flaky_checks(self) -> tuple[CheckResult, ...]:
        return tuple(check for check in self.checks if check.state == "flaky")


class ClaimVerified(_Fact, tag="verified", frozen=True):
    """A done claim that did not come with one of our landings was tested. `failure` is empty if it holds."""

    claim: str
    summary: str = ""  # why the claim does not hold
    failure: str = ""


class LandingStarted(_Fact, tag="landing", frozen=True):
    """The base is about to move. Recovery uses this to find out whether an interrupted landing took place."""

    run: str
    source: str  # the commit on the lane's branch that is being landed
    checked: CheckedCommit
    progress: bool  # it changes more than the loop's own notes


class RunSettled(_Fact, tag="settled", frozen=True):
    """A run's work was given a verdict. A later fact replaces this one when the operator decides."""

    run: str
    verdict: Verdict | None
    reason: str
    commits: tuple[str, ...] = ()
    failure: str = ""  # for the next prompt
    candidate: Candidate | None = None
    progress: bool = False  # the run added sound work beyond the loop's own notes
    fingerprint: str = ""  # equal for runs that fail in the same way
    excused: bool = False  # the base fails in the same way
    false_claim: bool = False
    weakened_tests: bool = False  # the work is sent back for weakening the tests; next time it is held
    retry_at: float = 0  # when to check the work again, because a base that had passed failed too
    earlier_failure: str = ""  # what was wrong with the unlanded work before this run, which only ended badly
    cause: str = ""  # of rejected or unchecked work: the reason, without what became of the work
    saved_ref: str = ""  # where rejected work is kept
    reverted: bool = False  # the base has both the rejected commits and their revert
    only_asked: bool = False  # the run changed nothing, because it asked the operator a question
    change: ChangeSummary | None = None  # None if it has no commits; release 0.1 stored none
    merged: MergedPullRequest | None = None  # if it landed on the forge, and not on the local base


class PullRequestChanged(_Fact, tag="pullrequest", frozen=True):
    """loop-tui took a step with the worker's pull request, or is about to. None says that it has been closed."""

    pull_request: PullRequest | None


class PullRequestPolled(_Fact, tag="polled", frozen=True):
    """The forge said something new of the worker's pull request."""

    status: PullRequestStatus


class ForgeContacted(_Fact, tag="forge", frozen=True):
    """A call to the forge failed, or succeeded after a failure. `error` is empty if it succeeded."""

    error: str = ""
    retry_at: float = 0  # when a rate limit ends


class IssuesImported(_Fact, tag="issues", frozen=True):
    """The operator made issues into items. Only this entitles an item's pull request to close an issue."""

    numbers: dict[str, int]  # by the name of the item's worker


class ConversationClosed(_Fact, tag="conversed", frozen=True):
    """The operator left a conversation. The worker's next prompts say what happened in it."""

    run: str
    parting: Parting
    files: tuple[str, ...] = ()  # that changed meanwhile
    dialogue: str = ""


class RevisionRequested(_Fact, tag="revision", frozen=True):
    """The operator or a pull request asked for changes to held work, which stays on the branch for the next run."""

    run: str
    signal: str  # the id of the `revise`; empty if the comments come from the forge
    onto: str  # the commit on which the work lay
    commit: str  # the work as it was reviewed
    text: str = ""
    comments: tuple[LineComment, ...] = ()
    still_held: tuple[str, ...] = ()  # the earlier runs whose work goes on waiting for a decision


class LandingMarked(_Fact, tag="seen", frozen=True):
    """The operator marked a run's landed work as seen, or as unseen again."""

    run: str
    is_seen: bool = True


class LandingRemoved(_Fact, tag="removed", frozen=True):
    """A run's landed work was found to be off the base, other than by `undo`. Its verdict stays: it may return."""

    run: str
    progress: bool | None = None  # whether the current task has other landed work; None if that has not changed


class LandingRestored(_Fact, tag="restored", frozen=True):
    """Landed work that had been removed was found on the base again."""

    run: str


class WorkspaceSynced(_Fact, tag="synced", frozen=True):
    """The worker's workspace was brought up to date and inspected."""

    workdir: str
    onto: str  # the commit of the base that the branch is based on
    commits: int  # that have not landed
    files: int  # with uncommitted changes
    moved: dict[str, str] = {}  # the new commit of each candidate that was rebased, by run
    foreign: tuple[str, ...] = ()  # the tips of history that a run pulled or merged from elsewhere; it never lands
    built_on: tuple[str, ...] = ()  # the items whose held work `onto` has on top of the base
    # For a lane that works in place, where the operator's commits and files are mixed with the lane's.
    in_place: bool = False
    pending: tuple[str, ...] = ()  # the lane's commits that have not been accepted, oldest first
    loose: tuple[str, ...] = ()  # the files that it left uncommitted
    found: str = ""  # a work commit of the checkout as it was before those
    first_run: str = ""  # the run at whose start `found` was made
    unproven: tuple[str, ...] = ()  # the pending commits that could be the operator's
    # The operator's uncommitted files that the lane's commits included, each with a work commit that has it, or
    # with "" if it was untracked.
    borrowed: dict[str, str] = {}
    originals: dict[str, tuple[str, ...]] = {}  # for a pending commit that the operator mixed with other changes
    red: str = ""  # why the pending commits last failed, until they pass
    unpushable: tuple[str, ...] = ()  # rejected commits that have a secret or an untracked file of the operator's
    marks_commits: bool = False  # the lane's agent has been seen to leave its mark in the reflog
    # With a remote.
    shared: str = ""  # a commit of all its files on top of its branch, for other machines
    withheld: str = ""  # why `shared` is out of date

    @property
    def kind(self) -> WorkspaceKind:
        return IN_PLACE if self.in_place else PRIVATE_CLONE

    @property
    def is_on_other_host(self) -> bool:
        """Whether the workspace is on another machine."""
        return not self.workdir


class CheckoutEntered(_Fact, tag="entered", frozen=True):
    """The run is about to work in the operator's checkout."""

    run: str
    snapshot: str  # a work commit of the checkout. Of untracked files it has only the loop's and the lane's
    head: str
    settings: str = ""  # a digest of the settings
    loose: tuple[str, ...] = ()  # the files that earlier runs had left uncommitted
    tracked: str = ""  # a work commit without untracked files

    @property
    def saved(self) -> str:
        """The work commit that is kept under a ref. Version 0.1 kept the snapshot itself."""
        return self.tracked or self.snapshot


class BlockWritten(_Fact, tag="blocked", frozen=True):
    """Records that the engine wrote the lane's block file, and so may remove it."""

    text: str
    for_budget: bool = False
    asks_leave: bool = False  # it asks permission for the next run


class BlockShared(_Fact, tag="asking", frozen=True):
    """The lane's block was shared with the machines that lack its file. A `block` of None lifts it."""

    block: Block | None
    elsewhere: bool = False  # it came from another machine

    @property
    def text(self) -> str:
        return self.block.text if self.block else ""


class EnginePaused(_Fact, tag="held", frozen=True):
    """The engine paused the lane until the operator resumes it."""

    cause: HoldCause
    reason: str
    report: str = ""
    checks: tuple[str, ...] = ()  # the checks and the base's tip at the time, to detect later changes
    base: str = ""
    summary: str = ""  # of a checkpoint: the reason without its advice on how to resume
    report_lines: tuple[ReportLine, ...] = ()  # `report`, for screens to lay out


class StopFileWritten(_Fact, tag="stopfilewritten", frozen=True):
    """Records that the engine is about to write an external runner's stop file, and so may remove it."""

    path: str
    text: str
    layout: str = ""


class Signal(_Fact, tag="signal", frozen=True):
    """An instruction from the operator."""

    name: SignalName
    run: str = ""
    text: str = ""
    question: str = ""  # that an answer replies to
    values: dict[str, str] = {}
    refund: Amounts = {}
    funded: tuple[str, ...] = ()  # the refund's dimensions in which the lane has a budget
    strategy: str = ""
    filed: str = ""  # its key in the layout's file of signals, if it came from there
    lifts: tuple[str, ...] | None = None  # with a remote, the holds that the sender of a `resume` knew of
    edit: str = ""  # the name under which the two texts of an `edit_task` are kept
    edits_items: bool = False  # that edit adds or changes items, and was not made by hand in the whole file
    no_sandbox: bool = False  # the checks that it causes run without the sandbox
    for_all_items: bool = False  # a message to a lane with items, which each of them gets
    for_planner: bool = False  # a `replan` that the planner answers with a proposal
    proposal: str = ""  # the one that it approves, drops or asks the planner to change
    comments: tuple[LineComment, ...] = ()  # of a `revise`
    terminal: OperatorTerminal | None = None  # of an `attach`
    needs_no_refund: bool = False  # it has a strategy, and the lane had no budget of its own to add to
    only_if_ready: bool = False  # an `accept` whose sender was not shown what CI and the reviewers say

    @property
    def lifts_no_reward_pause(self) -> bool:
        """Whether it brings all that a lane needs in order to start counting its spend without progress anew."""
        return bool(self.strategy and (self.refund or self.needs_no_refund))

    @property
    def declared(self) -> SignalType:
        """What is declared about signals of this name."""
        return SIGNAL_TYPES[self.name]


class Receipt(_Fact, tag="receipt", frozen=True):
    """A signal, named by its fact's id, reached a new state."""

    signal: str
    state: ReceiptState
    reason: str = ""
    sequel: str = ""  # says whether the lane starts again; a later receipt without one keeps it


class BaseChosen(_Fact, tag="basechosen", frozen=True):
    """Records which branch became the repository's base."""

    branch: str
    left_behind: tuple[str, ...] = ()  # the runs that landed on an earlier base, and whose work this one lacks


class BasePassed(_Fact, tag="basepassed", frozen=True):
    """The base passed the checks."""

    digest: str  # of the commit, the set-up and the checks
    commit: str = ""


class BaseFailed(_Fact, tag="basered", frozen=True):
    """The base failed a check."""

    commit: str
    summary: str
    line: str = ""  # the shell line that failed


class LessonCountsChanged(_Fact, tag="tallied", frozen=True):
    """The lesson counts that have yet to be written into the lessons' files changed by these amounts."""

    amounts: LessonCounts


class ScheduleChanged(_Fact, tag="scheduled", frozen=True):
    """A scheduler was given these lanes, or has just started them. An empty `cron` removes the schedule."""

    scheduler: str
    lanes: tuple[str, ...]
    cron: str = ""
    due: float = 0  # the next start
    utc_offset: int = 0  # of the scheduler's clock, in seconds
    refusal: str = ""  # why this start was refused, if the lane's state does not show it
    refused: float = 0  # when it was refused


class UsageLimited(_Fact, tag="limited", frozen=True):
    """An agent's account is over its usage limit."""

    agent: str
    until: float
    evidence: str
    guessed: bool = False  # the agent gave no reset time


class UsageLimitLifted(_Fact, tag="limitlifted", frozen=True):
    """An agent's account is no longer treated as over its usage limit."""

    agent: str


class PushEnded(_Fact, tag="pushed", frozen=True):
    """A push of the base ended. `error` is empty if it succeeded."""

    error: str = ""


class NotificationQueued(_Fact, tag="noticed", frozen=True):
    """An event was queued for the `notify` command. Each key is used only once."""

    key: str
    event: dict[str, Any]


class NotificationStarted(_Fact, tag="notifying", frozen=True):
    """The `notify` command is about to get the event. It gets it again only if it is seen to fail."""

    key: str


class NotificationEnded(_Fact, tag="notified", frozen=True):
    """The `notify` command ended. `error` is empty if it succeeded."""

    key: str
    error: str = ""
    retry_at: float | None = None


Fact = (
    SupervisorStarted
    | SupervisorStopped
    | PhaseChanged
    | LockStamped
    | RunsCounted
    | AutonomyChosen
    | ProcessSpawned
    | RunStarted
    | RunEnded
    | NestedRunStarted
    | NestedRunEnded
    | CostCharged
    | NoteLogged
    | ToolChangeApproved
    | ItemOffered
    | ItemNotesKept
    | TaskBegun
    | PlanProposed
    | MetricsMeasured
    | RunRewarded
    | RoiComputed
    | SlotRequested
    | BudgetChanged
    | CapSet
    | SettingsInherited
    | HookWarning
    | LessonsFired
    | EvidenceRecorded
    | ClaimVerified
    | LandingStarted
    | RunSettled
    | PullRequestChanged
    | PullRequestPolled
    | ForgeContacted
    | IssuesImported
    | ConversationClosed
    | RevisionRequested
    | LandingMarked
    | LandingRemoved
    | LandingRestored
    | WorkspaceSynced
    | CheckoutEntered
    | BlockWritten
    | BlockShared
    | EnginePaused
    | StopFileWritten
    | Signal
    | Receipt
    | BaseChosen
    | BasePassed
    | BaseFailed
    | LessonCountsChanged
    | ScheduleChanged
    | UsageLimited
    | UsageLimitLifted
    | PushEnded
    | NotificationQueued
    | NotificationStarted
    | NotificationEnded
)
# These describe one supervisor's progress, and no longer apply once another machine has taken the lane.
SUPERVISOR_FACTS = (
    SupervisorStarted,
    SupervisorStopped,
    PhaseChanged,
    ProcessSpawned,
    WorkspaceSynced,
    LandingStarted,
    RunsCounted,
    SlotRequested,
)


class StoredFact(Struct, frozen=True):
    """A fact as the record stores it: with its id, its host, its time and the worker that it concerns."""

    id: str
    host: str
    at: float
    lane: str
    fact: Fact
