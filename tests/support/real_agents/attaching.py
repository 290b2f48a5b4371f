"""The steps of an operator who talks with the real Claude Code through `attach`, on any `Terminal`."""

import json
import time
from pathlib import Path

from tests.support.project import OWNER


def prepare_for_attach(claude, project):
    """Make Claude Code's home that of someone who has used it before. Return the environment for loop-tui.

    Its first-time set-up needs the network. Start loop-tui with `claude.inside`, or under something that was.
    """
    profile = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [claude.env["ANTHROPIC_API_KEY"]], "rejected": []},
    }
    Path(claude.env["HOME"], ".claude.json").write_text(json.dumps(profile))
    return claude.env | {name: project.env[name] for name in ("XDG_STATE_HOME", "GIT_CONFIG_NOSYSTEM", OWNER)}


def enter_conversation(terminal):
    """After `attach` or the key t, answer Claude Code's questions. Return the screen once it takes a message."""
    terminal.wait_for("Yes, I trust this folder")
    _press_until(terminal, "Down", lambda screen: "\u276f Yes, I trust" in screen)
    terminal.press("Enter")
    return _dismiss_offers(terminal)


def say(terminal, text, *, until):
    """Send a message of one short line, and return the screen once it shows the text `until`."""
    _dismiss_offers(terminal)
    terminal.type(text)
    terminal.wait_for(text)
    _press_until(terminal, "Enter", lambda screen: f"\u276f\xa0{text}" not in screen)
    return terminal.wait_for(until)


def leave_conversation(terminal, choice, note=""):
    """Quit Claude Code, and choose "h" (hand back, with the note), "c" (check) or "l" (leave it as it is)."""
    say(terminal, "/exit", until="What now?")
    terminal.type(f"{choice}\n")
    if choice == "h":
        terminal.wait_for("A note for the agent")
        terminal.type(f"{note}\n")


def _dismiss_offers(terminal):
    """Decline what it advertises, such as another renderer."""
    terminal.wait_for(lambda screen: "for shortcuts" in screen or "Not now" in screen)
    _press_until(terminal, "Escape", lambda screen: "Not now" not in screen)
    return terminal.wait_for("for shortcuts")


def _press_until(terminal, key, is_done):
    """Press the key again and again, because Claude Code ignores keys for a moment after it draws a question."""
    pressed_at = -1.0

    def press_if_due(screen):
        nonlocal pressed_at
        if not is_done(screen) and time.monotonic() > pressed_at + 1:
            terminal.press(key)
            pressed_at = time.monotonic()
        return is_done(screen)

    terminal.wait_for(press_if_due)
