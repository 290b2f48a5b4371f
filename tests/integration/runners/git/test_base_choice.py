"""The base follows the operator, and a deleted one is asked about."""

import json

import pytest

from runners.api.control import LocalControl
from tests.support.clock import FakeClock
from tests.support.project import LOOP_TUI
from tests.support.screen import drive, until
from tests.support.terminal import Pty
from tests.support.waiting import wait_for

LAST_NIGHT = "2020-01-07T01:00:00Z"


def test_the_base_follows_a_start_and_work_on_the_old_base_stays_landed(project):
    project.loop().agent('commit "$N.txt"').git("branch", "feature")
    project.supervise(FakeClock(LAST_NIGHT), runs=1)
    project.git("switch", "-q", "feature")
    assert "moves it to feature" in project.cli("base").stdout
    project.cli("run", "--lane", "mistyped", code=2)
    assert project.reader().read_repo().base == "main"

    said = project.cli("run", "--once").stdout
    assert "base: work now lands on feature, and no longer on main; feature lacks the work of 1 earlier run" in said
    assert project.git("diff", "--name-only", "main...feature", "--", "*.txt") == "2.txt"
    assert not project.landed("2.txt")
    assert ([run["verdict"] for run in project.runs()], project.lane()["landings"]) == (["accepted"] * 2, 2)
    assert "on an earlier base" in project.cli("undo", "--run", project.runs()[0]["id"], code=1).stdout

    project.git("reset", "-q", "--hard", "HEAD~")  # the new base is watched as the old one was
    assert [run["verdict"] for run in project.runs()] == ["accepted", "undone"]
    project.git("switch", "-q", "main")
    assert "work now lands on main" in project.cli("init").stdout
    assert [run["verdict"] for run in project.runs()] == ["accepted", "undone"]
    project.configure(base="feature")
    assert project.runs()[0]["verdict"] == "accepted"
    assert "setting pins it" in project.cli("base", "main", code=1).stderr


@pytest.mark.long
def test_held_work_keeps_the_base_and_a_deleted_base_is_asked_about(project):
    project.loop().agent("commit a.txt", land="review").git("switch", "-qc", "first")
    project.supervise(FakeClock(LAST_NIGHT), runs=1, once=True)
    project.git("switch", "-q", "main")
    assert "work that is ready for review" in project.cli("init", code=1).stderr

    project.git("branch", "-qD", "first")
    facts = project.reader().record.last_sequence()
    for command in (["run"], ["accept"], ["verify"], ["init"], ["signal", "resume"]):
        assert "`loop-tui base main`" in project.cli(*command, code=1).stderr
    assert project.reader().record.last_sequence() == facts
    assert any("`loop-tui base main`" in problem for problem in project.status()["problems"])
    assert "no branch `nosuch`" in project.cli("base", "nosuch", code=1).stderr

    with Pty([LOOP_TUI, "accept"], project.env, cwd=project.root) as terminal:
        wait_for(lambda: "Land work on main from now on?" in terminal.output(), terminal.output)
        terminal.send("y\n")
        wait_for(lambda: terminal.process.poll() is not None, terminal.output)
    assert project.landed("a.txt")


@pytest.mark.long
def test_a_scheduled_job_keeps_the_base_and_the_screen_asks_about_a_deleted_one(project):
    project.loop().agent('commit "$N.txt"', max_runs=3).git("switch", "-qc", "first")
    project.supervise(FakeClock(LAST_NIGHT), runs=1)
    project.git("switch", "-qc", "second")
    said = project.cli("run", "--once", "--json", "--scheduled", "github", "7 * * * *").stdout
    assert json.loads(said)["base"] == {"branch": "first", "note": None}
    assert project.landed("2.txt", "first")
    project.git("branch", "-qD", "first")
    project.agent("barrier run")

    async def script(pilot):
        await pilot.press("s")
        await until(pilot, "Start main?")
        await pilot.press("y")
        await until(pilot, "Land work on second from now on?")
        await pilot.press("y")
        await until(pilot, "1 running")

    drive(LocalControl(project.reader().repo), script)
    assert project.reader().read_repo().base == "second"
