"""A proposed plan on the screen."""

import asyncio

import msgspec
import pytest

from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from runners.api.proposals import GetProposals
from runners.ssh.messages import answer_type
from tests.support.plans import TASK, planned, planner_agent, planner_prompts
from tests.support.screen import drive, until


@pytest.mark.long
def test_a_plan_opens_when_it_arrives_and_is_changed_edited_and_approved(project, monkeypatch):
    long_plan = [planned(n, *range(1, n)[:1], check=f"make part{n}") for n in range(1, 201)]
    planner_agent(project.loop(), long_plan, [planned(1), planned(2, 1)], before="barrier plan", workers=4)
    project.cli("signal", "replan")
    for name, value in (
        project.env | {"VISUAL": "sed -i -e s/Depends:.W-9/Depends:W-1/ -e t -e s/Depends:.*/Depends:\\ W-9/"}
    ).items():
        monkeypatch.setenv(name, value)
    control = LocalControl(Repo(project.root))

    async def script(pilot):
        await asyncio.to_thread(project.open, "plan")
        screen = await until(pilot, "Step 1")
        assert all(
            text in screen for text in ("a plan of 200 items", "make part1", "200 checks", "y approve", "Esc later")
        )
        query = GetProposals("main")
        assert msgspec.convert(msgspec.to_builtins(views := control.query(query)), answer_type(query)) == views
        await pilot.press("G")
        await until(pilot, "make part200")
        await pilot.press("escape", "2")
        await until(pilot, "see it, then approve")
        await pilot.press("a", "c", *"Two", "enter")
        await until(pilot, "main: a plan of 2 items ─")
        await pilot.press("e")
        await until(pilot, "depends on `W-9`")
        await pilot.press("e")
        await until(pilot, lambda text: "W-9" not in text and "y approve" in text)
        await pilot.press("y")
        await until(pilot, "2 items added")

    drive(control, script)
    project.wait_stopped()
    assert "- [ ] W-2: Build part 2\n  Depends: W-1\n" in project.git("show", f"main:{TASK}")
    assert "Two" in planner_prompts(project)[1]
