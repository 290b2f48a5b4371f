"""What the operator is told of the sandbox, and the ways on where the kernel has no Landlock."""

import json
import shlex

import pytest

from runners.admission.missing_sandbox import MISSING_SANDBOX
from tests.support.no_landlock import WITHOUT_LANDLOCK
from tests.support.programs import require_landlock
from tests.support.project import LOOP_TUI
from tests.support.screen import drive, until
from tests.support.ssh_hosts import ssh_control, use_piped_ssh, wait_for_snapshot, write_script


def test_without_landlock_starts_and_decisions_are_refused_with_the_way_on(project):
    def cli(*args, code=0):
        return project.cli(*args, code=code, without_landlock=True).stdout

    project.loop().agent('commit "file-$N"', land="review", sandbox=True)
    for command in (["run", "--cap", "5"], ["tick"], ["verify"], ["doctor"]):
        assert MISSING_SANDBOX in cli(*command, code=1)
    cli("run", "--once", "--scheduled", "cron", "7 * * * *", code=1)
    [repo] = json.loads(cli("status", "--json"))["repos"]
    [lane] = repo["lanes"]
    assert (project.calls(), lane["cap"], lane["sandbox"]) == (0, None, "unavailable")
    assert lane["schedule"]["refusal"] == MISSING_SANDBOX

    assert "the checks pass" in cli("verify", "--no-sandbox")
    assert "no sandbox" in cli("run", "--once", "--no-sandbox", code=None)
    assert "no sandbox" in cli("status", "--short")
    cli("accept")  # as the lane's last start had none
    assert project.landed("file-1")
    cli("tick", "--no-sandbox", code=None)
    project.configure(sandbox=False)
    cli("run", "--once", code=None)
    assert project.calls() == 3


def test_doctor_says_what_is_confined_and_names_the_withheld_variables(project):
    require_landlock()
    project.loop().agent("true", sandbox={"write": ["~/data"]}, pass_env=["DEPLOY_TOKEN"])
    (project.folder / "home/.ssh").mkdir()
    project.env |= {"DB_PASSWORD": "dummy-value", "DEPLOY_TOKEN": "dummy-value"}
    said = project.cli("doctor").stdout
    assert all(text in said for text in ("~/data", "~/.ssh", "variables withheld: DB_PASSWORD;"))
    assert "dummy-value" not in said


@pytest.mark.long
def test_the_screen_asks_once_remembers_and_commits_nothing_on_a_host_without_landlock(project, monkeypatch):
    use_piped_ssh(project, monkeypatch)
    write_script(project.folder / "home/.local/bin/loop-tui", f'exec {shlex.join([*WITHOUT_LANDLOCK, LOOP_TUI])} "$@"')
    project.loop().agent("barrier go", sandbox=True)
    project.write({".ai/task.md": project.read(".ai/task.md") + "An edit of the operator's.\n"})
    head = project.git("rev-parse", "HEAD")

    async def start(pilot):
        await until(pilot, lambda screen: "none running · no sandbox" in screen)
        await pilot.press("s")
        await until(pilot, "none, as this kernel has no Landlock")
        await pilot.press("y")

    async def decline_then_agree(pilot):
        for key, then in (("n", "--no-sandbox"), ("y", "1 running")):
            assert project.lane()["supervisor_pid"] is None
            await start(pilot)
            await until(pilot, "Go on with no sandbox?")
            await pilot.press(key)
            await until(pilot, lambda screen, then=then: then in screen and "Go on with" not in screen)

    async def start_unasked(pilot):
        await start(pilot)
        await until(pilot, "1 running")

    for script in (decline_then_agree, start_unasked):
        with ssh_control(f"box:{project.root}") as control:
            wait_for_snapshot(control)
            drive(control, script)
        assert (project.lane()["sandbox"], project.git("rev-parse", "HEAD")) == ("off", head)
        project.signal("cancel", "--wait")
