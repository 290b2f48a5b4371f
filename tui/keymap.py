"""Maps keys to actions, including the operator's own key settings."""

import re
from collections.abc import Mapping
from functools import cache
from string import ascii_lowercase

from lanes.formats.yaml_tree import YamlNode
from lanes.settings import values as read
from lanes.util.text import one_line
from tui.actions import ACTIONS, ACTIONS_BY_ID
from tui.actions.base import Action, ActionContext

KeyOverrides = Mapping[str, tuple[str, ...]]  # by the action's id

_DISPLAY_NAMES = {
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
_CONFIG_NAMES = {
    **{name: name for name in ("backspace", "delete", "insert", "shift+tab")},
    **{key.lower(): key for key in _DISPLAY_NAMES.values() if key.isascii()},
    **_DISPLAY_NAMES,
    **{f"ctrl+{letter}": f"ctrl+{letter}" for letter in ascii_lowercase},
}
_RESERVED = {
    "ctrl+c": "always quits",
    "ctrl+q": "always quits",
    "ctrl+h": "is Backspace to a terminal",
    "ctrl+i": "is Tab to a terminal",
    "ctrl+m": "is Enter to a terminal",
}

_overrides: dict[str, tuple[str, ...]] = {}
_ascii_names: dict[str, str] = {}


def set_key_overrides(keys: KeyOverrides, *, ascii_only: bool = False) -> None:
    """Make these overrides the key map of the whole process. With `ascii_only`, arrow keys are shown as words."""
    _overrides.clear()
    _overrides.update(keys)
    _ascii_names.clear()
    _ascii_names.update(_ARROWS_IN_WORDS if ascii_only else {})
    _actions_with_key.cache_clear()


def keys_of(action: Action) -> tuple[str, ...]:
    """Return the action's current keys, in display form."""
    keys = _overrides.get(action.id, action.keys)
    return tuple(_ascii_names.get(key, key) for key in keys) if _ascii_names else keys


def key_hint(action: str) -> str:
    """Return the first key of the action with this id, for use in a message, or the id if it has no key."""
    return next(iter(keys_of(ACTIONS_BY_ID[action])), action)


def display_key(key: str, character: str | None) -> str:
    """Convert Textual's name for a key to the display form that the action table uses."""
    name = _DISPLAY_NAMES.get(key) or (character if character and character.isprintable() else key)
    return _ascii_names.get(name, name)


@cache
def _actions_with_key(key: str) -> tuple[Action, ...]:
    return tuple(action for action in ACTIONS if key in keys_of(action))


def action_for(key: str, context: ActionContext) -> Action | None:
    """Return the action for a key. Of several that share it, prefer one that claims it in this context."""
    sharing = _actions_with_key(key)
    claiming = (action for action in sharing if action.claims_key and action.claims_key(context))
    return next(claiming, None) or min(sharing, key=lambda action: action.claims_key is not None, default=None)


def footer_hints(context: ActionContext) -> list[tuple[str, str]]:
    """Return the key and the label of each action for the footer. One whose key another has claimed is left out."""
    labels = {
        **context.hints,
        **{
            each.id: each.footer_label or each.label
            for each in ACTIONS
            if each.id not in context.hints and each.in_footer(context)
        },
    }
    shown = ((action, keys_of(action)) for action in map(ACTIONS_BY_ID.__getitem__, labels))
    return [
        (keys[0], labels[action.id])
        for action, keys in shown
        if keys and not action.unavailable_reason(context) and action_for(keys[0], context) is action
    ]


def stray_key_text(key: str, action: Action, context: ActionContext) -> str | None:
    """Return what to say of a key whose action belongs to another place, or None if it belongs here."""
    refusal = action.unavailable_reason(context)
    if not refusal or action.claims_key is None or action.claims_key(context):
        return None
    offers = " or ".join(f"{each} ({label})" for each, label in footer_hints(context)[:2])
    return f"The key {key} ({action.label}) does nothing here: {refusal}." + (offers and f" Try {offers}.")


def read_keys(node: YamlNode) -> KeyOverrides:
    """Parse and validate `keys:` in the operator's config. An entry replaces all of its action's default keys."""
    entries, given = read.mapping(node), {}
    for name, child in entries.items():
        if name not in ACTIONS_BY_ID:
            raise read.InvalidValue(
                child, f"unknown action `{one_line(name, 60)}`; {read.suggestion(name, ACTIONS_BY_ID)}"
            )
        given[name] = tuple(dict.fromkeys(_parse_key(text, name, child) for text in read.texts(child)))
        if not given[name]:
            raise read.InvalidValue(child, f"`{name}` needs a key; put a sign such as # or ~ in quotes")
    keys = {action.id: given.get(action.id, action.keys) for action in ACTIONS}
    for name in reversed(given):
        for other in ACTIONS:
            # Actions that share a key by default already decide between themselves with `claims_key`.
            may_share = other.id == name or set(other.keys) & set(ACTIONS_BY_ID[name].keys)
            if not may_share and (clashes := [key for key in given[name] if key in keys[other.id]]):
                used = {key for each in keys.values() for key in each} | _RESERVED.keys()
                free = next(
                    (key for key in (*ascii_lowercase, *reversed(_CONFIG_NAMES.values())) if key not in used), None
                )
                advice = f"give `{other.id}` another key too" + (
                    f", or use a free one such as `{free}`" if free else ""
                )
                raise read.InvalidValue(entries[name], f"`{clashes[0]}` is the key of `{other.id}` already; {advice}")
    return given


def _parse_key(text: str, action: str, node: YamlNode) -> str:
    """Return a configured key in display form, refusing one that is unknown or reserved."""
    if len(text) == 1 and text.isprintable():
        return "Space" if text == " " else text
    key = _CONFIG_NAMES.get(text.lower())
    if key is None:
        closest = read.closest_word(re.sub(r"^(?i:c-|\^)", "ctrl+", text), _CONFIG_NAMES)
        advice = f"did you mean `{closest}`?" if closest else "use one character, or a name such as enter, f2 or ctrl+x"
        raise read.InvalidValue(node, f"`{one_line(text, 60)}` is no key; {advice}")
    if key in _RESERVED and key not in ACTIONS_BY_ID[action].keys:
        raise read.InvalidValue(node, f"`{key}` {_RESERVED[key]}; choose another key")
    return key
