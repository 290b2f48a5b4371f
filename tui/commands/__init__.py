"""Handlers for the actions that change lanes. Each opens any dialog that it needs, then sends a request."""

from tui.commands.by_hand import ManualHandlers
from tui.commands.decisions import DecisionHandlers
from tui.commands.signals import LaneSignalHandlers
from tui.commands.starting import StartHandlers


class ActionHandlers(StartHandlers, LaneSignalHandlers, DecisionHandlers, ManualHandlers):
    """All the handlers in one object.

    Each public method except `request` is named after an action's id, and runs in a Textual worker.
    """
