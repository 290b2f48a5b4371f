"""The facts that the record holds. They are only ever added; all else about a lane is derived from them.

These shapes are a stored format: a field may be added with a default, never renamed or removed.
"""

from typing import Any, Literal

from msgspec import Struct

from lanes.budget import Amounts, Budget, Lease
from lanes.model import Block, Count, Outcome, State, Tokens, Verdict
from lanes.process import Process
from lanes.reward import Evidence, Reward

REPOSITORY = ""  # the lane of a fact that is about all lanes

SignalName = Literal[
    "cancel",
    "drain",
    "pause_after_current",
    "resume",
    "run_now",
    "accept",
    "reject",
    "verify",
    "reopen",
    "undo",
    "answer",
    "steer",
    "replan",
    "edit_task",
    "force_sync",
    "freeze_scope",
    "unfreeze_scope",
    "escalate_to_master",
    "retire_loop",
    "split_loop",
    "change_resource_envelope",
    "change_bridge_target",
]
Basis = Literal["reported", "estimated", "lease"]  # of a cost
ReceiptState = Literal["requested", "acknowledged", "in_effect", "refused"]
HoldCause = Literal["checkpoint", "last_commit", "stop_on", "settings", "no_reward", "record"]


class Orders(Struct, frozen=True):
    """What the operator asked of a supervisor."""

    runs: int | None = None  # 0: only see to signals and leftovers
    once: bool = False
    until: float | None = None
    skip_permissions: bool = False
    allow_red: bool = False
    variables: dict[str, str] = {}  # those of the environment that tune the lane
    cap: float | None = None  # dollars that the lane may spend under these orders
    spent_before: float = 0  # what it had spent when they were given
    followed: bool = False  # a command waits for it to stop, so it waits for no budget and no trigger
    limit: tuple[float, float] | None = None  # when a scheduler's job began, and when it will be ended


Tallies = dict[str, tuple[int, int]]  # fired and helped, by lesson


class CheckResult(Struct, frozen=True):
    line: str
    purpose: str
    state: Literal["passed", "flaky", "failed", "fails_on_base", "not_checked"]
    summary: str = ""
    seconds: float | None = None
    output: str = ""  # the end of it, when it failed


class GateDecision(Struct, frozen=True):
    gate: str
    decision: Literal["passed", "held", "allowed", "waived", "denied"]  # by a setting, the operator, a hook
    reason: str


class Checked(Struct, frozen=True):
    """A commit that passed the checks on top of the base, and needs none again while the base stays."""

    old: str
    new: str
    claim: str | None = None  # a digest of the done claim that it carries, which has been verified
    tallies: Tallies = {}  # that it writes into the entries
    recipe: str = ""  # a digest of the set-up and the checks that it passed
    dropped: tuple[str, ...] = ()  # checks that would no longer be detected once it has landed


class Candidate(Struct, frozen=True):
    """Work that waits on the lane's branch."""

    commit: str
    reason: str
    cleared: bool = False  # needs no word from the operator, only a checkout that is out of the way
    checked: Checked | None = None
    unreviewed: bool = False  # held only because the review failed, so a later review may pass it


class Withdrawal(Struct, frozen=True):
    """Of the reward of a run that was undone."""

    reward: Reward
    earned: float
    standing: float | None  # when the lane earned its latest primary or secondary reward that still stands


# No fact is part of a cycle, and with many in memory the collector took a third of the time to read them.
class _Fact(Struct, frozen=True, gc=False, tag_field="kind", tag=str.lower):
    pass


class Started(_Fact, frozen=True):
    """A supervisor took the lane. The id of this fact marks every process that it starts."""

    process: Process
    orders: Orders
    layout: str = "compounding"


class Stopped(_Fact, frozen=True):
    reason: str
    runs: int = 0
    failed: bool = False
    refused: bool = False  # it could not begin or go on, and no file says why
    idle: bool = False  # it had nothing to do, and no file says so


class Phase(_Fact, frozen=True):
    state: State
    reason: str
    until: float | None = None
    needs_you: bool = False


class Stamped(_Fact, frozen=True):
    """We are about to write this into the lane's session lock."""

    stamp: str


class Counted(_Fact, frozen=True):
    count: Count
    seen: Count  # what the task file said; when it says something else, someone has edited it


class Spawned(_Fact, frozen=True):
    keeper: Process
    child: Process
    run: str = ""  # set when the child is the agent of this run


class RunStarted(_Fact, frozen=True):
    """A run and its lease, recorded before anything is spawned."""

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
    item: str = ""  # that it has claimed
    plan_only: bool = False
    late: bool = False  # it was sent after another machine had taken the lane, so only its cost counts


class RunEnded(_Fact, frozen=True):
    """The run's processes are gone: its lease is free, and this is its charge."""

    run: str
    outcome: Outcome
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    usd_estimated: bool = False
    subscription: bool = False
    denials: tuple[str, ...] = ()
    question: str = ""  # that its last words asked
    basis: Basis = "reported"
    charged: Amounts | None = None  # to the budgets. None in a run from before they were kept


class NestedStarted(_Fact, frozen=True):
    """A run has started another, on its own lease."""

    run: str
    parent: str  # the run or nested run that called it
    root: str  # the run whose lease it is
    depth: int
    agent: str
    dialect: str
    lease: Amounts  # what it may use of that
    purpose: str = ""


class NestedEnded(_Fact, frozen=True):
    run: str
    root: str
    outcome: Outcome
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    basis: Basis = "reported"
    charged: Amounts = {}


class Charged(_Fact, frozen=True):
    """A cost that no process reported, such as the operator's time."""

    amounts: Amounts
    run: str = ""


class Noted(_Fact, frozen=True, kw_only=True):
    """A looper log: what an agent has seen of its work or of its tools. It is evidence, and changes nothing."""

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


class Retooled(_Fact, frozen=True):
    """The operator has cleared a change to instruments. It is accepted once the run's work is."""

    run: str
    paths: tuple[str, ...]
    logs: tuple[str, ...]  # the ids of the looper logs that are its evidence
    rollback: str  # a ref of the base before it


class Offered(_Fact, frozen=True):
    """The worker has marked its item as finished."""

    run: str
    item: str


class Measured(_Fact, frozen=True):
    commit: str
    values: dict[str, float]


class Rewarded(_Fact, frozen=True, kw_only=True):
    """What a run was worth. A later one replaces it when the operator decides on its work."""

    run: str
    reward: Reward | None  # None while its work waits for the operator
    counts: bool  # towards the lane's pause and its ROI
    cost: Amounts  # with its reviews and nested runs
    evidence: Evidence
    escalated: bool = False  # its work is the one that `escalate_to_master` holds
    withdrawn: Withdrawal | None = None


class Appraised(_Fact, frozen=True):
    """The lane's return in this UTC week."""

    run: str
    roi: float
    decision: str
    spent: Amounts
    rewards: dict[str, float]


class Bid(Struct, frozen=True, kw_only=True):
    """A lane's claim to the next free slot, or to the checkout."""

    wants: Literal["slot", "checkout"]
    ticket: int  # how many runs all lanes had begun when it started to wait
    has_items: bool = False
    priority: float = 0
    roi: float = 0
    rewarded_at: float = 0
    urgency: float = 0


class Queued(_Fact, frozen=True):
    bid: Bid | None


class Enveloped(_Fact, frozen=True):
    """A signal has given the lane a new budget."""

    budget: Budget
    seen: Budget | None  # what the settings said; when they say something else, they count again
    at_first: Amounts = {}  # added to the limits of the present period alone


class Inherited(_Fact, frozen=True):
    """The lane was split off another, and takes its settings."""

    parent: str
    given: dict[str, Any] = {}  # fields of Policy that the parent's own files set


class Warned(_Fact, frozen=True):
    """Something is wrong with the run's hooks."""

    run: str
    text: str


class Fired(_Fact, frozen=True):
    run: str
    lessons: tuple[str, ...]
    heeded: tuple[str, ...]  # those whose error did not come again; they have helped if the run lands
    causes: dict[str, tuple[float, str]] = {}  # when each fired, and on what


class Examined(_Fact, frozen=True):
    """The evidence behind a verdict."""

    run: str
    checks: tuple[CheckResult, ...] = ()
    gates: tuple[GateDecision, ...] = ()
    review: tuple[str, ...] = ()
    signal: str = ""  # the `verify` that asked for it, when no run did


class Verified(_Fact, frozen=True):
    """A done claim that came by no landing of ours was tested."""

    claim: str
    summary: str = ""  # of why it does not hold
    failure: str = ""


class Landing(_Fact, frozen=True):
    """The base is about to move, so that a crash can be told from a landing."""

    run: str
    source: str  # the commit on the lane's branch that is being landed
    checked: Checked
    progress: bool  # it changes more than the loop's own notes


class Settled(_Fact, frozen=True):
    """What became of a run's work. A later one replaces it when the operator decides."""

    run: str
    verdict: Verdict | None
    reason: str
    commits: tuple[str, ...] = ()
    failure: str = ""  # for the next prompt
    candidate: Candidate | None = None
    progress: bool = False  # the run added sound work beyond the loop's own notes
    fingerprint: str = ""  # the same for the same failure
    excused: bool = False  # the base fails in the same way
    false_claim: bool = False


class Synced(_Fact, frozen=True):
    """The lane's workspace was brought up to date and looked over."""

    workdir: str
    onto: str  # the commit of the base that the branch stands on
    commits: int  # that have not landed
    files: int  # with uncommitted changes
    moved: dict[str, str] = {}  # the new commit of each candidate that was rebased, by run
    # In place, where the operator's commits and files lie among the lane's.
    in_place: bool = False
    pending: tuple[str, ...] = ()  # the lane's commits that have not been accepted, oldest first
    loose: tuple[str, ...] = ()  # the files that it left uncommitted
    found: str = ""  # a snapshot of the checkout as it was before those
    first_run: str = ""  # that found it so
    unproven: tuple[str, ...] = ()  # those of the commits that could be the operator's
    borrowed: dict[
        str, str
    ] = {}  # the operator's uncommitted files that they took in, each with a snapshot that has it
    marks_commits: bool = False  # the lane's agent has been seen to leave its mark in the reflog
    # With a remote.
    shared: str = ""  # a commit of all its files on top of its branch, for other machines
    withheld: str = ""  # why that is not the latest

    @property
    def is_elsewhere(self) -> bool:
        return not self.workdir


class Entered(_Fact, frozen=True):
    """The run is about to work in the operator's checkout."""

    run: str
    snapshot: str  # of all that was there, uncommitted files too
    head: str
    settings: str = ""  # a digest
    loose: tuple[str, ...] = ()  # what earlier runs had left


class Blocked(_Fact, frozen=True):
    """We wrote the lane's stop file ourselves, and so may remove it."""

    text: str
    for_budget: bool = False
    asks_leave: bool = False


class Asking(_Fact, frozen=True):
    """The lane's block, for the machines that lack its file. None lifts it."""

    block: Block | None
    elsewhere: bool = False

    @property
    def text(self) -> str:
        return self.block.text if self.block else ""


class Held(_Fact, frozen=True):
    """The engine pauses the lane until the operator resumes it."""

    cause: HoldCause
    reason: str
    report: str = ""
    checks: tuple[str, ...] = ()  # as they were, and the base's tip, to tell later what has changed since
    base: str = ""


class StopFileWritten(_Fact, frozen=True):
    """We are about to write the stop file of another harness, and so may remove it."""

    path: str
    text: str
    layout: str = ""


class Signal(_Fact, frozen=True):
    name: SignalName
    run: str = ""
    text: str = ""
    question: str = ""  # that an answer replies to
    values: dict[str, str] = {}
    refund: Amounts = {}
    funded: tuple[str, ...] = ()  # the dimensions of it in which the lane has a budget
    strategy: str = ""
    filed: str = ""  # its key in the layout's file of signals, if it came from there
    lifts: tuple[str, ...] | None = None  # with a remote, the holds of which the sender of a `resume` knew
    edit: str = ""  # the name under which the two texts of an `edit_task` are kept


class Receipt(_Fact, frozen=True):
    signal: str
    state: ReceiptState
    reason: str = ""
    sequel: str = ""  # whether the lane starts again; later receipts do not replace it


class BaseChosen(_Fact, frozen=True):
    branch: str


class BasePassed(_Fact, frozen=True):
    digest: str  # of the commit, the set-up and the checks


class BaseRed(_Fact, frozen=True):
    commit: str
    summary: str
    line: str = ""  # that failed


class Tallied(_Fact, frozen=True):
    """A change to the counts that have yet to be written into the entries."""

    amounts: Tallies


class Scheduled(_Fact, frozen=True):
    """A scheduler was given these lanes, or has just started them. With no `cron`, it starts them no more."""

    scheduler: str
    lanes: tuple[str, ...]
    cron: str = ""
    due: float = 0  # the next start
    utc_offset: int = 0  # of the scheduler's clock, in seconds
    refusal: str = ""  # why this start came to nothing, where the lane's state does not tell
    refused: float = 0  # when


class Limited(_Fact, frozen=True):
    """An agent's account is over its usage limit."""

    agent: str
    until: float
    evidence: str
    guessed: bool = False  # the agent named no time


class LimitLifted(_Fact, frozen=True):
    agent: str


class Pushed(_Fact, frozen=True):
    error: str = ""


class Noticed(_Fact, frozen=True):
    """An event for the `notify` command. No two have the same key."""

    key: str
    event: dict[str, Any]


class Notifying(_Fact, frozen=True):
    """The command is about to get the event, and gets it again only if it is seen to fail."""

    key: str


class Notified(_Fact, frozen=True):
    key: str
    error: str = ""
    retry_at: float | None = None


Fact = (
    Started
    | Stopped
    | Phase
    | Stamped
    | Counted
    | Spawned
    | RunStarted
    | RunEnded
    | NestedStarted
    | NestedEnded
    | Charged
    | Noted
    | Retooled
    | Offered
    | Measured
    | Rewarded
    | Appraised
    | Queued
    | Enveloped
    | Inherited
    | Warned
    | Fired
    | Examined
    | Verified
    | Landing
    | Settled
    | Synced
    | Entered
    | Blocked
    | Asking
    | Held
    | StopFileWritten
    | Signal
    | Receipt
    | BaseChosen
    | BasePassed
    | BaseRed
    | Tallied
    | Scheduled
    | Limited
    | LimitLifted
    | Pushed
    | Noticed
    | Notifying
    | Notified
)
# These say how a shift stands, and are void once another machine has taken the lane.
OF_A_SHIFT = (Started, Stopped, Phase, Spawned, Synced, Landing, Counted, Queued)


class Entry(Struct, frozen=True, gc=False):
    id: str
    host: str
    at: float
    lane: str
    fact: Fact
