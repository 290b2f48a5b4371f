"""A real Gitea on loopback, with throw-away accounts."""

import base64
import getpass
import itertools
import json
import os
import shlex
import socket
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from tests.support.forges.base import BOT, MAINTAINER, STRANGER, Pull, Team
from tests.support.programs import kill_session, require
from tests.support.waiting import wait_for

ADMIN, PASSWORD = "site-admin", "a-dummy-password"
SCOPES = ("write:repository", "write:issue", "read:user", "read:organization")  # those that the manual names
CONFIG = """\
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
; Small pages, so that every test reads lists of several.
MAX_RESPONSE_ITEMS = 3
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron]
ENABLED = false
[log]
LEVEL = Warn
[git.config]
core.hooksPath = {folder}/hooks
fetch.writeCommitGraph = false
maintenance.auto = false
receive.autogc = false
"""
# Each of Gitea's own hooks starts bash twice and Gitea once, which is most of what a push costs. These run the same
# commands, but not for Gitea's internal pushes, for which they do nothing. Its `update` hook only guards refs/pull/.
HOOK = '#!/bin/sh\n[ "$GITEA_INTERNAL_PUSH" = true ] || GOGC=off exec {gitea} hook {name}\n'
PULLS = """
SELECT issue."index", issue.name, content, head_branch, base_branch,
    CASE WHEN has_merged THEN 'merged' WHEN is_closed THEN 'closed' ELSE 'open' END
FROM pull_request JOIN issue ON issue.id = issue_id JOIN repository ON repository.id = repo_id
WHERE owner_name = ? AND repository.name = ? ORDER BY 1
"""


class GiteaServer:
    """A running Gitea, as a context manager."""

    def __init__(self, folder):
        self.folder, self.tokens, self._numbers = folder, {}, itertools.count(1)
        self._argv = [require("gitea"), "--config", str(folder / "app.ini")]
        self._env = {
            "PATH": f"{Path(self._argv[0]).parent}:{os.defpath}",
            "HOME": str(folder),
            "USER": getpass.getuser(),
            "GITEA_WORK_DIR": str(folder),
        }

    def __enter__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        (self.folder / "app.ini").write_text(CONFIG.format(user=self._env["USER"], port=port, folder=self.folder))
        (self.folder / "hooks").mkdir()
        for name in ("pre-receive", "post-receive"):
            (self.folder / "hooks" / name).write_text(HOOK.format(gitea=shlex.join(self._argv), name=name))
            (self.folder / "hooks" / name).chmod(0o755)
        with (self.folder / "web.log").open("wb") as log:
            self._process = subprocess.Popen(
                [*self._argv, "web"], cwd=self.folder, env=self._env, stdout=log, stderr=log, start_new_session=True
            )
        self._started = psutil.Process(self._process.pid).create_time()
        try:
            wait_for(self._answers, lambda: f"Gitea; its log has {(self.folder / 'web.log').read_text()}", 120)
            account = ("--username", ADMIN, "--email", "admin@example.com", "--password", PASSWORD)
            self.run("admin", "user", "create", "--admin", *account, "--must-change-password=false")
            for name in (MAINTAINER, BOT, STRANGER):
                self.add_user(name, SCOPES if name == BOT else ["all"])
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        kill_session(self._process.pid, self._started)
        self._process.wait()

    def run(self, *args):
        """Run a command of Gitea's."""
        done = subprocess.run([*self._argv, *args], cwd=self.folder, env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def add_user(self, name, scopes=("all",)):
        account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
        self.call("POST", "admin/users", account | {"must_change_password": False}, by=ADMIN)
        self.tokens[name] = self.new_token(name, scopes)

    def new_token(self, name, scopes):
        return self.call("POST", f"users/{name}/tokens", {"name": self.new_name(), "scopes": scopes}, by=ADMIN)["sha1"]

    def _answers(self):
        with suppress(OSError):
            return self.call("GET", "version", by=None)

    def call(self, method, path, body=None, *, by=MAINTAINER):
        headers = {"Content-Type": "application/json"}
        if by == ADMIN:  # no token may make tokens
            headers["Authorization"] = "Basic " + base64.b64encode(f"{ADMIN}:{PASSWORD}".encode()).decode()
        elif by:
            headers["Authorization"] = f"token {self.tokens[by]}"
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
                return json.loads(response.read() or "null")
        except HTTPError as error:
            error.add_note(error.read().decode())
            raise

    def new_name(self):
        return f"shop-{next(self._numbers)}"


class GiteaTeam(Team):
    """A new repository on the server, of the maintainer or of an organisation of theirs.

    `site` is the address through which loop-tui reaches the server, if not its own.
    """

    def __init__(self, project, server, site=None, organisation=None):
        super().__init__(project)
        self.server, self.name = server, f"{organisation or MAINTAINER}/{server.new_name()}"
        owner = f"orgs/{organisation}" if organisation else "user"
        server.call("POST", f"{owner}/repos", {"name": self.name.partition("/")[2], "default_branch": "main"})
        self.call("PUT", f"collaborators/{BOT}", {"permission": "write"})
        project.git("push", "--quiet", self.git_url, "main")
        self.call("POST", "branch_protections", {"rule_name": "main", **self._pushers(MAINTAINER)})
        project.git("remote", "add", "origin", f"{site or server.url}/{self.name}.git")
        login = (site or server.url).replace("://", f"://{BOT}:{server.tokens[BOT]}@")
        Path(project.env["HOME"], ".git-credentials").write_text(f"{login}\n")
        Path(project.env["HOME"], ".gitconfig").write_text("[credential]\nhelper = store\n")
        project.env["GITEA_TOKEN"] = server.tokens[BOT]
        project.configure(land="pr", poll_every=0.5)

    @staticmethod
    def _pushers(*names):
        return {"enable_push": True, "enable_push_whitelist": True, "push_whitelist_usernames": names}

    def call(self, method, path, body=None, *, by=MAINTAINER):
        return self.server.call(method, f"repos/{self.name}/{path}".rstrip("/"), body, by=by)

    def _list(self, path):
        pages = (self.call("GET", f"{path}page={page}") for page in itertools.count(1))
        return [row for page in itertools.takewhile(bool, pages) for row in page]

    @property
    def git_url(self):
        return (
            self.server.url.replace("://", f"://{MAINTAINER}:{self.server.tokens[MAINTAINER]}@") + f"/{self.name}.git"
        )

    def pulls(self):
        """Read them from the server's files. Tests poll this, and Gitea's list runs git several times for each."""
        with closing(sqlite3.connect(self.server.folder / "gitea.db", timeout=20)) as database:
            rows = database.execute(PULLS, self.name.split("/")).fetchall()
        folder = self.server.folder / f"data/gitea-repositories/{self.name}.git"
        listed = self.project.git("for-each-ref", "--format=%(refname) %(objectname)", cwd=folder)
        refs, pulls = dict(map(str.split, listed.splitlines())), []
        for number, title, body, branch, base, state in rows:
            head = (state == "open" and refs.get(f"refs/heads/{branch}")) or refs.get(f"refs/pull/{number}/head", "")
            pulls.append(Pull(number, title, body, branch, base, head, state))
        return pulls

    def report_ci(self, pull, *, passed, output="", job="tests"):
        status = {"context": job, "state": "success" if passed else "failure", "description": output}
        self.call("POST", f"statuses/{pull.head}", status)

    def comment(self, pull, text, *, by=MAINTAINER, path="", line=0):
        if path:
            review = {"event": "COMMENT", "comments": [{"path": path, "new_position": line, "body": text}]}
            self.call("POST", f"pulls/{pull.number}/reviews", review, by=by)
        else:
            self.call("POST", f"issues/{pull.number}/comments", {"body": text}, by=by)

    def comments(self, pull, *, by=BOT):
        found = self.call("GET", f"issues/{pull.number}/comments")
        for review in self._list(f"pulls/{pull.number}/reviews?"):
            found += self.call("GET", f"pulls/{pull.number}/reviews/{review['id']}/comments")
        return [each["body"] for each in found if each["user"]["login"] == by]

    def approve(self, pull):
        self.call("POST", f"pulls/{pull.number}/reviews", {"event": "APPROVED", "body": "Looks good"})

    def require_approval(self):
        self.call("PATCH", "branch_protections/main", {"required_approvals": 1})

    def merge(self, pull, style="squash", *, delete_branch=False):
        errors = []

        def is_merged():
            try:
                self.call(
                    "POST", f"pulls/{pull.number}/merge", {"Do": style, "delete_branch_after_merge": delete_branch}
                )
            except HTTPError as error:  # for a while after a push, it looks for conflicts
                errors.append(error.__notes__)
                return False
            return True

        wait_for(is_merged, lambda: f"the merge of {pull}: {errors[-1]}")

    def close(self, pull):
        self.call("PATCH", f"pulls/{pull.number}", {"state": "closed"})

    def open_issue(self, title, body="", *, by=MAINTAINER, label="loop"):
        number = self.call("POST", "issues", {"title": title, "body": body}, by=by)["number"]
        if label not in {each["name"] for each in self._list("labels?")}:
            self.call("POST", "labels", {"name": label, "color": "#888888"})
        self.call("POST", f"issues/{number}/labels", {"labels": [label]})
        return number

    def is_issue_open(self, number):
        return self.call("GET", f"issues/{number}")["state"] == "open"

    def push_to_main(self, files):
        return self.push("main", files)
