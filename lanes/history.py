"""What the facts add up to, for one run and for one lane."""

from typing import Literal

from msgspec import Struct, structs

from lanes import facts
from lanes.facts import Entry, Orders, ReceiptState, SignalName
from lanes.model import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES, Count, Outcome, Tokens, Verdict
from lanes.process import Process

HoldState = Literal["paused", "drained", "cancelled"]

# Weakest first: a hold gives way only to a stronger one.
HOLDS: dict[SignalName, HoldState] = {"pause_after_current": "paused", "drain": "drained", "cancel": "cancelled"}
MESSAGES: tuple[SignalName, ...] = ("answer", "steer")
KEPT_RECEIPTS = 50


class Run(Struct, kw_only=True):
    id: str
    lane: str
    host: str
    started: float
    number: int
    slot: int
    workdir: str
    agent: str
    dialect: str
    role: str
    parent: str | None
    process: Process | None = None
    ended: float | None = None
    outcome: Outcome | None = None
    detail: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    usd_estimated: bool = False
    subscription: bool = False
    verdict: Verdict | None = None
    reason: str = ""
    commits: tuple[str, ...] = ()


def fold_run(runs: dict[str, Run], entry: Entry) -> None:
    match fact := entry.fact:
        case facts.RunStarted():
            fields = structs.asdict(fact)
            runs[fact.run] = Run(id=fields.pop("run"), lane=entry.lane, host=entry.host, started=entry.at, **fields)
        case facts.Spawned() if fact.run in runs:
            runs[fact.run].process = fact.child
        case facts.RunEnded() if fact.run in runs:
            fields = structs.asdict(fact)
            runs[fact.run] = structs.replace(runs[fields.pop("run")], ended=entry.at, **fields)
        case facts.Settled() if fact.run in runs:
            runs[fact.run] = structs.replace(
                runs[fact.run], verdict=fact.verdict, reason=fact.reason, commits=fact.commits
            )


class Ticket(Struct, kw_only=True):
    """A signal and its latest receipt."""

    id: str
    signal: facts.Signal
    sent: float
    state: ReceiptState = "requested"
    reason: str = ""
    sequel: str = ""
    answered: float | None = None

    @property
    def pending(self) -> bool:
        return self.state in ("requested", "acknowledged")


class Shift(Struct):
    """One supervisor's time on the lane."""

    id: str
    since: float
    process: Process
    orders: Orders
    runs: int = 0
    job: facts.Spawned | None = None  # the latest


class Hold(Struct, frozen=True):
    state: HoldState
    since: float


class Limit(Struct, frozen=True):
    since: float
    fact: facts.Limited


class History(Struct):
    shift: Shift | None = None  # stays set when the supervisor dies
    orders: Orders | None = None  # of the latest shift that was meant to run the agent
    phase: facts.Phase | None = None
    stop: facts.Stopped | None = None
    since: float | None = None  # when the state of the phase began, or the stop
    hold: Hold | None = None
    hurry: SignalName | None = None  # the signal that cuts the present wait short
    tickets: list[Ticket] = []
    stamps: list[str] = []
    counted: facts.Counted | None = None
    blocked: facts.Blocked | None = None

    open_runs: dict[str, Run] = {}  # not yet settled
    last_run: Run | None = None
    landing: facts.Landing | None = None  # begun, and not yet settled
    landed_source: str | None = None  # the lane's branch has landed up to here, under other commit ids
    candidates: dict[str, facts.Candidate] = {}  # by run, oldest first
    workspace: facts.Synced | None = None
    failure: str = ""
    setbacks: int = 0  # runs in a row that went badly
    failures: int = 0  # those of them that were no outage
    progressed: bool = False  # the present task has landed more than notes
    verified_claim: str | None = None

    runs: int = 0
    turned_away: int = 0  # those of them that spent none of the run budget
    landings: int = 0
    usd: float = 0
    tokens: int = 0
    priced_runs: int = 0
    unpriced_runs: int = 0
    subscription: bool = False

    # Kept in the repository's history alone.
    base: str | None = None
    base_passed: str | None = None
    limits: dict[str, Limit] = {}
    push_error: str = ""

    @property
    def has_unlanded_work(self) -> bool:
        return bool(self.workspace and (self.workspace.commits or self.workspace.files))

    @property
    def landed_commits(self) -> list[str]:
        """Nothing up to these is the lane's to land, even if the operator has since taken it off the base."""
        return [commit for commit in (self.workspace and self.workspace.onto, self.landed_source) if commit]

    def pending(self, *names: SignalName) -> list[Ticket]:
        return [ticket for ticket in self.tickets if ticket.pending and (not names or ticket.signal.name in names)]

    def ticket(self, signal: str) -> Ticket | None:
        return next((ticket for ticket in self.tickets if ticket.id == signal), None)

    def apply(self, entry: Entry) -> None:
        fold_run(self.open_runs, entry)
        match fact := entry.fact:
            case facts.Started():
                self.shift = Shift(entry.id, entry.at, fact.process, fact.orders)
                self.phase, self.since = None, entry.at
                if fact.orders.runs != 0:
                    self.orders, self.stop = fact.orders, None
            case facts.Stopped():
                self.shift, self.phase, self.hurry = None, None, None
                self.stop, self.since = fact, entry.at
            case facts.Phase():
                if self.phase is None or self.phase.state != fact.state:
                    self.since = entry.at
                self.phase = fact
            case facts.Stamped():
                self.stamps = [*self.stamps[-1:], fact.stamp]
            case facts.Counted():
                # Runs that another harness made before ours may have done all the work.
                self.progressed |= self.counted is None and fact.count.used > 0
                self.counted = fact
            case facts.Spawned() if self.shift:
                self.shift.job = fact
            case facts.RunStarted():
                self.runs, self.hurry, self.verified_claim = self.runs + 1, None, None
                self._count(+1)
            case facts.RunEnded():
                self._charge(fact)
            case facts.Landing():
                self.landing = fact
            case facts.Settled():
                self._settle(fact)
            case facts.Synced():
                self.workspace = fact
                for run in fact.moved.keys() & self.candidates.keys():
                    self.candidates[run] = structs.replace(self.candidates[run], commit=fact.moved[run], checked=None)
            case facts.Blocked():
                self.blocked, self.setbacks, self.failures = fact, 0, 0
            case facts.Signal():
                self.tickets.append(Ticket(id=entry.id, signal=fact, sent=entry.at))
                if fact.name == "answer":
                    self.hurry = fact.name
            case facts.Receipt():
                self._receive(fact, entry.at)
            case facts.BaseChosen():
                self.base = fact.branch
            case facts.BasePassed():
                self.base_passed = fact.digest
            case facts.Limited():
                self.limits[fact.agent] = Limit(entry.at, fact)
            case facts.LimitLifted():
                self.limits.pop(fact.agent, None)
            case facts.Pushed():
                self.push_error = fact.error

    def _count(self, step: int) -> None:
        if self.shift:
            self.shift.runs += step
        if self.counted:
            count = self.counted.count
            self.counted = structs.replace(self.counted, count=Count(max(0, count.used + step), count.limit))

    def _charge(self, fact: facts.RunEnded) -> None:
        self.usd += fact.usd or 0
        self.tokens += fact.tokens.total if fact.tokens else 0
        self.subscription |= fact.subscription
        if fact.usd is not None:
            self.priced_runs += 1
        elif fact.outcome != "launch_error":
            self.unpriced_runs += 1
        if fact.outcome in UNCOUNTED_OUTCOMES:
            self.turned_away += 1
            self._count(-1)

    def _settle(self, fact: facts.Settled) -> None:
        if fact.candidate:
            self.candidates[fact.run] = fact.candidate
        else:
            self.candidates.pop(fact.run, None)
        if fact.verdict == "accepted" and self.landing and self.landing.run == fact.run:
            self.landings += 1
            self.landed_source = self.landing.source
            self.verified_claim = self.landing.checked.claim
            self.progressed = (self.progressed or self.landing.progress) and self.verified_claim is None
        if self.landing and self.landing.run == fact.run:
            self.landing = None
        if run := self.open_runs.pop(fact.run, None):
            self.last_run = run
            if run.outcome in (*UNCOUNTED_OUTCOMES, "cancelled", "lost") and not fact.failure:
                return  # says nothing about how the work is going
            if fact.verdict in ("accepted", "candidate") or (run.outcome == "success" and not fact.failure):
                self.setbacks = self.failures = 0
            else:
                self.setbacks += 1
                self.failures += run.outcome not in OUTAGE_OUTCOMES
            if run.outcome in OUTAGE_OUTCOMES and not fact.failure:
                return  # the agent has yet to read of the earlier failure
        elif self.last_run and self.last_run.id == fact.run:
            self.last_run = structs.replace(self.last_run, verdict=fact.verdict, reason=fact.reason)
        elif not fact.failure:
            return  # a decision on earlier work mends nothing in the latest
        self.failure = fact.failure

    def _receive(self, fact: facts.Receipt, at: float) -> None:
        ticket = self.ticket(fact.signal)
        if ticket is None:
            return
        name = ticket.signal.name
        ticket.state, ticket.answered, ticket.sequel = fact.state, at, fact.sequel or ticket.sequel
        ticket.reason = "; ".join(filter(None, (fact.reason, ticket.sequel)))
        if fact.state == "refused" and self.hurry == name == "answer":
            self.hurry = None
        if fact.state == "in_effect":
            strength = list(HOLDS.values()).index
            if name in HOLDS and (self.hold is None or strength(HOLDS[name]) > strength(self.hold.state)):
                self.hold = Hold(HOLDS[name], at)
            elif name == "run_now" or (name == "resume" and self.hold):
                self.hold, self.hurry = None, name
        recent = {ticket.id for ticket in self.tickets[-KEPT_RECEIPTS:]}
        self.tickets = [ticket for ticket in self.tickets if ticket.pending or ticket.id in recent]
