"""Every action, once. The keys, the footer, the help, the palette and the key reference all come from here."""

from tui.actions import comfort, inbox, lanes, logs, runs, screen, steer
from tui.actions.base import Action, Context

ACTIONS: tuple[Action, ...] = (
    *lanes.ACTIONS,
    *inbox.ACTIONS,
    *steer.ACTIONS,
    *runs.ACTIONS,
    *logs.ACTIONS,
    *screen.ACTIONS,
    *comfort.ACTIONS,
)
BY_ID = {action.id: action for action in ACTIONS}


def offered(context: Context) -> list[Action]:
    return [action for action in ACTIONS if not (action.acts and context.read_only)]
