"""Folds a worker's facts into its history: its supervisor, signals, holds, runs, unlanded work and spend."""

from typing import Literal

from msgspec import Struct, field, structs

from lanes import facts
from lanes.account import Account
from lanes.budget import ATTEMPTS, MINUTES, TOKENS, USD, Amounts, Tab
from lanes.facts import Entry, HoldCause, Orders, ReceiptState, SignalName
from lanes.model import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES, Count
from lanes.process import ELSEWHERE, Process
from lanes.run import IMPLEMENT, Run, fold_run

HoldState = Literal["paused", "drained", "cancelled", "retired"]

# Weakest first: only a stronger hold replaces a hold.
HOLDS: dict[SignalName, HoldState] = {
    "pause_after_current": "paused",
    "drain": "drained",
    "cancel": "cancelled",
    "retire_loop": "retired",
}
MESSAGES: tuple[SignalName, ...] = ("answer", "steer", "replan")
# These are carried out between runs.
DECISIONS: tuple[SignalName, ...] = (
    "accept",
    "reject",
    "undo",
    "verify",
    "reopen",
    "force_sync",
    "split_loop",
    "edit_task",
)
KEPT_RECEIPTS = 50
KEPT_LOSSES = 5
RESET = "reset"  # the key in a `resume` signal's values that resets the count of commits


class Ticket(Struct, kw_only=True):
    """A signal that was sent, with its latest receipt."""

    id: str
    signal: facts.Signal
    sent: float
    state: ReceiptState = "requested"
    reason: str = ""
    sequel: str = ""
    answered: float | None = None

    @property
    def pending(self) -> bool:
        """Whether the signal has neither taken effect nor been refused."""
        return self.state in ("requested", "acknowledged")


class Shift(Struct):
    """One supervisor of a worker, from its start until it stops."""

    id: str
    since: float
    process: Process
    orders: Orders
    inherited: list[str] = []  # the ids of the signals that were pending when it started
    runs: int = 0
    job: facts.Spawned | None = None  # the latest command that it started
    host: str = ""  # set only if it is on another machine


class Hold(Struct, frozen=True):
    """Why and since when a worker is paused, drained, cancelled or retired."""

    state: HoldState
    since: float
    held: facts.Held | None = None  # None if the operator asked for the hold

    @property
    def cause(self) -> HoldCause | None:
        return self.held.cause if self.held else None

    @property
    def reason(self) -> str:
        return self.held.reason if self.held else ""


class Limit(Struct, frozen=True):
    """The usage limit that an agent's account has reached, and when that was recorded."""

    since: float
    fact: facts.Limited


class Attempt(Struct, frozen=True):
    """A run that made no progress."""

    number: int
    reason: str
    fingerprint: str = ""  # set when its work failed
    question: str = ""
    denials: tuple[str, ...] = ()


class History(Struct):
    """The state that a worker's facts add up to.

    The record caches it as JSON, so raise HISTORY_SHAPE when a field or the fold changes.
    """

    shift: Shift | None = None  # stays set when the supervisor dies
    layout: str = ""  # under which it was last started
    orders: Orders | None = None  # of the latest supervisor that was started to run the agent
    phase: facts.Phase | None = None
    stop: facts.Stopped | None = None
    since: float | None = None  # when the current state began, or when the supervisor stopped
    hold: Hold | None = None
    holds: list[str] = []  # the ids of the signals and facts that caused the hold
    hurry: SignalName | None = None  # the signal that ends the current wait early
    tickets: list[Ticket] = []
    stamps: list[str] = []  # the last two that we wrote into the session lock
    counted: facts.Counted | None = None
    blocked: facts.Blocked | None = None
    asked_leave: bool = False  # the operator has been asked to permit the next run
    count_reset: float = 0  # when the operator last reset the count of commits
    checkpointed: float = 0

    open_runs: dict[str, Run] = {}  # not yet settled
    last_run: Run | None = None  # the latest that was settled, not counting reviews
    latest_run: str = ""  # of any role; the worker's activity log ends with it
    landing: facts.Landing | None = None  # begun, and not yet settled
    last_landing: facts.Checked | None = None
    landed_source: str | None = None  # the lane's branch has landed up to here, under other commit ids
    candidates: dict[str, facts.Candidate] = {}  # by run, oldest first
    workspace: facts.Synced | None = None
    entered: facts.Entered | None = None  # until that run is settled
    failure: str = ""
    setbacks: int = 0  # runs in a row that went badly
    attempts: list[Attempt] = []  # since the last progress, or the operator's last input
    examined: facts.Examined | None = None
    warning: str = ""  # about the hooks of the latest run
    disproved: facts.Verified | None = None
    progressed: bool = False  # the current task has landed more than notes
    verified_claim: str | None = None

    runs: int = 0
    turned_away: int = 0  # the runs that did not count against the run budget
    landings: int = 0
    usd: float = 0
    tokens: int = 0
    priced_runs: int = 0
    unpriced_runs: int = 0
    subscription: bool = False
    estimated: bool = False  # part of the cost is an estimate
    spend: Tab = field(default_factory=Tab)
    nested: dict[str, facts.NestedStarted] = {}  # those still running
    bid: facts.Bid | None = None
    item: str = ""  # of its latest run
    item_offered: bool = False
    unsynced: bool = False  # its latest run may have left work that `workspace` does not show yet

    # With a remote. A host is named only if it is another machine.
    host: str = ""  # of the latest supervisor
    orders_host: str = ""
    displaced: Shift | None = None  # our supervisor, if another machine's took over before it stopped
    written_off: dict[str, tuple[float, facts.RunEnded]] = {}  # lost runs, whose real cost may still arrive

    # Kept for a whole lane, in the history of its first worker.
    account: Account = field(default_factory=Account)
    asking: facts.Asking | None = None
    answered: str = ""  # the text of our block, which another machine has lifted

    # Kept only in the repository's history.
    base: str | None = None
    base_passed: str | None = None
    base_red: facts.BaseRed | None = None
    tallies: facts.Tallies = {}
    limits: dict[str, Limit] = {}
    timetable: dict[str, dict[str, facts.Scheduled]] = {}  # by lane, then by scheduler
    push_error: str = ""
    notify_error: str = ""
    stop_files: dict[str, facts.StopFileWritten] = {}

    @property
    def own_shift(self) -> Shift | None:
        """The latest supervisor on this machine, unless it has stopped."""
        return self.shift if self.shift and not self.shift.host else self.displaced

    @property
    def is_retired(self) -> bool:
        return self.hold is not None and self.hold.state == "retired"

    @property
    def has_unlanded_work(self) -> bool:
        return bool(self.workspace and (self.workspace.commits or self.workspace.files))

    @property
    def leases(self) -> list[Run]:
        """The runs that have not ended, and so hold a lease."""
        return [run for run in self.open_runs.values() if run.ended is None]

    @property
    def item_in_hand(self) -> str:
        """The id of the item on which the worker has a run or unlanded work, or ""."""
        return self.item if self.open_runs or self.unsynced or self.has_unlanded_work else ""

    @property
    def landed_commits(self) -> list[str]:
        """The commits up to which nothing is left to land, even if the operator has since removed it from the base."""
        return [commit for commit in (self.workspace and self.workspace.onto, self.landed_source) if commit]

    def pending(self, *names: SignalName) -> list[Ticket]:
        """Return the pending signals with these names, or all pending signals if no name is given."""
        return [ticket for ticket in self.tickets if ticket.pending and (not names or ticket.signal.name in names)]

    def outdates(self, resume: facts.Signal) -> bool:
        """Return whether there is a hold that the sender of this `resume`, on another machine, did not know of."""
        return bool(self.hold and resume.lifts is not None and set(self.holds) - set(resume.lifts))

    def ticket(self, signal: str) -> Ticket | None:
        """Return the signal with this id, or None if it is unknown or no longer kept."""
        return next((ticket for ticket in self.tickets if ticket.id == signal), None)

    def apply(self, entry: Entry) -> None:
        """Update the history with one fact."""
        if isinstance(entry.fact, facts.RunEnded) and all(run.id != entry.fact.run for run in self.leases):
            self._correct_charge(entry.fact)
            return
        fold_run(self.open_runs, entry)
        self.account.apply(entry)
        match fact := entry.fact:
            case facts.Started():
                self._begin_shift(entry, fact)
            case facts.Stopped():
                self.shift, self.phase, self.hurry, self.bid = None, None, None, None
                self.stop, self.since = fact, entry.at
            case facts.Phase():
                if self.phase is None or self.phase.state != fact.state:
                    self.since = entry.at
                self.phase = fact
                if fact.state == "waiting" and fact.until and self.hurry == "resume":  # it found nothing to do
                    self.hurry = None
            case facts.Scheduled():
                for lane in fact.lanes:
                    self.timetable.setdefault(lane, {})[fact.scheduler] = structs.replace(fact, lanes=())
                    if not fact.cron:
                        del self.timetable[lane][fact.scheduler]
            case facts.Stamped():
                self.stamps = [*self.stamps[-1:], fact.stamp]
            case facts.Counted():
                # Runs that an external runner made before ours may have done all the work.
                self.progressed |= self.counted is None and fact.count.used > 0
                self.counted = fact
            case facts.Spawned() if self.shift:
                self.shift.job = fact
            case facts.Warned():
                self.warning = fact.text
            case facts.Examined():
                self.examined = fact
            case facts.Verified() if fact.failure:
                self.progressed |= self.verified_claim == fact.claim  # its work has landed even so
                self.verified_claim, self.disproved, self.failure = None, fact, fact.failure
            case facts.Verified():
                self.failure, self.attempts = "", []  # they do not apply to the next task
                self.verified_claim, self.disproved, self.progressed = fact.claim, None, False
            case facts.RunStarted() if fact.late:
                self.runs += fact.role == IMPLEMENT
            case facts.RunStarted() if fact.role != IMPLEMENT:
                self.latest_run = fact.run
            case facts.RunStarted():
                self.latest_run = fact.run
                self.runs, self.hurry, self.verified_claim, self.warning = self.runs + 1, None, None, ""
                self.asked_leave, self.progressed = False, self.progressed or fact.head_start
                is_still_offered = self.item_offered and fact.item == self.item and self.has_unlanded_work
                self.bid, self.item, self.item_offered = None, fact.item, is_still_offered
                self._count(+1)
            case facts.Entered():
                self.entered = fact
            case facts.RunEnded():
                self._charge(fact, entry.at)
            case facts.NestedStarted():
                self.nested[fact.run] = fact
            case facts.NestedEnded() if self.nested.pop(fact.run, None):
                self.usd += fact.usd or 0
                self.tokens += fact.tokens.total if fact.tokens else 0
                self.estimated |= fact.basis != "reported"
                self.spend.add(entry.at, fact.charged)
            case facts.Charged():
                self.spend.add(entry.at, fact.amounts)
            case facts.Offered():
                self.item_offered = True
            case facts.Queued():
                self.bid = fact.bid
            case facts.Landing():
                self.landing = fact
            case facts.Settled():
                self._settle(fact)
            case facts.Synced():
                self.workspace, self.unsynced = fact, False
                for run in fact.moved.keys() & self.candidates.keys():
                    self.candidates[run] = structs.replace(self.candidates[run], commit=fact.moved[run], checked=None)
            case facts.Blocked() if fact.asks_leave:
                self.blocked, self.asked_leave = fact, True
            case facts.Blocked():
                self.blocked, self.setbacks, self.attempts = fact, 0, []
            case facts.Asking():
                ours = self.asking.text if self.asking and not self.asking.elsewhere else self.answered
                self.asking, self.answered = fact if fact.block else None, ours if fact.elsewhere else ""
            case facts.Held():
                self.hold, self.asked_leave = Hold("paused", entry.at, fact), False
                self.holds.append(entry.id)
                self.checkpointed = entry.at if fact.cause == "checkpoint" else self.checkpointed
            case facts.StopFileWritten():
                self.stop_files[fact.path] = fact
            case facts.Signal():
                self.tickets.append(Ticket(id=entry.id, signal=fact, sent=entry.at))
                if fact.name == "answer":
                    self.hurry = fact.name
                if fact.question and not self.asked_leave:  # reset now, for the run that reads the answer
                    self.attempts = []
            case facts.Receipt():
                self._receive(fact, entry.at)
            case facts.BaseChosen():
                self.base = fact.branch
            case facts.BasePassed():
                self.base_passed, self.base_red = fact.digest, None
            case facts.BaseRed():
                self.base_passed, self.base_red = None, fact
            case facts.Tallied():
                self.tallies = added(self.tallies, fact.amounts)
            case facts.Limited():
                self.limits[fact.agent] = Limit(entry.at, fact)
            case facts.LimitLifted():
                self.limits.pop(fact.agent, None)
            case facts.Pushed():
                self.push_error = fact.error
            case facts.Notified():
                self.notify_error = fact.error

    def _begin_shift(self, entry: Entry, fact: facts.Started) -> None:
        host = entry.host if fact.process == ELSEWHERE else ""
        self.displaced, self.host = self.own_shift if host else None, host
        waiting = [ticket.id for ticket in self.pending()]
        self.shift = Shift(entry.id, entry.at, fact.process, fact.orders, waiting, host=host)
        self.phase, self.since, self.layout, self.bid = None, entry.at, fact.layout, None
        if fact.orders.runs != 0:
            self.orders, self.orders_host, self.stop = fact.orders, host, None

    def _count(self, step: int) -> None:
        """Add `step` to the supervisor's count of runs and to the used part of the run budget."""
        if self.shift:
            self.shift.runs += step
        if self.counted:
            count = self.counted.count
            self.counted = structs.replace(self.counted, count=Count(max(0, count.used + step), count.limit))

    def _charge(self, fact: facts.RunEnded, at: float) -> None:
        self.spend.add(at, _implied_charge(self.open_runs[fact.run]) if fact.charged is None else fact.charged)
        self._add_cost(fact, +1)
        if fact.outcome == "lost":
            self.written_off = dict([*self.written_off.items(), (fact.run, (at, fact))][-KEPT_LOSSES:])
        if fact.outcome in UNCOUNTED_OUTCOMES and (run := self.open_runs[fact.run]).role == IMPLEMENT:
            self.turned_away += 1
            self._count(0 if run.late else -1)

    def _correct_charge(self, fact: facts.RunEnded) -> None:
        """Replace the estimated charge of a lost run with the real one, from the machine that ran it."""
        if fact.outcome != "lost" and (earlier := self.written_off.pop(fact.run, None)):
            at, guess = earlier
            self.spend.add(at, {name: -amount for name, amount in (guess.charged or {}).items()})
            self.spend.add(at, fact.charged or {})
            self._add_cost(guess, -1)
            self._add_cost(fact, +1)

    def _add_cost(self, fact: facts.RunEnded, times: int) -> None:
        """Add a run's cost to the totals, or subtract it if `sign` is -1."""
        self.estimated |= fact.usd_estimated
        self.usd += times * (fact.usd or 0)
        self.tokens += times * (fact.tokens.total if fact.tokens else 0)
        self.subscription |= fact.subscription
        if fact.usd is not None:
            self.priced_runs += times
        elif fact.outcome != "launch_error":
            self.unpriced_runs += times

    def _settle(self, fact: facts.Settled) -> None:
        run = self.open_runs.pop(fact.run, None)
        if run and (run.role != IMPLEMENT or run.late):
            return
        if run:
            self.entered, self.unsynced = None, bool(self.item) and fact.verdict not in ("accepted", "unchanged")
        if fact.verdict in ("accepted", "rejected"):
            self.item_offered = False
        if fact.verdict == "undone":  # here `progress` describes the work that remains
            self.verified_claim, self.progressed, self.attempts = None, fact.progress, []
        if fact.candidate:
            self.candidates[fact.run] = fact.candidate
        else:
            self.candidates.pop(fact.run, None)
        if self.landing and self.landing.run == fact.run:
            if fact.verdict == "accepted":
                self._land(self.landing)
            self.landing = None
        if run:
            self.last_run = run
            self._take_stock(run, fact)
        elif self.last_run and self.last_run.id == fact.run:
            self.last_run = structs.replace(self.last_run, verdict=fact.verdict, reason=fact.reason)
            self.failure = fact.failure
        elif fact.failure:  # a decision on earlier work must not clear the latest run's failure
            self.failure = fact.failure

    def _land(self, landing: facts.Landing) -> None:
        if not (landing.run or landing.progress):  # it holds only loop-tui's own bookkeeping
            self.landed_source = landing.source
            return
        if landing.checked.old != landing.checked.new:  # in place, a done claim may come without a commit
            self.landings, self.last_landing = self.landings + 1, landing.checked
        self.disproved = None
        self.landed_source, self.verified_claim = landing.source, landing.checked.claim
        self.progressed = (self.progressed or landing.progress) and self.verified_claim is None
        if landing.progress:
            self.attempts = []

    def _take_stock(self, run: Run, fact: facts.Settled) -> None:
        """Update the count of failures in a row, the unproductive runs and the failure for the next prompt."""
        if run.outcome in (*UNCOUNTED_OUTCOMES, "cancelled", "lost") and not fact.failure:
            return  # this outcome says nothing about the quality of the work
        went_well = fact.verdict in ("accepted", "candidate") or (run.outcome == "success" and not fact.failure)
        self.setbacks = 0 if went_well else max(1, self.setbacks + (not fact.excused))
        if fact.progress:
            self.attempts = []
        if run.outcome in OUTAGE_OUTCOMES and not fact.failure:
            return  # keep the earlier failure, which the agent has not read yet
        if not (fact.progress or fact.excused):
            self.attempts.append(Attempt(run.number, fact.reason, fact.fingerprint, run.question, run.denials))
        self.failure = fact.failure

    def _is_lifted_by(self, resume: facts.Signal) -> bool:
        return self.hold is not None and self.hold.state != "retired" and not self.outdates(resume)

    def _receive(self, fact: facts.Receipt, at: float) -> None:
        """Update a signal's state from a receipt, and apply the signal if it has now taken effect."""
        ticket = self.ticket(fact.signal)
        if ticket is None:
            return
        name, was_in_effect = ticket.signal.name, ticket.state == "in_effect"  # a follow-up repeats the state
        ticket.state, ticket.answered, ticket.sequel = fact.state, at, fact.sequel or ticket.sequel
        ticket.reason = "; ".join(filter(None, (fact.reason, ticket.sequel)))
        asked_leave = self.blocked is not None and self.blocked.asks_leave
        if fact.state == "in_effect" and (name == "reject" or (name == "answer" and not asked_leave)):
            self.attempts = []
        if fact.state == "in_effect" and name == "resume" and RESET in ticket.signal.values:
            self.count_reset, self.checkpointed = at, 0
        if fact.state == "refused" and self.hurry == name == "answer":
            self.hurry = None
        if fact.state == "in_effect" and not was_in_effect:
            self.account.obey(ticket.signal, at)
            if self.hold and self.hold.cause == "no_reward" and ticket.signal.strategy and ticket.signal.refund:
                self.hold, self.hurry, self.attempts, self.setbacks = None, "resume", [], 0
            if name == "split_loop":
                self.hold = Hold("retired", at)
            if name in HOLDS:
                self.holds.append(ticket.id)
            strength = list(HOLDS.values()).index
            # Only retirement replaces a no-reward pause; otherwise its conditions for resuming would be lost.
            stays = self.hold is not None and self.hold.cause == "no_reward" and name != "retire_loop"
            if name in HOLDS and not stays and (not self.hold or strength(HOLDS[name]) > strength(self.hold.state)):
                self.hold = Hold(HOLDS[name], at)
            elif name == "run_now" or (name == "resume" and self._is_lifted_by(ticket.signal)):
                self.hold, self.hurry = None, name
            self.holds = self.holds if self.hold else []
        recent = {ticket.id for ticket in self.tickets[-KEPT_RECEIPTS:]}
        self.tickets = [ticket for ticket in self.tickets if ticket.pending or ticket.id in recent]


def _implied_charge(run: Run) -> Amounts:
    """Compute the charge of a run from record format 1, which stored none."""
    return {
        USD: run.usd or 0,
        TOKENS: run.tokens.total if run.tokens else 0,
        ATTEMPTS: run.role == IMPLEMENT and run.outcome not in UNCOUNTED_OUTCOMES,
        MINUTES: 0 if run.outcome == "lost" else max(0, (run.ended or 0) - run.started) / 60,
    }


def added(tallies: facts.Tallies, amounts: facts.Tallies) -> facts.Tallies:
    """Return the sum of two sets of lesson counts, without the lessons whose counts come to zero."""
    sums = dict(tallies)
    for lesson, (fired, helped) in amounts.items():
        before = sums.get(lesson, (0, 0))
        sums[lesson] = before[0] + fired, before[1] + helped
    return {lesson: amount for lesson, amount in sums.items() if any(amount)}
