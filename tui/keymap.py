"""Which action a key stands for."""

from tui.actions import ACTIONS
from tui.actions.base import Action, Context

_SHOWN = {
    "enter": "Enter",
    "escape": "Esc",
    "down": "↓",
    "up": "↑",
    "left": "←",
    "right": "→",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "home": "Home",
    "end": "End",
    "tab": "Tab",
    "space": "Space",
    "f1": "F1",
}


def keys_of(action: Action) -> tuple[str, ...]:
    return action.keys


def shown(key: str, character: str | None) -> str:
    """A key of Textual's, as the table of actions spells it."""
    return _SHOWN.get(key) or (character if character and character.isprintable() else key)


def action_for(key: str, context: Context) -> Action | None:
    sharing = [action for action in ACTIONS if key in keys_of(action)]
    claiming = (action for action in sharing if action.claims_key and action.claims_key(context))
    return next(claiming, None) or min(sharing, key=lambda action: action.claims_key is not None, default=None)
