"""Creates one-line text fields."""

from textual.widgets import Input


def text_input(*, value: str = "", placeholder: str = "", id: str | None = None) -> Input:
    """Return a compact Input whose cursor does not blink."""
    field = Input(value, placeholder, id=id, compact=True, select_on_focus=False)
    field.cursor_blink = False  # a blink costs kilobytes a second over SSH
    return field
