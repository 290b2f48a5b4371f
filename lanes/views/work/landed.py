"""The serialisable view of landed work that the operator may review, and how risky it is."""

from msgspec import Struct

from lanes.model.review import ChangeSummary
from lanes.record.facts import CheckResult, Proof
from lanes.views.work.pull_requests import PullRequestView

LARGE_LINES = 400  # added and removed together
FLAKY = "a flaky check"


class LandedChange(Struct, frozen=True, kw_only=True):
    """The work of one landing."""

    runs: tuple[str, ...]  # those that landed together; the last stands for them all
    worker: str
    item: str
    title: str
    change: ChangeSummary
    proof: Proof | None
    ended: float  # when its last run ended
    landed_at: float
    flaky_checks: tuple[CheckResult, ...] = ()
    is_seen: bool = False
    has_draft: bool = False
    pull_request: PullRequestView | None = None  # as which it was merged

    @property
    def run(self) -> str:
        return self.runs[-1]

    @property
    def risks(self) -> list[str]:
        """What makes it worth a closer look, the most serious first."""
        found = {
            "no test proves it": not (self.proof and self.proof.holds),
            "changes existing tests": self.change.changes_tests,
            FLAKY: bool(self.flaky_checks),
            "large": self._lines >= LARGE_LINES,
        }
        return [text for text, applies in found.items() if applies]

    @property
    def review_order(self) -> tuple[bool, bool, bool, int]:
        """A sort key that puts unseen changes first, and of those the riskiest."""
        return self.is_seen, bool(self.proof and self.proof.holds), not self.change.changes_tests, -self._lines

    @property
    def _lines(self) -> int:
        return self.change.added + self.change.removed
