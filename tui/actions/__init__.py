"""The table of all actions. The keys, footer, help, palette and key reference are all built from it."""

from tui.actions import diffs, inbox, lanes, logs, manual, plan, pull_requests, runs, screen
from tui.actions.base import Action, ActionContext

ACTIONS: tuple[Action, ...] = (
    *lanes.ACTIONS,
    *diffs.ACTIONS,
    *plan.ACTIONS,
    *inbox.ACTIONS,
    *manual.ACTIONS,
    *runs.ACTIONS,
    *logs.ACTIONS,
    *pull_requests.ACTIONS,
    *screen.ACTIONS,
)
ACTIONS_BY_ID = {action.id: action for action in ACTIONS}


def offered_actions(context: ActionContext) -> list[Action]:
    """Return all actions, except that a read-only screen gets none that changes anything."""
    return [action for action in ACTIONS if not (action.is_mutating and context.read_only)]
