"""The form that takes a brief."""

import shutil
import socket
import time

import pytest
from textual.events import Paste

from lanes.repo.paths import Repo
from lanes.views.dialogs import BriefDraft
from runners.api.briefs import StartNewTask
from runners.api.control import LocalControl
from runners.api.editing import GetNewLanePreview
from runners.api.lanes import GetCommittedFiles, GetStartPlan
from runners.commands.add_lane import add_lane
from runners.forges.rest import TIMEOUT as FORGE_TIMEOUT
from tests.support.plans import ITEM_PRELUDE, states, write_plan
from tests.support.screen import drive, row, until


def test_a_refused_brief_stays_and_each_field_reaches_the_start(project):
    project.commit({"TODO.md": "- [ ] W-1: Paint\n- [ ] W-2: Varnish\n"})
    project.write({".ai/PAUSED": "", ".git/info/exclude": "/.ai/\n"})  # so that no agent starts
    project.configure(agent={"use": "claude", "max_turns": 7}, env={"PATH": str(project.scratch)})
    (project.scratch / "claude").symlink_to(shutil.which("false"))

    async def fill_in(pilot):
        assert "none; found TODO.md" in await until(pilot, "Begin a loop")
        await pilot.press("enter")
        await until(pilot, "the brief is empty")
        pilot.app.post_message(Paste("- [ ] W-1: Dig\r  Depends: W-9"))
        await pilot.press("enter")
        assert "W-1: Dig" in await until(pilot, "which is no item")
        await pilot.press("escape", "s")
        assert "W-1: Dig" in await until(pilot, "Begin a loop")
        await pilot.press("f7", "backspace", "tab", "right")
        await until(pilot, "2 new items from TODO.md")
        await pilot.press("down", "7", "down", *"opus", "down", "9", "down", "x", "down", "right", "enter")
        await until(pilot, "expected a time of day")
        await pilot.press("up", "backspace", "enter")
        await until(pilot, lambda screen: "Begin a loop" not in screen and (project.root / ".ai/task.md").exists())

    drive(LocalControl(Repo(project.root)), fill_in)
    lane = project.reader().read_named_worker("main")
    agent = lane.settings.agent
    assert (lane.settings.workers, agent.model, agent.max_turns, lane.settings.land) == (7, "opus", 7, "review")
    assert (lane.lane_history.cap.usd, project.reader().settings().max_parallel, len(lane.checklist)) == (9, 7, 2)
    assert (
        LocalControl(Repo(project.root)).query(GetStartPlan("")).default_budgets
    )  # a second lane has no part in the cap
    assert project.git("status", "--porcelain") == ""


@pytest.mark.long
def test_a_forge_that_hangs_holds_up_neither_the_form_nor_quitting(project):
    project.agent("true").write({".ai/PAUSED": "", ".git/info/exclude": "/.ai/\n"})

    async def fill_in(pilot):
        await until(pilot, "Begin a loop")
        await pilot.press("a", "enter", wait_for_queries=False)
        await until(pilot, lambda _: (project.root / ".ai/task.md").exists())

    with socket.create_server(("127.0.0.1", 0)) as silent:
        project.git("remote", "add", "origin", f"http://127.0.0.1:{silent.getsockname()[1]}/team/shop.git")
        began = time.monotonic()
        drive(LocalControl(Repo(project.root)), fill_in)
        assert time.monotonic() - began < FORGE_TIMEOUT
        silent.settimeout(FORGE_TIMEOUT)
        with silent.accept()[0] as asked:
            assert asked.recv(100).startswith(b"GET /api/v1/version")


@pytest.mark.long
def test_a_repository_with_no_commit_gets_an_empty_one_and_no_check_holds_the_work(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "--quiet", "--initial-branch=main")
    project.git("add", "README.md")
    project.agent("commit a; echo Built > DONE.md", checks=[])
    until = time.time() + 600
    (reply,) = LocalControl(Repo(project.root)).execute(StartNewTask("", BriefDraft("Write a", until=until)))
    assert reply.ok, reply
    project.wait_stopped()
    lane = project.reader().read_named_worker("main")
    assert (lane.settings.workers, lane.history.options.until, len(lane.history.candidates)) == (None, until, 1)
    assert (project.git("ls-tree", "main"), project.git("status", "--porcelain")) == ("", "A  README.md")


@pytest.mark.long
def test_briefs_go_beside_and_after_a_lane_that_is_at_work(project):
    beside = "[ $LOOP_LANE = main ] || { commit menu; echo Built > DONE.md; exit; }"  # the wrong place
    script = f"{beside}{ITEM_PRELUDE}[ $I = W-1 ] && barrier run; finish"
    write_plan(project, {1: []}, private=True).agent(script, workers=2).start()
    project.reach("run")

    async def add(pilot):
        await pilot.press("i")
        await until(pilot, "a new one, beside the others")
        await pilot.press(*"Menu", "enter")
        await until(pilot, lambda screen: row(screen, "menu") and "A new brief" not in screen)
        await pilot.press("i", *"Paint", "tab", "left")
        while "main, added to its unfinished plan" not in await until(pilot, "A new brief"):
            await pilot.press("left")
        await pilot.press("enter")
        await until(pilot, lambda _: "W-2" in states(project))

    drive(LocalControl(Repo(project.root)), add)
    project.wait_state("done", "menu")
    project.open("run")
    project.wait_state("done")
    assert (states(project), project.git("status", "--porcelain")) == ({"W-1": "landed", "W-2": "landed"}, "")


def test_dialogs_list_all_that_they_commit(project):
    project.loop().agent("true").commit({"AGENTS.md": "Be brief.\n"})
    control = LocalControl(Repo(project.root))
    assert control.query(GetCommittedFiles("main", "edit")) == (".ai/task.md",)
    assert control.query(GetCommittedFiles("main", "split")) == (".ai/lanes/NAME/task.md", ".ai/lanes.json")
    listed = control.query(GetNewLanePreview("")).commits
    add_lane(project.reader(), "api", "Serve pears", "true", 0)
    committed = project.git("show", "--name-only", "--no-renames", "--format=").split()
    assert sorted(path.replace("NAME", "api") for path in listed) == committed
