"""The adapter for GitHub, with the real gh and without a supervisor."""

import shutil
import threading
import time
from contextvars import copy_context

import psutil
import pytest

from lanes.repo.git import GitAborted, should_abort
from runners.forges.base import ForgeError, ForgeRefused
from tests.support.forges.base import BOT, MAINTAINER, STRANGER
from tests.support.forges.github.description import Violation, operation
from tests.support.forges.github.server import Reply, error_reply, token_of


def test_a_login_that_cannot_work_is_refused_with_the_way_on(project, github, adapter):
    team = github()
    for token, words in (("", "gh auth login"), ("wrong", "does not accept"), (token_of(STRANGER), "may not push")):
        with pytest.raises(ForgeRefused, match=words):
            adapter(GH_TOKEN=token).require_access()
    team.server.repository.rights["app[bot]"] = "write"
    assert adapter(GH_TOKEN=token_of("app[bot]")).require_access() == "an app's token"

    team.server.hook = lambda _, carry_out: carry_out()._replace(headers={"X-OAuth-Scopes": "gist, repo:status"})
    with pytest.raises(ForgeRefused, match="lacks the scope `repo`"):
        adapter().require_access()

    (project.scratch / "git").symlink_to(shutil.which("git"))
    with pytest.raises(ForgeRefused, match="needs gh; install it"):
        adapter(PATH=str(project.scratch)).require_access()


def test_failures_that_pass_are_no_refusals_and_leave_nothing_behind(github, adapter):
    server, forge = github().server, adapter()

    def failure():
        with pytest.raises(ForgeError) as raised:
            forge.is_protected("main")
        assert type(raised.value) is ForgeError
        return raised.value

    def break_off(_, carry_out):
        return Reply(200, b'{"name": "ma', carry_out().headers | {"Content-Length": "999"})

    with server.outage():
        assert failure().retry_at == 0
    with server.rate_limit(1800):
        assert failure().retry_at == pytest.approx(time.time() + 1800, abs=60)
    for server.hook in (lambda *_: None, break_off):
        assert "cannot be reached" in str(failure())
    server.hook = lambda _, carry_out: carry_out()
    assert forge.is_protected("main")


def test_a_cancel_ends_a_call_that_hangs(github, adapter):
    server, forge, arrived, over = github().server, adapter(), threading.Event(), threading.Event()
    server.hook = lambda *_: arrived.set() or (over.wait() and None)
    context = copy_context()
    context.run(should_abort.set, lambda _: "cancelled" if arrived.is_set() else None)
    with pytest.raises(GitAborted):
        context.run(forge.require_access)
    assert "gh" not in [each.name() for each in psutil.Process().children()]
    over.set()


@pytest.mark.long
def test_a_poll_is_three_requests_that_are_free_until_something_changes(github, adapter):
    team, forge = github(), adapter()
    pull, repo = team.open_pull(forge), team.server.repository
    team.server.page_size = 100
    for number in range(100):
        team.comment(pull, f"Comment {number}")
    repo.seconds_ahead += 5
    known = forge.read_pull_request(pull.number)

    team.server.exchanges.clear()
    assert forge.read_pull_request(pull.number, known) == known
    assert [reply.status for _, reply in team.server.exchanges] == [304] * 3

    team.comment(pull, "On a new page, behind one that is not modified")
    assert len(forge.read_pull_request(pull.number, known).comments) == 101


def test_only_submitted_comments_of_people_with_write_access_count_and_replies_join_their_thread(github, adapter):
    team, forge = github(), adapter()
    pull = team.open_pull(forge)
    with team.repository() as repo:
        repo.rights["helper[bot]"], stored = "write", repo.pull(pull.number)
        for author in ("helper[bot]", None, "renamed"):
            repo.comment(stored, author, "Not obeyed")
        repo.review(stored, STRANGER, "CHANGES_REQUESTED")
        repo.review(stored, MAINTAINER, "COMMENTED", lines=[("work.txt", 1, "First")])
        repo.reply(stored, MAINTAINER, stored.line_comments[0].id, "Second")
        repo.review(stored, BOT, "PENDING", "A draft of the operator, whose login it is", [("work.txt", 1, "Draft")])

    status = forge.read_pull_request(pull.number)
    assert [(each.author, each.text, each.may_write) for each in status.comments] == [
        *((author, "Not obeyed", False) for author in ("helper[bot]", "a deleted account", "renamed")),
        (MAINTAINER, "First", True),
        (MAINTAINER, "Second", True),
    ]
    assert status.review == "none"
    forge.reply(pull.number, status.comments[-1], "Done")
    assert (stored.line_comments[-1].body, stored.line_comments[-1].reply_to) == ("Done", stored.line_comments[0].id)


def test_a_failed_job_gives_its_log_up_to_the_error_even_to_a_token_that_may_not_read_checks(github, adapter):
    team, forge = github(), adapter()
    pull, denied = team.open_pull(forge), error_reply(403, "Resource not accessible by personal access token")
    team.report_ci(pull, passed=False, output="noise\n" * 50_000 + "assert 41 == 42")
    team.server.repository.statuses[pull.head] = {"other": ("error", "No space left")}
    team.server.hook = lambda request, carry_out: denied if request.path.endswith("/check-runs") else carry_out()

    other, job = forge.read_pull_request(pull.number).failed_jobs
    assert (other.summary, forge.read_job_log(pull.head, other)) == ("No space left", "")
    log = forge.read_job_log(pull.head, job)
    assert log.endswith("\nnoise\nassert 41 == 42\n##[error]Process completed with exit code 1.")
    team.server.repository.jobs[0].log = None
    assert forge.read_job_log(pull.head, job) == ""


def test_a_merge_takes_a_way_that_is_allowed(github, adapter):
    team, forge = github(), adapter()
    pull = team.open_pull(forge)
    above = team.open_pull(forge, "more", base="work")
    team.push_to_main({"other.txt": "other\n"})
    team.server.repository.merge_methods = {"rebase"}
    forge.merge(pull.number, pull.head)
    assert team.files().keys() == {"README.md", "other.txt", "work.txt"}

    team.project.git("push", "--quiet", "origin", ":work")
    status = forge.read_pull_request(above.number)
    assert (status.state, status.merged_as) == ("closed", "")


def test_the_button_that_deletes_a_merged_branch_moves_the_pull_request_on_it(github, adapter):
    team, forge = github(), adapter()
    pull, above = team.open_pull(forge), team.open_pull(forge, "more", base="work")
    team.merge(pull, "merge", delete_branch=True)
    status = forge.read_pull_request(above.number)
    assert (status.state, status.base, team.changed_files(team.pulls()[1])) == ("open", "main", ["more.txt"])


def test_what_breaks_the_description_fails_a_test(github, adapter):
    server, client = github().server, adapter().client
    for arguments, query in (
        (("PUT", "pulls/1/merge", {"merge_method": "fast"}), {}),
        (("PATCH", "pulls/1", {"draft": True}), {}),
        (("GET", "issues"), {"label": "loop"}),
    ):
        with pytest.raises(ForgeError, match="HTTP 500"):
            client.request(*arguments, **query)
        assert "Violation" in server.violations.pop()
    for status, body in ((200, {"number": "1"}), (200, {"title": None}), (200, {"is_merged": True}), (201, {})):
        with pytest.raises(Violation):
            operation("GET", "/repos/{owner}/{repo}/pulls/{pull_number}").reply_body(status, body)
