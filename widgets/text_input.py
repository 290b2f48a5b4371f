"""A one-line field."""

from textual.widgets import Input


def text_input(*, value: str = "", placeholder: str = "", id: str | None = None) -> Input:
    field = Input(value, placeholder, id=id, compact=True, select_on_focus=False)
    field.cursor_blink = False  # a blink costs kilobytes a second over SSH
    return field
