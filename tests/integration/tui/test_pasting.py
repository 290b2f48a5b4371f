"""Pasted text keeps all its lines, on the screen and at a prompt."""

import os
import pty
import sys

from textual.events import Paste

from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from tests.support.screen import drive, until
from tui.cli.questions import ask_text


def test_the_first_dialog_takes_a_whole_brief_and_offers_the_linter(project):
    project.commit({"Makefile": "test:\n\ttrue\n", "package.json": '{"scripts": {"lint": "true"}}'})
    project.write({".ai/loop.local.yaml": "agent: {command: ['true']}\nsandbox: false\n"})

    async def begin(pilot):
        await until(pilot, "type y to add npm run lint")
        pilot.app.post_message(Paste("Export orders:\r- as CSV\r\n- no ADDRESSES\n"))
        await until(pilot, "Export orders:↵- as CSV↵- no ADDRESSES")
        assert pilot.app.focused.text == "Export orders:\n- as CSV\n- no ADDRESSES\n"
        await pilot.press("tab")
        pilot.app.post_message(Paste("a\nb"))
        await until(pilot, "a↵b")
        await pilot.press("enter")
        await until(pilot, "is not one line of text")
        await pilot.press("ctrl+u", "tab", "tab", "y", "enter")
        await until(pilot, lambda screen: "Begin a loop" not in screen and (project.root / ".ai/task.md").exists())

    drive(LocalControl(Repo(project.root)), begin)
    assert "ADDRESSES" in project.read(".ai/task.md")
    assert '["make test", "npm run lint"]' in project.read(".ai/loop.yaml")


def test_a_prompt_takes_every_pasted_line(monkeypatch):
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        keys.write(b"Export orders:\n\n- as CSV\n- no ADDRESSES\n")
        assert ask_text("> ") == "Export orders:\n\n- as CSV\n- no ADDRESSES"
