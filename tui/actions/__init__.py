"""Every action, once. The keys, the footer, the help, the palette and the key reference all come from here."""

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
    return [action for action in ACTIONS if not (action.acts and context.read_only)]
