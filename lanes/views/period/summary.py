"""The summary of a period, such as last night, that the opening screen and `brief` both show.

`brief --json` prints these Structs as they are, so their field names are public.
"""

from msgspec import Struct

from lanes.model.spending.budget import BudgetBalance
from lanes.model.worker_names import worker_label
from lanes.util.text import format_count, format_names, format_usd
from lanes.util.times import format_duration
from lanes.views.totals import ActiveCounts
from lanes.views.work.pull_requests import PullRequestView
from lanes.views.work.timeline import RunRow

_LEFTOVER_WORDS = {"orphan": "still running", "unlanded": "not landed", "untaken signal": "request waiting"}


class LaneSummary(Struct, frozen=True):
    """One lane's or one item's line in the summary: its state, a description, and when that state began."""

    lane: str
    state: str
    text: str
    since: float | None
    verified: bool = False  # it is done, with proof
    proof: str | None = None  # of its held work, in words
    item: str = ""
    title: str = ""  # of the item, of the change that waits, or of the task that is done
    figures: str = ""  # the size and the proof of the change that waits
    held_runs: tuple[str, ...] = ()  # those that wait for a decision, oldest first


class OpenPullRequest(Struct, frozen=True):
    """A lane's or an item's open pull request, with the work that it has."""

    lane: str
    item: str
    title: str
    figures: str
    pull_request: PullRequestView


class LeftoverView(Struct, frozen=True):
    """Something left behind that may need tidying, such as an orphan process, a stale lock or unlanded work."""

    kind: str
    lane: str
    text: str
    item: str = ""

    @property
    def words(self) -> str:
        """What the operator reads in place of its kind."""
        return _LEFTOVER_WORDS.get(self.kind, self.kind)


class Summary(Struct, frozen=True, kw_only=True):
    """The lanes' states and the totals of runs and spending since `since`."""

    since: float
    needs_you: tuple[LaneSummary, ...]
    moving: tuple[LaneSummary, ...]
    done: tuple[LaneSummary, ...]  # finished during the period, with proof or without
    claimed: tuple[LaneSummary, ...]  # claimed done, and the claim is untested or false
    running: int  # workers that are at work now
    waiting: int  # items or lanes that will go on by themselves
    runs: int
    landed: tuple[RunRow, ...]
    held: int
    red: int
    false_claims: int
    unverified: int  # runs made by an external runner
    usd: float | None  # None when no run's cost is known
    partial: bool
    estimated: bool
    envelope: BudgetBalance | None
    limited_seconds: float
    leftovers: tuple[LeftoverView, ...]
    unseen: int = 0  # landed changes that the operator has not seen, however old
    pull_requests: tuple[OpenPullRequest, ...] = ()  # however old

    @property
    def active(self) -> ActiveCounts:
        return ActiveCounts(self.running, self.waiting)


class ResultCount(Struct, frozen=True):
    """The count of one kind of result in words, and the theme's role to colour it with."""

    text: str
    role: str
    is_landings: bool = False


def result_counts(summary: Summary) -> list[ResultCount]:
    """Return the counts of the runs' results, leaving out those with nothing to report."""
    landings = ResultCount(f"{len(summary.landed)} landed", "good" if summary.landed else "muted", is_landings=True)
    counts = [
        (landings, summary.runs or summary.landed),
        (ResultCount(f"{format_count(len(summary.done), 'lane')} done", "good"), summary.done),
        (ResultCount(f"{len(summary.claimed)} only claimed done", "warn"), summary.claimed),
        (ResultCount(format_count(summary.false_claims, "false claim"), "bad"), summary.false_claims),
        (ResultCount(f"{summary.held} to review", "warn"), summary.held),
        (ResultCount(f"{format_count(len(summary.pull_requests), 'PR')} open", "info"), summary.pull_requests),
        (ResultCount(format_count(summary.red, "failed run"), "bad"), summary.red),
        (ResultCount(f"{summary.unverified} unverified", "muted"), summary.unverified),
    ]
    return [count for count, shown in counts if shown]


def spent_text(summary: Summary) -> str:
    if summary.usd is None:
        return "cost unknown"
    return f"{format_usd(summary.usd, partial=summary.partial, estimated=summary.estimated)} spent"


def limited_text(summary: Summary) -> str:
    """Return the time lost to usage limits, or "" if it is under a second."""
    return f"{format_duration(summary.limited_seconds)} lost to limits" if summary.limited_seconds >= 1 else ""


def leftovers_text(summary: Summary) -> list[str]:
    """Return one line for each kind of leftover, naming the lanes that have it."""
    kinds: dict[str, list[str]] = {}
    for each in summary.leftovers:
        kinds.setdefault(each.words, []).append(worker_label(each.lane, each.item))
    return [f"{kind}: {format_names(list(dict.fromkeys(lanes)), 2)}" for kind, lanes in kinds.items()]
