"""Asks the operator questions on the terminal. Without a terminal, every answer is empty."""

import os
import select
import sys
import termios
import tty

from lanes.util.files import with_lf

PASTE_GAP_SECONDS = 0.1  # what follows a line sooner than this was pasted with it


def confirm(question: str) -> bool:
    return _ask_line(question).strip().lower() in ("y", "yes")


def ask_text(question: str) -> str:
    """Ask for a line, and take all the lines of a paste. Left unread, they would answer later questions or run."""
    text = _ask_line(question)
    while sys.stdin.isatty() and (rest := _read_pending()):
        text += f"\n{rest}"
        if rest.endswith("\n"):
            break
        text += _ask_line("")  # the paste's last line still waits for Enter
    return text.strip()


def _ask_line(question: str) -> str:
    try:
        return input(question) if sys.stdin.isatty() else ""
    except EOFError:
        return ""


def _read_pending() -> str:
    """Return the input that is already on its way, including a last line that has no end yet."""
    descriptor, data = sys.stdin.fileno(), b""
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor, termios.TCSANOW)
        while select.select([descriptor], [], [], PASTE_GAP_SECONDS)[0] and (chunk := os.read(descriptor, 65536)):
            data += chunk
    finally:
        termios.tcsetattr(descriptor, termios.TCSANOW, before)
    return with_lf(data.replace(b"\0", b"").decode(errors="replace"))  # a pending Ctrl+D reads as NUL
