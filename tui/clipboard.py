"""Copies through the terminal (OSC 52), which works over SSH and needs no xclip."""

import base64
import os
import subprocess
from contextlib import suppress

MOST_BYTES = 74_000  # terminals drop a sequence of over 100,000 characters


def fitting(text: str) -> str:
    return text.encode(errors="replace")[:MOST_BYTES].decode(errors="ignore")


def sequence_for(text: str) -> str:
    """A tmux at the near end of an SSH link takes the plain form or the wrapped one, as it is set up."""
    plain = f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a"
    in_tmux = os.environ.get("TMUX") or os.environ.get("TERM", "").startswith("tmux")
    return f"{plain}\x1bPtmux;\x1b{plain}\x1b\\" if in_tmux else plain


def hand_to_tmux(text: str) -> None:
    """As it comes, tmux ignores both forms, but it will send one itself."""
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=5)
