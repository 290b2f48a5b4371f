"""The serialisable views of a pull request and of its comments, and the words for them in every view."""

from typing import Final, Literal

from msgspec import Struct

from lanes.model.pull_request import (
    MAX_CI_REPAIRS,
    CiState,
    ReviewState,
    lasting_ci_failure_text,
)
from lanes.views.work.change_text import joined

IN_PULL_REQUEST: Final = "PR open"  # in place of a state or a result, for work that waits for people on the forge

_CI_WORDS: dict[CiState, str] = {"none": "", "pending": "CI running", "passed": "CI passed", "failed": "CI fails"}
_REVIEW_WORDS: dict[ReviewState, str] = {"none": "", "approved": "approved", "changes_requested": "changes requested"}


class PullRequestView(Struct, frozen=True, kw_only=True, gc=False):
    """A pull request as the forge last reported it. The commands print it as JSON, so its field names are public."""

    number: int
    url: str | None  # None until the forge has reported it
    state: Literal["open", "merged", "closed"] = "open"
    # These are set only while it is open.
    base: str | None = None
    ci: CiState = "none"
    ci_tries: int = 0  # how many times failed CI has gone back to the agent
    failed_jobs: tuple[str, ...] = ()
    review: ReviewState = "none"
    has_conflict: bool = False
    is_up_to_date: bool = False  # it has the worker's latest work, which the agent is not changing
    needs_you: bool = False  # its CI fails, and will not go back to the agent again

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def ci_text(self) -> str:
        if self.needs_you:
            return lasting_ci_failure_text(self.ci_tries)
        is_trying = self.ci == "pending" or (self.ci == "failed" and not self.is_up_to_date)
        tries = f", try {self.ci_tries} of {MAX_CI_REPAIRS}" if is_trying and self.ci_tries else ""
        return _CI_WORDS[self.ci] + tries

    @property
    def progress_text(self) -> str:
        """What CI and the reviewers say, and whether it conflicts; "" if there is nothing to say yet."""
        return joined(self.ci_text, _REVIEW_WORDS[self.review], "conflicts" if self.has_conflict else "")

    @property
    def text(self) -> str:
        """One line such as `#12 · CI passed · approved` or `#12 merged`."""
        return joined(f"#{self.number}", self.progress_text) if self.progress_text else f"#{self.number} {self.state}"

    @property
    def has_objection(self) -> bool:
        """Whether CI, a reviewer or a conflict stands against a merge."""
        return self.ci == "failed" or self.review == "changes_requested" or self.has_conflict

    @property
    def is_ready(self) -> bool:
        """Whether nothing stands against a merge, and no CI is still running."""
        return not (self.has_objection or self.ci == "pending")


class CommentView(Struct, frozen=True, gc=False):
    """A comment on a pull request, and what loop-tui does with it."""

    author: str
    place: str  # its file and lines; "" if it is about the whole
    text: str
    use: Literal["sent", "to_send", "withheld", "asks_nothing", "reply"]
