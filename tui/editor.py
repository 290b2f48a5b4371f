"""Runs the operator's editor, for the screen and for the command line."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from lanes.util.errors import LoopError
from lanes.util.files import decode
from lanes.util.text import one_line

_KEYBOARD_SIGNALS = (signal.SIGINT, signal.SIGQUIT)
_EDITORS_WITH_GOTO = ("code", "code-insiders", "codium", "cursor", "windsurf")
_EDITORS_WITH_COLON = ("hx", "subl", "zed")
_WINDOWED_EDITORS = (*_EDITORS_WITH_GOTO, "subl", "zed")


class EditorFailed(LoopError):
    """The editor was not found, or exited with an error."""


def wait_ignoring_keyboard(process: "subprocess.Popen[bytes]") -> int:
    """Wait for the process, ignoring keyboard signals: Ctrl+C is meant for it and must not end loop-tui."""
    handlers = [signal.signal(number, signal.SIG_IGN) for number in _KEYBOARD_SIGNALS]
    try:
        return process.wait()
    finally:
        for number, handler in zip(_KEYBOARD_SIGNALS, handlers, strict=True):
            signal.signal(number, handler)


def _run(argv: list[str]) -> int:
    return wait_ignoring_keyboard(subprocess.Popen(argv))


def edit_file(file: Path, run: Callable[[list[str]], int] = _run, line: int = 0) -> None:
    """Open the file in $VISUAL, $EDITOR or vi, at `line` if given, and wait for the editor. Raises EditorFailed.

    As with git, the variable may hold a shell command line. `run` runs a command and returns its exit status.
    """
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    if status := run(["/bin/sh", "-c", f"{editor} {shlex.join(_arguments(editor, file, line))}"]):
        how = "was not found; set $EDITOR" if status == 127 else f"failed (exit {status})"
        raise EditorFailed(f"`{one_line(editor, 60)}` {how}")


def _arguments(editor: str, file: Path, line: int) -> list[str]:
    """Return the arguments that open the file at the line. Most editors take vi's `+LINE`."""
    program = Path(editor.split()[0].strip("'\"")).name
    # These would return at once, and a copy would be removed before it is edited.
    wait = ["--wait"] if program in _WINDOWED_EDITORS and not {"-w", "--wait"} & {*editor.split()} else []
    if not line:
        return [*wait, str(file)]
    if program in _EDITORS_WITH_GOTO:
        return [*wait, "--goto", f"{file}:{line}"]
    return [*wait, f"{file}:{line}"] if program in _EDITORS_WITH_COLON else [f"+{line}", str(file)]


class EditedCopy:
    """A temporary file with a text for the operator to edit. It stays until it is known that nothing is lost."""

    def __init__(self, name: str, text: str) -> None:
        self.path, self._original = Path(tempfile.mkdtemp(prefix="loop-tui-"), name), text
        self.path.write_text(text, encoding="utf-8")

    def edit(self, open_file: Callable[[Path], None] = edit_file) -> str:
        """Return the text as the editor left it. Raises EditorFailed, which names the file if it has changes."""
        try:
            open_file(self.path)
        except EditorFailed as error:
            if self._read() != self._original:
                raise EditorFailed(f"{error}; your text is kept in {self.path}") from None
            self.remove()
            raise
        return self._read()

    def remove(self) -> None:
        shutil.rmtree(self.path.parent, ignore_errors=True)

    def _read(self) -> str:
        return decode(self.path.read_bytes()) if self.path.exists() else ""
