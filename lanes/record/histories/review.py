"""Folds the facts of the operator's reviews: the changes that they asked for, and the landings they have yet to see."""

from msgspec import Struct

from lanes.record import facts
from lanes.record.facts import StoredFact
from lanes.record.landings import is_landing
from lanes.record.run import Run

KEPT_UNSEEN = 500


class ReviewHistory(Struct, gc=False):
    """The state of the operator's review of one worker's work."""

    revision: facts.RevisionRequested | None = None  # the latest, until the work is accepted or rejected
    requested_at: float = 0
    is_revising: bool = False  # the revised work is not held yet
    # The ids in `unseen`, with spaces between. Each supervisor holds every worker's history, and one string is far
    # smaller than hundreds.
    unseen_ids: str = ""

    @property
    def unseen(self) -> list[str]:
        """The runs that landed without the operator, oldest first."""
        return self.unseen_ids.split()

    @property
    def is_from_forge(self) -> bool:
        """Whether the revision under way answers a pull request's CI or comments, and not the operator."""
        return self.is_revising and self.revision is not None and not self.revision.signal

    def apply(self, stored: StoredFact) -> None:
        """Update the history with one fact other than a verdict."""
        match fact := stored.fact:
            case facts.RevisionRequested():
                self.revision, self.requested_at, self.is_revising = fact, stored.at, True
            case facts.LandingMarked():
                self._mark(fact.run, is_seen=fact.is_seen)
            case facts.TaskBegun():
                self.revision, self.is_revising = None, False

    def apply_verdict(self, fact: facts.RunSettled, last: Run | None, *, is_finished: bool, by_operator: bool) -> None:
        """Update the history with a verdict.

        `last` is the worker's latest settled run, and `is_finished` is false while an item needs another run.
        """
        if is_landing(fact.verdict, len(fact.commits)) and fact.change and fact.change.files:
            self._mark(fact.run, is_seen=by_operator)
        elif fact.verdict == "undone":
            self._mark(fact.run, is_seen=True)
        if self.revision is None or not fact.run:
            return
        is_about_revision = fact.run not in self.revision.still_held
        ended_well = last is not None and last.id == fact.run and last.outcome == "success" and not last.attach
        is_withdrawn = fact.verdict == "unchanged" and ended_well and is_finished  # the agent took all of it out
        if fact.verdict == "rejected" or is_withdrawn or (fact.verdict == "accepted" and is_about_revision):
            self.revision, self.is_revising = None, False
        elif fact.verdict == "candidate" and is_about_revision and is_finished:
            self.is_revising = False

    def _mark(self, run: str, *, is_seen: bool) -> None:
        others = [each for each in self.unseen if each != run]
        self.unseen_ids = " ".join(others if is_seen else [*others, run][-KEPT_UNSEEN:])
