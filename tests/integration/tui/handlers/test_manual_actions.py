"""The editor, the shell, the preview and a new lane, from the real program in a terminal."""

from pathlib import Path

from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from tests.support.project import LOOP_TUI
from tests.support.screen import drive, until
from tests.support.terminal import Terminal

EDITOR = """\
echo "editing, then:"; read -r then
sed -i "s/Make it work/Sell $then/" "$1"
[ "$then" = pears ]
"""


def test_the_task_is_edited_a_shell_is_opened_and_a_lane_is_added_without_leaving_the_screen(project):
    project.loop().agent("commit a.txt", workspace="in-place")
    (project.scratch / "editor").write_text(EDITOR)
    env = project.env | {"EDITOR": f"sh {project.scratch}/editor", "SHELL": "/bin/sh", "TMPDIR": str(project.scratch)}
    with Terminal([LOOP_TUI], env | {"PS1": "ready>"}, project.root) as terminal:
        terminal.wait_for("main")
        terminal.press("e")
        terminal.wait_for("editing, then:")
        terminal.type("plums\n")
        terminal.wait_for("kept in")
        assert "Sell plums" in Path(*project.scratch.glob("loop-tui-*/task.md")).read_text()
        assert "Make it work" in project.read(".ai/task.md")

        terminal.press("!")
        terminal.wait_for("The workspace of main")
        terminal.wait_for("ready>")
        terminal.press("C-c")
        terminal.wait_for(lambda screen: screen.count("ready>") == 2)  # the shell drops what it reads before that
        terminal.type("pwd > $SCRATCH/where; exit\n")
        terminal.wait_for("? help")
        assert (project.scratch / "where").read_text().strip() == str(project.root)

        terminal.press("e")
        terminal.wait_gone("? help")
        terminal.type("pears\n")
        terminal.wait_for("the next run sees it")
        project.wait_stopped()
        assert "Sell pears" in project.read(".ai/task.md")
        project.git("commit", "-qam", "Sell pears")  # a new lane is committed only if the other tasks are

        terminal.press("+")
        terminal.wait_for("Add a lane")
        terminal.type("api\tServe figs\ttest -e a.txt\r")
        terminal.wait_for("Start api?")
        terminal.press("p")
        terminal.wait_for("You are run 1")
        terminal.press("G")
        terminal.wait_for("commit no secret")
        terminal.press("Escape")
        terminal.wait_for("Start api?")
    assert project.reader().read_named_worker("api").checks == ("test -e a.txt",)
    assert project.landed(".ai/lanes/api/task.md")


def test_the_form_of_a_refused_lane_comes_back_with_what_was_typed_and_what_the_hook_said(project):
    project.loop().agent("true").hook("pre-commit", "echo Friday; exit 1")

    async def script(pilot):
        await pilot.press("+")
        await until(pilot, "Add a lane")
        await pilot.press("x", "tab", *"Figs", "enter")
        lines = (await until(pilot, "Friday")).split("\n")
        assert len({line.index(word) for line in lines for word in ("Figs", "its task, its") if word in line}) == 1
        assert any("Figs" in line for line in lines)

    drive(LocalControl(Repo(project.root)), script)
