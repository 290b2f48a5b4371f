"""The table of all actions. The keys, footer, help, palette and key reference are all built from it."""

from tui.actions import by_hand, inbox, lanes, logs, runs, screen
from tui.actions.base import Action, Context

ACTIONS: tuple[Action, ...] = (
    *lanes.ACTIONS,
    *inbox.ACTIONS,
    *by_hand.ACTIONS,
    *runs.ACTIONS,
    *logs.ACTIONS,
    *screen.ACTIONS,
)
BY_ID = {action.id: action for action in ACTIONS}


def offered(context: Context) -> list[Action]:
    """Return all actions, except that a read-only screen gets none that changes anything."""
    return [action for action in ACTIONS if not (action.acts and context.read_only)]
