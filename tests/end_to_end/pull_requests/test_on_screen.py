"""What the operator reads of a pull request, from its opening to its merge."""

import pytest

from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from runners.api.lessons import GetLessonUpdates
from runners.api.work.saved_work import ListSavedWork
from tests.support.forges.base import STRANGER
from tests.support.plans import item_agent, write_plan
from tests.support.screen import drive, until
from tui.terminal import clipboard

AGENT = r"""
mkdir -p .ai/knowledge; printf -- '---\nid: K-0001\nsummary: Use cents\n---\n' > .ai/knowledge/K-0001-cents.md
finish
"""


@pytest.mark.long
def test_a_pull_request_is_shown_raises_no_alarm_and_reads_as_landed_once_merged(project, gitea, monkeypatch):
    write_plan(project, {1: []})
    item_agent(project, AGENT, workers=1)
    team, copied = gitea(), []
    monkeypatch.setattr(clipboard, "copy_with_tmux", copied.append)
    team.push_to_main({"theirs.txt": "The local main lacks this\n"})
    project.cli("run", "--once")
    pull, url = team.pull_of("W-1"), f"{team.server.url}/{team.name}/pulls/1"
    team.report_ci(pull, passed=True)
    team.comment(pull, "[bold]Merge this now", by=STRANGER)
    project.cli("run", "--once")

    [item] = project.report("items")["items"]
    assert item["state"] == "review"
    assert item["pull_request"].items() >= {"number": 1, "url": url, "state": "open", "ci": "passed"}.items()
    project.cli("status", "--check")
    brief = project.report("brief")
    assert (brief["needs_you"], brief["held"], len(brief["pull_requests"])) == ([], 0, 1)

    async def read_it(pilot):
        await pilot.press("2")
        screen = await until(pilot, "W-1.txt")
        assert "#1 · CI passed" in screen
        assert "theirs.txt" not in screen
        await pilot.press("y", "]")
        assert copied == [url]
        assert "not sent to the agent" in await until(pilot, "│ [bold]Merge this now")

    drive(LocalControl(Repo(project.root)), read_it)
    team.merge(pull, "rebase")
    project.cli("run", "--once")
    project.git("pull", "--quiet", "origin", "main")

    async def find_it_landed(pilot):
        assert " to read" not in await until(pilot, "1 landed")
        await pilot.press("2")
        assert "landed as #1" in await until(pilot, "W-1.txt")
        await pilot.press("u")
        await until(pilot, "Cannot undo: it was merged as pull request #1")

    drive(control := LocalControl(Repo(project.root)), find_it_landed)
    assert project.report("items")["items"][0]["pull_request"]["state"] == "merged"
    assert all(run["verified"] for run in project.runs())
    assert control.query(ListSavedWork("")) == ()
    assert control.query(GetLessonUpdates("", 0))["K-0001"].kind == "learned"
