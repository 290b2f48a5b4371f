"""The serialisable view of one thing that waits for the operator's decision."""

from typing import Literal

from msgspec import Struct

from lanes.model.review import ChangeSummary
from lanes.record.facts import EvidenceRecorded, ReportLine
from lanes.views.work.pull_requests import PullRequestView

# "halt" covers anything else that needs the operator, such as a stall or an unreadable task.
InboxKind = Literal[
    "question", "candidate", "plan", "red", "checkpoint", "no_reward", "budget", "claim", "crash", "halt"
]


class InboxItem(Struct, frozen=True):
    """One thing that the operator can decide, such as a question, a candidate, a crash or a pull request."""

    kind: InboxKind
    summary: str
    since: float | None
    report: str = ""  # the details: a question's file, a pause's report, advice on a halt, or why a claim failed
    run: str = ""
    number: int = 0  # of that run
    commit: str = ""
    evidence: EvidenceRecorded | None = None
    change: ChangeSummary | None = None
    is_revised: bool = False  # the work answers the operator's comments
    has_draft: bool = False  # the operator has written comments on it, and not sent them
    proposal: str = ""  # the id of a proposed plan
    is_awaited: bool = False  # the planner made that proposal, so the operator is likely to be waiting for it
    scope: str = ""  # of a budget
    pending_signal: str = ""  # the name of a signal about it that was sent and is still pending
    refusal: str | None = None  # why the latest signal about it was refused
    report_lines: tuple[ReportLine, ...] = ()  # of a no-reward pause
    pull_request: PullRequestView | None = None  # if the candidate is in one

    @property
    def needs_you(self) -> bool:
        """Whether it waits for the operator. A pull request waits for people on the forge, unless its CI stays red."""
        return self.pull_request is None or self.pull_request.needs_you

    @property
    def blocking_gates(self) -> list[str]:
        """The names of the gates that held or denied the work."""
        decisions = self.evidence.gates if self.evidence and not self.pull_request else ()
        return list(dict.fromkeys(each.gate for each in decisions if each.decision in ("held", "denied")))
