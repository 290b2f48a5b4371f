"""Folds the facts that apply to a whole lane, whichever of its workers they concern."""

from typing import Any

from msgspec import Struct, field

from lanes import facts
from lanes.budget import Amounts, Tab
from lanes.facts import Entry
from lanes.reward import UNSUPPORTED, drought_after
from lanes.text import letters

# Recent landings are kept to detect a lane reverting its own work; failures and readings, to recognise new ones.
REMEMBERED = 10


class Account(Struct):
    """A lane's budget changes, rewards, strategies and metric readings, shared by all its workers."""

    envelope: facts.Enveloped | None = None
    refunds: Tab = field(default_factory=Tab)
    rewards: Tab = field(default_factory=Tab)  # the number of runs in each reward class
    drought: Amounts = {}  # compared with the `no_reward` thresholds
    barren: list[str] = []  # the latest runs that added to that spend
    rewarded_at: float | None = None
    evidence_at: float | None = None  # when a run last counted towards the rewards
    appraisal: facts.Appraised | None = None
    failures: list[str] = []  # fingerprints, since the last primary reward
    replaced: list[dict[str, str]] = []  # for each recent landing, the blob that each changed file had before it
    strategies: list[str] = []
    frozen: bool = False
    escalated: bool = False
    targets: dict[str, str] = {}  # by metric or surface, as signals have set them
    retargeted_at: float = 0
    measured: facts.Measured | None = None
    readings: dict[str, list[float]] = {}  # each metric's values before and after the latest runs
    parent: str = ""
    inherited: dict[str, Any] = {}

    def apply(self, entry: Entry) -> None:
        """Update the history with one fact."""
        match fact := entry.fact:
            case facts.Rewarded() if withdrawn := fact.withdrawn:
                self.rewards.add(withdrawn.earned, {withdrawn.reward: -1})
                self.rewarded_at, self.evidence_at = withdrawn.standing, entry.at
            case facts.Rewarded():
                self._reward(fact, entry.at)
            case facts.Appraised():
                self.appraisal = fact
            case facts.Enveloped():
                self.envelope = fact
                self.refunds.add(entry.at, fact.at_first)
            case facts.Measured():
                self.measured = fact
            case facts.Landing() if fact.checked.claim:  # the task is done, so the next starts from zero
                self.drought, self.barren = {}, []
            case facts.Inherited():
                self.parent, self.inherited = fact.parent, fact.given

    def obey(self, signal: facts.Signal, at: float) -> None:
        """Update the history for a signal that has come into effect."""
        if signal.refund:
            self.refunds.add(at, {name: signal.refund[name] for name in signal.funded})
        if signal.strategy:
            self.strategies.append(signal.strategy)
        if signal.refund and signal.strategy:
            self.drought, self.barren = {}, []
        match signal.name:
            case "freeze_scope" | "unfreeze_scope":
                self.frozen = signal.name == "freeze_scope"
            case "escalate_to_master":
                self.escalated = True
            case "change_resource_envelope":  # a new limit replaces earlier refunds too
                self.refunds.forget(signal.values)
            case "change_bridge_target":
                self.targets[signal.values.get("metric") or signal.values["surface"]] = signal.values["target"]
                self.retargeted_at = at

    def has_tried(self, strategy: str) -> bool:
        """Return whether the lane has had this strategy before, ignoring case, spaces and punctuation."""
        return letters(strategy) in map(letters, self.strategies)

    def _reward(self, fact: facts.Rewarded, at: float) -> None:
        evidence = fact.evidence
        if evidence.replaced:
            self.replaced = [*self.replaced, evidence.replaced][-REMEMBERED:]
        for name, pair in evidence.metrics.items():
            self.readings[name] = [*self.readings.get(name, ()), *pair][-2 * REMEMBERED :]
        if fact.escalated:
            self.escalated = False
        if fact.reward is None or not fact.counts:
            return
        self.rewards.add(at, {UNSUPPORTED if "false_done_claim" in evidence.events else fact.reward: 1})
        self.drought, self.evidence_at = drought_after(self.drought, fact.reward, fact.cost), at
        if fact.reward in ("primary", "secondary"):
            self.rewarded_at = at
        if fact.reward == "primary":
            self.barren, self.failures = [], []
        elif fact.reward != "secondary":
            self.barren = [*self.barren, fact.run][-REMEMBERED:]
        if evidence.fingerprint:
            self.failures = [*self.failures, evidence.fingerprint][-REMEMBERED:]
