"""Serialisable views of the runs in a period and the waits between them."""

from msgspec import Struct

from lanes.model.review import ChangeSummary
from lanes.model.spending.cost import CostTotal
from lanes.model.spending.reward import Reward
from lanes.model.types import Outcome, Verdict, WorkerState
from lanes.model.worker_names import worker_label
from lanes.record.landings import is_landing
from lanes.views.work.change_text import size_text
from lanes.views.work.pull_requests import PullRequestView


class RunRow(Struct, frozen=True, kw_only=True, gc=False):
    """One run, as lists and the timeline show it. `brief --json` prints it, so its field names are public."""

    id: str
    lane: str  # the worker
    number: int
    role: str
    parent: str | None
    started: float
    ended: float | None  # when the agent ended
    settled: float | None  # when it got its latest verdict
    outcome: Outcome | None
    verdict: Verdict | None
    reason: str
    reward: Reward | None
    usd: float | None
    estimated: bool
    commits: int
    item: str = ""
    false_claim: bool = False
    lessons: tuple[str, ...] = ()  # the ids of those that fired
    verified: bool = True  # False for an external runner's run
    proof: str | None = None  # in words
    awaits_checks: bool = False  # it has no verdict, because its checks are to be tried again
    title: str = ""  # its item's, or else its change's subject
    change: ChangeSummary | None = None
    short_proof: str = ""
    is_held_by_gate: bool = False
    is_conversation: bool = False  # with the operator, through `attach`
    pull_request: PullRequestView | None = None  # in which its work waits, or as which it was merged

    @property
    def size(self) -> str:
        return size_text(self.change)

    @property
    def label(self) -> str:
        """Its lane, and its item if it has one."""
        return worker_label(self.lane, self.item)

    @property
    def result_text(self) -> str:
        """The reason for its verdict, or how its open pull request stands."""
        return self.pull_request.text if self.pull_request and self.pull_request.is_open else self.reason

    @property
    def has_landed(self) -> bool:
        return is_landing(self.verdict, self.commits)

    @property
    def cost(self) -> CostTotal:
        return CostTotal.of_run(self.usd, estimated=self.estimated, outcome=self.outcome)


class WaitPeriod(Struct, frozen=True):
    """A period in which a started lane made no run."""

    lane: str
    state: WorkerState  # waiting, limited or paused
    reason: str
    start: float
    end: float | None


class RunTimeline(Struct, frozen=True):
    """The runs and waits since `since`."""

    since: float
    runs: tuple[RunRow, ...] = ()  # those that were active or got a verdict in the period, oldest first
    waits: tuple[WaitPeriod, ...] = ()
