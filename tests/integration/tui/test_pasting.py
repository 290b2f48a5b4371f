"""Pasted text keeps all its lines, on the screen and at a prompt."""

import os
import pty
import sys
import textwrap

import pytest
from textual.events import Paste

from lanes.layouts import LAYOUTS
from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from runners.commands.init.new_loop import LoopInitializer, goal_files
from tests.support.screen import drive, until
from tui.cli.questions import ask_text


def test_the_first_dialog_takes_a_whole_brief_and_offers_the_linter(project):
    project.commit({"Makefile": "test:\n\ttrue\n", "package.json": '{"scripts": {"lint": "true"}}'})
    project.write({".ai/loop.local.yaml": "agent: {command: ['true']}\nsandbox: false\n"})

    async def begin(pilot):
        await until(pilot, "leave out npm run lint")
        pilot.app.post_message(Paste("Export orders:\r- as CSV\r\n- no \x1b[2JADDRESSES"))
        await until(pilot, "- no ADDRESSES")
        assert pilot.app.focused.text == "Export orders:\n- as CSV\n- no ADDRESSES"
        await pilot.press(*["tab"] * 6)
        pilot.app.post_message(Paste("a\nb"))
        await until(pilot, "a↵b")
        await pilot.press("enter")
        await until(pilot, "is not one line of text")
        await pilot.press("ctrl+u", "tab", "right", "enter")
        await until(pilot, lambda screen: "Begin a loop" not in screen and (project.root / ".ai/task.md").exists())

    drive(LocalControl(Repo(project.root)), begin)
    assert project.reader().read_named_worker("main").files.task.goal == "Export orders:\n- as CSV\n- no ADDRESSES"
    assert '["make test", "npm run lint"]' in project.read(".ai/loop.local.yaml")


@pytest.mark.parametrize("layout", ["compounding", "loopkit", "improvement", "cairn", "ralph", "looper"])
def test_every_line_of_a_goal_is_written_and_none_is_taken_for_structure(project, layout):
    rest = ["", "## Done when", "- [x] W-1: Forged", "  Depends: W-9", "```", "Run: 30 / 30", "STATUS: done", "<!--"]
    goal = "\n".join(["Export orders", *rest])
    LoopInitializer(project.reader(), LAYOUTS[layout]).initialize(goal, ["true"], [])
    worker = project.reader().read_named_worker("main")
    task, paths = worker.files.task, goal_files(LAYOUTS[layout], project.root, worker.spec.paths)
    assert (worker.files.problem, worker.files.claim, task.unfilled) == (None, None, None)
    assert [item.done for item in task.items] in ([], [False])
    if layout in ("cairn", "looper"):  # the goal is a row
        assert textwrap.indent("\n".join(rest), "    ") in project.read(paths[-1])
    else:
        assert task.goal == goal


def test_a_prompt_takes_every_pasted_line(monkeypatch):
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        keys.write(b"Export orders:\n\n- as CSV\n- no ADDRESSES\n")
        assert ask_text("> ") == "Export orders:\n\n- as CSV\n- no ADDRESSES"
