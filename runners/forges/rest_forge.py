"""Implements the calls that GitHub's and Gitea's REST interfaces have in common."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct, structs

from lanes.formats.markdown_escape import code_span
from lanes.model.planning.issue import Issue
from lanes.model.pull_request import CiState, FailedJob, ForgeComment, PullRequestStatus, ReviewState
from lanes.util.text import one_line, to_printable
from runners.forges.base import Forge, ForgeRefused
from runners.forges.rest import HttpReply, RestClient, Value

MAX_LOG_BYTES = 1024 * 1024
_LOG_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
_SETTLED_SECONDS = 2  # a pull request's time of change is in whole seconds, so two quick changes may share it


class User(Struct, frozen=True):
    """The author of a comment, a review or an issue."""

    login: str
    type: str = "User"


class Comment(Struct):
    """A comment on the pull request as a whole."""

    id: int
    created_at: datetime
    user: User | None = None  # None if the account was deleted
    body: str | None = None


class ForgeReview(Struct):
    """A review. Its comments on lines are listed apart."""

    id: int
    state: str
    user: User | None = None
    body: str | None = None
    submitted_at: datetime | None = None
    dismissed: bool = False  # Gitea's; GitHub has a state for it
    comments_count: int = 0  # Gitea's


class Branch(Struct):
    """One end of a pull request."""

    ref: str
    sha: str
    repo_id: int | None = None  # Gitea's


class Pull(Struct):
    """A pull request. Lists leave out some of its fields."""

    number: int
    html_url: str
    state: str
    head: Branch
    base: Branch
    updated_at: datetime
    body: str | None = None
    merged: bool = False
    merge_commit_sha: str | None = None

    @property
    def is_own_branch(self) -> bool:
        """Whether it comes from a branch of the repository, and not from a fork."""
        return self.head.repo_id == self.base.repo_id


class Job(NamedTuple):
    """One check of the forge's CI."""

    state: CiState
    details: FailedJob


class UnvettedComment(NamedTuple):
    """A comment of any kind, before its author's rights are known."""

    at: datetime
    user: User | None
    comment: ForgeComment


class Rights(Struct):
    """What the login may do in the repository."""

    push: bool = False


class _WorkflowRun(Struct):
    id: int


class _WorkflowRuns(Struct):
    workflow_runs: list[_WorkflowRun]


class _Label(Struct):
    name: str = ""


class _Issue(Struct):
    number: int
    html_url: str
    title: str
    created_at: datetime
    labels: list[_Label | str] | None = None
    user: User | None = None
    body: str | None = None
    pull_request: dict[str, object] | None = None

    def has_label(self, label: str) -> bool:
        names = (each if isinstance(each, str) else each.name for each in self.labels or ())
        return label.casefold() in map(str.casefold, names)


class _Protection(Struct):
    protected: bool = False


class _Permission(Struct):
    permission: str


class RestForge(Forge):
    """The calls that both forges answer alike."""

    def __init__(self, client: RestClient) -> None:
        self.client = client

    @abstractmethod
    def list_jobs(self, commit: str) -> list[Job]:
        """Return the latest result of each check of the commit."""

    @abstractmethod
    def list_line_comments(self, number: int, reviews: list[ForgeReview]) -> list[UnvettedComment]:
        """Return the comments on lines that belong to these reviews."""

    def get_repository(self, kind: type[Value]) -> Value:
        try:
            return self.client.get("", kind)
        except ForgeRefused as refusal:
            if refusal.status != 404:
                raise
        address = self.client.address
        raise ForgeRefused(f"{address.host} has no {address} that the login may see; {self.client.login_advice}")

    def no_write_access(self, login: str) -> ForgeRefused:
        return ForgeRefused(
            f"{login} may not push to {self.client.address}; ask for write access, or use another login"
        )

    def may_write(self, login: str) -> bool:
        """Return whether this user has write access."""
        try:
            answer = self.client.get(f"collaborators/{quote(login, safe='')}/permission", _Permission)
        except ForgeRefused as refusal:
            if refusal.status == 404:  # there is no such user
                return False
            raise
        return answer.permission in ("write", "admin", "owner")

    def is_protected(self, branch: str) -> bool:
        return self.client.get(f"branches/{quote(branch)}", _Protection).protected

    def open_pull_request(self, branch: str, base: str, title: str, body: str) -> int:
        fields = {"head": branch, "base": base, "title": title, "body": body}
        return self.client.decode(self.client.request("POST", "pulls", fields), Pull).number

    def update_pull_request(self, number: int, *, base: str | None = None, body: str | None = None) -> None:
        fields = {name: value for name, value in (("base", base), ("body", body)) if value is not None}
        self.client.request("PATCH", f"pulls/{number}", fields)

    def close(self, number: int) -> None:
        self.client.request("PATCH", f"pulls/{number}", {"state": "closed"})

    def reply(self, number: int, comment: ForgeComment, text: str) -> None:
        place = f" on {code_span(one_line(f'{comment.path}:{comment.line}'))}" if comment.line else ""
        heading = f"To the comment of {code_span(comment.author)}{place}:"
        self.client.request("POST", f"issues/{number}/comments", {"body": f"{heading}\n\n{text}"})

    def list_issues(self, label: str) -> list[Issue]:
        """Return the issues that really have the label, in any case.

        Both forges split the filter at commas, and Gitea ignores it if it does not know the label.
        """
        listed = self.client.get_all("issues", _Issue, state="open", **({} if "," in label else {"labels": label}))
        issues = {each.number: each for each in listed if each.pull_request is None and each.has_label(label)}
        may_write, imported_before = self._access_checker(), self.imported_before()
        found = []
        for number, each in sorted(issues.items()):
            is_imported = imported_before is not None and each.created_at < imported_before
            author, is_obeyed = (
                ("an unknown author", False) if is_imported else (_name(each.user), may_write(each.user))
            )
            found.append(Issue(number, each.html_url, each.title, each.body or "", author, is_obeyed))
        return found

    def imported_before(self) -> datetime | None:
        """Return the time before which an issue does not name its real author, if there is one."""
        return None

    def read_pull_request(self, number: int, known: PullRequestStatus | None = None) -> PullRequestStatus:
        reply = self.client.request("GET", f"pulls/{number}")
        pull = self.client.decode(reply, Pull)
        status = PullRequestStatus(
            number=number,
            url=pull.html_url,
            state="merged" if pull.merged else "open" if pull.state == "open" else "closed",
            head=pull.head.sha,
            base=pull.base.ref,
            body=(pull.body or "").replace("\r\n", "\n"),
            merged_as=(pull.merge_commit_sha or "") if pull.merged else "",
            version=_version_of(pull, reply),
        )
        if status.state != "open":
            return status
        if known and known.state == "open" and known.version and known.version == status.version:
            review, comments = known.review, known.comments
        else:
            review, comments = self._read_discussion(number)
        jobs = self.list_jobs(status.head)
        failed = tuple(each.details for each in jobs if each.state == "failed")
        return structs.replace(status, ci=_ci_state(jobs), failed_jobs=failed, review=review, comments=comments)

    def workflow_job_paths(self, commit: str) -> list[str]:
        """Return, for each of the commit's workflow runs, the path that lists its jobs."""
        runs = self.client.get_all_within(
            "actions/runs", _WorkflowRuns, lambda page: page.workflow_runs, head_sha=commit
        )
        return [f"actions/runs/{run.id}/jobs" for run in runs]

    def read_log(self, path: str) -> str:
        """Return a job's log as plain text up to its last error, after which only the clean-up comes."""
        try:
            data = self.client.request("GET", path).body[-MAX_LOG_BYTES:]
        except ForgeRefused:  # it has expired, or the login may not read it
            return ""
        text = to_printable(_LOG_TIMESTAMP.sub("", data.decode(errors="replace")))
        before, mark, after = text.rpartition("##[error]")
        return before + mark + after.partition("\n")[0] if mark else text

    def _read_discussion(self, number: int) -> tuple[ReviewState, tuple[ForgeComment, ...]]:
        listed = self.client.get_all(f"pulls/{number}/reviews", ForgeReview)
        reviews = [each for each in listed if each.state != "PENDING"]  # a pending one is its author's draft
        remarks = [
            UnvettedComment(
                each.created_at, each.user, ForgeComment(id=f"comment-{each.id}", author="", text=each.body or "")
            )
            for each in self.client.get_all(f"issues/{number}/comments", Comment)
        ]
        for each in reviews:
            asks_nothing = each.dismissed or each.state in ("APPROVED", "DISMISSED")
            comment = ForgeComment(id=f"review-{each.id}", author="", text=each.body or "", asks_nothing=asks_nothing)
            remarks += [UnvettedComment(each.submitted_at, each.user, comment)] if each.submitted_at else []
        remarks += self.list_line_comments(number, reviews) if reviews else []
        may_write = self._access_checker()
        distinct = {each.comment.id: each for each in remarks}  # a list that changes between its pages repeats rows
        comments = tuple(
            structs.replace(comment, author=_name(user), may_write=may_write(user))
            for _, user, comment in sorted(distinct.values(), key=lambda remark: remark.at)
            if comment.text.strip()
        )
        return _review_state(each for each in reviews if may_write(each.user)), comments

    def _access_checker(self) -> Callable[[User | None], bool]:
        """Return a test for write access that asks once for each user. It is not kept, since access may be revoked."""
        return cache(lambda user: user is not None and user.type != "Bot" and self.may_write(user.login))


def _name(user: User | None) -> str:
    return user.login if user else "a deleted account"


def _version_of(pull: Pull, reply: HttpReply) -> str:
    """Return a value that changes with the comments and reviews, or "" while that cannot be relied on."""
    with suppress(KeyError, TypeError, ValueError):
        if (parsedate_to_datetime(reply.headers["date"]) - pull.updated_at).total_seconds() >= _SETTLED_SECONDS:
            return pull.updated_at.isoformat()
    return ""


def _ci_state(jobs: list[Job]) -> CiState:
    """Return the state of all the checks. One failure decides it, since another check may wait for people for ever."""
    states = {each.state for each in jobs}
    return "failed" if "failed" in states else "pending" if "pending" in states else "passed" if states else "none"


def _review_state(reviews: Iterable[ForgeReview]) -> ReviewState:
    """Return the state that follows from each reviewer's latest approval or request for changes."""
    latest = {
        _name(each.user): "DISMISSED" if each.dismissed else each.state
        for each in reviews
        if each.state in ("APPROVED", "CHANGES_REQUESTED", "REQUEST_CHANGES", "DISMISSED")
    }
    if {"CHANGES_REQUESTED", "REQUEST_CHANGES"} & {*latest.values()}:
        return "changes_requested"
    return "approved" if "APPROVED" in latest.values() else "none"
