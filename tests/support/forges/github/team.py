"""A team whose repository is on the stand-in for GitHub."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.forges.base import BOT, MAINTAINER, Pull, Team
from tests.support.forges.github.api import SITE
from tests.support.forges.github.repository import Repository
from tests.support.forges.github.server import GitHubServer, token_of
from tests.support.programs import require


def actions_log(output, *, passed):
    """Return a job's log as Actions writes it: with times and colours, and with the clean-up after the error."""
    lines = [
        "##[group]Run make test",
        "\x1b[36;1mmake test\x1b[0m",
        "##[endgroup]",
        *(f"\x1b[31m{line}\x1b[0m" for line in output.splitlines()),
        *([] if passed else ["##[error]Process completed with exit code 1."]),
        "Post job cleanup.",
    ]
    return "\ufeff" + "".join(f"2026-01-01T00:00:00.1234567Z {line}\n" for line in lines)


class GitHubTeam(Team):
    """The project's repository on a stand-in of its own, which is `server`. That ends with the ExitStack `stack`.

    `origin` has an address on github.com, for which git takes the bare repository and gh takes the socket.
    """

    def __init__(self, project, stack):
        super().__init__(project)
        gh, home = require("gh"), Path(project.env["HOME"])
        self.server = stack.enter_context(GitHubServer(Repository(project.folder / "github.git", project.root)))
        project.git("config", "--global", f"url.{self.git_url}.insteadOf", f"{SITE}.git")
        project.git("remote", "add", "origin", f"{SITE}.git")
        project.env |= {
            "PATH": f"{Path(gh).parent}{os.pathsep}{project.env['PATH']}",
            "GH_CONFIG_DIR": str(home / ".config/gh"),
            "GH_TOKEN": token_of(BOT),
            "GH_TELEMETRY": "0",
            "GOGC": "off",  # each call of gh then takes a sixth less CPU
            "GH_NO_UPDATE_NOTIFIER": "1",
        }
        subprocess.run([gh, "config", "set", "http_unix_socket", self.server.socket], env=project.env, check=True)
        project.configure(land="pr", poll_every=0.5)

    @contextmanager
    def repository(self):
        """Give the Repository, up to date with all pushes. No request is carried out meanwhile."""
        with self.server.lock:
            self.server.repository.follow_pushes()
            yield self.server.repository

    @property
    def git_url(self):
        return str(self.server.repository.folder)

    def pulls(self):
        with self.repository() as repo:
            return [
                Pull(it.number, it.title, it.body, it.branch, it.base, it.head, "merged" if it.merged_as else it.state)
                for it in repo.pulls()
            ]

    def report_ci(self, pull, *, passed, output="", job="tests"):
        with self.repository() as repo:
            repo.add_job(pull.head, job, "success" if passed else "failure", actions_log(output, passed=passed))

    def comment(self, pull, text, *, by=MAINTAINER, path="", line=0):
        with self.repository() as repo:
            if path:
                repo.review(repo.pull(pull.number), by, "COMMENTED", lines=[(path, line, text)])
            else:
                repo.comment(repo.pull(pull.number), by, text)

    def comments(self, pull, *, by=BOT):
        with self.repository() as repo:
            found = repo.pull(pull.number)
            return [each.body for each in (*found.comments, *found.line_comments) if each.author == by]

    def approve(self, pull):
        with self.repository() as repo:
            repo.review(repo.pull(pull.number), MAINTAINER, "APPROVED", "Looks good")

    def require_approval(self):
        self.server.repository.needs_approval = True

    def merge(self, pull, style="squash", *, delete_branch=False):
        with self.repository() as repo:
            repo.merge(repo.pull(pull.number), style)
            if delete_branch:
                repo.delete_merged_branch(repo.pull(pull.number))

    def close(self, pull):
        with self.repository() as repo:
            repo.edit_pull(repo.pull(pull.number), state="closed")

    def open_issue(self, title, body="", *, by=MAINTAINER, label="loop"):
        with self.repository() as repo:
            return repo.open_issue(by, title, body, [label]).number

    def is_issue_open(self, number):
        with self.repository() as repo:
            return repo.issue(number).state == "open"

    def push_to_main(self, files):
        return self.push("main", files)
