"""What GitHub keeps for one repository, and its rules. The branches are in a real bare repository."""

import itertools
import os
import re
import subprocess
import time
from dataclasses import dataclass, field

from tests.support.forges.base import BOT, MAINTAINER, STRANGER

OWNER, NAME = MAINTAINER, "shop"
_CLOSING_KEYWORD = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)\b", re.IGNORECASE)
_CODE = re.compile(r"^(`{3,}).*?^\1|`[^`\n]*`|<!--.*?-->", re.MULTILINE | re.DOTALL)
# A push to a folder has no login, so the maintainer is told by the commit.
_PROTECTION = """\
#!/bin/sh
[ "$1" != refs/heads/main ] || [ "$(git log -1 --format=%ce "$3")" = maintainer@example.com ] || {
    echo "error: GH006: Protected branch update failed for refs/heads/main." >&2
    echo "error: Changes must be made through a pull request." >&2
    exit 1
}
"""


class Refusal(Exception):
    """GitHub's answer to something that it does not do."""

    def __init__(self, status, message, *details):
        super().__init__(message, *details)
        self.status, self.message, self.details = status, message, details


@dataclass
class Comment:
    id: int
    author: str | None  # None if the account was deleted
    body: str
    at: int
    review: "Review | None" = None  # this and the rest are for a comment on a line
    path: str = ""
    line: int = 0
    commit: str = ""
    reply_to: int | None = None


@dataclass
class Review:
    id: int
    author: str | None
    state: str
    body: str
    at: int


@dataclass
class Issue:
    number: int
    author: str | None
    title: str
    body: str
    updated_at: int
    state: str = "open"
    labels: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)


@dataclass(kw_only=True)
class PullRequest(Issue):
    branch: str
    base: str
    head: str
    merged_as: str | None = None
    reviews: list[Review] = field(default_factory=list)
    line_comments: list[Comment] = field(default_factory=list)


@dataclass
class Job:
    """A job of GitHub Actions. It has a workflow run and a check run of its own, with the next two ids."""

    id: int
    commit: str
    name: str
    conclusion: str | None
    log: str | None  # None once it has expired


class Repository:
    """The repository OWNER/NAME. Its methods raise Refusal as GitHub would."""

    def __init__(self, folder, source):
        self.folder, self._ids, self.branches = folder, itertools.count(1000, 3), {}
        self.rights = {MAINTAINER: "admin", BOT: "write", STRANGER: "read"}
        self.issues, self.jobs, self.statuses = {}, [], {}  # statuses: {commit: {context: (state, description)}}
        self.merge_methods, self.needs_approval, self.is_archived = {"squash", "merge", "rebase"}, False, False
        self.seconds_ahead = 0  # lets a test pass time
        folder.mkdir()
        self._git("clone", "--quiet", "--bare", "--template=", "--config=receive.autogc=false", str(source), ".")
        (folder / "hooks").mkdir(exist_ok=True)
        (folder / "hooks/update").write_text(_PROTECTION)
        (folder / "hooks/update").chmod(0o755)

    def _git(self, *args, may_fail=False):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        argv = ["git", "-c", "user.name=GitHub", "-c", "user.email=noreply@example.com", *args]
        done = subprocess.run(argv, cwd=self.folder, env=env, capture_output=True, text=True)
        assert may_fail or not done.returncode, done.stderr
        return None if done.returncode else done.stdout.strip()

    def now(self):
        return int(time.time() + self.seconds_ahead)

    def pulls(self, state="all"):
        return [each for each in self.issues.values() if isinstance(each, PullRequest) and state in ("all", each.state)]

    def issue(self, number, kind=Issue):
        if not isinstance(found := self.issues.get(number), kind):
            raise Refusal(404, "Not Found")
        return found

    def pull(self, number):
        return self.issue(number, PullRequest)

    def _change(self, issue, **fields):
        vars(issue).update(fields, updated_at=self.now())

    def _contains(self, commit, other):
        return self._git("merge-base", "--is-ancestor", other, commit, may_fail=True) is not None

    def follow_pushes(self):
        """Bring the open pull requests up to date with the branches."""
        rows = self._git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads").splitlines()
        before, self.branches = self.branches, dict(map(str.split, rows))
        for pull in self.pulls("open"):
            head, base = self.branches.get(pull.branch), self.branches.get(pull.base)
            if not (head and base):
                self._change(pull, state="closed")
            elif head != pull.head:
                self._git("update-ref", f"refs/pull/{pull.number}/head", head)
                self._change(pull, head=head, state="closed" if self._contains(base, head) else "open")
            elif base != before.get(pull.base) and self._contains(base, head):
                self._change(pull, state="closed", merged_as=head)

    def open_issue(self, author, title, body, labels):
        number = len(self.issues) + 1
        self.issues[number] = Issue(number, author, title, body, self.now(), labels=labels)
        return self.issues[number]

    def open_pull(self, author, head, base, title, body=""):
        branch, number = head.removeprefix(f"{OWNER}:"), len(self.issues) + 1
        self._require_valid(branch, base, body)
        ends = {"branch": branch, "base": base, "head": self.branches[branch]}
        self.issues[number] = PullRequest(number, author, title, body, self.now(), **ends)
        self._git("update-ref", f"refs/pull/{number}/head", self.branches[branch])
        return self.issues[number]

    def _require_valid(self, branch, base, body):
        if missing := {branch, base} - self.branches.keys():
            raise Refusal(422, "Validation Failed", f"There is no branch {missing.pop()}")
        if any((each.branch, each.base) == (branch, base) for each in self.pulls("open")):
            raise Refusal(422, "Validation Failed", f"A pull request already exists for {OWNER}:{branch}.")
        if self._contains(self.branches[base], self.branches[branch]):
            raise Refusal(422, "Validation Failed", f"No commits between {base} and {branch}")
        if len(body) > 65536:
            raise Refusal(422, "Validation Failed", "body is too long (maximum is 65536 characters)")

    def edit_pull(self, pull, **fields):
        base, state = fields.get("base", pull.base), fields.get("state", pull.state)
        if base != pull.base and pull.state != "open":
            raise Refusal(422, "Validation Failed", "Cannot change the base branch of a closed pull request.")
        if state == "open" and pull.merged_as:
            raise Refusal(422, "Validation Failed", "state cannot be changed. The pull request has been merged.")
        if base != pull.base or (pull.state, state) == ("closed", "open"):
            self._require_valid(pull.branch, base, fields.get("body", pull.body))
        self._change(pull, **fields)

    def comment(self, issue, author, body):
        issue.comments.append(Comment(next(self._ids), author, body, self.now()))
        self._change(issue)
        return issue.comments[-1]

    def review(self, pull, author, state, body="", lines=(), reply_to=None):
        """Add a review, or submit the author's pending one. `lines` has a (path, line, text) for each comment."""
        review = next((each for each in pull.reviews if (each.author, each.state) == (author, "PENDING")), None)
        if review is None:
            pull.reviews.append(review := Review(next(self._ids), author, state, body, 0))
        review.state, review.body, review.at = state, body, self.now()
        for path, line, text in lines:
            place = (path, line, pull.head, reply_to)
            pull.line_comments.append(Comment(next(self._ids), author, text, self.now(), review, *place))
        if state != "PENDING":
            self._change(pull)

    def reply(self, pull, author, comment_id, body):
        """Reply in a thread, which only its first comment names. GitHub makes a review without text for a reply."""
        first = next((each for each in pull.line_comments if each.id == comment_id and not each.reply_to), None)
        if first is None:
            raise Refusal(404, "Not Found")
        self.review(pull, author, "COMMENTED", lines=[(first.path, first.line, body)], reply_to=first.id)
        return pull.line_comments[-1]

    def add_job(self, commit, name, conclusion, log):
        """Add a job's result, in place of that of an earlier try."""
        self.jobs = [each for each in self.jobs if (each.commit, each.name) != (commit, name)]
        self.jobs.append(Job(next(self._ids), commit, name, conclusion, log))

    def merge(self, pull, method="merge", head=None):
        if pull.state != "open":
            raise Refusal(405, "Pull Request is not mergeable")
        if head not in (None, pull.head):
            raise Refusal(409, "Head branch was modified. Review and try the merge again.")
        if method not in self.merge_methods:
            raise Refusal(405, f"{method.title()} merges are not allowed on this repository.")
        approvers = (each.author for each in pull.reviews if each.state == "APPROVED")
        if pull.base == "main" and self.needs_approval and not any(map(self.may_write, approvers)):
            raise Refusal(405, "At least 1 approving review is required by reviewers with write access.")
        old = self.branches[pull.base]
        new = self._rebased(pull, old) if method == "rebase" else self._merged(pull, old, method)
        self._git("update-ref", f"refs/heads/{pull.base}", new, old)
        self._change(pull, state="closed", merged_as=new)
        if pull.base == "main":  # keywords count only in the default branch
            text = _CODE.sub("", pull.body) + "\n" + self._git("log", "--format=%B", f"{old}..{new}")
            for number in {*map(int, _CLOSING_KEYWORD.findall(text))} & self.issues.keys():
                self._change(self.issues[number], state="closed")
        self.follow_pushes()

    def may_write(self, login):
        return self.rights.get(login) in ("write", "admin")

    def _merged_tree(self, ours, theirs):
        if (tree := self._git("merge-tree", "--write-tree", ours, theirs, may_fail=True)) is None:
            raise Refusal(405, "Pull Request is not mergeable")
        return tree

    def _merged(self, pull, tip, method):
        if method == "squash":
            messages = self._git("log", "--reverse", "--format=* %B", f"{tip}..{pull.head}")
            rest = ("-m", f"{pull.title} (#{pull.number})\n\n{messages}")
        else:
            rest = ("-p", pull.head, "-m", f"Merge pull request #{pull.number} from {OWNER}/{pull.branch}")
        return self._git("commit-tree", self._merged_tree(tip, pull.head), "-p", tip, *rest)

    def _rebased(self, pull, tip):
        """Copy each commit onto the tip. GitHub does so even if they are there already."""
        for commit in self._git("rev-list", "--reverse", "--no-merges", f"{tip}..{pull.head}").split():
            sibling = self._git("commit-tree", f"{tip}^{{tree}}", "-p", f"{commit}^", "-m", "The tip's files")
            message = self._git("log", "-1", "--format=%B", commit)
            tip = self._git("commit-tree", self._merged_tree(sibling, commit), "-p", tip, "-m", message)
        return tip

    def delete_merged_branch(self, pull):
        """Do as the "Delete branch" button does, which moves the pull requests on it. A deletion by git closes them."""
        for each in self.pulls("open"):
            if each.base == pull.branch:
                self._change(each, base=pull.base)
        self._git("update-ref", "-d", f"refs/heads/{pull.branch}")
        self.follow_pushes()
