"""Handlers for the actions that change lanes. Each opens any dialog that it needs, then sends a request."""

from tui.handlers.decisions import DecisionHandlers
from tui.handlers.items import ItemHandlers
from tui.handlers.manual import ManualHandlers
from tui.handlers.proposals import ProposalHandlers
from tui.handlers.signals import LaneSignalHandlers
from tui.handlers.start import StartHandlers


class ActionHandlers(
    StartHandlers, LaneSignalHandlers, DecisionHandlers, ItemHandlers, ProposalHandlers, ManualHandlers
):
    """All the handlers in one object.

    Each public method except `request`, `execute`, `show_proposal` and `undo_run` is named after an action's id, and
    runs in a Textual worker.
    """
