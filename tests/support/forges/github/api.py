"""GitHub's REST operations, as far as loop-tui calls them. Replies have only the fields that mean something here."""

import re
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import unquote

from tests.support.forges.github.description import Violation
from tests.support.forges.github.repository import NAME, OWNER, PullRequest, Refusal

SITE, API = f"https://github.com/{OWNER}/{NAME}", f"https://api.github.com/repos/{OWNER}/{NAME}"
LOG_HOST = "logs.example.invalid"
_REPO = "/repos/{owner}/{repo}"
_ROUTES = []


class Rows(NamedTuple):
    """A list, of which the server sends one page: by itself, or as the field `name` beside the `others`."""

    rows: list
    name: str = ""
    others: dict | None = None


class Redirect(NamedTuple):
    url: str


def _route(method, template):
    pattern = re.compile(re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", template.replace("{branch}", "(?P<branch>.+)")))

    def register(function):
        _ROUTES.append((method, template, pattern, function))
        return function

    return register


def find_route(method, path):
    """Return the path's template in the description, its parameters, and the method of Api that answers it."""
    for own_method, template, pattern, function in _ROUTES:
        if own_method == method and (found := pattern.fullmatch(path)):
            return template, {name: unquote(text) for name, text in found.groupdict().items()}, function
    raise Violation("the stand-in has no such operation")


class Api:
    """The operations for one login. Each takes its parameters and the fields of its body by their names."""

    def __init__(self, repository, login):
        self._repo, self._login = repository, login

    def _require_write_access(self, message="Must have push access"):
        if not self._repo.may_write(self._login):
            raise Refusal(403, message)
        return self._repo

    @_route("GET", "/user")
    def get_user(self):
        if self._login.endswith("[bot]"):
            raise Refusal(403, "Resource not accessible by integration")
        return _user(self._login)

    @_route("GET", _REPO)
    def get_repository(self):
        repo = self._repo
        may_push = repo.may_write(self._login) and not self._login.endswith("[bot]")  # an app's rights are not told
        return {
            "name": NAME,
            "full_name": f"{OWNER}/{NAME}",
            "owner": _user(OWNER),
            "default_branch": "main",
            "archived": repo.is_archived,
            "permissions": {"admin": repo.rights[self._login] == "admin", "push": may_push, "pull": True},
            "allow_squash_merge": "squash" in repo.merge_methods,
            "allow_merge_commit": "merge" in repo.merge_methods,
            "allow_rebase_merge": "rebase" in repo.merge_methods,
        }

    @_route("GET", _REPO + "/branches/{branch}")
    def get_branch(self, branch):
        if branch not in self._repo.branches:
            raise Refusal(404, "Branch not found")
        return {"name": branch, "commit": {"sha": self._repo.branches[branch]}, "protected": branch == "main"}

    @_route("GET", _REPO + "/collaborators/{username}/permission")
    def get_permission(self, username):
        rights = self._require_write_access("Must have push access to view collaborator permission.").rights
        if username not in rights:
            raise Refusal(404, f"{username} is not a user")
        return {"permission": rights[username], "role_name": rights[username]}

    @_route("GET", _REPO + "/pulls")
    def list_pulls(self, state="open", head=""):
        pulls = (each for each in self._repo.pulls(state) if ":" not in head or head == f"{OWNER}:{each.branch}")
        return Rows([self._listed_pull(each) for each in pulls][::-1])

    @_route("POST", _REPO + "/pulls")
    def open_pull(self, head, base, title, body=""):
        return self.get_pull(self._require_write_access().open_pull(self._login, head, base, title, body).number)

    @_route("GET", _REPO + "/pulls/{pull_number}")
    def get_pull(self, pull_number):
        pull = self._repo.pull(pull_number)
        return self._listed_pull(pull) | {"merged": bool(pull.merged_as), "mergeable_state": "unknown"}

    def _listed_pull(self, pull):
        return _issue(pull) | {
            "head": {"ref": pull.branch, "label": f"{OWNER}:{pull.branch}", "sha": pull.head},
            "base": {"ref": pull.base, "label": f"{OWNER}:{pull.base}", "sha": self._repo.branches.get(pull.base, "")},
            "merged_at": pull.merged_as and _time(pull.updated_at),
            "merge_commit_sha": pull.merged_as or "f" * 40,  # until the merge, that of a trial merge
        }

    @_route("PATCH", _REPO + "/pulls/{pull_number}")
    def edit_pull(self, pull_number, **fields):
        self._require_write_access().edit_pull(self._repo.pull(pull_number), **fields)
        return self.get_pull(pull_number)

    @_route("PUT", _REPO + "/pulls/{pull_number}/merge")
    def merge(self, pull_number, sha=None, merge_method="merge"):
        self._require_write_access().merge(pull := self._repo.pull(pull_number), merge_method, sha)
        return {"sha": pull.merged_as, "merged": True, "message": "Pull Request successfully merged"}

    def _may_see(self, review):
        return review.state != "PENDING" or review.author == self._login

    @_route("GET", _REPO + "/pulls/{pull_number}/reviews")
    def list_reviews(self, pull_number):
        return Rows([_review(each) for each in self._repo.pull(pull_number).reviews if self._may_see(each)])

    @_route("GET", _REPO + "/pulls/{pull_number}/comments")
    def list_line_comments(self, pull_number):
        comments = self._repo.pull(pull_number).line_comments
        return Rows([_line_comment(each) for each in comments if self._may_see(each.review)])

    @_route("POST", _REPO + "/pulls/{pull_number}/comments/{comment_id}/replies")
    def reply(self, pull_number, comment_id, body):
        return _line_comment(self._repo.reply(self._repo.pull(pull_number), self._login, comment_id, body))

    @_route("GET", _REPO + "/issues")
    def list_issues(self, state="open", labels=""):
        wanted = {each.strip().lower() for each in labels.split(",") if each}
        return Rows(
            [
                _issue(each) | ({"pull_request": {}} if isinstance(each, PullRequest) else {})
                for each in reversed(self._repo.issues.values())
                if state in ("all", each.state) and wanted <= {*map(str.lower, each.labels)}
            ]
        )

    @_route("GET", _REPO + "/issues/{issue_number}/comments")
    def list_comments(self, issue_number):
        return Rows([_comment(each) for each in self._repo.issue(issue_number).comments])

    @_route("POST", _REPO + "/issues/{issue_number}/comments")
    def comment(self, issue_number, body):
        return _comment(self._repo.comment(self._repo.issue(issue_number), self._login, body))

    @_route("GET", _REPO + "/commits/{ref}/status")
    def get_status(self, ref):
        found = self._repo.statuses.get(ref, {})
        rows = [{"context": name, "state": state, "description": text} for name, (state, text) in found.items()]
        states = {each["state"] for each in rows}
        state = "failure" if states & {"failure", "error"} else "success" if states == {"success"} else "pending"
        return Rows(rows, "statuses", {"state": state, "sha": ref})

    @_route("GET", _REPO + "/commits/{ref}/check-runs")
    def list_check_runs(self, ref):
        return Rows([_job(each) | {"id": each.id + 2} for each in self._repo.jobs if each.commit == ref], "check_runs")

    @_route("GET", _REPO + "/actions/runs")
    def list_workflow_runs(self, head_sha):
        runs = [_job(each) | {"id": each.id + 1} for each in self._repo.jobs if each.commit == head_sha]
        return Rows(runs, "workflow_runs")

    @_route("GET", _REPO + "/actions/runs/{run_id}/jobs")
    def list_jobs(self, run_id):
        own = {"run_id": run_id, "check_run_url": f"{API}/check-runs/{run_id + 1}"}
        return Rows([_job(each) | own for each in self._repo.jobs if each.id + 1 == run_id], "jobs")

    @_route("GET", _REPO + "/actions/jobs/{job_id}/logs")
    def get_log(self, job_id):
        if not any(each.id == job_id and each.log is not None for each in self._repo.jobs):
            raise Refusal(404, "Not Found")
        return Redirect(f"https://{LOG_HOST}/{job_id}")


def _time(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _user(login):
    return login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def _issue(issue):
    return {
        "number": issue.number,
        "html_url": f"{SITE}/{'pull' if isinstance(issue, PullRequest) else 'issues'}/{issue.number}",
        "state": issue.state,
        "title": issue.title,
        "body": issue.body or None,
        "user": _user(issue.author),
        "labels": [{"name": each} for each in issue.labels],
        "updated_at": _time(issue.updated_at),
    }


def _comment(comment):
    return {"id": comment.id, "user": _user(comment.author), "body": comment.body, "created_at": _time(comment.at)}


def _line_comment(comment):
    place = {"path": comment.path, "original_line": comment.line, "original_commit_id": comment.commit, "side": "RIGHT"}
    thread = {"in_reply_to_id": comment.reply_to} if comment.reply_to else {}
    return _comment(comment) | place | thread | {"pull_request_review_id": comment.review.id}


def _review(review):
    submitted = {} if review.state == "PENDING" else {"submitted_at": _time(review.at)}
    return {"id": review.id, "user": _user(review.author), "body": review.body, "state": review.state} | submitted


def _job(job):
    return {
        "id": job.id,
        "name": job.name,
        "head_sha": job.commit,
        "status": "completed" if job.conclusion else "in_progress",
        "conclusion": job.conclusion,
        "html_url": f"{SITE}/actions/runs/{job.id + 1}/job/{job.id}",
    }
