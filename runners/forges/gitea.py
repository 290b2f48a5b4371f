"""Gitea, and Forgejo, which has the same interface."""

import os
import time
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from msgspec import Struct, field

from lanes.model.issue import Issue
from lanes.model.pull_request import GITEA_TOKEN, CiState, FailedJob, ForgeComment
from runners.forges.address import RepoAddress
from runners.forges.base import ForgeRefused
from runners.forges.http_client import HttpClient
from runners.forges.rest_forge import Job, Pull, Remark, RestForge, Review, User

_STATES: dict[str, CiState] = {"pending": "pending", "failure": "failed", "error": "failed"}  # any other has passed
_MERGE_TRIES, _MERGE_WAIT_SECONDS = 20, 0.5


class _Rights(Struct):
    push: bool = False
    admin: bool = False


class _Repository(Struct):
    archived: bool = False
    has_pull_requests: bool = True
    permissions: _Rights = field(default_factory=_Rights)
    default_merge_style: str = "merge"


class _Team(Struct):
    permission: str = ""
    units_map: dict[str, str] | None = None

    @property
    def may_write(self) -> bool:
        return (self.units_map or {}).get("repo.code", self.permission) in ("write", "admin", "owner")


class _Label(Struct):
    name: str


class _Labelled(Struct):
    number: int
    labels: list[_Label]


class _Status(Struct):
    context: str
    status: str
    description: str = ""
    target_url: str = ""


class _Statuses(Struct):
    statuses: list[_Status] | None = None


class _WorkflowRun(Struct):
    id: int


class _WorkflowRuns(Struct):
    workflow_runs: list[_WorkflowRun]


class _WorkflowJob(Struct):
    id: int
    html_url: str


class _WorkflowJobs(Struct):
    jobs: list[_WorkflowJob]


class _LineComment(Struct):
    id: int
    body: str
    path: str
    created_at: datetime
    user: User | None = None
    resolver: User | None = None
    position: int = 0  # the line in the new file
    original_position: int = 0  # the line in the old one


class Gitea(RestForge):
    """A repository on Gitea or Forgejo."""

    def __init__(self, address: RepoAddress, *, is_anonymous: bool = False) -> None:
        token = "" if is_anonymous else os.environ.get(GITEA_TOKEN, "").strip()
        if not (token or is_anonymous):
            raise ForgeRefused(f"there is no login for {address.host}; {HttpClient.login_advice}")
        if not (token.isascii() and token.isprintable()):
            raise ForgeRefused(f"{GITEA_TOKEN} has characters that no token has; {HttpClient.login_advice}")
        super().__init__(HttpClient(address, token))

    def require_access(self) -> str:
        login, repository = self.client.get("/user", User).login, self._repository
        if repository.archived or not repository.has_pull_requests:
            raise ForgeRefused(f"{self.client.address} takes no pull requests: it is archived, or has them turned off")
        if not repository.permissions.push:
            raise self.no_write_access(login)
        self.may_write(login)  # raises if the login cannot tell whose comments to obey
        return login

    @cached_property
    def _repository(self) -> _Repository:
        return self.get_repository(_Repository)

    def may_write(self, login: str) -> bool:
        """Return whether this user has write access.

        Gitea tells a user's rights only to an admin. Others can list who may be assigned, which is those with write
        access and the members of any team that may read pull requests.
        """
        if self._repository.permissions.admin:
            return super().may_write(login)
        if not all(team.may_write for team in self._list_teams()):
            raise ForgeRefused(
                f"only an admin of {self.client.address} can tell who may write to it, and so whose comments to obey; "
                f"set {GITEA_TOKEN} to an admin's token"
            )
        return any(each.login == login for each in self.client.get("assignees", list[User]))

    def _list_teams(self) -> list[_Team]:
        try:
            return self.client.get("teams", list[_Team])
        except ForgeRefused as refusal:
            if refusal.status == 405:  # its owner is a person
                return []
            raise

    def find_pull_request(self, branch: str, mark: str) -> int | None:
        """Look through the open pull requests, and the latest closed ones. Gitea cannot list those of one branch."""
        closed = self.client.get("pulls", list[Pull], state="closed", sort="recentupdate", **self.client.page_size)
        pulls = (each for each in (*self.client.get_all("pulls", Pull, state="open"), *closed) if each.is_own_branch)
        ours = (
            each for each in pulls if mark in (each.body or "") or (each.state == "open" and each.head.ref == branch)
        )
        return next((each.number for each in ours), None)

    def list_issues(self, label: str) -> list[Issue]:
        """Return the issues that really have the label. For a label that it does not know, Gitea lists them all."""
        listed = self.client.get_all("issues", _Labelled, state="open", type="issues", labels=label)
        labelled = {each.number for each in listed if _Label(label) in each.labels}
        return [each for each in super().list_issues(label) if each.number in labelled] if labelled else []

    def list_jobs(self, commit: str) -> list[Job]:
        statuses = self.client.get_all_within(f"commits/{commit}/status", _Statuses, lambda page: page.statuses or [])
        return [
            Job(
                _STATES.get(each.status, "passed"),
                FailedJob(name=each.context, url=each.target_url, summary=each.description),
            )
            for each in statuses
        ]

    def read_job_log(self, commit: str, job: FailedJob) -> str:
        if "/actions/runs/" not in job.url:  # another CI has set the status
            return ""
        get = self.client.get_all_within
        with suppress(ForgeRefused):  # older versions and Forgejo lack these calls
            for run in get("actions/runs", _WorkflowRuns, lambda page: page.workflow_runs, head_sha=commit):
                for each in get(f"actions/runs/{run.id}/jobs", _WorkflowJobs, lambda page: page.jobs):
                    if each.html_url.endswith(job.url):
                        return self.read_log(f"actions/jobs/{each.id}/logs")
        return ""

    def list_line_comments(self, number: int, reviews: list[Review]) -> list[Remark]:
        return [
            Remark(each.created_at, each.user, _line_comment(each))
            for review in reviews
            if review.comments_count
            for each in self.client.get(f"pulls/{number}/reviews/{review.id}/comments", list[_LineComment])
        ]

    def merge(self, number: int, head: str) -> None:
        """Merge it. For some seconds after any push, Gitea is still looking for conflicts and asks for another try."""
        fields = {"Do": self._repository.default_merge_style, "head_commit_id": head}
        for tries_left in reversed(range(_MERGE_TRIES)):
            try:
                self.client.request("POST", f"pulls/{number}/merge", fields)
                return
            except ForgeRefused as refusal:
                if not (tries_left and "try again later" in str(refusal).lower()):
                    raise
            time.sleep(_MERGE_WAIT_SECONDS)


def _line_comment(comment: _LineComment) -> ForgeComment:
    return ForgeComment(
        id=f"line-{comment.id}",
        author="",
        text=comment.body,
        asks_nothing=comment.resolver is not None,
        path=comment.path,
        line=comment.position or comment.original_position,
        is_removed=not comment.position,
    )
