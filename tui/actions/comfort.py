"""How the screen looks."""

from tui.actions.base import Action

ACTIONS = (Action("theme", ("T",), "theme", "Choose a theme", "The screen"),)
