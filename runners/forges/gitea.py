"""Gitea, and Forgejo, which has the same interface."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from msgspec import Struct, field

from lanes.model.pull_request import GITEA_TOKEN, CiState, FailedJob, ForgeComment
from runners.forges.address import RepoAddress
from runners.forges.base import ForgeRefused
from runners.forges.http_client import HttpClient
from runners.forges.rest_forge import ForgeReview, Job, Pull, RestForge, Rights, UnvettedComment, User

_STATES: dict[str, CiState] = {"pending": "pending", "failure": "failed", "error": "failed"}  # any other has passed
_MERGE_TRIES, _MERGE_WAIT_SECONDS = 20, 0.5


class _Repository(Struct):
    created_at: datetime
    archived: bool = False
    has_pull_requests: bool = True
    permissions: Rights = field(default_factory=Rights)
    default_merge_style: str = "merge"


class _Team(Struct):
    id: int
    permission: str = ""
    units_map: dict[str, str] | None = None

    @property
    def may_write(self) -> bool:
        on_code = self.units_map.get("repo.code") if self.units_map else self.permission
        return self.permission in ("admin", "owner") or on_code in ("write", "admin", "owner")


class _Status(Struct):
    context: str
    status: str
    description: str = ""
    target_url: str = ""


class _Statuses(Struct):
    statuses: list[_Status] | None = None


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

    def __init__(self, address: RepoAddress, login: Mapping[str, str] = {}, *, is_anonymous: bool = False) -> None:
        token = "" if is_anonymous else {**os.environ, **login}.get(GITEA_TOKEN, "").strip()
        if not (token or is_anonymous):
            raise ForgeRefused(f"there is no login for {address.host}; {HttpClient.login_advice}")
        if not (token.isascii() and token.isprintable()):
            raise ForgeRefused(f"{GITEA_TOKEN} has characters that no token has; {HttpClient.login_advice}")
        super().__init__(HttpClient(address, token))

    def require_access(self) -> str:
        login, repository = self.client.get("/user", User).login, self.get_repository(_Repository)
        if repository.archived or not repository.has_pull_requests:
            raise ForgeRefused(f"{self.client.address} takes no pull requests: it is archived, or has them turned off")
        if not repository.permissions.push:
            raise self.no_write_access(login)
        self._require_write_scopes()
        self.may_write(login)  # raises if the login cannot tell whose comments to obey
        return login

    def _require_write_scopes(self) -> None:
        """Raise if the token may only read. It cannot list its scopes, so it tries to edit what cannot exist."""
        for path in ("pulls/0", "issues/0"):
            try:
                self.client.request("PATCH", path, {})
            except ForgeRefused as refusal:
                if refusal.status == 403:
                    raise

    def may_write(self, login: str) -> bool:
        """Return whether this user has write access.

        The list of assignees, which anyone may read, has all who may write, but also the members of read-only teams.
        If there is such a team, this asks for the members of the teams that may write, which only an owner can list,
        and then for the user's own rights, which do not include a team's.
        """
        teams = self._list_teams()
        if all(team.may_write for team in teams):
            return any(each.login == login for each in self.client.get("assignees", list[User]))
        try:
            members = [self.client.get_all(f"/teams/{team.id}/members", User) for team in teams if team.may_write]
            return any(each.login == login for team in members for each in team) or super().may_write(login)
        except ForgeRefused as refusal:
            if refusal.status not in (403, 404):
                raise
        raise ForgeRefused(
            f"{self.client.address} has a team that may only read, so only an owner of {self.client.address.owner} can "
            f"tell whose comments to obey; set {GITEA_TOKEN} to an owner's token with the scope read:organization"
        )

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

    def imported_before(self) -> datetime:
        """Return when the repository was made. An older issue was imported, and has the importer as its author."""
        return self.get_repository(_Repository).created_at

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
        with suppress(ForgeRefused):  # older versions and Forgejo lack these calls
            for path in self.workflow_job_paths(commit):
                for each in self.client.get_all_within(path, _WorkflowJobs, lambda page: page.jobs):
                    if each.html_url.endswith(job.url):
                        return self.read_log(f"actions/jobs/{each.id}/logs")
        return ""

    def list_line_comments(self, number: int, reviews: list[ForgeReview]) -> list[UnvettedComment]:
        return [
            UnvettedComment(each.created_at, each.user, _line_comment(each))
            for review in reviews
            if review.comments_count
            for each in self.client.get(f"pulls/{number}/reviews/{review.id}/comments", list[_LineComment])
        ]

    def merge(self, number: int, head: str) -> None:
        """Merge it. Gitea asks for another try while it looks for conflicts after a push, and if it has found one."""
        fields = {"Do": self.get_repository(_Repository).default_merge_style, "head_commit_id": head}
        for _ in range(_MERGE_TRIES):
            try:
                self.client.request("POST", f"pulls/{number}/merge", fields)
                return
            except ForgeRefused as refusal:
                if "try again later" not in (words := str(refusal)).lower():
                    raise
            time.sleep(_MERGE_WAIT_SECONDS)
        raise ForgeRefused(f"{words}. It says so too of a conflict with the base", status=405)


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
