"""The adapter for Gitea, against a real one and without a supervisor."""

import json
import socket
import threading
import time
from contextvars import copy_context
from datetime import datetime
from http.cookiejar import CookieJar
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from lanes.repo.git import GitAborted, should_abort
from runners.forges.base import ForgeError, ForgeRefused
from tests.support.forges.base import BOT, MAINTAINER, STRANGER
from tests.support.forges.gitea import ADMIN, PASSWORD, SCOPES, GiteaTeam
from tests.support.waiting import wait_for

MANUAL = Path(__file__).parents[3] / "docs/guides/pull-requests.md"


def test_a_login_that_cannot_work_is_refused_before_any_work(gitea, adapter):
    server = gitea().server
    assert all(f"`{each}`" in MANUAL.read_text() for each in SCOPES)
    assert adapter().require_access() == BOT
    refusals = {"": "no login", "wrong": "does not accept", "two\nlines": "characters"}
    refusals[server.tokens[STRANGER]] = "may not push"
    for scope in SCOPES[:3]:  # only an organisation needs the last
        weaker = [*{*SCOPES, "read:repository", "read:issue"} - {scope}]
        refusals[server.new_token(BOT, weaker)] = rf"required=\[{scope}\]"
    for token, words in refusals.items():
        with pytest.raises(ForgeRefused, match=words):
            adapter(GITEA_TOKEN=token).require_access()


def test_in_an_organisation_only_those_who_may_write_code_are_obeyed(project, gitea_server, adapter):
    call, name = gitea_server.call, gitea_server.new_name()
    call("POST", "orgs", {"username": name})
    team = GiteaTeam(project, gitea_server, organisation=name)

    def add_team(member, code):
        fields = {"name": member, "units_map": {"repo.code": code, "repo.pulls": "write"}}
        number = call("POST", f"orgs/{name}/teams", fields)["id"]
        call("PUT", f"teams/{number}/members/{member}")
        call("PUT", f"teams/{number}/repos/{team.name}")

    def writers(forge):
        forge.require_access()
        return [each for each in (MAINTAINER, BOT, developer, STRANGER, "nobody") if forge.may_write(each)]

    gitea_server.add_user(developer := f"developer-of-{name}")
    add_team(developer, "write")
    assert writers(adapter()) == [MAINTAINER, BOT, developer]

    add_team(STRANGER, "read")
    for permission in ("write", "admin"):
        team.call("PUT", f"collaborators/{BOT}", {"permission": permission})
        with pytest.raises(ForgeRefused, match="only an owner"):
            adapter().require_access()
    with pytest.raises(ForgeRefused, match="read:organization"):
        adapter(GITEA_TOKEN=gitea_server.new_token(MAINTAINER, SCOPES[:3])).require_access()
    assert writers(adapter(GITEA_TOKEN=gitea_server.new_token(MAINTAINER, SCOPES))) == [MAINTAINER, BOT, developer]


def test_readers_and_deleted_accounts_are_not_obeyed(gitea, adapter):
    team, forge = gitea(), adapter()
    team.server.add_user(leaver := team.server.new_name())
    for name, permission in ((STRANGER, "read"), (leaver, "write")):
        team.call("PUT", f"collaborators/{name}", {"permission": permission})
        team.open_issue("Do this", by=name)
    team.server.call("DELETE", f"admin/users/{leaver}", by=ADMIN)

    found = [(each.author, each.may_write) for each in forge.list_issues("loop")]
    assert found == [(STRANGER, False), ("Ghost", False)]


def test_an_imported_issue_is_not_obeyed_though_gitea_names_the_importer_as_its_author(project, gitea_server, adapter):
    name, dump, label = gitea_server.new_name(), project.scratch / "dump", {"name": "loop", "color": "888888"}
    project.git("clone", "--quiet", "--bare", ".", str(dump / "git"))
    issue = {"number": 1, "title": "Do this", "poster_name": "outsider", "poster_id": 77, "state": "open"}
    (dump / "issue.yml").write_text(json.dumps([issue | {"labels": [label], "created": "2020-01-01T00:00:00Z"}]))
    (dump / "label.yml").write_text(json.dumps([label]))
    (dump / "repo.yml").write_text(json.dumps({"name": name, "service_type": "2", "default_branch": "main"}))
    target = ("--owner_name", MAINTAINER, "--repo_name", name)
    gitea_server.run("restore-repo", "--repo_dir", str(dump), *target, "--units", "issues,labels")
    project.git("remote", "add", "origin", f"{gitea_server.url}/{MAINTAINER}/{name}.git")

    forge = adapter(GITEA_TOKEN=gitea_server.tokens[MAINTAINER])
    assert gitea_server.call("GET", f"repos/{MAINTAINER}/{name}/issues/1")["user"]["login"] == ADMIN
    gitea_server.call("PUT", f"repos/{MAINTAINER}/{name}/collaborators/{ADMIN}", {"permission": "write"})
    assert [(each.author, each.may_write) for each in forge.list_issues("loop")] == [("an unknown author", False)]


def reply_in_the_browser(team, pull, review, text):
    """Reply in a thread, for which Gitea has only the form on its page."""
    cookies, site = CookieJar(), team.server.url
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(cookies))
    browser.open(f"{site}/user/login", urlencode({"user_name": MAINTAINER, "password": PASSWORD}).encode()).close()
    form = {"origin": "timeline", "side": "proposed", "path": "work.txt", "line": 1, "single_review": "true"}
    form |= {each.name: each.value for each in cookies if each.name == "_csrf"} | {"reply": review, "content": text}
    browser.open(f"{site}/{team.name}/pulls/{pull.number}/files/reviews/comments", urlencode(form).encode()).close()


@pytest.mark.long
def test_a_poll_is_two_requests_and_misses_no_kind_of_comment(gitea, adapter, monkeypatch):
    team, forge = gitea(), adapter()
    pull = team.open_pull(forge)
    reviews = f"pulls/{pull.number}/reviews"
    draft = {"event": "PENDING", "body": "Draft", "comments": [{"path": "work.txt", "new_position": 1, "body": "Late"}]}
    draft = team.call("POST", reviews, draft, by=BOT)["id"]  # the login's own, so it is listed
    submitted = {"event": "COMMENT", "body": "Sent"}

    def settled():
        changed = datetime.fromisoformat(team.call("GET", f"issues/{pull.number}")["updated_at"]).timestamp()
        wait_for(lambda: time.time() > changed + 2, "the last change to be two seconds old")
        return (status := forge.read_pull_request(pull.number)).version and status

    for act, texts in (
        (lambda: team.comment(pull, "Whole"), {"Whole"}),
        (lambda: team.comment(pull, "Line", path="work.txt", line=1), {"Line"}),
        (lambda: team.call("POST", f"{reviews}/{draft}", submitted, by=BOT), {"Sent", "Late"}),
        (lambda: reply_in_the_browser(team, pull, draft, "Reply"), {"Reply"}),
        (lambda: team.approve(pull), {"Looks good"}),
    ):
        known = wait_for(settled, "a version")
        act()
        comments = forge.read_pull_request(pull.number, known).comments
        assert {each.text for each in comments} - {each.text for each in known.comments} == texts

    known, sent, send = wait_for(settled, "a version"), [], forge.client.send
    monkeypatch.setattr(forge.client, "send", lambda *request: sent.append(request) or send(*request))
    assert (forge.read_pull_request(pull.number, known), len(sent)) == (known, 2)


def test_a_host_gets_no_token_until_it_is_known_and_cannot_pass_it_on(project, adapter):
    answers, seen = [(503, b""), (404, b""), (200, b'{"version":"1.25.5"}'), (307, b"")], []

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path, self.headers["Authorization"]))
            status, body = answers.pop(0)
            self.send_response_only(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Host) as host:
        threading.Thread(target=lambda: [host.handle_request() for _ in range(4)], daemon=True).start()
        project.git("remote", "add", "origin", f"http://me:secret@127.0.0.1:{host.server_port}/acme/unknown.git")
        for kind, words in ((ForgeError, "just now"), (ForgeRefused, "`forge: gitea`"), (ForgeRefused, "has moved")):
            with pytest.raises(ForgeError, match=words) as raised:
                adapter(GITEA_TOKEN="dummy").require_access()
            assert type(raised.value) is kind
    assert seen == [*[("/api/v1/version", None)] * 3, ("/api/v1/user", "token dummy")]


def test_a_cancel_ends_a_call_that_hangs_and_a_closed_port_is_an_outage(project, adapter):
    context = copy_context()
    context.run(should_abort.set, lambda _: "cancelled")
    with socket.socket() as host:
        host.bind(("127.0.0.1", 0))
        project.git("remote", "add", "origin", f"http://127.0.0.1:{host.getsockname()[1]}/acme/silent.git")
        with pytest.raises(ForgeError, match="cannot be reached") as raised:
            adapter()
        assert type(raised.value) is ForgeError
        host.listen()
        with pytest.raises(GitAborted):
            context.run(adapter)
