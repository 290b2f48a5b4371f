"""Maps keys to actions, including the operator's own key settings."""

import re
from collections.abc import Mapping
from string import ascii_lowercase

from lanes import setting_values as read
from lanes.text import one_line
from lanes.yaml_tree import Node
from tui.actions import ACTIONS, BY_ID
from tui.actions.base import Action, Context

Keys = Mapping[str, tuple[str, ...]]  # by the action's id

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
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
}
_ARROWS_IN_WORDS = {"↓": "Down", "↑": "Up", "←": "Left", "→": "Right"}  # `v` for ↓ would look like the V key
_NAMED = {
    **{name: name for name in ("backspace", "delete", "insert", "shift+tab")},
    **{key.lower(): key for key in _SHOWN.values() if key.isascii()},
    **_SHOWN,
    **{f"ctrl+{letter}": f"ctrl+{letter}" for letter in ascii_lowercase},
}
_TAKEN = {
    "ctrl+c": "always quits",
    "ctrl+q": "always quits",
    "ctrl+h": "is Backspace to a terminal",
    "ctrl+i": "is Tab to a terminal",
    "ctrl+m": "is Enter to a terminal",
}

_remapped: dict[str, tuple[str, ...]] = {}
_spelled: dict[str, str] = {}


def use_keys(keys: Keys, *, ascii_only: bool = False) -> None:
    """Make these overrides the key map of the whole process. With `ascii_only`, arrow keys are shown as words."""
    _remapped.clear()
    _remapped.update(keys)
    _spelled.clear()
    _spelled.update(_ARROWS_IN_WORDS if ascii_only else {})


def keys_of(action: Action) -> tuple[str, ...]:
    """Return the action's current keys, in display form."""
    keys = _remapped.get(action.id, action.keys)
    return tuple(_spelled.get(key, key) for key in keys) if _spelled else keys


def key_hint(action: str) -> str:
    """Return the first key of the action with this id, for use in a message, or the id if it has no key."""
    return next(iter(keys_of(BY_ID[action])), action)


def shown(key: str, character: str | None) -> str:
    """Convert Textual's name for a key to the display form that the action table uses."""
    name = _SHOWN.get(key) or (character if character and character.isprintable() else key)
    return _spelled.get(name, name)


def action_for(key: str, context: Context) -> Action | None:
    """Return the action for a key. Of several that share it, prefer one that claims it in this context."""
    sharing = [action for action in ACTIONS if key in keys_of(action)]
    claiming = (action for action in sharing if action.claims_key and action.claims_key(context))
    return next(claiming, None) or min(sharing, key=lambda action: action.claims_key is not None, default=None)


def read_keys(node: Node) -> Keys:
    """Parse and validate `keys:` in the operator's config. An entry replaces all of its action's default keys."""
    entries, given = read.mapping(node), {}
    for name, child in entries.items():
        if name not in BY_ID:
            raise read.Refusal(child, f"unknown action `{one_line(name, 60)}`; {read.suggestion(name, BY_ID)}")
        given[name] = tuple(dict.fromkeys(_key(text, name, child) for text in read.texts(child)))
        if not given[name]:
            raise read.Refusal(child, f"`{name}` needs a key; put a sign such as # or ~ in quotes")
    keys = {action.id: given.get(action.id, action.keys) for action in ACTIONS}
    for name in reversed(given):
        for other in ACTIONS:
            # Actions that share a key by default already decide between themselves with `claims_key`.
            may_share = other.id == name or set(other.keys) & set(BY_ID[name].keys)
            if not may_share and (both := [key for key in given[name] if key in keys[other.id]]):
                used = {key for each in keys.values() for key in each} | _TAKEN.keys()
                free = next((key for key in (*ascii_lowercase, *reversed(_NAMED.values())) if key not in used), None)
                advice = f"give `{other.id}` another key too" + (
                    f", or use a free one such as `{free}`" if free else ""
                )
                raise read.Refusal(entries[name], f"`{both[0]}` is the key of `{other.id}` already; {advice}")
    return given


def _key(text: str, action: str, node: Node) -> str:
    """Return a configured key in display form, refusing one that is unknown or reserved."""
    if len(text) == 1 and text.isprintable():
        return "Space" if text == " " else text
    key = _NAMED.get(text.lower())
    if key is None:
        close = read.suggestion(re.sub(r"^(?i:c-|\^)", "ctrl+", text), _NAMED)
        advice = close if close.endswith("?") else "use one character, or a name such as enter, f2 or ctrl+x"
        raise read.Refusal(node, f"`{one_line(text, 60)}` is no key; {advice}")
    if key in _TAKEN and key not in BY_ID[action].keys:
        raise read.Refusal(node, f"`{key}` {_TAKEN[key]}; choose another key")
    return key
