"""Folds the facts about a worker's pull request."""

from msgspec import Struct, structs

from lanes.model.pull_request import MergedPullRequest, PullRequest, PullRequestStatus
from lanes.record import facts


class ForgeHistory(Struct, gc=False):
    """The pull request that a worker has open or is about to open, and the last one that was merged."""

    pull_request: PullRequest | None = None
    status: PullRequestStatus | None = None  # at the latest poll; it stays once the pull request is closed
    merged: MergedPullRequest | None = None  # in the current task

    def apply(self, fact: facts.Fact) -> None:
        """Update the history with one fact other than a verdict."""
        match fact:
            case facts.PullRequestChanged():
                self.pull_request = fact.pull_request
                if self.pull_request and self.status and self.status.number != self.pull_request.number:
                    self.status = None
            case facts.PullRequestPolled() if self.pull_request and self.pull_request.number == fact.status.number:
                self.status = fact.status
            case facts.TaskBegun():
                self.status, self.merged = self.status if self.pull_request else None, None

    def apply_verdict(self, fact: facts.RunSettled, *, has_held_work: bool) -> None:
        """Update the history with a verdict. `has_held_work` is whether any of the worker's work still waits."""
        if fact.merged:
            self.pull_request, self.merged = None, fact.merged
        elif self.pull_request and fact.run and fact.verdict in ("accepted", "rejected") and not has_held_work:
            self.pull_request = structs.replace(self.pull_request, is_withdrawn=True)
