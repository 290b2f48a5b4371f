"""Handlers for the actions that change lanes. Each opens any dialog that it needs, then sends a request."""

from tui.commands.by_hand import ByHand
from tui.commands.decisions import Decisions
from tui.commands.signals import Signals
from tui.commands.starting import Starting


class Commands(Starting, Signals, Decisions, ByHand):
    """All the handlers in one object.

    Each public method except `request` is named after an action's id, and runs in a Textual worker.
    """
