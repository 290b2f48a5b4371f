"""What the form and `doctor` find out about a forge before anything is spent."""

from pathlib import Path

import pytest

from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from tests.support.forges.base import STRANGER
from tests.support.plans import TASK
from tests.support.screen import drive, until


def findings(project, *options, code=0):
    lines = (line.split(None, 2) for line in project.cli("doctor", *options, code=code).stdout.splitlines())
    return [f"{level} {text}" for level, subject, text in lines if subject in ("forge", "workspaces")]


def test_doctor_tries_the_forges_base_and_a_start_needs_git_to_push(project, gitea):
    project.loop().agent("commit a")
    team = gitea()
    project.commit({"broken": ""})
    _, login, ahead, git, trial = findings(project)
    assert login.endswith(f"{team.name}, as bot")
    assert ahead.startswith("warn your main has 1 commit that origin lacks")
    assert git.endswith("a dry run of a push passed")
    assert trial == "ok made one from the forge's main, where the checks passed"
    assert project.git("ls-remote", "--heads", team.git_url).split()[1:] == ["refs/heads/main"]

    credentials = Path(project.env["HOME"], ".git-credentials")
    credentials.write_text(team.server.url.replace("://", "://bot:expired@"))
    assert "fail git cannot push to origin" in "".join(findings(project, "--quick", code=1))
    credentials.unlink(missing_ok=True)
    refused = project.cli("run", "--once", code=None)
    assert "git cannot push to origin" in refused.stdout + refused.stderr
    assert project.calls() == 0

    del project.env["GITEA_TOKEN"]
    assert "there is no login" in project.cli("init", "--from", "issues:loop", code=1).stderr
    project.configure(land="auto", push=True)
    (warning,) = (each for each in findings(project, "--quick") if each.startswith("warn"))
    assert all(part in warning for part in ("main is protected", "`push: true`", "`land: pr`"))


@pytest.mark.long
def test_the_form_offers_pull_requests_and_asks_about_a_strangers_issue(project, gitea, monkeypatch):
    project.agent("true").write({".ai/PAUSED": "", ".git/info/exclude": "/.ai/\n"})  # so that no agent starts
    team = gitea()
    project.configure(land="auto")
    monkeypatch.setenv("GITEA_TOKEN", project.env["GITEA_TOKEN"])
    team.open_issue("Export", "Line\n" * 30 + "<!-- The end -->", by=STRANGER)
    team.open_issue("Tempting", by=STRANGER)

    async def fill_in(pilot):
        await until(pilot, "origin protects main")
        await pilot.press(*"issues:loop", *["tab"] * 5, "left")
        await until(pilot, "into pull requests for main on origin")
        await pilot.press("enter")
        await until(pilot, "Give issue #1")
        await pilot.press("enter", "y")
        await until(pilot, "Read it to its end first")
        await pilot.press("space", "space")
        await until(pilot, "<!-- The end -->")
        await pilot.press("y")
        await until(pilot, "Give issue #2")
        await pilot.press("n")
        await until(pilot, lambda _: (project.root / TASK).exists())

    drive(LocalControl(Repo(project.root)), fill_in)
    lane = project.reader().read_named_worker("main")
    assert (lane.settings.land, [item.title for item in lane.checklist]) == ("pr", ["Export"])
