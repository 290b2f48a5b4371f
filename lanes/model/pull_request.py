"""A worker's pull request: what loop-tui has done about it, and what the forge says of it.

These are stored in the record, so their field names stay.
"""

from typing import Literal

from msgspec import Struct

from lanes.util.text import format_count

FORGE_BRANCHES = "refs/loop/forge/heads"  # our copies of the forge's branches, as last fetched
MAX_CI_REPAIRS = 3
GITEA_TOKEN = "GITEA_TOKEN"
# The variables that hold a forge's login. No command of a lane that opens pull requests is given them.
FORGE_TOKENS = (GITEA_TOKEN, "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")

CiState = Literal["none", "pending", "passed", "failed"]
ReviewState = Literal["none", "approved", "changes_requested"]


class ForgeComment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A comment on a pull request: on some lines, on the whole, or the text of a review."""

    id: str  # unique among the pull request's comments of all kinds
    author: str
    text: str
    may_write: bool = False  # its author has write access; nobody else's text may reach an agent
    asks_nothing: bool = False  # it is the text of an approval, or was marked as resolved
    path: str = ""
    line: int = 0
    last_line: int = 0  # of a range
    is_removed: bool = False  # the lines are those that the change removes
    commit: str = ""  # at which the lines have these numbers, if the forge tells
    thread: str = ""  # the id under which a reply joins it, if the forge has threads


class FailedJob(Struct, frozen=True, kw_only=True):
    """One check of the forge's CI that has failed."""

    name: str
    url: str = ""
    summary: str = ""
    id: str = ""  # what its forge needs in order to get its log


class PullRequestStatus(Struct, frozen=True, kw_only=True):
    """What the forge says of a pull request."""

    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    head: str
    base: str  # the branch into which it is to be merged
    body: str = ""  # never stored
    merged_as: str = ""  # the commit that the merge made
    version: str = ""  # changes when its comments or reviews may have
    ci: CiState = "none"  # of `head`
    failed_jobs: tuple[FailedJob, ...] = ()
    review: ReviewState = "none"
    comments: tuple[ForgeComment, ...] = ()  # oldest first
    has_conflict: bool = False  # with `base`; loop-tui works this out with git


class PushedWork(Struct, frozen=True):
    """Checked work as it is on a pull request's branch."""

    run: str
    onto: str  # the commit on which it was checked
    head: str
    claim: str | None = None  # a digest of the done claim that comes with it


class PullRequest(Struct, frozen=True, kw_only=True):
    """What loop-tui has done about a worker's pull request. Each step is recorded, so a crash repeats none."""

    key: str  # in its body, by which it is found if a crash has lost its number
    branch: str
    base: str  # the base, or the branch of the pull request on which it is stacked
    number: int = 0  # 0 until it is known to be open
    pushed: PushedWork | None = None
    pushing: PushedWork | None = None  # from just before a push until that is known to have succeeded
    pushed_before: PushedWork | None = None  # what `pushed` replaced; a merge may have come between the two
    has_other_commits: bool = False  # a person has pushed to the branch, so its history is never rewritten
    is_withdrawn: bool = False  # its work was rejected or skipped, so it is to be closed
    ci_repairs: int = 0
    repaired_head: str = ""  # the latest head whose failed CI went back to the agent
    revised_head: str = ""  # the head that was last sent back, for any reason
    taken_comments: tuple[str, ...] = ()  # the ids of those that went to the agent
    unanswered: tuple[str, ...] = ()  # those of them that have no reply yet

    @property
    def pushes(self) -> list[PushedWork]:
        """The versions of the work that the forge may have, newest first."""
        return [each for each in (self.pushing, self.pushed, self.pushed_before) if each]


class MergedPullRequest(Struct, frozen=True):
    """The pull request with which work landed."""

    number: int
    url: str
    commit: str  # that the merge made
    title: str = ""  # of the item that it finishes


def lasting_ci_failure_text(tries: int) -> str:
    return f"CI still fails after {format_count(tries, 'try', 'tries')}"
