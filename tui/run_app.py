"""Puts the app together with the terminal code, and runs it."""

from runners.api.base import Control
from tui.app import LoopApp
from tui.preferences import Preferences
from tui.terminal.diffing_app import DiffingApp
from tui.terminal.driver import TerminalDriver
from tui.terminal.run import run_on_terminal


class TerminalApp(LoopApp, DiffingApp):
    """The app as it runs on a real terminal, to which it sends only the cells that change."""


def run_app(*controls: Control, preferences: Preferences, label: str = "") -> int:
    """Show the repositories until the operator quits or the terminal is lost, and return the exit status."""
    app = TerminalApp(*controls, label=label, driver=TerminalDriver, preferences=preferences)
    return run_on_terminal(app, mouse=preferences.mouse)
