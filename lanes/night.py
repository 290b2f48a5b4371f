"""What happened in a stretch of time: the runs, and the waits between them. All of it can be sent as JSON."""

from msgspec import Struct

from lanes.model import Outcome, State, Verdict
from lanes.reward import Reward


class RunRow(Struct, frozen=True, kw_only=True):
    id: str
    lane: str  # the worker
    number: int
    role: str
    parent: str | None
    started: float
    ended: float | None  # the agent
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
    lessons: tuple[str, ...] = ()  # that fired
    verified: bool = True  # False for another harness's


class Wait(Struct, frozen=True):
    """A time in which a started lane made no run."""

    lane: str
    state: State  # waiting, limited or paused
    reason: str
    start: float
    end: float | None


class Night(Struct, frozen=True):
    since: float
    runs: tuple[RunRow, ...] = ()  # that went on, or got a verdict, since then; oldest first
    waits: tuple[Wait, ...] = ()
