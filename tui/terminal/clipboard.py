"""Copies text to the clipboard through the terminal (OSC 52), which works over SSH and needs no xclip."""

import asyncio
import base64
import os
import subprocess
from contextlib import suppress
from typing import Any

from textual.app import App

MAX_BYTES = 74_000  # terminals drop a sequence of over 100,000 characters


def truncate(text: str) -> str:
    """Return the text, truncated to the size that terminals accept."""
    return text.encode(errors="replace")[:MAX_BYTES].decode(errors="ignore")


def copy_sequence(text: str) -> str:
    """Return the escape sequence that copies the text.

    Under tmux it contains both the plain form and the passthrough form: a tmux on the client side of an SSH connection
    accepts one or the other, depending on its settings.
    """
    plain = f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a"
    in_tmux = os.environ.get("TMUX") or os.environ.get("TERM", "").startswith("tmux")
    return f"{plain}\x1bPtmux;\x1b{plain}\x1b\\" if in_tmux else plain


async def copy(app: App[Any], text: str) -> None:
    """Copy the text, in every way that may work."""
    copy_through_terminal(app, text)
    await asyncio.to_thread(copy_with_tmux, text)


def copy_through_terminal(app: App[Any], text: str) -> None:
    """Send the terminal the sequence that copies the text. Textual's own clipboard support does not handle tmux."""
    if app._driver:
        app._driver.write(copy_sequence(text))


def copy_with_tmux(text: str) -> None:
    """Ask the local tmux, if there is one, to copy the text.

    With its default settings tmux ignores both forms of the escape sequence, but it will send one itself.
    """
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=5)
