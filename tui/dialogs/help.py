"""The help dialog, which lists every key."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text
from textual.events import Key
from textual.widget import Widget

from tui.actions import ACTIONS_BY_ID, offered_actions
from tui.actions.base import Action, ActionContext
from tui.dialogs.base import Dialog
from tui.keymap import display_key, key_hint, keys_of
from widgets.base.canvas import fit, line, span
from widgets.base.document import Document, wrap

MIN_COLUMN_WIDTH = 37
BORDER_LINES = 2
_SCROLL_STEPS = {"down": 1, "up": -1, "first": -1000, "last": 1000}


class KeyReference(Document):
    """The keys and their descriptions by group, in as many columns as fit."""

    def __init__(self, actions: Sequence[Action]) -> None:
        super().__init__()
        self._groups: dict[str, list[Action]] = {}
        for action in actions:
            self._groups.setdefault(action.group, []).append(action)

    def lay_out(self, width: int) -> list[Text]:
        columns: list[list[Text]] = [[] for _ in range(max(1, min(3, width // MIN_COLUMN_WIDTH)))]
        column_width = width // len(columns) - 1
        for group, actions in self._groups.items():
            min(columns, key=len).extend([span(group, "text.bold"), *_key_lines(actions, column_width), line()])
        rows = zip_longest(*(column[:-1] for column in columns), fillvalue=line())
        return [line(*(line(" ", fit(text, column_width)) for text in row)) for row in rows]


def _key_lines(actions: Sequence[Action], width: int) -> Iterable[Text]:
    keys = [" ".join(keys_of(action)) for action in actions]
    margin = min(max(map(cell_len, keys)), width // 2) + 2
    for key, action in zip(keys, actions, strict=True):
        for left, right in zip_longest(wrap(key, margin - 2), wrap(action.help, width - margin), fillvalue=""):
            yield line(fit(span(left, "accent.bold"), margin), right)


class HelpDialog(Dialog[None]):
    """The dialog that shows the key reference."""

    def __init__(self, context: ActionContext) -> None:
        super().__init__("Keys", f"{key_hint('down')} {key_hint('up')} scroll · Esc close")
        self._reference = KeyReference([action for action in offered_actions(context) if keys_of(action)])

    def body(self) -> Iterable[Widget]:
        yield self._reference

    def on_resize(self) -> None:
        self._reference.styles.max_height = max(1, self.size.height - BORDER_LINES)

    def on_key(self, event: Key) -> None:
        key = display_key(event.key, event.character)
        for name in ("help", "quit", *_SCROLL_STEPS):
            if key in keys_of(ACTIONS_BY_ID[name]):
                event.stop()
                event.prevent_default()
                if name in _SCROLL_STEPS:
                    self.action_move(_SCROLL_STEPS[name])
                else:
                    self.action_close()
