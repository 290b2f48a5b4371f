"""The ways in which checked work reaches the base: `land: auto` and `review` here, and `land: pr` in a subclass."""

from typing import NamedTuple

from lanes.record.histories.worker import WorkerHistory
from lanes.state.items import LaneItems
from lanes.state.worker import Worker
from runners.admission.check_retry import is_retry_due
from runners.context.services import WorkerServices
from runners.git.base_branch import LandingBlocked
from runners.settlement.bookkeeping import land_bookkeeping
from runners.settlement.factory import settlement_of


class DecisionResult(NamedTuple):
    """Whether a decision took effect, and the words for its receipt."""

    succeeded: bool
    reason: str


class Delivery:
    """Delivers checked work that needs no decision. This class lands it on the local base."""

    def __init__(self, services: WorkerServices) -> None:
        self.services = services

    def has_pending_step(self, lane: Worker, history: WorkerHistory) -> bool:
        """Return whether `catch_up` has something to do for the item with this history. `lane` is its lane's worker."""
        context, items = self.services.context, LaneItems(lane)
        cleared = [each for each in history.candidates.values() if each.cleared]
        if not cleared or (history.check_retry and not is_retry_due(history, context.clock.now(), context.base.tip())):
            return False
        if history.item in items.by_id and (items.is_closed(history.item) or items.open_needs(history.item)):
            return False
        try:
            if fork := context.repo.git.try_run("merge-base", context.base.tip(), cleared[-1].commit).text:
                context.base.require_clear(fork, cleared[-1].commit)
        except LandingBlocked:
            return False
        return True

    def accept(self, run: str, *, only_if_ready: bool) -> DecisionResult | None:
        """Accept work that has been delivered already. Return None for any other, which goes through the queue."""
        return None

    def catch_up(self) -> None:
        """Try again to land the latest candidate that needs no approval and was only blocked from landing."""
        services, context = self.services, self.services.context
        if context.history().item and context.reload().is_item_closed:  # such work lands only by `accept`
            return
        history = context.history()
        cleared = [run for run, candidate in history.candidates.items() if candidate.cleared]
        if not cleared or history.check_retry or (history.hold and history.hold.state == "cancelled"):
            return
        run, settlement = cleared[-1], settlement_of(services)
        if not settlement.queue.foundation().is_base:
            return
        # A fresh clone has no workspace yet, and work that was built on other items has yet to be put on the base.
        if history.workspace and (history.workspace.is_on_other_host or history.workspace.built_on):
            settlement.sync()
        if (candidate := context.history().candidates.get(run)) is None:
            return
        try:
            fork = context.repo.git("merge-base", settlement.base.tip(), candidate.commit)
            settlement.queue.require_clear(fork, candidate.commit)
        except LandingBlocked:
            return
        settlement.workspace.repair(settlement.queue.starting_commit())  # it may have been moved or deleted meanwhile
        settled = settlement.submit(run, candidate.commit, waived=True, checked=candidate.checked)
        if settled.candidate != candidate:  # otherwise each retry would store the same fact again
            settlement.record_verdict(settled)
            settlement.sync()
            land_bookkeeping(settlement)
