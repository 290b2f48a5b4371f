"""Folds a worker's facts into its history: its supervisor, signals, holds, runs, unlanded work and spend."""

from typing import get_args

from msgspec import Struct, field, structs

from lanes.model.spending.budget import ATTEMPTS, MINUTES, TOKENS, USD, Amounts, SpendTotals
from lanes.model.spending.cost import CostTotal
from lanes.model.types import OUTAGE_OUTCOMES, UNCOUNTED_OUTCOMES, RunCount
from lanes.model.worker_names import is_named_after_item
from lanes.record import facts, release_0_1
from lanes.record.facts import HoldCause, ReceiptState, StartOptions, StoredFact
from lanes.record.histories.conversation import ConversationHistory
from lanes.record.histories.forge import ForgeHistory
from lanes.record.histories.item import ItemHistory
from lanes.record.histories.lane import LaneHistory
from lanes.record.histories.review import ReviewHistory
from lanes.record.landings import is_landing
from lanes.record.run import IMPLEMENT, PLAN, Run, fold_run
from lanes.record.signals.types import SIGNAL_TYPES, HoldState, SignalKind, SignalName, signals_where
from lanes.record.signals.values import RESET_KEY
from lanes.util.process_id import REMOTE_PROCESS, ProcessId

HOLD_SIGNALS: dict[SignalName, HoldState] = {name: each.hold for name, each in SIGNAL_TYPES.items() if each.hold}
MESSAGE_SIGNALS = signals_where(lambda each: each.kind is SignalKind.MESSAGE)
DECISION_SIGNALS = signals_where(lambda each: each.kind is SignalKind.DECISION)
KEPT_RECEIPTS = 50
KEPT_LOST_RUNS = 5
KEPT_PROOFS = 20


class SentSignal(Struct, kw_only=True):
    """A signal that was sent, with its latest receipt."""

    id: str
    signal: facts.Signal
    sent_at: float
    state: ReceiptState = "requested"
    reason: str = ""
    follow_up: str | None = None  # says whether the lane starts again
    receipt_at: float | None = None
    was_handed_back: bool = False  # a run was given it, and ended without having surely read it

    @property
    def is_pending(self) -> bool:
        """Whether the signal has neither taken effect nor been refused."""
        return self.state in ("requested", "acknowledged")


class SupervisorInfo(Struct):
    """One supervisor of a worker, from its start until it stops."""

    id: str
    since: float
    process: ProcessId
    options: StartOptions
    pending_at_start: list[str] = []  # the ids of the signals that were pending when it started
    runs: int = 0
    last_spawned: facts.ProcessSpawned | None = None  # the latest command that it started
    host: str = ""  # set only if it is on another machine
    repo_identity: str = ""

    def is_of_another_copy(self, identity: str) -> bool:
        """Return whether it ran in the repository that the one with this `identity` was copied from."""
        return bool(self.repo_identity) and self.repo_identity != identity


class Hold(Struct, frozen=True):
    """Why and since when a worker is paused, drained, cancelled or retired."""

    state: HoldState
    since: float
    engine_pause: facts.EnginePaused | None = None  # None if the operator asked for the hold

    @property
    def cause(self) -> HoldCause | None:
        return self.engine_pause.cause if self.engine_pause else None

    @property
    def reason(self) -> str:
        return release_0_1.pause_reason(self.engine_pause) if self.engine_pause else ""

    def is_replaced_by(self, state: HoldState) -> bool:
        """Return whether a new hold in this state takes the place of this one, which it does if it is stronger."""
        if self.cause == "no_reward":  # any other hold would lose this one's conditions for resuming
            return state == "retired"
        if self.cause == "held_work":  # a decision lifts this one, and must not lift the operator's own
            return True
        weakest_first = get_args(HoldState)
        return weakest_first.index(state) > weakest_first.index(self.state)


class UnproductiveRun(Struct, frozen=True):
    """A run that made no progress."""

    number: int
    reason: str
    fingerprint: str = ""  # set when its work failed
    question: str = ""
    denials: tuple[str, ...] = ()
    ended_well: bool = False  # neither the agent nor a check failed


class CheckRetry(Struct, frozen=True):
    """Work that is to be checked again without a run, because the checks failed for a cause outside the code."""

    run: str
    at: float
    reason: str
    tries: int  # how often it has been checked


class WorkerHistory(Struct, gc=False):
    """The state that a worker's facts add up to.

    The record caches it as JSON, so raise HISTORY_SHAPE when a field or the fold changes.

    A viewer keeps one for each of a plan's thousands of items, and a key would wait while the garbage collector scans
    them. So it and its parts are `gc=False`, which is safe as long as none is in a reference cycle, and a sequence
    that is usually empty is a tuple, which then takes no object of its own.
    """

    supervisor: SupervisorInfo | None = None  # stays set when the supervisor dies
    layout: str = ""  # under which it was last started
    options: StartOptions | None = None  # of the latest supervisor that was started to run the agent
    phase: facts.PhaseChanged | None = None
    last_stop: facts.SupervisorStopped | None = None
    since: float | None = None  # when the current state began, or when the supervisor stopped
    hold: Hold | None = None
    hold_ids: tuple[str, ...] = ()  # the ids of the signals and facts that caused the hold
    resumed_at: float = 0  # when the operator last lifted a hold
    wake_signal: SignalName | None = None  # the signal that ends the current wait early
    sent_signals: list[SentSignal] = []
    lock_stamps: tuple[str, ...] = ()  # the last two that we wrote into the session lock
    runs_counted: facts.RunsCounted | None = None
    chosen_autonomy: int | None = None
    written_block: facts.BlockWritten | None = None
    asked_permission: bool = False  # the operator has been asked to permit the next run
    commit_count_reset_at: float = 0  # when the operator last reset the count of commits
    checkpoint_at: float = 0

    open_runs: dict[str, Run] = {}  # not yet settled
    last_run: Run | None = None  # the latest that was settled, not counting reviews
    latest_run_id: str = ""  # of any role; the worker's activity log ends with it
    pending_landing: facts.LandingStarted | None = None  # begun, and not yet settled
    last_landing: facts.CheckedCommit | None = None
    landed_source: str | None = None  # the lane's branch has landed up to here, under other commit ids
    candidates: dict[str, facts.Candidate] = {}  # by run, oldest first
    workspace: facts.WorkspaceSynced | None = None
    checkout_entered: facts.CheckoutEntered | None = None  # until that run is settled
    failure: str = ""
    earlier_failure: str = ""  # the one that `failure` quotes, if the latest run only ended badly
    consecutive_failures: int = 0  # runs in a row that went badly
    unproductive_runs: tuple[UnproductiveRun, ...] = ()  # since the last progress, or the operator's last input
    evidence: facts.EvidenceRecorded | None = None
    hook_warning: str | None = None  # about the hooks of the latest run
    disproved_claim: facts.ClaimVerified | None = None
    has_progress: bool = False  # the current task has landed more than notes
    verified_claim: str | None = None
    check_retry: CheckRetry | None = None
    was_warned_of_weakening: bool = False  # its unlanded work has been sent back for weakening the tests
    task_began_at: float = 0  # when a run began after a verified claim
    task_start_commit: str | None = None  # the base before the current task's first landing
    dropped_steps: tuple[str, ...] = ()  # the current task's landings took them out of the plan, unticked
    unlanded_proofs: tuple[str, ...] = ()  # the latest runs whose evidence has proof, until they land
    proofs: dict[str, float] = {}  # when each of the latest runs with proof landed
    removed_runs: tuple[str, ...] = ()  # they landed, and their work has left the base other than by `undo`

    runs: int = 0
    uncounted_runs: int = 0  # the runs that did not count against the run budget
    landings: int = 0  # the runs whose work is on the base
    cost: CostTotal = CostTotal()  # with reviews and nested runs
    tokens: int = 0
    priced_runs: int = 0  # this and the next leave out nested runs, which may use another agent
    unpriced_runs: int = 0
    subscription: bool = False
    spend: SpendTotals = field(default_factory=SpendTotals)
    assumed_spend: SpendTotals = field(default_factory=SpendTotals)  # the dollars in `spend` that no agent reported
    nested_runs: dict[str, facts.NestedRunStarted] = {}  # those still running
    bid: facts.SlotBid | None = None
    item: str = ""  # of its latest run
    item_offered: bool = False  # its agent has marked the item as finished
    has_unheld_work: bool = False  # a run after its latest candidate left work that failed, or was not checked
    item_history: ItemHistory = field(default_factory=ItemHistory)
    review: ReviewHistory = field(default_factory=ReviewHistory)
    conversations: ConversationHistory = field(default_factory=ConversationHistory)
    forge: ForgeHistory = field(default_factory=ForgeHistory)
    settled_at: float = 0  # when a run of its last got a verdict
    needs_sync: bool = False  # its latest run may have left work that `workspace` does not show yet

    # With a remote. A host is named only if it is another machine.
    host: str = ""  # of the latest supervisor
    options_host: str = ""
    displaced_supervisor: SupervisorInfo | None = None  # ours, if another machine's took over before it stopped
    lost_runs: dict[str, tuple[float, facts.RunEnded]] = {}  # lost runs, whose real cost may still arrive

    lane_history: LaneHistory = field(default_factory=LaneHistory)  # an item's worker uses only its block

    @property
    def local_supervisor(self) -> SupervisorInfo | None:
        """The latest supervisor on this machine, unless it has stopped."""
        return self.supervisor if self.supervisor and not self.supervisor.host else self.displaced_supervisor

    @property
    def local_options(self) -> StartOptions | None:
        """The options of the latest start, if it was made on this machine."""
        return None if self.options_host else self.options

    @property
    def proved_at(self) -> float:
        """When the latest work with proof landed that is still on the base, or 0."""
        return max((at for run, at in self.proofs.items() if run not in self.removed_runs), default=0)

    @property
    def is_retired(self) -> bool:
        return self.hold is not None and self.hold.state == "retired"

    @property
    def has_unlanded_work(self) -> bool:
        return bool(self.workspace and (self.workspace.commits or self.workspace.files))

    @property
    def red_on_base(self) -> str | None:
        """Why the worker's commits failed, if they are on the base all the same, as they are in place."""
        return f"failing work is on the base: {self.workspace.red}" if self.workspace and self.workspace.red else None

    @property
    def active_runs(self) -> list[Run]:
        """The runs that have not ended, and so hold a lease."""
        return [run for run in self.open_runs.values() if run.ended is None]

    @property
    def current_item(self) -> str:
        """The id of the item on which the worker has a run, unlanded work or a rejection to act on, or ""."""
        was_rejected = self.last_run is not None and self.last_run.verdict == "rejected"
        must_redo = was_rejected and not self.item_history.is_skipped
        return self.item if self.open_runs or self.needs_sync or self.has_unlanded_work or must_redo else ""

    @property
    def has_finished_item(self) -> bool:
        """Whether its item is finished and checked, and its work is held."""
        has_more_to_do = self.open_runs or self.failure or self.has_unheld_work
        return bool(self.item_offered and self.candidates and not has_more_to_do)

    @property
    def awaits_operator(self) -> bool:
        """Whether it has held work that is not in a pull request."""
        return any(not each.is_delivered for each in self.candidates.values())

    @property
    def has_held_secret(self) -> bool:
        gates = self.evidence.gates if self.evidence and self.candidates else ()
        return any((each.gate, each.decision) == ("secret_exposure", "held") for each in gates)

    @property
    def landed_commits(self) -> list[str]:
        """The commits up to which nothing is left to land, even if the operator has since removed it from the base."""
        in_workspace = (self.workspace.onto, *self.workspace.foreign) if self.workspace else ()
        return [commit for commit in (*in_workspace, self.landed_source) if commit]

    @property
    def is_owed_a_run(self) -> bool:
        """Whether the operator has asked for changes, or handed a conversation back, and that work is not done yet."""
        return self.review.is_revising or self.conversations.is_handed_back

    @property
    def live_attach(self) -> SentSignal | None:
        """The pending `attach` whose operator is still at the terminal."""
        pending = self.pending_signals("attach")
        return next(
            (sent for sent in pending if sent.signal.terminal and sent.signal.terminal.process.is_alive()), None
        )

    def is_offered_with(self, run: str) -> bool:
        """Return whether the item is offered as finished, and the work up to this run is all the work on it."""
        has_later_work = run in self.candidates and (self.has_unheld_work or run != next(reversed(self.candidates)))
        return self.item_offered and not has_later_work

    def pending_signals(self, *names: SignalName) -> list[SentSignal]:
        """Return the pending signals with these names, or all pending signals if no name is given."""
        return [sent for sent in self.sent_signals if sent.is_pending and (not names or sent.signal.name in names)]

    def is_resume_outdated(self, resume: facts.Signal) -> bool:
        """Return whether there is a hold that the sender of this `resume`, on another machine, did not know of."""
        return bool(self.hold and resume.lifts is not None and set(self.hold_ids) - set(resume.lifts))

    def find_signal(self, signal_id: str) -> SentSignal | None:
        """Return the signal with this id, or None if it is unknown or no longer kept."""
        return next((sent for sent in self.sent_signals if sent.id == signal_id), None)

    def apply(self, stored: StoredFact) -> None:
        """Update the history with one fact."""
        if isinstance(stored.fact, facts.RunEnded) and all(run.id != stored.fact.run for run in self.active_runs):
            self._correct_charge(stored.fact)
            return
        fold_run(self.open_runs, stored)
        self.lane_history.apply(stored)
        self.review.apply(stored)
        self.forge.apply(stored.fact)
        match fact := stored.fact:
            case facts.SupervisorStarted():
                self._apply_start(stored, fact)
            case facts.SupervisorStopped():
                self.supervisor, self.phase, self.wake_signal, self.bid = None, None, None, None
                self.last_stop, self.since = fact, stored.at
            case facts.PhaseChanged():
                if self.phase is None or self.phase.state != fact.state:
                    self.since = stored.at
                self.phase = fact
                if fact.state == "waiting" and fact.until and self.wake_signal == "resume":  # it found nothing to do
                    self.wake_signal = None
            case facts.LockStamped():
                self.lock_stamps = (*self.lock_stamps[-1:], fact.stamp)
            case facts.RunsCounted():
                # Runs that an external runner made before ours may have done all the work.
                self.has_progress |= self.runs_counted is None and fact.count.used > 0
                self.runs_counted = fact
            case facts.AutonomyChosen():
                self.chosen_autonomy = fact.level
            case facts.ProcessSpawned() if self.supervisor:
                self.supervisor.last_spawned = fact
            case facts.HookWarning():
                self.hook_warning = fact.text
            case facts.EvidenceRecorded():
                self.evidence = fact
                others = _without(self.unlanded_proofs, fact.run)
                self.unlanded_proofs = (*others, fact.run)[-KEPT_PROOFS:] if fact.proof and fact.proof.holds else others
            case facts.ClaimVerified() if fact.failure:
                self.has_progress |= self.verified_claim == fact.claim  # its work has landed even so
                self.verified_claim, self.disproved_claim, self.failure = None, fact, fact.failure
                self.earlier_failure = ""
            case facts.ClaimVerified():
                self.failure, self.earlier_failure = "", ""  # none of these applies to the next task
                self.unproductive_runs, self.lane_history.messages = (), ()
                self.verified_claim, self.disproved_claim, self.has_progress = fact.claim, None, False
            case facts.RunStarted() if fact.late:
                self.runs += fact.role == IMPLEMENT
            case facts.RunStarted() if fact.role != IMPLEMENT:
                self.latest_run_id = fact.run
                self.wake_signal = None if fact.role == PLAN else self.wake_signal
            case facts.RunStarted():
                if self.verified_claim:
                    self.task_began_at, self.task_start_commit, self.dropped_steps = stored.at, None, ()
                self.latest_run_id = fact.run
                self.runs += 1
                self.wake_signal, self.verified_claim, self.hook_warning = None, None, None
                self.asked_permission = False
                self.has_progress |= fact.head_start
                is_still_offered = self.item_offered and fact.item == self.item and self.has_unlanded_work
                self.item_history.is_skipped &= fact.item == self.item  # a worker of release 0.1 has several
                self.bid, self.item, self.item_offered = None, fact.item, is_still_offered
                self.item_history.add(fact.item, runs=1)
                self.uncounted_runs += bool(fact.attach)
                self._adjust_run_count(0 if fact.attach else +1)
            case facts.CheckoutEntered():
                self.checkout_entered = fact
            case facts.RunEnded():
                self._apply_charge(fact, stored.at)
                self.conversations.apply_run_end(self.open_runs[fact.run])
            case facts.NestedRunStarted():
                self.nested_runs[fact.run] = fact
            case facts.NestedRunEnded() if self.nested_runs.pop(fact.run, None):
                cost = CostTotal.of_run(fact.usd, estimated=fact.basis != "reported", outcome=fact.outcome)
                self.cost += cost
                self.item_history.add(self.item, cost=cost)
                self.tokens += fact.tokens.total if fact.tokens else 0
                self._add_spend(stored.at, fact.charged, fact.basis)
            case facts.CostCharged():
                self.spend.add(stored.at, fact.amounts)
            case facts.ItemOffered():
                self.item_offered = not fact.is_withdrawn
            case facts.ItemNotesKept():
                self.item_history.notes = fact.text
            case facts.TaskBegun():
                self._begin_task(stored.at, is_item=is_named_after_item(stored.lane))
                for sent in self.sent_signals:
                    if sent.state == "in_effect" and sent.sent_at > (fact.finished_at or stored.at):
                        self.item_history.apply_signal(sent.signal, sent.sent_at)
            case facts.RunRewarded() if fact.reward == "primary" and self.hold and self.hold.cause == "no_reward":
                self.hold, self.hold_ids = None, ()
            case facts.SlotRequested():
                self.bid = fact.bid
            case facts.LandingStarted():
                self.pending_landing = fact
            case facts.RunSettled():
                self.settled_at = stored.at
                self._apply_proof(fact, stored.at)
                self._count_landing(fact)
                self.conversations.apply_verdict(fact, is_finished=self.item_offered or not self.item)
                self._apply_verdict(fact)
                if self.item:
                    proof = self.evidence.proof if self.evidence and self.evidence.run == fact.run else None
                    self.item_history.apply_verdict(fact, proof)
                is_finished = self.item_offered or not self.item
                is_reviewed = bool(self.pending_signals("accept") or fact.merged)
                self.review.apply_verdict(fact, self.last_run, is_finished=is_finished, by_operator=is_reviewed)
                self.forge.apply_verdict(fact, has_held_work=bool(self.candidates))
            case facts.ConversationClosed():
                self._apply_parting(fact, stored.at)
            case facts.RevisionRequested():
                self.wake_signal, self.item_history.moved_up_at = "revise", stored.at
            case facts.LandingRemoved() if fact.run not in self.removed_runs:
                self.removed_runs += (fact.run,)
                self.landings -= 1
                self.has_progress = self.has_progress if fact.progress is None else fact.progress
            case facts.LandingRestored() if fact.run in self.removed_runs:
                self.removed_runs = _without(self.removed_runs, fact.run)
                self.landings += 1
                self.has_progress = self.verified_claim is None
            case facts.WorkspaceSynced():
                self.workspace, self.needs_sync = fact, False
                for run in fact.moved.keys() & self.candidates.keys():
                    held = self.candidates[run]
                    checked = held.checked if held.cleared and held.checked and held.checked.old == fact.onto else None
                    self.candidates[run] = structs.replace(held, commit=fact.moved[run], checked=checked)
            case facts.BlockWritten() if fact.asks_leave:
                self.written_block, self.asked_permission = fact, True
            case facts.BlockWritten():
                self.written_block, self.consecutive_failures, self.unproductive_runs = fact, 0, ()
            case facts.EnginePaused():
                self.hold, self.asked_permission = Hold("paused", stored.at, fact), False
                self.hold_ids += (stored.id,)
                self.checkpoint_at = stored.at if fact.cause == "checkpoint" else self.checkpoint_at
            case facts.Signal():
                self.sent_signals.append(SentSignal(id=stored.id, signal=fact, sent_at=stored.at))
                if fact.name == "answer":
                    self.wake_signal = fact.name
                if fact.question and not self.asked_permission:  # reset now, for the run that reads the answer
                    self.unproductive_runs = ()
            case facts.Receipt():
                self._apply_receipt(fact, stored.at)

    def _apply_start(self, stored: StoredFact, fact: facts.SupervisorStarted) -> None:
        host = stored.host if fact.process == REMOTE_PROCESS else ""
        self.displaced_supervisor = self.local_supervisor if host else None
        self.host = host
        waiting = [sent.id for sent in self.pending_signals()]
        self.supervisor = SupervisorInfo(
            stored.id, stored.at, fact.process, fact.orders, waiting, host=host, repo_identity=fact.repo_identity
        )
        self.phase, self.since, self.layout, self.bid = None, stored.at, fact.layout, None
        if fact.orders.runs != 0:
            self.options, self.options_host, self.last_stop = fact.orders, host, None

    def _apply_parting(self, fact: facts.ConversationClosed, at: float) -> None:
        self.conversations.apply_close(fact)
        if fact.parting.choice != "leave":
            self.unproductive_runs, self.consecutive_failures = (), 0
            self.wake_signal, self.review.requested_at, self.item_history.moved_up_at = "attach", at, at
        is_lasting = self.hold and (self.is_retired or self.hold.cause in ("no_reward", "last_commit"))
        if fact.parting.choice == "hand_back" and self.hold and not is_lasting:
            self.hold, self.hold_ids, self.resumed_at = None, (), at

    def _begin_task(self, at: float, *, is_item: bool) -> None:
        if not self.verified_claim:  # those since the claim are meant for the new task
            self.lane_history.messages = ()
        self.task_began_at, self.task_start_commit, self.verified_claim, self.has_progress = at, None, None, False
        self.item_history, self.failure, self.unproductive_runs = ItemHistory(), "", ()
        self.conversations, self.dropped_steps = ConversationHistory(), ()
        self.runs_counted, self.earlier_failure, self.consecutive_failures = None, "", 0
        if is_item:
            self.hold, self.hold_ids, self.last_run, self.last_stop = None, (), None, None
            self.item_offered = self.was_warned_of_weakening = False

    def _adjust_run_count(self, step: int) -> None:
        """Add `step` to the supervisor's count of runs and to the used part of the run budget."""
        if self.supervisor:
            self.supervisor.runs += step
        if self.runs_counted:
            count = self.runs_counted.count
            self.runs_counted = structs.replace(
                self.runs_counted, count=RunCount(max(0, count.used + step), count.limit)
            )

    def _apply_charge(self, fact: facts.RunEnded, at: float) -> None:
        charged = _implied_charge(self.open_runs[fact.run]) if fact.charged is None else fact.charged
        self._add_spend(at, charged, fact.basis)
        self._add_cost(fact, +1)
        run = self.open_runs[fact.run]
        if run.attach and not (fact.tokens and fact.tokens.total):  # nothing was said in it
            self.item_history.add(run.item, runs=-1)
        if self.item and fact.summary and run.role == IMPLEMENT:
            self.item_history.summary = fact.summary
        if fact.outcome == "lost":
            self.lost_runs = dict([*self.lost_runs.items(), (fact.run, (at, fact))][-KEPT_LOST_RUNS:])
        if fact.outcome in UNCOUNTED_OUTCOMES and run.role == IMPLEMENT and not run.attach:
            self.uncounted_runs += 1
            self._adjust_run_count(0 if run.late else -1)

    def _correct_charge(self, fact: facts.RunEnded) -> None:
        """Replace the estimated charge of a lost run with the real one, from the machine that ran it."""
        if fact.outcome != "lost" and (earlier := self.lost_runs.pop(fact.run, None)):
            at, estimate = earlier
            self._add_spend(at, {name: -amount for name, amount in (estimate.charged or {}).items()}, estimate.basis)
            self._add_spend(at, fact.charged or {}, fact.basis)
            self._add_cost(estimate, -1)
            self._add_cost(fact, +1)

    def _add_spend(self, at: float, amounts: Amounts, basis: facts.CostBasis) -> None:
        self.spend.add(at, amounts)
        if basis == "lease":
            self.assumed_spend.add(at, {USD: amounts.get(USD, 0)})

    def _add_cost(self, fact: facts.RunEnded, sign: int) -> None:
        """Add a run's cost to the totals, or subtract it if `sign` is -1."""
        cost = CostTotal.of_run(fact.usd, estimated=fact.usd_estimated, outcome=fact.outcome)
        change = cost if sign > 0 else CostTotal() - cost
        self.cost += change
        self.item_history.add(self.item, cost=change)
        self.tokens += sign * (fact.tokens.total if fact.tokens else 0)
        self.subscription |= fact.subscription
        self.priced_runs += sign * cost.priced_runs
        self.unpriced_runs += sign * cost.unpriced_runs

    def _apply_proof(self, fact: facts.RunSettled, at: float) -> None:
        if fact.verdict == "accepted" and fact.run in self.unlanded_proofs:
            self.unlanded_proofs = _without(self.unlanded_proofs, fact.run)
            self.proofs = dict([*self.proofs.items(), (fact.run, at)][-KEPT_PROOFS:])
        elif fact.verdict == "undone":
            self.proofs.pop(fact.run, None)

    def _count_landing(self, fact: facts.RunSettled) -> None:
        """Count the run if the verdict is a landing, in place of any earlier verdict on it."""
        last = self.last_run if self.last_run and self.last_run.id == fact.run else None
        if fact.run in self.removed_runs:
            self.removed_runs = _without(self.removed_runs, fact.run)
        elif is_landing(last.verdict, len(last.commits)) if last else fact.verdict == "undone":
            self.landings -= 1
        self.landings += bool(fact.run) and is_landing(fact.verdict, len(fact.commits))

    def _apply_verdict(self, fact: facts.RunSettled) -> None:
        run = self.open_runs.pop(fact.run, None)
        if run and (run.role != IMPLEMENT or run.late):
            return
        if run:
            self.checkout_entered = None
            self.needs_sync = bool(self.item) and fact.verdict not in ("accepted", "unchanged")
        was_put_off = self.check_retry is not None and self.check_retry.run == fact.run
        tries = self.check_retry.tries if self.check_retry else 0
        self.check_retry = CheckRetry(fact.run, fact.retry_at, fact.reason, tries + 1) if fact.retry_at else None
        if fact.retry_at and self.wake_signal == "run_now":  # it is good for one try
            self.wake_signal = None
        self.was_warned_of_weakening |= fact.weakened_tests
        self._track_offer(fact, is_first_verdict=run is not None)
        if fact.verdict in ("accepted", "rejected"):
            self.was_warned_of_weakening = False
        if fact.verdict == "undone":  # here `progress` describes the work that remains
            self.verified_claim, self.has_progress, self.unproductive_runs = None, fact.progress, ()
        is_decided = fact.run in self.candidates and (fact.retry_at or not fact.candidate)
        if is_decided and self.hold and self.hold.cause == "held_work":
            self.hold, self.hold_ids = None, ()
        if fact.candidate:
            self.candidates[fact.run] = fact.candidate
        else:
            self.candidates.pop(fact.run, None)
        if self.pending_landing and self.pending_landing.run == fact.run:
            if fact.verdict == "accepted":
                self._apply_landing(self.pending_landing)
                if was_put_off and (self.pending_landing.progress or self.pending_landing.checked.claim):
                    fact = structs.replace(fact, progress=True)
            self.pending_landing = None
        if run:
            self.last_run = run
            self._track_progress(run, fact)
        elif self.last_run and self.last_run.id == fact.run:
            if was_put_off and self.last_run.verdict is None and fact.verdict != "rejected":
                self._track_progress(self.last_run, fact)
            self.last_run = structs.replace(
                self.last_run,
                verdict=fact.verdict,
                reason=fact.reason,
                commits=fact.commits,
                change=fact.change or self.last_run.change,
                retry_at=fact.retry_at or None,
            )
            self._set_failure(fact)
        elif fact.failure:  # a decision on earlier work must not clear the latest run's failure
            self._set_failure(fact)

    def _track_offer(self, fact: facts.RunSettled, *, is_first_verdict: bool) -> None:
        """Update whether the item is still offered, and whether its candidates have all of its work."""
        if fact.verdict == "rejected" or (fact.verdict == "accepted" and self.is_offered_with(fact.run)):
            self.item_offered = self.has_unheld_work = False
        elif fact.verdict in ("accepted", "candidate"):
            self.has_unheld_work &= fact.run in self.candidates
        elif fact.verdict in (None, "failed_checks", "conflict"):
            self.has_unheld_work |= is_first_verdict or fact.run == next(reversed(self.candidates), None)

    def _set_failure(self, fact: facts.RunSettled) -> None:
        self.failure, self.earlier_failure = fact.failure, release_0_1.earlier_failure(fact)

    def _apply_landing(self, landing: facts.LandingStarted) -> None:
        if not (landing.run or landing.progress):  # it holds only loop-tui's own bookkeeping
            self.landed_source = landing.source
            return
        if landing.checked.old != landing.checked.new:  # in place, a done claim may come without a commit
            self.last_landing = landing.checked
        self.disproved_claim, self.task_start_commit = None, self.task_start_commit or landing.checked.old
        self.dropped_steps = () if landing.checked.claim else (*self.dropped_steps, *landing.checked.dropped_steps)
        self.landed_source, self.verified_claim = landing.source, landing.checked.claim
        self.has_progress = (self.has_progress or landing.progress) and self.verified_claim is None
        if landing.progress:
            self.unproductive_runs = ()

    def _track_progress(self, run: Run, fact: facts.RunSettled) -> None:
        """Update the count of failures in a row, the unproductive runs and the failure for the next prompt."""
        if run.attach:  # the operator's time says nothing about whether the agent is stuck
            if fact.failure or fact.verdict in ("accepted", "candidate"):
                self._set_failure(fact)
            return
        if run.outcome in (*UNCOUNTED_OUTCOMES, "cancelled", "lost") and not fact.failure:
            return  # this outcome says nothing about the quality of the work
        if fact.retry_at:  # nor does a clash: the verdict that follows it counts
            self._set_failure(fact)
            return
        went_well = fact.verdict in ("accepted", "candidate") or (run.outcome == "success" and not fact.failure)
        self.consecutive_failures = 0 if went_well else max(1, self.consecutive_failures + (not fact.excused))
        if fact.progress:
            self.unproductive_runs = ()
        if run.outcome in OUTAGE_OUTCOMES and not fact.failure:
            return  # keep the earlier failure, which the agent has not read yet
        if not (fact.progress or fact.excused):
            self.unproductive_runs += (
                UnproductiveRun(run.number, fact.reason, fact.fingerprint, run.question, run.denials, went_well),
            )
        self._set_failure(fact)

    def _is_lifted_by(self, resume: facts.Signal) -> bool:
        return self.hold is not None and self.hold.state != "retired" and not self.is_resume_outdated(resume)

    def _apply_receipt(self, fact: facts.Receipt, at: float) -> None:
        """Update a signal's state from a receipt, and apply the signal if it has now taken effect."""
        sent = self.find_signal(fact.signal)
        if sent is None:
            return
        name = sent.signal.name
        was_in_effect = sent.state == "in_effect"  # a follow-up repeats the state
        sent.was_handed_back |= fact.state == "requested" and not fact.sequel
        sent.state, sent.receipt_at = fact.state, at
        sent.follow_up = fact.sequel or (None if fact.state == "refused" else sent.follow_up)
        sent.reason = "; ".join(filter(None, (fact.reason, sent.follow_up)))
        asked_permission = self.written_block is not None and self.written_block.asks_leave
        if fact.state == "in_effect" and (
            name in ("reject", "revise", "approve_plan") or (name == "answer" and not asked_permission)
        ):
            self.unproductive_runs = ()
        if fact.state == "in_effect" and name == "resume" and RESET_KEY in sent.signal.values:
            self.commit_count_reset_at, self.checkpoint_at = at, 0
        if fact.state == "refused" and self.wake_signal == name == "answer":
            self.wake_signal = None
        if fact.state == "in_effect" and not was_in_effect:
            self.lane_history.apply_signal(sent.signal, at)
            self.item_history.apply_signal(sent.signal, at)
            self._update_hold(sent, at)
        recent = {sent.id for sent in self.sent_signals[-KEPT_RECEIPTS:]}
        self.sent_signals = [sent for sent in self.sent_signals if sent.is_pending or sent.id in recent]

    def _update_hold(self, sent: SentSignal, at: float) -> None:
        """Set, strengthen or lift the hold, for a signal that has come into effect."""
        signal = sent.signal
        if self.hold and self.hold.cause == "no_reward" and signal.lifts_no_reward_pause:
            self.hold, self.wake_signal = None, "resume"
            self.unproductive_runs, self.consecutive_failures = (), 0
        if state := signal.declared.hold:
            self.hold_ids += (sent.id,)
            if self.hold is None or self.hold.is_replaced_by(state):
                self.hold = Hold(state, at)
        elif signal.name == "split_loop":
            self.hold = Hold("retired", at)
        elif signal.name == "run_now" or (signal.name == "resume" and self._is_lifted_by(signal)):
            self.resumed_at = at if self.hold else self.resumed_at
            self.hold, self.wake_signal = None, signal.name
        elif signal.name in ("retry_item", "skip_item"):
            self.resumed_at, self.hold, self.wake_signal = at, None, "resume"
            self.unproductive_runs, self.consecutive_failures = (), 0
        if self.hold is None:
            self.hold_ids = ()


def _implied_charge(run: Run) -> Amounts:
    """Compute the charge of a run from record format 1, which stored none."""
    return {
        USD: run.usd or 0,
        TOKENS: run.tokens.total if run.tokens else 0,
        ATTEMPTS: run.role == IMPLEMENT and run.outcome not in UNCOUNTED_OUTCOMES,
        MINUTES: 0 if run.outcome == "lost" else max(0, (run.ended or 0) - run.started) / 60,
    }


def _without(runs: tuple[str, ...], run: str) -> tuple[str, ...]:
    return tuple(each for each in runs if each != run)
