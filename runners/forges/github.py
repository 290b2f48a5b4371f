"""GitHub and GitHub Enterprise."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime

from msgspec import Struct, field

from lanes.model.pull_request import CiState, FailedJob, ForgeComment
from runners.forges.address import RepoAddress
from runners.forges.base import ForgeRefused
from runners.forges.gh_client import GhClient
from runners.forges.rest_forge import ForgeReview, Job, Pull, RestForge, Rights, UnvettedComment, User

_STATUS_STATES: dict[str, CiState] = {"success": "passed", "failure": "failed", "error": "failed"}
# A check that was cancelled, or that waits for an approval, says nothing about the code.
_CONCLUSIONS: dict[str | None, CiState] = {
    "success": "passed",
    "neutral": "passed",
    "skipped": "passed",
    "failure": "failed",
    "timed_out": "failed",
}


class _Repository(Struct):
    archived: bool = False
    permissions: Rights = field(default_factory=Rights)
    allow_squash_merge: bool = True
    allow_merge_commit: bool = True


class _Status(Struct):
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None


class _Statuses(Struct):
    statuses: list[_Status]


class _Output(Struct):
    title: str | None = None
    summary: str | None = None


class _CheckRun(Struct):
    id: int
    name: str
    output: _Output
    conclusion: str | None = None
    html_url: str | None = None


class _CheckRuns(Struct):
    check_runs: list[_CheckRun]


class _WorkflowJob(Struct):
    id: int
    name: str
    check_run_url: str
    conclusion: str | None = None
    html_url: str | None = None

    @property
    def check_run_id(self) -> str:
        return self.check_run_url.rpartition("/")[2]


class _WorkflowJobs(Struct):
    jobs: list[_WorkflowJob]


class _LineComment(Struct):
    id: int
    body: str
    path: str
    created_at: datetime
    original_commit_id: str
    user: User | None = None
    pull_request_review_id: int | None = None
    in_reply_to_id: int | None = None
    original_line: int | None = None
    original_start_line: int | None = None
    side: str = "RIGHT"


class GitHub(RestForge):
    """A repository on GitHub."""

    def __init__(self, address: RepoAddress, login: Mapping[str, str] = {}) -> None:
        super().__init__(GhClient(address, login))

    def require_access(self) -> str:
        repository = self.get_repository(_Repository)
        if repository.archived:
            raise ForgeRefused(f"{self.client.address} is archived, so it takes no pull requests")
        try:
            reply = self.client.request("GET", "/user")
        except ForgeRefused as refusal:
            if refusal.status == 403:  # an app's token has no user, and GitHub does not tell its rights
                return "an app's token"
            raise
        login, scopes = self.client.decode(reply, User).login, reply.headers.get("x-oauth-scopes")
        if not repository.permissions.push:
            raise self.no_write_access(login)
        if scopes is not None and not {"repo", "public_repo"} & {*scopes.replace(",", " ").split()}:  # a classic token
            raise ForgeRefused(f"the token of {login} lacks the scope `repo`; {self.client.login_advice}")
        return login

    def find_pull_request(self, branch: str, mark: str) -> int | None:
        pulls = self.client.get_all("pulls", Pull, state="all", head=f"{self.client.address.owner}:{branch}")
        return next((each.number for each in pulls if mark in (each.body or "") or each.state == "open"), None)

    def list_jobs(self, commit: str) -> list[Job]:
        statuses = self.client.get_all_within(f"commits/{commit}/status", _Statuses, lambda page: page.statuses)
        return [*map(_job_of_status, statuses), *self._list_checks(commit)]

    def _list_checks(self, commit: str) -> list[Job]:
        """Return the check runs. A token that may not read those, such as a fine-grained one, gets those of Actions."""
        try:
            runs = self.client.get_all_within(f"commits/{commit}/check-runs", _CheckRuns, lambda page: page.check_runs)
        except ForgeRefused as refusal:
            if refusal.status != 403:
                raise
            return [*map(_job_of_workflow_job, self._workflow_jobs(commit))]
        return [*map(_job_of_check_run, runs)]

    def _workflow_jobs(self, commit: str) -> Iterator[_WorkflowJob]:
        for path in self.workflow_job_paths(commit):
            yield from self.client.get_all_within(path, _WorkflowJobs, lambda page: page.jobs)

    def read_job_log(self, commit: str, job: FailedJob) -> str:
        with suppress(ForgeRefused):  # the login may not read Actions
            for each in self._workflow_jobs(commit) if job.id else ():
                if each.check_run_id == job.id:
                    return self.read_log(f"actions/jobs/{each.id}/logs")
        return ""

    def list_line_comments(self, number: int, reviews: list[ForgeReview]) -> list[UnvettedComment]:
        submitted = {each.id for each in reviews}
        return [
            UnvettedComment(each.created_at, each.user, _line_comment(each))
            for each in self.client.get_all(f"pulls/{number}/comments", _LineComment)
            if each.pull_request_review_id in submitted
        ]

    def reply(self, number: int, comment: ForgeComment, text: str) -> None:
        if comment.thread:
            self.client.request("POST", f"pulls/{number}/comments/{comment.thread}/replies", {"body": text})
        else:
            super().reply(number, comment, text)

    def merge(self, number: int, head: str) -> None:
        allowed = self.get_repository(_Repository)
        method = "squash" if allowed.allow_squash_merge else "merge" if allowed.allow_merge_commit else "rebase"
        self.client.request("PUT", f"pulls/{number}/merge", {"sha": head, "merge_method": method})


def _job_of_status(status: _Status) -> Job:
    details = FailedJob(name=status.context, url=status.target_url or "", summary=status.description or "")
    return Job(_STATUS_STATES.get(status.state, "pending"), details)


def _job_of_check_run(run: _CheckRun) -> Job:
    summary = ": ".join(filter(None, (run.output.title, run.output.summary)))
    details = FailedJob(name=run.name, url=run.html_url or "", summary=summary[:1000], id=str(run.id))
    return Job(_CONCLUSIONS.get(run.conclusion, "pending"), details)


def _job_of_workflow_job(job: _WorkflowJob) -> Job:
    details = FailedJob(name=job.name, url=job.html_url or "", id=job.check_run_id)
    return Job(_CONCLUSIONS.get(job.conclusion, "pending"), details)


def _line_comment(comment: _LineComment) -> ForgeComment:
    last = comment.original_line or 0  # none, if it is about the whole file
    return ForgeComment(
        id=f"line-{comment.id}",
        author="",
        text=comment.body,
        path=comment.path,
        line=comment.original_start_line or last,
        last_line=last if comment.original_start_line else 0,
        is_removed=comment.side == "LEFT",
        commit=comment.original_commit_id,
        thread=str(comment.in_reply_to_id or comment.id),
    )
