"""What the operator's keys do to lanes: the dialog that each opens, and the request that comes of it."""

from tui.commands.by_hand import ByHand
from tui.commands.decisions import Decisions
from tui.commands.signals import Signals
from tui.commands.starting import Starting


class Commands(Starting, Signals, Decisions, ByHand):
    """But for `request`, each public method is named after an action, and runs as a worker."""
