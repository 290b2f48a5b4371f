"""Folds the facts about a lane's planning: the proposals that wait, and what the operator made of earlier ones."""

from msgspec import Struct

from lanes.record import facts
from lanes.record.facts import StoredFact
from lanes.record.run import PLAN

KEPT_DECLINED = 50


class Proposal(Struct, frozen=True):
    """A proposal that waits for the operator."""

    fact: facts.PlanProposed
    since: float  # when its first version came

    @property
    def id(self) -> str:
        return self.fact.proposal

    @property
    def is_planners(self) -> bool:
        return self.fact.origin in ("first_plan", "replan")


class PlanningHistory(Struct, gc=False):
    """What a lane knows of its planner's runs and of proposals."""

    proposals: dict[str, Proposal] = {}  # by id, oldest first
    declined: tuple[str, ...] = ()  # the titles of the suggested items that the operator did not take
    runs: int = 0
    decided_at: float = 0
    was_dropped: bool = False  # the operator dropped the first plan or stopped the planner, and has not asked again
    is_started: bool = False  # the latest supervisor was started to run the agent
    idle_since: float | None = None  # when the latest such supervisor stopped, if it had nothing to do

    def apply(self, stored: StoredFact) -> None:
        """Update the history with one fact."""
        match fact := stored.fact:
            case facts.PlanProposed():
                earlier = self.proposals.pop(fact.replaces, None)
                self.proposals = {key: each for key, each in self.proposals.items() if each.fact.origin != "first_plan"}
                self.proposals[fact.proposal] = Proposal(fact, earlier.since if earlier else stored.at)
                if earlier:
                    self._decline(earlier, but={item.title for item in fact.changes.added})
            case facts.RunStarted() if fact.role == PLAN:
                self.runs, self.was_dropped = self.runs + 1, False
            case facts.SupervisorStarted():
                self.is_started = fact.orders.runs != 0
                if self.is_started:
                    self.was_dropped, self.idle_since = False, None
            case facts.SupervisorStopped() if self.is_started:
                self.idle_since = stored.at if fact.idle else None
            case facts.TaskBegun():
                self.proposals, self.declined = {}, ()

    def apply_signal(self, signal: facts.Signal, at: float) -> None:
        """Update the history for a signal that has come into effect."""
        if signal.name not in ("approve_plan", "drop_plan"):
            return
        proposal, self.decided_at = self.proposals.pop(signal.proposal, None), at
        if signal.name == "drop_plan":
            self.was_dropped |= proposal is None or proposal.fact.origin == "first_plan"
            if proposal:
                self._decline(proposal, but=set())

    def lane_waits_for(self, proposal: Proposal) -> bool:
        """Return whether the lane was started, and has stopped only until the operator decides."""
        return self.idle_since is not None and (
            proposal.fact.origin != "first_plan" or self.idle_since >= proposal.since
        )

    def _decline(self, proposal: Proposal, *, but: set[str]) -> None:
        titles = (item.title for item in proposal.fact.changes.added if item.title not in but)
        self.declined = (*self.declined, *(() if proposal.is_planners else titles))[-KEPT_DECLINED:]
