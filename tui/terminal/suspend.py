"""Suspends the app while an editor, a shell or ssh uses the terminal."""

import os
import shlex
import signal
import subprocess
from contextlib import nullcontext
from pathlib import Path

from textual.app import App

from lanes.repo.git import REDIRECTING_VARIABLES
from lanes.util.errors import LoopError
from lanes.util.text import one_line
from runners.ssh.connection import SSH_FAILED

_KEYBOARD_SIGNALS = (signal.SIGINT, signal.SIGQUIT)


class EditorFailed(LoopError):
    """The editor was not found, or exited with an error."""


def run_editor(app: App[None], file: Path) -> None:
    """Open the file in $VISUAL, $EDITOR or vi, and wait for the editor. Raises EditorFailed.

    As with git, the variable may hold a shell command line.
    """
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    if status := _run_suspended(app, ["/bin/sh", "-c", f"{editor} {shlex.quote(str(file))}"]):
        how = "was not found; set $EDITOR" if status == 127 else f"failed (exit {status})"
        raise EditorFailed(f"`{one_line(editor, 60)}` {how}")


def run_shell(app: App[None], folder: str, greeting: str) -> None:
    _run_suspended(app, [os.environ.get("SHELL") or "/bin/sh"], folder, greeting)


def run_ssh(app: App[None], argv: list[str], greeting: str) -> None:
    if _run_suspended(app, argv, greeting=greeting) == SSH_FAILED:
        raise LoopError("The shell's connection failed or was lost")


def _run_suspended(app: App[None], argv: list[str], folder: str | None = None, greeting: str = "") -> int:
    """Run the command with the app suspended, and return its exit status."""
    env = {name: value for name, value in os.environ.items() if name not in REDIRECTING_VARIABLES}
    # An exception that left this block would leave the screen suspended.
    with nullcontext() if app.is_headless else app.suspend():
        try:
            if greeting:
                print(one_line(greeting, 400), flush=True)
            return _wait_ignoring_keyboard(subprocess.Popen(argv, cwd=folder, env=env))
        except OSError as error:
            cause = error.strerror
    raise LoopError(f"`{argv[0]}` cannot be started: {cause}")


def _wait_ignoring_keyboard(process: "subprocess.Popen[bytes]") -> int:
    """Wait for the process, ignoring keyboard signals: Ctrl+C is meant for it and must not close the screen."""
    handlers = [signal.signal(number, signal.SIG_IGN) for number in _KEYBOARD_SIGNALS]
    try:
        return process.wait()
    finally:
        for number, handler in zip(_KEYBOARD_SIGNALS, handlers, strict=True):
            signal.signal(number, handler)
