"""Folds the facts that apply to a whole lane, whichever of its workers they concern."""

from typing import Any

from msgspec import Struct, field

from lanes.model.spending.budget import Amounts, SpendTotals
from lanes.model.spending.reward import UNSUPPORTED_CLAIM, update_spend_since_reward
from lanes.record import facts
from lanes.record.facts import StoredFact
from lanes.record.histories.planning import PlanningHistory
from lanes.util.text import alnum_key

# Recent landings are kept to detect a lane reverting its own work; failures and readings, to recognise new ones.
MAX_RECENT = 10
KEPT_CAPS = 50


class LaneHistory(Struct, gc=False):
    """A lane's cap, budget changes, rewards, strategies, metric readings and block, shared by all its workers."""

    budget_change: facts.BudgetChanged | None = None
    cap: facts.CapSet | None = None
    spent_under_earlier_caps: dict[str, float] = {}  # by id; other lanes may still be under those caps
    refunds: SpendTotals = field(default_factory=SpendTotals)
    reward_counts: SpendTotals = field(default_factory=SpendTotals)  # the number of runs in each reward class
    spend_since_reward: Amounts = {}  # compared with the `no_reward` thresholds
    unrewarded_runs: tuple[str, ...] = ()  # the latest runs that added to that spend
    rewarded_at: float | None = None
    evidence_at: float | None = None  # when a run last counted towards the rewards
    latest_roi: facts.RoiComputed | None = None
    failure_fingerprints: tuple[str, ...] = ()  # since the last primary reward
    # For each recent landing, the blob that each changed file had before it.
    replaced_blobs: tuple[dict[str, str], ...] = ()
    strategies: list[str] = []
    frozen: bool = False
    escalated: bool = False
    targets: dict[str, str] = {}  # by metric or surface, as signals have set them
    retargeted_at: float = 0
    latest_metrics: facts.MetricsMeasured | None = None
    metric_readings: dict[str, list[float]] = {}  # each metric's values before and after the latest runs
    woken_at: float = 0  # when the operator last ended its waits
    messages: tuple[str, ...] = ()  # the operator's, for all the items of the current task
    planning: PlanningHistory = field(default_factory=PlanningHistory)
    parent: str = ""
    inherited_settings: dict[str, Any] = {}
    shared_block: facts.BlockShared | None = None  # with a remote
    answered_block_text: str | None = None  # the text of our block, which another machine has lifted

    def apply(self, stored: StoredFact) -> None:
        """Update the history with one fact."""
        self.planning.apply(stored)
        match fact := stored.fact:
            case facts.RunRewarded() if withdrawn := fact.withdrawn:
                self.reward_counts.add(withdrawn.earned, {withdrawn.reward: -1})
                self.rewarded_at, self.evidence_at = withdrawn.standing, stored.at
            case facts.RunRewarded():
                self._apply_reward(fact, stored.at)
            case facts.RoiComputed():
                self.latest_roi = fact
            case facts.BudgetChanged():
                self.budget_change = fact
                self.refunds.add(stored.at, fact.at_first)
            case facts.CapSet():
                self._replace_cap(fact)
            case facts.SupervisorStarted() if not fact.repo_identity and fact.orders.runs != 0:
                self._apply_first_release_start(stored.lane, fact.orders)
            case facts.MetricsMeasured():
                self.latest_metrics = fact
            case facts.LandingStarted() if fact.checked.claim:  # the task is done, so the next starts from zero
                self.spend_since_reward, self.unrewarded_runs, self.messages = {}, (), ()
            case facts.SettingsInherited():
                self.parent, self.inherited_settings = fact.parent, fact.given
            case facts.BlockShared():
                if not fact.elsewhere:
                    self.answered_block_text = None
                elif self.shared_block and not self.shared_block.elsewhere:
                    self.answered_block_text = self.shared_block.text
                self.shared_block = fact if fact.block else None

    def apply_signal(self, signal: facts.Signal, at: float) -> None:
        """Update the history for a signal that has come into effect."""
        self.planning.apply_signal(signal, at)
        if signal.refund:
            self.refunds.add(at, {name: signal.refund[name] for name in signal.funded})
        if signal.strategy:
            self.strategies.append(signal.strategy)
        if signal.lifts_no_reward_pause:
            self.spend_since_reward, self.unrewarded_runs = {}, ()
        if signal.for_all_items:
            answered = f'In answer to "{signal.question}": ' if signal.question else ""
            self.messages += (answered + signal.text,)
        match signal.name:
            case "resume" | "run_now":
                self.woken_at = at
            case "freeze_scope" | "unfreeze_scope":
                self.frozen = signal.name == "freeze_scope"
            case "escalate_to_master":
                self.escalated = True
            case "change_resource_envelope":  # a new limit replaces earlier refunds too
                self.refunds.remove_dimensions(signal.values)
            case "change_bridge_target":
                self.targets[signal.values.get("metric") or signal.values["surface"]] = signal.values["target"]
                self.retargeted_at = at

    def has_tried(self, strategy: str) -> bool:
        """Return whether the lane has had this strategy before, ignoring case, spaces and punctuation."""
        return alnum_key(strategy) in map(alnum_key, self.strategies)

    def _replace_cap(self, fact: facts.CapSet) -> None:
        if old := self.cap:
            spent = [*self.spent_under_earlier_caps.items(), (old.id, max(0, fact.spent_before - old.spent_before))]
            self.spent_under_earlier_caps = dict(spent[-KEPT_CAPS:])
        self.spent_under_earlier_caps.pop(fact.id, None)  # a cap that is restored counts from its own start again
        self.cap = None if fact.usd is None else fact

    def _apply_first_release_start(self, lane: str, options: facts.StartOptions) -> None:
        """Take the cap from a start by release 0.1, which gave each lane its own and stored it with the options."""
        own_id = f"lane {lane}"
        if self.cap is None or self.cap.id == own_id:
            self.cap = None if options.cap is None else facts.CapSet(options.cap, own_id, options.spent_before)

    def _apply_reward(self, fact: facts.RunRewarded, at: float) -> None:
        evidence = fact.evidence
        if evidence.replaced:
            self.replaced_blobs = (*self.replaced_blobs, evidence.replaced)[-MAX_RECENT:]
        for name, pair in evidence.metrics.items():
            self.metric_readings[name] = [*self.metric_readings.get(name, ()), *pair][-2 * MAX_RECENT :]
        if fact.escalated:
            self.escalated = False
        if fact.finishes_item:  # its reward comes only with the review, which may be hours away
            self.spend_since_reward, self.unrewarded_runs = {}, ()
        if fact.reward is None or not fact.counts:
            return
        self.reward_counts.add(at, {UNSUPPORTED_CLAIM if "false_done_claim" in evidence.events else fact.reward: 1})
        self.spend_since_reward = update_spend_since_reward(self.spend_since_reward, fact.reward, fact.cost)
        self.evidence_at = at
        if fact.reward in ("primary", "secondary"):
            self.rewarded_at = at
        if fact.reward == "primary":
            self.unrewarded_runs, self.failure_fingerprints = (), ()
        elif fact.reward != "secondary":
            self.unrewarded_runs = (*self.unrewarded_runs, fact.run)[-MAX_RECENT:]
        if fact.finishes_task:  # it is rewarded after its landing, and must not count against the next task
            self.spend_since_reward, self.unrewarded_runs = {}, ()
        if evidence.fingerprint:
            self.failure_fingerprints = (*self.failure_fingerprints, evidence.fingerprint)[-MAX_RECENT:]
