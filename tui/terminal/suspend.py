"""Suspends the app while an editor, a shell, an agent or ssh uses the terminal."""

import os
import subprocess
from contextlib import nullcontext
from pathlib import Path

from textual.app import App

from lanes.repo.git import REDIRECTING_VARIABLES
from lanes.util.errors import LoopError
from lanes.util.text import one_line
from runners.ssh.connection import SSH_FAILED
from tui.editor import edit_file, wait_ignoring_keyboard


def run_editor(app: App[None], file: Path, line: int = 0) -> None:
    """Open the file in the operator's editor, and wait for it. Raises EditorFailed."""
    edit_file(file, lambda argv: _run_suspended(app, argv), line)


def run_shell(app: App[None], folder: str, greeting: str) -> None:
    _run_suspended(app, [os.environ.get("SHELL") or "/bin/sh"], folder, greeting)


def run_ssh(app: App[None], argv: list[str], greeting: str) -> None:
    if _run_suspended(app, argv, greeting=greeting) == SSH_FAILED:
        raise LoopError("The shell's connection failed or was lost")


def run_attach(app: App[None], argv: list[str]) -> None:
    if _run_suspended(app, argv) == SSH_FAILED:
        raise LoopError("The connection failed or was lost; any work from the conversation is kept")


def _run_suspended(app: App[None], argv: list[str], folder: str | None = None, greeting: str = "") -> int:
    """Run the command with the app suspended, and return its exit status."""
    env = {name: value for name, value in os.environ.items() if name not in REDIRECTING_VARIABLES}
    # An exception that left this block would leave the screen suspended.
    with nullcontext() if app.is_headless else app.suspend():
        try:
            if greeting:
                print(one_line(greeting, 400), flush=True)
            return wait_ignoring_keyboard(subprocess.Popen(argv, cwd=folder, env=env))
        except OSError as error:
            cause = error.strerror
    raise LoopError(f"`{argv[0]}` cannot be started: {cause}")
